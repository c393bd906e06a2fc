"""`check_trust`: gathering the evidence for and against a target's predictions. `rules` then judges it."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize

from causalda_core.data import cleaning
from causalda_core.data.arguments import as_series, paired_with
from causalda_core.data.encoding import Column, Encoder, require_columns
from causalda_core.data.labels import read_labels
from causalda_core.display import ByTarget
from causalda_core.errors import InputError
from causalda_core.evaluation.held_out_labels import as_classes
from causalda_core.evaluation.trust import rules
from causalda_core.evaluation.trust.lost_columns import lost_columns
from causalda_core.evaluation.trust.refits import Refits
from causalda_core.evaluation.trust.two_sample_check import two_sample_check
from causalda_core.evaluation.trust.verdicts import Trust
from causalda_core.models.protocols import CausalGenerator, TableGenerator, require
from causalda_core.progress import Progress
from causalda_core.settings import require_whole
from causalda_core.stats.seeds import seed_from

_NEAR = 0.25
"""Two predicted numbers agree if they lie within this many of the label's standard deviations."""
_REFERENCES = 3
"""This many of the largest sources show how closely generated rows can match real ones."""


def check_trust(
    model: TableGenerator,
    X: Any,
    y: Any,
    domain: Any,
    *,
    seeds: int = 2,
    leave_out: bool = True,
    random_state: Any = 0,
    progress: Progress | None = None,
) -> ByTarget[Trust]:
    """Check whether to trust the predictions for each target, without using any of its labels.

    With ``seeds=0`` and ``leave_out=False`` nothing is trained, and the answer takes seconds.

    Args:
        model: A GDAN or C-GDAN that was fitted on a table.
        X, y, domain: As given to `fit`, with the rows of any domain that `adapt` has added.
        seeds: How many more models to train, to see whether they agree.
        leave_out: With several sources, train once more for each of the four largest, with it as the target.
        random_state: A seed for the generated rows and for those models.
        progress: As in `fit`. If it returns False, `Stopped` is raised.

    Returns:
        A `Trust` for each target, by its name.

    Example:
        >>> import numpy as np, pandas as pd, causalda_core as cda
        >>> rng, site = np.random.default_rng(0), np.repeat(["old", "new"], 150)
        >>> ill = pd.Series(rng.choice(["no", "yes"], 300), name="ill")
        >>> X = pd.DataFrame({"fever": rng.normal(37 + 2 * (ill == "yes") + 2 * (site == "new"), 0.3)})
        >>> y = ill.mask(site == "new")  # the new site's labels are held out
        >>> model = cda.GDAN(steps=200, preset="quick", random_state=0).fit(X, y, site)
        >>> trust = cda.check_trust(model, X, y, site, seeds=0, leave_out=False)["new"]
        >>> trust.verdict
        'sound'
        >>> trust.checks[1].question, trust.checks[1].state
        ('Does each column fit?', 'passed')
    """
    require(model, TableGenerator, "check_trust")
    schema, seed = model.schema_, seed_from(random_state)
    require_whole("seeds", seeds, least=0)
    y, domain = paired_with(X, y, domain)
    frame = model.row_reader().prepared(X)
    index = schema.domain_indices(as_series("domain", domain, frame), frame)
    labels, values, encoded_labels = _as_in_training(model, frame, y, index)
    targets = [target for target in schema.given_order if schema.is_target[target] and target in index]
    if not targets:
        raise InputError("There is no target among these rows to check. Give the data that the model was fitted on.")
    by_size = np.argsort(-np.bincount(index), kind="stable")
    sources = [source for source in by_size if source in index and not schema.is_target[source]] or targets
    references = [two_sample_check(model, values[index == source], source, seed) for source in sources[:_REFERENCES]]
    refits = Refits(model, frame[schema.encoder.names[:-1]], labels, index, seeds, leave_out, seed, progress)
    other_models, left_out = refits.other_seeds(), refits.left_out()
    sources_check = rules.check_sources(
        left_out, model.tabular_.aligning_log_odds, schema.is_target.count(False), leave_out
    )
    unmarked_changes = model.unmarked_changes_ if isinstance(model, CausalGenerator) else ()
    verdicts = {}
    for target in targets:
        rows, name = frame[index == target], schema.domains[target]
        predicted = model.predict(rows, name, unreadable="guess")
        agreement = changed = None
        if other_models:
            others = [other.predict(rows, target, unreadable="guess") for other in other_models]
            agreement = float(np.mean([_agreement(predicted, other, schema.label) for other in others]))
        if model.has_source_only_:
            changed = 1 - _agreement(predicted, model.predict(rows, adapted=False, unreadable="guess"), schema.label)
        match = two_sample_check(model, values[index == target], target, seed)
        misfits = list(dict.fromkeys([*rules.misfit_columns(match, references), *unmarked_changes]))
        outside = _distance_outside(model, target)
        checks = [
            rules.check_rows(match, references),
            rules.check_columns(misfits, rules.can_imitate(references) or bool(unmarked_changes)),
            rules.check_range(outside),
            rules.check_seeds(agreement, seeds),
            sources_check,
        ]
        if lost := lost_columns(model, frame, values, encoded_labels, index, target):
            checks.append(rules.check_lost_columns(lost))
        if classes := schema.label.categories:
            shares = model.label_shares_[model.domains_.index(name)]
            if one_class := rules.check_classes(predicted, dict(zip(classes, shares / shares.sum(), strict=True))):
                checks.append(one_class)
        fork = model.forks_.get(name)
        verdict, summary = rules.sum_up(checks, fork, left_out, len(rows))
        figures = (match.separability, match.distances, misfits, outside, agreement, left_out, changed, fork)
        verdicts[name] = Trust(str(name), verdict, summary, checks, *figures)
    return ByTarget(verdicts)


def _as_in_training(
    model: TableGenerator, frame: pd.DataFrame, y: Any, domain: np.ndarray
) -> tuple[pd.Series, np.ndarray, np.ndarray]:
    """The labels, the encoded features and the encoded labels, without the wild values that training left out."""
    encoder, label = Encoder(model.schema_.encoder.columns[:-1]), model.schema_.label
    require_columns(frame, encoder.names)
    labels = read_labels(y, frame, domain, model.task_)[0].rename(label.name)
    if label.categories:
        labels = as_classes(labels, label.categories)
    encoded = label.encode(labels, quiet=True)
    tame = cleaning.without_wild_cells(cleaning.with_numbers_of_text(frame[encoder.names]), domain, encoded)[0]
    return labels, encoder.encode(tame, quiet=True), encoded


def _agreement(first: np.ndarray, second: np.ndarray, label: Column) -> float:
    """The share of rows on which two predictions agree."""
    return float(np.mean(first == second if label.size else np.abs(first - second) < _NEAR * label.scale))


def _distance_outside(model: TableGenerator, target: int) -> float | None:
    """The distance of a target's θ from the convex hull of the sources' θs, as a multiple of the hull's diameter."""
    theta = model.tabular_.theta.double().numpy()
    sources = theta[~np.array(model.schema_.is_target)]
    if len(sources) < 2:
        return None
    if not theta.shape[1]:
        return 0.0
    # The last equation makes the weights sum to 1.
    weights = optimize.nnls(np.vstack([sources.T, np.full(len(sources), 1e3)]), np.append(theta[target], 1e3))[0]
    diameter = max(np.linalg.norm(sources[:, None] - sources, axis=2).max(), 0.1)
    return float(np.linalg.norm(weights @ sources - theta[target]) / diameter)
