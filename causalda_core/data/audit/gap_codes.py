"""Finding the numbers that stand for a missing value, such as -333 or 99.9, by how they look among the others."""

import re
from itertools import product

import numpy as np

from causalda_core.data.outliers import REPEATED_DIGIT
from causalda_core.names import spelling

_MOST_AT_AN_END, _FEW_VALUES = 4, 10
_TYPICAL_CODE = re.compile(REPEATED_DIGIT + r"|-?9{2,}\d|-10{2,}")
"""Also the likes of 998 and -100. The audit only suggests, so it can suspect more than the rule for wild values."""


def gap_codes(values: np.ndarray, domain: np.ndarray, labels: np.ndarray | None = None) -> list[float]:
    """The values that look like codes: heaps at either end of a column, with an empty stretch before the rest.

    A *heap* is one value that many rows have. One that adjoins the other values, as zeros or a censoring cap do, is
    real.

    Args:
        values: One column.
        domain: Each row's domain, counted from 0.
        labels: Each row's label as a number or a class's code, with NaN where it is unknown or held out.
    """
    present = np.isfinite(values)
    distinct, counts = np.unique(values[present], return_counts=True)
    if len(distinct) < 3:
        return []
    by_domain = [part for code in range(domain.max() + 1) if len(part := values[present & (domain == code)])]
    fill_a_domain = [part[0] for part in by_domain if part.min() == part.max()]
    if len(fill_a_domain) == len(by_domain):  # a property of each domain, such as its altitude
        return []
    codes = _negative_codes(distinct, counts)
    for low, high in product(range(_MOST_AT_AN_END + 1), repeat=2):
        rest = distinct[low : len(distinct) - high]
        if len(rest) < max(2, low + high):
            continue
        outer = [*range(low), *range(len(distinct) - high, len(distinct))]
        width = rest[-1] - rest[0]
        # The stretch between the rest and the nearest outer value on each side, in ranges of the rest.
        below = (rest[0] - distinct[low - 1]) / width if low else np.inf
        above = (distinct[-high] - rest[-1]) / width if high else np.inf
        for index in outer:
            needed = _stretch_needed(distinct[index], counts[index], rest, distinct[index] in fill_a_domain)
            if (below if index < low else above) > needed and (above if index < low else below) > min(needed, 1):
                codes.append(distinct[index])
    return sorted({float(value) for value in codes if not _is_top_code(value, values, labels)})


def _is_top_code(value: float, values: np.ndarray, labels: np.ndarray | None) -> bool:
    """Whether a heap stands for "this much or more": it continues a long tail, and its rows' labels differ."""
    rest = values[values < value]
    if labels is None or not len(rest) or value > 5 * rest.max():
        return False
    from scipy.stats import ks_2samp, skew  # slow to load, and seldom needed

    heap, others = (labels[rows & ~np.isnan(labels)] for rows in (values == value, values < value))
    return bool(skew(rest) > 2 and len(heap) and len(others) and ks_2samp(heap, others).pvalue < 0.01)


def _stretch_needed(value: float, count: int, rest: np.ndarray, fills_a_domain: bool) -> float:
    """How far from the rest, in ranges of the rest, a value must lie to be a code. A typical code may lie nearer."""
    typical = bool(_TYPICAL_CODE.fullmatch(spelling(value)))
    if len(rest) <= _FEW_VALUES:  # among a few levels, such as doses, wide spacing is usual
        if typical or abs(value) == 9:
            return 1
        return 20 if count >= 3 and value != 0 else np.inf
    if fills_a_domain and count >= 3:
        return 0.05
    if value == 0:
        return 3 if count >= 3 else np.inf
    if typical:
        return 0.2 if count >= 3 else 1
    return 1 if count >= 3 else np.inf


def _negative_codes(distinct: np.ndarray, counts: np.ndarray) -> list[float]:
    """A few negative whole numbers, such as -1, in a column that is otherwise never negative."""
    below = int((distinct < 0).sum())
    if not 0 < below <= _MOST_AT_AN_END or len(distinct) - below <= _FEW_VALUES or (distinct[:below] % 1).any():
        return []
    spacing = np.median(np.diff(distinct[below : below + _FEW_VALUES]))
    apart = distinct[below] - distinct[below - 1] > 3 * spacing
    heaped = counts[:below].max() > 3 * counts[below : below + 3].max()
    lopsided = below == 1 and distinct[-1] > 100 * -distinct[0]  # a signed quantity would reach further below 0
    return list(distinct[:below]) if counts[:below].max() > 1 and (apart or heaped or lopsided) else []
