"""The ranges of the numbers that training saw in each domain, by which new rows are judged."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from causalda_core.data.outliers import looks_like_a_code, tame_limits

_ARRAYS = ("low", "high", "floor", "ceiling")
_NARROW, _DIVIDED = 10, 5
"""A positive column that spans under a factor of 10 is in other units if its median is a fifth of its least value."""
_GUESSED_RANGE, _GUESSED_LIMITS = 6, 100
"""In standard deviations, for a model file that does not record its ranges."""


@dataclass(frozen=True, eq=False)
class SeenRanges:
    """The ranges of the numeric columns. Each array has a row for each domain and a column for each of ``names``.

    Attributes:
        low, high: The least and the greatest value that was not wild. NaN where a domain lacked the column.
        floor, ceiling: The limits past which a value is wild.
    """

    names: list[str]
    low: np.ndarray
    high: np.ndarray
    floor: np.ndarray
    ceiling: np.ndarray

    @classmethod
    def of(cls, names: list[str], numbers: np.ndarray, codes: np.ndarray, labels: np.ndarray | None) -> "SeenRanges":
        """Measure a table of numbers. ``codes`` are the rows' domains, counted from 0."""
        numbers = np.where(np.isinf(numbers), np.nan, numbers)
        floor, ceiling = tame_limits(numbers, codes, labels)
        tame = np.where((numbers < floor[codes]) | (numbers > ceiling[codes]), np.nan, numbers)
        low, high = (
            np.stack([end.reduce(tame[codes == code], axis=0, initial=np.nan) for code in range(len(floor))])
            for end in (np.fmin, np.fmax)
        )
        return cls(names, low, high, floor, ceiling)

    @classmethod
    def around(cls, names: list[str], centre: np.ndarray, scale: np.ndarray, domains: int) -> "SeenRanges":
        """Generous ranges from each column's mean and standard deviation alone. A scale of 0 allows anything."""
        widths = (-_GUESSED_RANGE, _GUESSED_RANGE, -_GUESSED_LIMITS, _GUESSED_LIMITS)
        scale = np.where(scale > 0, scale, np.inf)
        return cls(names, *(np.tile(centre + width * scale, (domains, 1)) for width in widths))

    @classmethod
    def unlimited(cls) -> "SeenRanges":
        """Ranges that let any number pass, as for a model of images."""
        return cls([], *(np.empty((1, 0)) for _ in _ARRAYS))

    @classmethod
    def of_counts(cls, names: list[str]) -> "SeenRanges":
        """Ranges that let any number pass that is not negative, for a model that reads counts as shares."""
        return cls(names, *(np.full((1, len(names)), end) for end in (0.0, np.inf) * 2))

    def of_domains(self, order: np.ndarray) -> "SeenRanges":
        return SeenRanges(self.names, *(getattr(self, name)[order] for name in _ARRAYS))

    def of_columns(self, names: list[str]) -> "SeenRanges":
        places = {name: place for place, name in enumerate(self.names)}
        kept = [places[name] for name in names]
        return SeenRanges(names, *(getattr(self, name)[:, kept] for name in _ARRAYS))

    def followed_by(self, other: "SeenRanges") -> "SeenRanges":
        """These domains and then those of ``other``, which has the same columns."""
        return SeenRanges(self.names, *(np.vstack([getattr(self, name), getattr(other, name)]) for name in _ARRAYS))

    def pooled(self) -> "SeenRanges":
        """The ranges of all domains together, as one domain."""
        ends = zip(_ARRAYS, (np.fmin, np.fmax) * 2, strict=True)
        return SeenRanges(self.names, *(end.reduce(getattr(self, name), axis=0, keepdims=True) for name, end in ends))

    def is_wild(self, numbers: np.ndarray, codes: np.ndarray | int) -> np.ndarray:
        return (numbers < self.floor[codes]) | (numbers > self.ceiling[codes])

    def is_code(self, numbers: np.ndarray) -> np.ndarray:
        """Whether each number looks like a code, and lies far outside its column's range or has a new sign."""
        pooled = self.pooled()
        low, high = pooled.low, pooled.high
        outside = (numbers < 2 * low - high) | (numbers > 2 * high - low) | ((numbers < 0) & (low >= 0))
        outside &= high > low
        outside[outside] = looks_like_a_code(numbers[outside])
        return outside

    def is_elsewhere(self, medians: np.ndarray, margin: float) -> np.ndarray:
        """Whether each column's median lies outside every domain's values by ``margin`` times their range.

        A median that suggests other units, as `_NARROW` describes, counts too.
        """
        pooled = self.pooled()
        low, high = pooled.low[0], pooled.high[0]
        past = np.maximum(low - medians, medians - high) > margin * (high - low)
        divided = (high < _NARROW * low) & (medians > 0) & (_DIVIDED * medians < low)
        return (high > low) & (past | divided)

    def to_dict(self) -> dict[str, Any]:
        return {"names": self.names} | {name: getattr(self, name).tolist() for name in _ARRAYS}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "SeenRanges":
        return cls(stored["names"], *(np.array(stored[name], dtype=float) for name in _ARRAYS))
