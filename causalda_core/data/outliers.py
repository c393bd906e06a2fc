"""The one rule for wild values, such as a typing error, a cell in other units or a code like -9999.

A value is *wild* if it is among the outermost tenth of its column, and an empty stretch parts it from the rest that
is several times as wide as the range of that rest. The longer the column's own tail, the wider the stretch must be,
so the extremes of a skewed column are not wild. Each domain is first centred and scaled by its own median and
quartiles, so a shift between domains is never wild.
"""

import warnings

import numpy as np

_FEWEST_VALUES = 20
_OUTERMOST = 0.1
_NARROWEST_STRETCH, _WIDEST_STRETCH = 4, 1000
_CELLS_AT_ONCE = 2_000_000
_FEWEST_TELLING_VALUES = 5
_CHANCE = 0.001


def wild_cells(
    numbers: np.ndarray, domain_codes: np.ndarray | None = None, labels: np.ndarray | None = None
) -> np.ndarray:
    """Whether each number is wild, in one column of shape (rows,) or in several of shape (rows, columns)."""
    table = np.asarray(numbers, dtype=float).reshape(len(numbers), -1 if len(numbers) else 1)
    codes = np.zeros(len(table), dtype=int) if domain_codes is None else np.asarray(domain_codes)
    floor, ceiling = tame_limits(table, codes, labels)
    return ((table < floor[codes]) | (table > ceiling[codes])).reshape(np.shape(numbers))


def tame_limits(
    table: np.ndarray, codes: np.ndarray, labels: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The floor and the ceiling past which a value is wild, each of shape (domains, columns).

    Args:
        table: Numbers of shape (rows, columns), with NaN for a missing value.
        codes: Each row's domain, counted from 0.
        labels: Each row's label as a number or a class's code, with NaN where it is unknown. Far values that go with
            the label, as a marker does that soars in a rare disease, are measurements and not wild.
    """
    domains = [np.flatnonzero(codes == code) for code in range(codes.max(initial=0) + 1)]
    floor, ceiling = (np.full((len(domains), table.shape[1]), end) for end in (-np.inf, np.inf))
    width = max(_CELLS_AT_ONCE // max(len(table), 1), 1)
    for start in range(0, table.shape[1] if len(table) >= _FEWEST_VALUES else 0, width):
        part = np.s_[:, start : start + width]
        floor[part], ceiling[part] = _limits(
            np.where(np.isfinite(table[part]), table[part], np.nan), domains, codes, labels
        )
    return floor, ceiling


def _limits(
    table: np.ndarray, domains: list[np.ndarray], codes: np.ndarray, labels: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    quartiles = np.stack([_quantiles(np.sort(table[rows], axis=0), [0.25, 0.5, 0.75]) for rows in domains], axis=1)
    centre, spread = quartiles[1], quartiles[2] - quartiles[0]
    varies = (spread > 0).any(axis=0)
    with warnings.catch_warnings(action="ignore"):  # of columns that never vary
        usual_spread = np.nan_to_num(np.nanmedian(np.where(spread > 0, spread, np.nan), axis=0), nan=1.0)
    scale = np.fmax(spread, usual_spread)
    scores = (table - centre[codes]) / scale[codes]
    floor = centre - scale * _ceiling(-scores, varies, labels)
    ceiling = centre + scale * _ceiling(scores, varies, labels)
    # A domain that lacks a column allows what any other does.
    floor = np.where(np.isnan(floor), np.fmin.reduce(floor), floor)
    ceiling = np.where(np.isnan(ceiling), np.fmax.reduce(ceiling), ceiling)
    return np.where(np.isnan(floor), -np.inf, floor), np.where(np.isnan(ceiling), np.inf, ceiling)


def _ceiling(scores: np.ndarray, varies: np.ndarray, labels: np.ndarray | None) -> np.ndarray:
    """Walk up each column from its top tenth, and stop at the first value from which the next is out of reach."""
    ordered = np.sort(scores, axis=0)
    count, columns = np.isfinite(ordered).sum(axis=0), np.arange(scores.shape[1])
    width = ordered - _quantiles(ordered, [_OUTERMOST])
    # The scores are in interquartile ranges, so the width also tells how long the tail is.
    stretch = np.where(varies, width.clip(_NARROWEST_STRETCH, _WIDEST_STRETCH), _WIDEST_STRETCH)
    reach = np.where(width > 0, ordered + stretch * np.maximum(width, varies), np.inf)
    place = np.arange(len(ordered))[:, None]
    stops = place == count - 1
    stops[:-1] |= (ordered[1:] > reach[:-1]) & (place[:-1] >= (1 - _OUTERMOST) * count - 1)
    ceiling = reach[stops.argmax(axis=0), columns]
    for column in np.flatnonzero(stops.sum(axis=0) > 1) if labels is not None else ():
        for limit in reach[stops[:, column], column]:
            ceiling[column] = limit
            if not _goes_with(labels, scores[:, column], limit):
                break
    return np.where(count >= _FEWEST_VALUES, ceiling, np.inf)


def _goes_with(labels: np.ndarray | None, scores: np.ndarray, limit: float) -> bool:
    """Whether many different values lie past the limit, in rows whose labels differ from the other rows'."""
    from scipy.stats import ks_2samp

    assert labels is not None
    far, near = (scores > limit) & ~np.isnan(labels), (scores <= limit) & ~np.isnan(labels)
    if len(np.unique(scores[far])) < _FEWEST_TELLING_VALUES or not near.any():
        return False
    return bool(ks_2samp(labels[far], labels[near]).pvalue < _CHANCE)


def _quantiles(ordered: np.ndarray, levels: list[float]) -> np.ndarray:
    """Quantiles of sorted columns that have their missing values last, of shape (levels, columns)."""
    if not len(ordered):
        return np.full((len(levels), ordered.shape[1]), np.nan)
    last = (np.isfinite(ordered).sum(axis=0) - 1).clip(0)
    return np.take_along_axis(ordered, np.outer(levels, last).round().astype(int), axis=0)
