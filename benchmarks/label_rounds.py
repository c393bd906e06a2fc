"""One task of the suite of shifts, with a few of its target's labels: what the model and its rivals make of them.

Every loss is taken on the rows left unlabelled. A labelled row has None in its place.
"""

import math
import time
import warnings
from typing import Any

import numpy as np
from scipy import stats

import causalda_core as cda
from benchmarks.shift_suite import Result, Shift, reference_answers
from causalda_core.workflows.label_rounds import COVERAGE, Round

COUNTS, ROUND = (5, 10, 20, 50, 200), 20
MOST_LABELLED = 2 / 3
"""Of a small target, so that some rows are left to score."""
_ADDED_WEIGHT = 10
"""How many source rows a target's label counts as, in the rival that adds them to the sources."""


def ours(task: Shift, seed: int, kind: Any = cda.GDAN) -> Result:
    """A default fit, and from it one round for each number of labels. The seed also draws the random rows."""
    start = time.process_time()
    model = kind(task=task.kind, random_state=seed).fit(task.X, task.y, task.domain)
    return {"fit seconds": time.process_time() - start} | rounds(model, task, seed)


def rounds(model: Any, task: Shift, seed: int) -> Result:
    X, result = task.X[task.in_target], {"0": _judged(model, task, np.empty(0, dtype=int))}
    for count in COUNTS:
        start = time.process_time()
        rows = model.suggest_labels(X, min(count, int(MOST_LABELLED * len(X))), domain=task.target)
        result[str(count)] = _judged(model, task, rows, start)
    result["random"] = _judged(model, task, np.random.default_rng(seed).permutation(len(X))[:ROUND])
    return result


def _judged(model: Any, task: Shift, rows: np.ndarray, start: float = 0.0) -> Result:
    """The seconds run from ``start`` to the estimate, and so cover a whole round."""
    X, rest = task.X[task.in_target], ~np.isin(np.arange(len(task.truth)), rows)
    y = task.truth.mask(rest)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        before, model = model, model.adapt(X, y, domain=task.target) if len(rows) else model
    done = Round.between(before, model, X, y, task.target)
    estimate = done.estimate
    assert estimate is not None
    seconds = time.process_time() - start
    answers = model.answer_with_coverage(X, task.target, COVERAGE, unreadable="guess")
    losses = np.array(task.losses(answers.predictions))
    errors = losses[rest] if task.classifies else np.sqrt(losses[rest])
    score = 1 - errors.mean() if task.classifies else errors.mean()
    return {
        "rows": rows.tolist(),
        "losses": _on_the_rest(losses, rows),
        "seconds": seconds,
        "warnings": [str(warning.message) for warning in caught],
        "more labels pay": done.more_labels_pay,
        "estimate holds": bool(estimate.low <= score <= estimate.high),
        "estimate width": estimate.high - estimate.low,
        "estimate error": (estimate.value - score) / (1 if task.classifies else score),
        "plain width": _plain_width(errors, len(rows), task.classifies),
        **_coverage_and_width(answers.region[rest], answers.classes, task.truth.to_numpy()[rest]),
    }


def _plain_width(errors: np.ndarray, count: int, classifies: bool) -> float | None:
    """The width of Wilson's or Student's interval from so many labels, at the model's true errors."""
    if not count:
        return None
    if not classifies:
        return float(2 * stats.t.ppf((1 + COVERAGE) / 2, count - 1) * errors.std(ddof=1) / count**0.5)
    z, share = stats.norm.ppf((1 + COVERAGE) / 2), errors.mean()
    return float(2 * z * math.sqrt(share * (1 - share) / count + z**2 / (4 * count**2)) / (1 + z**2 / count))


def _coverage_and_width(region: np.ndarray, classes: np.ndarray | None, truth: np.ndarray) -> Result:
    if classes is None:
        inside, width = (region[:, 0] <= truth) & (truth <= region[:, 1]), region[:, 1] - region[:, 0]
    else:
        inside, width = (region & (truth[:, None] == classes)).any(1), region.sum(1)
    return {"coverage": float(inside.mean()), "width": float(width.mean())}


def rivals(task: Shift, seed: int, asked: dict[str, list[int]]) -> Result:
    """The reference's learner with the rows that the model ``asked`` for: added to the sources, and alone."""
    design, labels, target = task.design(), task.y.copy(), np.flatnonzero(task.in_target)
    labels[task.in_target] = task.truth

    def losses(rows: np.ndarray, sources: np.ndarray) -> list[float | None]:
        known = np.concatenate([sources, target[rows]])
        weights = np.where(task.in_target[known] & (len(sources) > 0), _ADDED_WEIGHT, 1)
        answers, classes = reference_answers(
            task, design[known], labels.to_numpy()[known], design[target], seed, weights
        )
        return _on_the_rest(np.array(task.losses(answers if classes is None else classes[answers.argmax(1)])), rows)

    sources, result = np.flatnonzero(~task.in_target), {}
    for count in map(str, COUNTS):
        rows = np.array(asked[count])
        result[count] = {"added": losses(rows, sources), "alone": losses(rows, sources[:0])}
    plain = reference_answers(task, design[sources], labels.to_numpy()[sources], design[target], seed)
    return result | {
        "split": {name: _split_conformal(task, *plain, np.array(asked[name])) for name in ("20", "random")}
    }


def _split_conformal(task: Shift, answers: np.ndarray, classes: np.ndarray | None, rows: np.ndarray) -> Result:
    """Split conformal prediction around the source-only reference, calibrated on these rows."""
    truth, rest = task.truth.to_numpy(), ~np.isin(np.arange(len(answers)), rows)
    scores = np.abs(answers - truth) if classes is None else 1 - (answers * (truth[:, None] == classes)).sum(1)
    most = np.sort(scores[rows])[min(math.ceil((len(rows) + 1) * COVERAGE), len(rows)) - 1]
    region = answers[:, None] + [-most, most] if classes is None else 1 - answers <= most
    return _coverage_and_width(region[rest], classes, truth[rest])


def _on_the_rest(losses: np.ndarray, rows: np.ndarray) -> list[float | None]:
    labelled = set(rows.tolist())
    return [None if row in labelled else loss for row, loss in enumerate(losses.tolist())]
