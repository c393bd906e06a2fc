"""The values that a numeric column can take, so that generated rows keep to them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from causalda_core.data.encoding import as_floats

_MOST_LEVELS = 10
_FEWEST_ROWS = 50
_HEAP = 0.08
_PULL = 0.04
_ROUND_ENDS = (1.0, 100.0)


@dataclass(frozen=True)
class Range:
    """A few ``levels``, or else the ends that the values press against. An open end is None."""

    low: float | None = None
    high: float | None = None
    levels: tuple[float, ...] = ()
    heaps: tuple[float, ...] = ()
    """Single values that many rows have, such as 0. Each takes in the generated values within ``pull`` of it."""
    pull: float = 0.0

    @classmethod
    def of(cls, values: pd.Series, domain: np.ndarray) -> "Range":
        numbers = as_floats(values)
        numbers, domain = numbers[np.isfinite(numbers)], domain[np.isfinite(numbers)]
        distinct, counts = np.unique(numbers, return_counts=True)
        if len(numbers) < _FEWEST_ROWS:
            return cls()
        if len(distinct) <= _MOST_LEVELS:
            return cls(levels=tuple(distinct.tolist()))
        low, high = float(distinct[0]), float(distinct[-1])
        # A share or a percentage ends at its round number, even if few values come near it.
        round_end = next((end for end in _ROUND_ENDS if low >= 0 and 0.9 * end <= high <= end), None)
        return cls(
            low if _ends_abruptly(numbers[domain == domain[numbers.argmin()]]) else None,
            high if _ends_abruptly(-numbers[domain == domain[numbers.argmax()]]) else round_end,
            heaps=tuple(distinct[counts > max(_HEAP * len(numbers), 5 * np.median(counts))].tolist()),
            pull=_PULL * float(np.ptp(np.quantile(distinct, [0.25, 0.75]))),
        )

    def taking_in(self, values: pd.Series) -> "Range":
        """The range, widened for a new domain's values."""
        numbers = as_floats(values.dropna())
        if not len(numbers):
            return self
        levels = tuple(np.union1d(self.levels, numbers).tolist()) if self.levels else ()
        return Range(
            self.low if self.low is not None and self.low <= numbers.min() else None,
            self.high if self.high is not None and self.high >= numbers.max() else None,
            levels if len(levels) <= 2 * _MOST_LEVELS else (),
            self.heaps,
            self.pull,
        )

    def holding(self, values: pd.Series) -> pd.Series:
        if not self.levels:
            for heap in self.heaps:
                values = values.mask((values - heap).abs() < self.pull, heap)
            return values.clip(self.low, self.high).astype(values.dtype)
        levels = np.array(self.levels)
        nearest = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, values.to_numpy(dtype=float))]
        return pd.Series(nearest, values.index, name=values.name).astype(values.dtype)


def _ends_abruptly(numbers: np.ndarray) -> bool:
    """Whether the lowest values are as dense as those further in, where a tail would thin out."""
    least, few, many = np.quantile(numbers, [0, 0.05, 0.25])
    return len(numbers) >= _FEWEST_ROWS and bool(few - least <= 0.5 * (many - few))
