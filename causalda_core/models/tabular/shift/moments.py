"""A sample's *summary*: a few numbers by which it is compared with another.

It has three parts: each design column's mean, each number's log spread, and the shape of the label's *scores*. A score
is a linear combination of the columns that predicts the label, and its *shape* is its characteristic function at two
frequencies, once standardised. No shift or gain of a column alters that shape, but another label prior does.

A row's *influence* is the summary's derivative in that row's weight. The influences give the summary's sampling
covariance, and say how it would change if the rows were reweighted.
"""

from dataclasses import dataclass

import numpy as np

_FREQUENCIES = np.array([1.2, 2.4])
_FARTHEST = 5.0
_TINY = 1e-3


@dataclass(frozen=True)
class Moments:
    """The definition of a summary, which `of` computes for any sample."""

    numbers: np.ndarray
    """For each design column, whether it is a number, and so has a spread of its own."""
    directions: np.ndarray
    """The weights of the standardised columns in each score: (design columns, scores)."""

    @property
    def parts(self) -> np.ndarray:
        """For each entry of a summary: 0 for a mean, 1 for a spread, 2 for a shape."""
        shapes = 2 * len(_FREQUENCIES) * self.directions.shape[1]
        return np.repeat([0, 1, 2], [len(self.numbers), self.numbers.sum(), shapes])

    def of(self, design: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The summary of weighted rows, and the rows' influences (rows, summary). A missing value has none."""
        weights = np.full(len(design), 1 / len(design)) if weights is None else weights / weights.sum()
        observed = ~np.isnan(design)
        observed_share = np.maximum(weights @ observed, 1e-9)
        means = weights @ np.nan_to_num(design) / observed_share
        centred = np.nan_to_num(design - means)
        variances = weights @ np.square(centred) / observed_share + _TINY
        standard = (centred / np.sqrt(variances)).clip(-_FARTHEST, _FARTHEST)
        on_spreads = ((np.square(standard) - observed) / 2 / observed_share)[:, self.numbers]
        shapes, on_shapes = _shapes(standard @ self.directions, weights)
        summary = np.concatenate([means, np.log(variances[self.numbers]) / 2, shapes])
        return summary, np.hstack([centred / observed_share, on_spreads, on_shapes])


def _shapes(scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The characteristic function of each standardised score, as real and imaginary parts, and the influences."""
    scores = scores - weights @ scores
    scores = scores / np.sqrt(weights @ np.square(scores) + 1e-12)
    z, frequency = np.repeat(scores, len(_FREQUENCIES), axis=1), np.tile(_FREQUENCIES, scores.shape[1])
    phases = np.exp(1j * frequency * z)
    slopes = 1j * frequency * phases
    # A row also moves the mean and the spread by which all the others are standardised.
    influence = phases - weights @ phases - (weights @ slopes) * z - (weights @ (slopes * z)) * (np.square(z) - 1) / 2
    return (weights @ phases).view(float), np.ascontiguousarray(influence).view(float)
