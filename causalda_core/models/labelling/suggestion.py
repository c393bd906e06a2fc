"""Choosing the rows to label: each in turn is the one whose label would tell most about all the others.

That is the greedy design for a Gaussian process which lowers the mean posterior variance most (Cohn, 1996). It favours
typical rows in regions without a label yet. The rows that the model doubts most would do worse, and bias its score.
"""

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist

from causalda_core.models.correcting.space import Space, TargetRows

_MOST_CANDIDATES = 1000
_NOISE = 1.0


def suggested(rows: TargetRows, count: int, known: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The positions of up to ``count`` rows, the most useful first. ``known`` marks the rows that have a label."""
    points, shuffled = Space.of(rows).points(rows), rng.permutation(len(rows))
    open_rows, labelled = shuffled[~known[shuffled]], points[shuffled[known[shuffled]][:_MOST_CANDIDATES]]
    candidates, reserve = open_rows[:_MOST_CANDIDATES], open_rows[_MOST_CANDIDATES:]
    covariance = _kernel(points[candidates], points[candidates])
    if len(labelled) and len(candidates):
        between = _kernel(labelled, points[candidates])
        among = _kernel(labelled, labelled) + _NOISE * np.eye(len(labelled))
        covariance -= between.T @ linalg.solve(among, between, assume_a="pos")
    chosen: list[int] = []
    while len(chosen) < min(count, len(candidates)):
        variance = covariance.diagonal() + _NOISE
        gain = np.einsum("ij,ij->j", covariance, covariance) / variance
        gain[chosen] = -1
        chosen.append(best := int(gain.argmax()))
        covariance -= np.outer(covariance[best], covariance[best] / variance[best])
    return np.concatenate([candidates[chosen], reserve])[:count]


def _kernel(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A level, a trend and a local part, as `correction` has them."""
    return np.asarray(1 + first @ second.T / 2 + np.exp(-cdist(first, second, "sqeuclidean") / 2))
