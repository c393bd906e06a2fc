"""`estimate_score`: how well a model predicts in a target, told from a few of its labels or from none."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from causalda_core.display import Tabulated
from causalda_core.errors import InputError, counted
from causalda_core.evaluation.metrics import ABSOLUTE_ERROR, ACCURACY, written
from causalda_core.models.correcting.source_errors import losses_of
from causalda_core.models.correcting.space import Space
from causalda_core.models.labelling.conformal import beliefs, checked_coverage
from causalda_core.models.protocols import DomainGenerator, require
from causalda_core.names import positions_in

if TYPE_CHECKING:
    from causalda_core.models.labelling.target import Target

FEWEST_TO_ESTIMATE = 3
_OWN_BELIEF = 20
"""Once it has learned the labels, a model's own idea of its error counts as so many more."""
_UNFORESEEN, _UNTESTED = 1.5, 2.5
"""A target's error may be this many times more or less than any left-out source's, or more still if there was none."""


@dataclass(frozen=True)
class ScoreEstimate(Tabulated):
    """The result of `estimate_score`.

    Attributes:
        value: The accuracy, or for a numeric label the mean absolute error, on the rows without a label.
        low, high: The interval that should hold the true score.
        metric: The name of that score.
        labels: How many of the target's labels it rests on. With none, it promises little.
        coverage: How often the interval should hold the true score.
        in_sources: The score on left-out rows of the sources, which many labels may be hoped to reach. None for images
            and for models of earlier releases.
    """

    value: float
    low: float
    high: float
    metric: str
    labels: int
    coverage: float
    in_sources: float | None

    def __str__(self) -> str:
        value, low, high = (written(figure, self.metric) for figure in (self.value, self.low, self.high))
        if self.labels:
            basis = f"{100 * self.coverage:g}% interval: {low} to {high}), from {counted(self.labels, 'label')}."
            return f"The {self.metric.lower()} is about {value} ({basis}"
        return (
            f"The {self.metric.lower()} may be about {value} ({low} to {high}). Without a few labels, this rests "
            "on the errors in the sources and on how far the readings of the shift disagree, and can be far off."
        )


def estimate_score(
    model: DomainGenerator, X: Any, y: Any = None, *, domain: Any = None, coverage: float = 0.9
) -> ScoreEstimate:
    """Estimate a model's score in a target, with an interval.

    A label that the model has learned is judged by the prediction that its row got while it was left out. With fewer
    than three labels, the estimate rests on the sources and on the readings of the shift, and promises little.

    Args:
        model: A fitted GDAN or C-GDAN.
        X: The target's rows or images, with those that have no label.
        y: Its labels, with a missing value where one is unknown. They should be of rows that `suggest_labels` gave,
            or of rows drawn at random.
        domain: The target's name. By default the domain column of X, or else the lone target.
        coverage: How often the interval should hold the true score.

    Returns:
        A `ScoreEstimate`.

    Example:
        >>> import numpy as np, pandas as pd, causalda_core as cda
        >>> rng, site = np.random.default_rng(0), np.repeat(["old", "new"], 150)
        >>> X = pd.DataFrame({"dose": rng.normal(size=300)})
        >>> truth = 2 * X["dose"] + 3 * (site == "new") + rng.normal(0, 0.5, 300)  # no column shows the new level
        >>> y = truth.mask(site == "new").rename("response")
        >>> model = cda.GDAN(steps=200, preset="quick", random_state=0).fit(X, y, site)
        >>> X_new, y_new = X[site == "new"], np.full(150, np.nan)
        >>> rows = model.suggest_labels(X_new, n=20)
        >>> y_new[rows] = truth[site == "new"].iloc[rows]
        >>> cda.estimate_score(model, X_new, y_new).low > 1.5
        True
        >>> cda.estimate_score(model.adapt(X_new, y_new, domain="new"), X_new, y_new).high < 1
        True
    """
    require(model, DomainGenerator, "estimate_score")
    coverage, target = checked_coverage(coverage), model.target_of(X, domain)
    schema, learned = model.schema_, target.backend.learned.get(target.domain)
    if not schema.takes_labels(target.domain):
        raise InputError(
            f"The model was trained on the labels of '{schema.domains[target.domain]}', so they cannot judge it. "
            "Name a target, or score labels that it never saw with score_targets."
        )
    given = target.labels(y)
    if y is None and learned:
        raise InputError("The model has learned labels in this target. Pass them as y, as they were given to adapt.")
    given = given.without(
        [odd for odd in given.odd if odd.by_default != "learn" and not _were_learned(target, odd.rows)]
    )
    labels = given.encoded()
    if given.new_classes:  # as the correction numbers them. One that it lacks is never predicted.
        own = positions_in(learned.findings.new_classes if learned else [], given.new_classes)
        codes = np.append(np.arange(schema.label.size), np.where(own < 0, -1, own + schema.label.size))
        labels[np.isfinite(labels)] = codes[labels[np.isfinite(labels)].astype(int)]
    labelled, others = target.sample(np.isfinite(labels))
    if len(labelled) >= FEWEST_TO_ESTIMATE:
        losses, count = _from_labels(target, labelled, labels[labelled], others, coverage), len(labelled)
    else:
        losses, count = _without_labels(target, np.concatenate([labelled, others])), 0
    within = schema.errors.loss if schema.errors else None
    if schema.label.size:
        value, high, low = (1 - float(np.clip(loss, 0, 1)) for loss in losses)
        return ScoreEstimate(value, low, high, ACCURACY, count, coverage, None if within is None else 1 - within)
    value, low, high = (float(loss) * schema.label.scale for loss in losses)
    in_sources = None if within is None else within * schema.label.scale
    return ScoreEstimate(value, low, high, ABSOLUTE_ERROR, count, coverage, in_sources)


def _were_learned(target: "Target", rows: list[int]) -> bool:
    learned = target.backend.learned.get(target.domain)
    return learned is not None and bool((learned.left_out.positions(target.keys[rows]) >= 0).all())


def _from_labels(
    target: "Target", labelled: np.ndarray, labels: np.ndarray, others: np.ndarray, coverage: float
) -> tuple[float, float, float]:
    """The mean loss on the other rows, and its lower and upper bound."""
    learned, count = target.backend.learned.get(target.domain), len(labels)
    answers, stretch, seen, expected = target.answers(labelled), np.ones(count), 0.0, 0.0
    if learned:
        places = learned.left_out.positions(target.keys[labelled])
        was_learned, places = places >= 0, places[places >= 0]
        answers[was_learned], stretch[was_learned] = learned.left_out.answers[places], learned.left_out.stretch[places]
        seen, expected = float(was_learned.mean()), learned.findings.expected_error
    losses, belief = losses_of(answers, labels), seen * _OWN_BELIEF / (count + _OWN_BELIEF)
    if answers.shape[1] == 1:
        value = float((stretch * losses).mean() ** (1 - belief) * expected**belief) * _centrality(
            target, labelled, others
        )
        # Never wider than Student's interval. It lies further above the value than below, as a mean of errors does.
        spread = losses.std(ddof=1) * min(1, value / max(losses.mean(), 1e-12))
        half = special.stdtrit(count - 1, (1 + coverage) / 2) * spread / count**0.5
        return value, float(np.hypot(value, half) - half), float(np.hypot(value, half) + half)
    # The model's confidence carries the labelled rows' accuracy over to the others, which may be easier or harder.
    rest = 1 - (target.answers(others) if len(others) else answers).max(1).mean()
    value = float(np.clip(rest + (1 - belief) * (losses.mean() - (1 - answers.max(1).mean())), 0, 1))
    half = min(_wilson_half_width(share, count, coverage) for share in (value, float(losses.mean())))
    centre = float(np.clip(value, half, 1 - half))
    return value, centre - half, centre + half


def _centrality(target: "Target", labelled: np.ndarray, others: np.ndarray) -> float:
    """The other rows' distance from the centre, as a share of the labelled ones'.

    Errors grow with that distance, and suggested rows lie further out than most. For random rows it is about 1.
    """
    if not len(others):
        return 1.0
    rows = target.rows(np.concatenate([labelled, others]))
    distances = 1 + np.linalg.norm(Space.of(rows).points(rows), axis=1)
    return float(distances[len(labelled) :].mean() / distances[: len(labelled)].mean())


def _wilson_half_width(share: float, count: int, coverage: float) -> float:
    z = special.ndtri((1 + coverage) / 2)
    return float(z * np.sqrt(share * (1 - share) / count + z**2 / (4 * count**2)) / (1 + z**2 / count))


def _without_labels(target: "Target", positions: np.ndarray) -> tuple[float, float, float]:
    """The same from the sources' losses, and from what the prediction would lose if another reading were right."""
    errors, name = target.backend.schema.errors, target.backend.schema.domains[target.domain]
    if errors is None:
        raise InputError(
            f"This model needs labels from '{name}' to estimate its score. Give at least {FEWEST_TO_ESTIMATE}."
        )
    readings = target.rows(positions).answers
    answers, weights = readings[:, 0], beliefs(readings, target.backend.reliance[target.domain])

    def under_each_reading(loss: float) -> np.ndarray:
        if answers.shape[1] == 1:
            return np.asarray(np.hypot(loss, readings[:, :, 0] - answers).mean(0))
        chosen = readings[np.arange(len(answers)), :, answers.argmax(1)]
        return np.asarray(loss + (readings.max(2) - chosen).mean(0))

    known = errors.source_losses or [errors.loss]
    least, most = (
        min(*known, errors.loss) / _UNFORESEEN,
        max(known) * (_UNFORESEEN if errors.source_losses else _UNTESTED),
    )
    return float(weights @ under_each_reading(float(np.mean(known)))), least, float(under_each_reading(most).max())
