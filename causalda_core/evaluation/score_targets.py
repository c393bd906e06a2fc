"""`score_targets`: a fitted model's score on held-out labels, beside the source-only baselines."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data.arguments import as_series, domain_codes, paired_with
from causalda_core.data.labels import with_gaps
from causalda_core.data.roles import Split
from causalda_core.display import ByTarget
from causalda_core.errors import InputError, counted, quoted
from causalda_core.evaluation.baselines import source_only
from causalda_core.evaluation.held_out_labels import as_classes, on_unknown_classes, on_wild_labels
from causalda_core.evaluation.image_baseline import as_baseline, same_network
from causalda_core.evaluation.scores import LAST_PERIOD, SOURCE_ONLY, TargetScore, score_against
from causalda_core.io.images.pixels import is_images
from causalda_core.io.numeric import as_floats
from causalda_core.models.catalogue import MODEL_KINDS
from causalda_core.models.protocols import DomainGenerator, ImageGenerator, Predictor, require
from causalda_core.names import merged, positions_in
from causalda_core.settings import SEED

_FEWEST_LABELS = 10
Baselines = dict[str, np.ndarray]
"""Each baseline's predictions for the rows with a held-out label, by its title."""


def score_targets(model: Predictor, X: Any, y: Any, domain: Any, truth: Any) -> ByTarget[TargetScore]:
    """Score a fitted model beside source-only baselines, in each domain whose labels it never saw.

    A row for which the model gives no prediction is scored for no method.

    Args:
        model: Any fitted model.
        X, y, domain: As they were given to `fit`.
        truth: The true label of each row. It is read only where ``y`` has none.

    Returns:
        A `TargetScore` for each such domain, by its name.

    Example:
        >>> import numpy as np, pandas as pd, causalda_core as cda
        >>> rng, site = np.random.default_rng(0), np.repeat(["old", "new"], 150)
        >>> ill = pd.Series(rng.choice(["no", "yes"], 300), name="ill")
        >>> X = pd.DataFrame({"fever": rng.normal(37 + 2 * (ill == "yes") + 2 * (site == "new"), 0.3)})
        >>> y = ill.mask(site == "new")  # the new site's labels are held out
        >>> model = cda.GDAN(steps=200, preset="quick", random_state=0).fit(X, y, site)
        >>> score = cda.score_targets(model, X, y, site, truth=ill)["new"]
        >>> score.adapting, score.outcome
        ('better', 'better')
        >>> list(score.scores)
        ['GDAN', 'Source only', 'Linear model', 'Kernel ridge', 'Extra trees']
    """
    require(model, Predictor, "score_targets")
    images = np.asarray(X) if is_images(X) else None
    if images is None:
        reader = model.row_reader()
        frame = reader.prepared(X.toarray() if hasattr(X, "toarray") else X)
        frame = frame[[name for name in reader.features if name in frame]]
    else:
        frame = pd.DataFrame(index=range(len(images)))
    given = paired_with(X, y, ["all rows"] * len(frame) if domain is None else domain, truth)
    y, domain, truth = (
        as_series(name, part, frame) for name, part in zip(("y", "domain", "truth"), given, strict=True)
    )
    domain, codes = merged(domain), domain_codes(domain, frame)[0]
    y, truth = with_gaps(y, codes), with_gaps(truth, codes)
    if (held_out := truth.where(y.isna())).isna().all():
        raise InputError("There is nothing to score. truth needs labels for some of the rows whose y is missing.")
    if not (scores := evaluate(model, Split(frame, y, domain, (), held_out, model.task_, images))):
        raise InputError("There is nothing to score: no row has both a prediction and a usable label in truth.")
    return ByTarget(scores)


def baselines_ahead(kind: str, data: Split) -> Baselines | None:
    """Fit the baselines before a model of this ``kind`` is trained, for `evaluate`.

    The result is None if no label is held out, or if the baseline is an image model's own network.
    """
    if data.y is None or data.held_out is None or data.held_out.isna().all():
        return None
    if data.images is not None and MODEL_KINDS[kind].adapts:
        return None
    return source_only(data.inputs, data.y, data.inputs[data.held_out.notna().to_numpy()], data.task, SEED)


def evaluate(model: Predictor, data: Split, baselines: Baselines | None = None) -> dict[str, TargetScore]:
    """Score the model and the baselines in each target that has held-out labels. Baselines not given are fitted."""
    if data.y is None or data.held_out is None or data.domain is None or data.held_out.isna().all():
        return {}
    scored = data.held_out.notna().to_numpy()
    X, domain, truth = data.inputs[scored], data.domain[scored], data.held_out[scored]
    predictions = {MODEL_KINDS[model.kind].title: model.predict(X, domain, unreadable="guess")}
    if model.has_source_only_:
        predictions[SOURCE_ONLY] = model.predict(X, adapted=False, unreadable="guess")
    if isinstance(model, ImageGenerator):
        predictions |= baselines or as_baseline(same_network(model, data, SEED), data)
    else:
        predictions |= baselines or source_only(data.inputs, data.y, X, data.task, SEED)
    classes = model.label_column_.categories
    truth = as_classes(truth, classes) if classes else truth
    answered = model.unreadable_rows(X, domain).isna().to_numpy()
    usable = np.full(len(truth), True) if classes else np.isfinite(as_floats(truth))
    left_out = {"without a prediction": ~answered, "whose label is no number": answered & ~usable}
    scores, periods = {}, model.domains_ if isinstance(model, DomainGenerator) and model.ordered_ else data.periods
    for target in domain.unique():
        in_target = (domain == target).to_numpy()
        if not (rows := in_target & answered & usable).any():
            continue
        guesses = {name: guess[rows] for name, guess in predictions.items()}
        past, future = _labelled_around(target, periods, data)
        if past and data.images is None:
            guesses[LAST_PERIOD] = _from_one_period(data, past[-1], X[rows], truth[rows], bool(classes))
        score = score_against(truth[rows], guesses, bool(classes))
        if future:
            warning = f"The model has learned from the later {quoted(future)}, so this score is no test of a forecast."
            score = replace(score, warnings=[*score.warnings, warning])
        odd_labels = on_unknown_classes(truth[rows], classes) if classes else on_wild_labels(truth[rows], data.y)
        omissions = [
            f"Every score leaves out {counted(int(count), 'row')} {why}."
            for why, which in left_out.items()
            if (count := (in_target & which).sum())
        ]
        scores[target] = replace(score, warnings=score.warnings + odd_labels, notes=score.notes + omissions)
    return scores


def _labelled_around(target: Any, periods: Sequence[Any], data: Split) -> tuple[list[Any], list[Any]]:
    """The periods with enough labels to learn from: those before the target, and those after it."""
    assert data.y is not None and data.domain is not None
    if (place := int(positions_in(periods, [target])[0])) < 0:
        return [], []
    counts = data.y.notna().groupby(data.domain, observed=True).sum()
    names = counts.index[counts >= _FEWEST_LABELS]
    places = sorted((at, name) for at, name in zip(positions_in(periods, names), names, strict=True) if at >= 0)
    return [name for at, name in places if at < place], [name for at, name in places if at > place]


def _from_one_period(data: Split, period: Any, X: pd.DataFrame, truth: pd.Series, classes: bool) -> np.ndarray:
    """The predictions of whichever baseline does best after learning from this period alone."""
    assert data.y is not None
    y = data.y.where(data.domain == period)
    if y.nunique() == 1:
        return np.full(len(X), y.dropna().iloc[0])
    guesses = source_only(data.X, y, X, data.task, SEED)
    return guesses[score_against(truth, {"": next(iter(guesses.values())), **guesses}, classes).best_baseline]
