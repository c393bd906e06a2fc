"""Finding the numbers that stand for a missing value, such as -333 or 99.9, by how they look among the others."""

import re
from itertools import product

import numpy as np
import pandas as pd

from causalda_core.data.encoding import spelling

_MOST_AT_AN_END, _FEW_VALUES = 4, 10
_REPEATED_DIGIT = re.compile(r"-?(?:([1-9])\1*(?:\.\1+|\1+)|9{2,}\d)|-10{2,}")


def gap_codes(values: np.ndarray, domain: np.ndarray) -> list[float]:
    """The values that look like codes: heaps at either end of a column, with an empty stretch before the rest.

    A heap that adjoins the other values, as zeros or a censoring cap do, is a real one.
    """
    present = np.isfinite(values)
    distinct, counts = np.unique(values[present], return_counts=True)
    if len(distinct) < 3:
        return []
    ends = pd.Series(values[present]).groupby(domain[present]).agg(["min", "max"])
    fill_a_domain = set(ends["min"][ends["min"] == ends["max"]])
    if (ends["min"] == ends["max"]).all():  # a property of each domain, such as its altitude
        return []
    found = _negative_codes(distinct, counts)
    for low, high in product(range(_MOST_AT_AN_END + 1), repeat=2):
        rest = distinct[low : len(distinct) - high]
        if len(rest) < max(2, low + high):
            continue
        outer = [*range(low), *range(len(distinct) - high, len(distinct))]
        # The stretch between the rest and the nearest outer value on each side, in ranges of the rest.
        below = (rest[0] - distinct[low - 1]) / np.ptp(rest) if low else np.inf
        above = (distinct[-high] - rest[-1]) / np.ptp(rest) if high else np.inf
        for at in outer:
            needed = _stretch_needed(distinct[at], counts[at], rest, distinct[at] in fill_a_domain)
            if (below if at < low else above) > needed and (above if at < low else below) > min(needed, 1):
                found.append(distinct[at])
    return sorted({float(value) for value in found})


def _stretch_needed(value: float, count: int, rest: np.ndarray, fills_a_domain: bool) -> float:
    """How far from the rest a value must lie to be a code. The more it looks like one, the nearer it may be."""
    typical = bool(_REPEATED_DIGIT.fullmatch(spelling(value)))
    if len(rest) <= _FEW_VALUES:  # among a few levels, such as doses, wide steps are usual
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
    step = np.median(np.diff(distinct[below : below + _FEW_VALUES]))
    apart = distinct[below] - distinct[below - 1] > 3 * step
    heaped = counts[:below].max() > 3 * counts[below : below + 3].max()
    return list(distinct[:below]) if counts[:below].max() > 1 and (apart or heaped) else []
