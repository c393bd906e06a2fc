"""A sample summed up in a few numbers, with each row's influence on them.

The summary has three parts: each slot's mean; each number's log spread; and the shape of the label's linear
score, which no shift or gain of a column alters, but a change in the label's distribution does.
"""

from dataclasses import dataclass

import numpy as np

_FREQUENCIES = np.array([1.2, 2.4])
_FARTHEST = 5.0
_TINY = 1e-3


@dataclass(frozen=True)
class Moments:
    numbers: np.ndarray
    """Which slots have a spread of their own."""
    directions: np.ndarray
    """(slots, scores): the label's linear scores, on standardised slots."""

    @property
    def parts(self) -> np.ndarray:
        """For each entry of a summary: 0 for a mean, 1 for a spread, 2 for a shape."""
        shapes = 2 * len(_FREQUENCIES) * self.directions.shape[1]
        return np.repeat([0, 1, 2], [len(self.numbers), self.numbers.sum(), shapes])

    def of(self, slots: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The summary, and the influence (rows, summary) of each row. A gap has none."""
        weights = np.full(len(slots), 1 / len(slots)) if weights is None else weights / weights.sum()
        seen = ~np.isnan(slots)
        filled = np.maximum(weights @ seen, 1e-9)
        means = weights @ np.nan_to_num(slots) / filled
        centred = np.nan_to_num(slots - means)
        variances = weights @ np.square(centred) / filled + _TINY
        standard = (centred / np.sqrt(variances)).clip(-_FARTHEST, _FARTHEST)
        on_spreads = ((np.square(standard) - seen) / 2 / filled)[:, self.numbers]
        shapes, on_shapes = _shapes(standard @ self.directions, weights)
        summary = np.concatenate([means, np.log(variances[self.numbers]) / 2, shapes])
        return summary, np.hstack([centred / filled, on_spreads, on_shapes])


def _shapes(scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The characteristic function of each standardised score."""
    scores = scores - weights @ scores
    scores = scores / np.sqrt(weights @ np.square(scores) + 1e-12)
    z, frequency = np.repeat(scores, len(_FREQUENCIES), axis=1), np.tile(_FREQUENCIES, scores.shape[1])
    waves = np.exp(1j * frequency * z)
    slopes = 1j * frequency * waves
    # A row also moves the mean and the spread by which all the others are standardised.
    influence = waves - weights @ waves - (weights @ slopes) * z - (weights @ (slopes * z)) * (np.square(z) - 1) / 2
    return (weights @ waves).view(float), np.ascontiguousarray(influence).view(float)
