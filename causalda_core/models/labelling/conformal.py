"""Intervals and sets: the labels whose score is no worse than most scores of labels that were left out.

With a target's own labels this is cross-conformal prediction (Vovk, 2015). Without, the scores are the sources', and
each row's interval or set grows to take in the readings of the shift that disagree with its prediction.
"""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from scipy import special

from causalda_core.errors import InputError

_LEAST_BELIEF = 0.1
"""Unlabelled rows never rule a reading out, whatever its weight in the prediction."""


def checked_coverage(coverage: Any) -> float:
    if not isinstance(coverage, Real) or not 0 < float(coverage) < 1:
        raise InputError(f"coverage must lie between 0 and 1, such as 0.9 for 90%. It is {coverage!r}.")
    return float(coverage)


def labels_needed(coverage: float) -> int:
    """With fewer, even the worst of their scores does not promise this coverage."""
    return math.ceil(coverage / (1 - coverage) - 1e-9)


def threshold(scores: Sequence[float] | np.ndarray, coverage: float) -> float:
    """The score that a new row stays within, as often as ``coverage`` says. With too few scores, it is the worst."""
    from crepes import ConformalRegressor  # here, so that the app starts without it

    confidence = min(coverage, len(scores) / (len(scores) + 1)) - 1e-9
    return float(ConformalRegressor().fit(np.asarray(scores)).predict_int(np.zeros(1), confidence=confidence)[0, 1])


def region(answers: np.ndarray, most: np.ndarray | float) -> np.ndarray:
    """Each row's lower and upper bound, or its mask of classes, for a score of at ``most``. No set is empty."""
    if answers.shape[1] == 1:
        return np.hstack([answers - most, answers + most])
    return np.asarray((1 - answers <= most + 1e-9) | (answers == answers.max(1, keepdims=True)))


def beliefs(readings: np.ndarray, reliance: float) -> np.ndarray:
    """A probability for each reading in `TargetRows.answers`. The first is the prediction, and so gets none."""
    aligned, belief = readings.shape[1] - 2, float(np.clip(reliance, _LEAST_BELIEF, 1 - _LEAST_BELIEF))
    if aligned < 1:
        return np.eye(readings.shape[1])[-1]
    return np.array([0, 1 - belief, *[belief / aligned] * aligned])


def region_without_labels(readings: np.ndarray, reliance: float, most: float, coverage: float) -> np.ndarray:
    """`region` around the first of ``readings``, widened by the spread of the others."""
    answers, weights = readings[:, 0], beliefs(readings, reliance)[:, None]
    if answers.shape[1] == 1:
        spread = np.sqrt((weights * np.square(readings - answers[:, None])).sum(1))
        return region(answers, np.hypot(most, special.ndtri((1 + coverage) / 2) * spread))
    votes = (weights * (readings == readings.max(2, keepdims=True))).sum(1)
    return np.asarray(region(answers, most) | region((weights * readings).sum(1), most) | (votes > 1 - coverage + 1e-9))
