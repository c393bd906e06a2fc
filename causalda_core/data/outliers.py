"""The rule for wild values: outliers that are errors, such as a typing slip, a cell in other units or a code like
-9999.

A *stretch* is an interval without any value. A value is *wild* if it is among the outermost tenth of its column, and
the stretch between it and the rest is several times as wide as the range of that rest. In steps:

1. Centre and scale each domain by its own median and quartiles, so that a shift between domains is never wild.
2. Set aside an extreme that is repeated and looks like a code, so that it is wild even if it fills most of a domain.
3. Walk outwards from the outermost tenth to the first stretch that is wide enough. The longer the column's tail, the
   wider it must be, so the extremes of a skewed column are not wild.
4. Errors strike rows at random. If several different values beyond the stretch are in rows that also stand out in the
   label or in another column, as with a marker that soars in a rare disease, they are real. Walk on past them.
"""

import re
import warnings
from statistics import NormalDist

import numpy as np
import pandas as pd

_FEWEST_VALUES = 20
_OUTERMOST = 0.1
_NARROWEST_STRETCH, _WIDEST_STRETCH = 4, 1000
_CELLS_AT_ONCE = 2_000_000
_FEWEST_MEASUREMENTS = 5
_MOST_COMPARED_COLUMNS = 300
_CHANCE = 0.001
REPEATED_DIGIT = r"-?([1-9])\1*\.?\1+"
"""How most codes for a missing value are written, as in -333 or 99.9."""
_CODE = re.compile(rf"{REPEATED_DIGIT}|-[19]")


def wild_cells(
    numbers: np.ndarray, domain_codes: np.ndarray | None = None, labels: np.ndarray | None = None
) -> np.ndarray:
    """Whether each number is wild. ``numbers`` is one column or a whole table, which allows step 4 more evidence."""
    table = np.asarray(numbers, dtype=float)
    table = table[:, None] if table.ndim == 1 else table
    codes = np.zeros(len(table), dtype=int) if domain_codes is None else np.asarray(domain_codes)
    floor, ceiling = tame_limits(table, codes, labels)
    return ((table < floor[codes]) | (table > ceiling[codes])).reshape(np.shape(numbers))


def looks_like_a_code(numbers: np.ndarray) -> np.ndarray:
    """Whether each number is written like a code for a missing value: -1, -9, or one repeated digit."""
    return np.array([bool(_CODE.fullmatch(f"{number:.12g}")) for number in numbers], dtype=bool)


def tame_limits(table: np.ndarray, codes: np.ndarray, labels: np.ndarray | None = None) -> np.ndarray:
    """The floor and the ceiling past which a value is wild, as an array of shape (2, domains, columns).

    Args:
        table: Numbers of shape (rows, columns), with NaN for a missing value.
        codes: Each row's domain, counted from 0.
        labels: Each row's label as a number or a class's code, with NaN where it is unknown.
    """
    domains = [np.flatnonzero(codes == code) for code in range(codes.max(initial=0) + 1)]
    crossed = np.zeros((2, table.shape[1]), dtype=int)  # for each end of each column, the stretches walked past
    limits = np.empty((2, len(domains), table.shape[1]))
    width = max(_CELLS_AT_ONCE // max(len(table), 1), 1)
    for part in (slice(start, start + width) for start in range(0, table.shape[1], width)):
        limits[:, :, part] = _limits(table[:, part], domains, codes, crossed[:, part])

    far = np.stack([table < limits[0][codes], table > limits[1][codes]])
    groups = np.argwhere(far.sum(axis=1) >= _FEWEST_MEASUREMENTS)
    ranks = _ranks(np.where(far.any(axis=0), np.nan, table), codes, labels) if len(groups) else table
    for end, column in groups:
        rows, values = far[end, :, column], table[:, column]
        while len(np.unique(values[rows])) >= _FEWEST_MEASUREMENTS and _stand_out(ranks, rows):
            crossed[end, column] += 1
            limits[:, :, [column]] = _limits(table[:, [column]], domains, codes, crossed[:, [column]])
            rows = values > limits[1, codes, column] if end else values < limits[0, codes, column]
    return limits


def _limits(table: np.ndarray, domains: list[np.ndarray], codes: np.ndarray, crossed: np.ndarray) -> np.ndarray:
    """Steps 1 to 3, which give the limits of `tame_limits`. The first ``crossed`` wide stretches are passed."""
    table = np.where(np.isfinite(table), table, np.nan)
    for end in (np.fmin, np.fmax):
        extremes = end.reduce(table, axis=0, initial=np.nan)
        table[(table == extremes) & looks_like_a_code(extremes) & ((table == extremes).sum(axis=0) > 1)] = np.nan
    quartiles = np.stack([_quantiles(np.sort(table[rows], axis=0), [0.25, 0.5, 0.75]) for rows in domains], axis=1)
    centre, spread = quartiles[1], quartiles[2] - quartiles[0]
    varies = (spread > 0).any(axis=0)
    with warnings.catch_warnings(action="ignore"):  # of columns that never vary
        usual_spread = np.nan_to_num(np.nanmedian(np.where(spread > 0, spread, np.nan), axis=0), nan=1.0)
    scale = np.fmax(spread, usual_spread)
    scores = (table - centre[codes]) / scale[codes]
    floor = centre - scale * _reach(-scores, varies, crossed[0])
    ceiling = centre + scale * _reach(scores, varies, crossed[1])
    # A domain that lacks a column allows what any other does.
    floor = np.where(np.isnan(floor), np.fmin.reduce(floor), floor)
    ceiling = np.where(np.isnan(ceiling), np.fmax.reduce(ceiling), ceiling)
    return np.stack([np.where(np.isnan(floor), -np.inf, floor), np.where(np.isnan(ceiling), np.inf, ceiling)])


def _reach(scores: np.ndarray, varies: np.ndarray, crossed: np.ndarray) -> np.ndarray:
    """Step 3 for the upper end: for each column, the score above which a value is wild."""
    if len(scores) < _FEWEST_VALUES:
        return np.full(scores.shape[1], np.inf)
    ordered = np.sort(scores, axis=0)
    count, place = np.isfinite(ordered).sum(axis=0), np.arange(len(ordered))[:, None]
    width = ordered - _quantiles(ordered, [_OUTERMOST])
    # The scores are in interquartile ranges, so the width also tells how long the tail is.
    stretch = np.where(varies, width.clip(_NARROWEST_STRETCH, _WIDEST_STRETCH), _WIDEST_STRETCH)
    reach = np.where(width > 0, ordered + stretch * np.maximum(width, varies), np.inf)
    stops = place == count - 1
    stops[:-1] |= (ordered[1:] > reach[:-1]) & (place[:-1] >= (1 - _OUTERMOST) * count - 1)
    last = (stops.cumsum(axis=0) > crossed).argmax(axis=0)
    return np.where(count >= _FEWEST_VALUES, reach[last, np.arange(scores.shape[1])], np.inf)


def _ranks(table: np.ndarray, codes: np.ndarray, labels: np.ndarray | None) -> np.ndarray:
    """Each cell's rank within its domain, centred and scaled."""
    compared = pd.DataFrame(table[:, :_MOST_COMPARED_COLUMNS]).assign(label=np.nan if labels is None else labels)
    ranks = compared.groupby(codes).rank(pct=True)
    ranks -= ranks.groupby(codes).transform("mean")
    return (ranks / ranks.std()).to_numpy()


def _stand_out(ranks: np.ndarray, rows: np.ndarray) -> bool:
    """Whether the rows rank higher or lower than chance allows in some column: a rank-sum test of each."""
    chosen = ranks[rows]
    scores = np.nansum(chosen, axis=0) / np.sqrt(np.isfinite(chosen).sum(axis=0).clip(1))
    return bool(np.abs(scores).max() > -NormalDist().inv_cdf(_CHANCE / 2 / len(scores)))


def _quantiles(ordered: np.ndarray, levels: list[float]) -> np.ndarray:
    """Quantiles of sorted columns that have their missing values last, of shape (levels, columns)."""
    if not len(ordered):
        return np.full((len(levels), ordered.shape[1]), np.nan)
    last = (np.isfinite(ordered).sum(axis=0) - 1).clip(0)
    return np.take_along_axis(ordered, np.outer(levels, last).round().astype(int), axis=0)
