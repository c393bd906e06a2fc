"""The values that a numeric column can take, so that generated rows keep to them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from causalda_core.data.encoding import Column
from causalda_core.io.numeric import as_floats

_MOST_LEVELS = 10
_FEWEST_ROWS = 50
_HEAP = 0.08
_PULL = 0.04
_USUAL = 0.75
_ROUND_ENDS = (1.0, 100.0)
_MOST_DIGITS = 12
_SINGLE_DIGITS = 6
"""The digits that single precision always keeps."""
_SLACK = 1e-6
"""In units of the last decimal, how far off a value may be, since arithmetic gives 0.30000000000000004 for 0.3."""


@dataclass(frozen=True)
class Range:
    """The values that one column can take: a few ``levels``, or else those on ``grid`` from ``low`` to ``high``.

    An end is set only if the data stop sharply there, and is None otherwise.
    """

    low: float | None = None
    high: float | None = None
    levels: tuple[float, ...] = ()
    heaps: tuple[float, ...] = ()
    """Single values that many rows have, such as 0. A generated value within ``pull`` of one moves to it."""
    pull: float = 0.0
    grid: tuple[int, int, int] | None = None
    """For a rounded column: its decimals, then its lowest value and its spacing in units of the last decimal.

    36.5, 37 and 38.5 lie on (1, 365, 5). Whole numbers keep the grid exact, which a float such as 0.1 would not.
    """

    @classmethod
    def of(cls, values: pd.Series, domain: np.ndarray) -> "Range":
        numbers = as_floats(values)
        numbers, domain = numbers[np.isfinite(numbers)], domain[np.isfinite(numbers)]
        distinct, counts = np.unique(numbers, return_counts=True)
        if len(numbers) < _FEWEST_ROWS:
            return cls(grid=_grid_of(distinct))
        if len(distinct) <= _MOST_LEVELS:
            return cls(levels=tuple(distinct.tolist()))
        low, high = float(distinct[0]), float(distinct[-1])
        # A share or a percentage ends at its round number, even if few values come near it.
        round_end = next((end for end in _ROUND_ENDS if low >= 0 and 0.9 * end <= high <= end), None)
        heaps = distinct[counts > max(_HEAP * len(numbers), 5 * np.median(counts))]
        usual = _usual_values(numbers[~np.isin(numbers, heaps)], domain[~np.isin(numbers, heaps)])
        return cls(
            low if _ends_abruptly(numbers[domain == domain[numbers.argmin()]]) else None,
            high if _ends_abruptly(-numbers[domain == domain[numbers.argmax()]]) else round_end,
            heaps=tuple(heaps.tolist()),
            pull=_PULL * float(np.ptp(np.quantile(distinct, [0.25, 0.75]))),
            grid=_grid_of(np.union1d(usual, heaps)),
        )

    @classmethod
    def of_label(cls, label: Column, encoded: np.ndarray) -> "Range":
        """The range of a label: only its grid, since the known labels do not bound those of a target."""
        return cls() if label.size else cls(grid=_grid_of(np.unique(label.predictions(encoded[~np.isnan(encoded)]))))

    def taking_in(self, values: pd.Series) -> "Range":
        """The range, widened for a new domain's values."""
        numbers = as_floats(values.dropna())
        if not len(numbers):
            return self
        levels = tuple(np.union1d(self.levels, numbers).tolist()) if self.levels else ()
        grid = None
        if self.grid:
            decimals, lowest, spacing = self.grid
            grid = _grid_of(np.union1d(np.array([lowest, lowest + spacing]) / 10**decimals, numbers))
        return replace(
            self,
            low=self.low if self.low is not None and self.low <= numbers.min() else None,
            high=self.high if self.high is not None and self.high >= numbers.max() else None,
            levels=levels if len(levels) <= 2 * _MOST_LEVELS else (),
            grid=grid,
        )

    def decode(self, column: Column, encoded: np.ndarray) -> pd.Series:
        """Decode generated values to the column's own units and type, and move them into this range."""
        values = column.decode(encoded)
        if self.grid:
            # Rounding to whole numbers first would put many values halfway between two ticks, and favour one of them.
            return self.holding(pd.Series(column.predictions(encoded), name=column.name)).astype(values.dtype)
        return values if self == Range() else self.holding(values)

    def holding(self, values: pd.Series) -> pd.Series:
        """Each value, moved to the nearest that the column can take."""
        numbers = values.to_numpy(dtype=float)
        if self.levels:
            levels = np.array(self.levels)
            numbers = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, numbers)]
        else:
            for heap in self.heaps:
                numbers = np.where(np.abs(numbers - heap) < self.pull, heap, numbers)
            numbers = self._on_grid(np.clip(numbers, self.low, self.high))
        return pd.Series(numbers, values.index, name=values.name).astype(values.dtype)

    def _on_grid(self, numbers: np.ndarray) -> np.ndarray:
        if self.grid is None:
            return numbers
        decimals, lowest, spacing = self.grid
        # Rounding must not pass an end, nor turn a column negative that never was.
        low = self.low if self.low is not None else 0 if lowest >= 0 else -np.inf
        ends = np.round(np.array([low, np.inf if self.high is None else self.high]) * 10**decimals)
        ticks = np.round((numbers * 10**decimals - lowest) / spacing)
        ticks = ticks.clip(np.ceil((ends[0] - lowest) / spacing), np.floor((ends[1] - lowest) / spacing))
        return np.asarray((lowest + ticks * spacing) / 10**decimals)


def _usual_values(numbers: np.ndarray, domain: np.ndarray) -> np.ndarray:
    """The distinct values, without the few that have more decimals than most in every domain, as a mean of two has."""
    for decimals in range(_SINGLE_DIGITS):
        rounded = np.abs(numbers - numbers.round(decimals)) <= _SLACK / 10**decimals
        shares = pd.Series(rounded).groupby(domain).mean()
        if shares.min() >= _USUAL and len(usual := np.unique(numbers[rounded])) > _MOST_LEVELS:
            return usual
    return np.unique(numbers)


def _grid_of(distinct: np.ndarray) -> tuple[int, int, int] | None:
    """The coarsest decimal grid that holds these sorted values, or None if they were not rounded."""
    if len(distinct) < 2:
        return None
    for decimals in range(_MOST_DIGITS + 1):
        if np.abs(distinct[[0, -1]]).max() >= 10.0 ** (_MOST_DIGITS - decimals):
            break
        if _have_decimals(distinct[:20], decimals) and _have_decimals(distinct, decimals):  # most fail at once
            units = np.unique(np.round(distinct * 10**decimals).astype(np.int64))
            if len(units) > 1:
                # A few values may share a wide spacing by chance, so their grid must pass through 0.
                spacing = np.gcd.reduce(np.diff(units) if len(units) > _MOST_LEVELS else units)
                return decimals, int(units[0]), int(spacing)
    return None


def _have_decimals(numbers: np.ndarray, decimals: int) -> bool:
    """Whether these are numbers with so many decimals, as double or single precision stores them."""
    rounded = numbers.round(decimals)
    single = np.where(np.abs(rounded) < 10.0 ** (_SINGLE_DIGITS - decimals), rounded.astype(np.float32), rounded)
    error = np.minimum(np.abs(numbers - rounded), np.abs(numbers - single))
    return bool(error.max() <= _SLACK / 10**decimals)


def _ends_abruptly(numbers: np.ndarray) -> bool:
    """Whether the lowest values are as dense as those further in, where a tail would thin out."""
    least, few, many = np.quantile(numbers, [0, 0.05, 0.25])
    return len(numbers) >= _FEWEST_ROWS and bool(few - least <= 0.5 * (many - few))
