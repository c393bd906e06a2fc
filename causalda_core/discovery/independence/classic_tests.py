"""causal-learn's Fisher-z, chi-square and KCI tests, extended to categories and missing values.

On their own they read a category's code as a quantity, and refuse missing values. Here a category is one-hot encoded,
and each test uses the rows that are complete for it.
"""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from causallearn.utils.cit import CIT

from causalda_core.discovery.independence.protocol import MOST_BINS, MOST_KCI_ROWS, has_rows, simes


class ClassicTest:
    def __init__(self, method: str, values: np.ndarray, categorical: Sequence[bool], seed: int) -> None:
        if method == "kci":
            values = values[np.sort(np.random.default_rng(seed).permutation(len(values))[:MOST_KCI_ROWS])]
        self._method, self._present = method, ~np.isnan(values)
        blocks = [_block(method, column, kind) for column, kind in zip(values.T, categorical, strict=True)]
        ends = np.cumsum([block.shape[1] for block in blocks]).tolist()
        self._columns = [list(range(end - block.shape[1], end)) for block, end in zip(blocks, ends, strict=True)]
        self._table = np.hstack(blocks)
        with np.errstate(all="ignore"):  # a constant column has no correlations
            self._complete_test = CIT(self._table, method) if self._present.all() else None

    def log_p_values(self, pairs: Sequence[tuple[int, int]], given: Sequence[int]) -> list[float]:
        usable = self._present[:, list(given)].all(axis=1)
        with np.errstate(all="ignore"):
            return [self._log_p(x, y, given, usable) for x, y in pairs]

    def _log_p(self, x: int, y: int, given: Sequence[int], usable: np.ndarray) -> float:
        both = self._present[:, x] & self._present[:, y]
        if not has_rows(both, usable):
            return math.nan
        sides = [self._columns[x], self._columns[y], [column for z in given for column in self._columns[z]]]
        test, table = self._complete_test, self._table
        if test is None:
            table = table[both & usable][:, [column for side in sides for column in side]]
            numbers = iter(range(table.shape[1]))
            test, sides = CIT(table, self._method), [[next(numbers) for _ in side] for side in sides]
        if self._method == "fisherz":
            return _fisher_z(test, *sides)
        return _log(test(*sides) if self._method == "kci" else test(sides[0][0], sides[1][0], sides[2]))


def _fisher_z(test: Any, xs: list[int], ys: list[int], given: list[int]) -> float:
    """Test each column of x against each of y, and combine the results.

    Columns that the conditioning set explains exactly are left out, as they would make the correlation matrix singular.
    """
    partial_covariance, held = np.nan_to_num(test.correlation_matrix[np.ix_(given + xs + ys, given + xs + ys)]), []
    for place, column in enumerate(given):
        if partial_covariance[place, place] > 1e-8:
            held.append(column)
            partial_covariance = (
                partial_covariance
                - np.outer(partial_covariance[place], partial_covariance[place]) / partial_covariance[place, place]
            )
    if test.sample_size <= len(held) + 3:
        return math.nan
    place_of = {column: place for place, column in enumerate(given + xs + ys)}
    log_p_values = []
    for x, y in product(xs, ys):
        a, b = place_of[x], place_of[y]
        if min(partial_covariance[a, a], partial_covariance[b, b]) > 1e-8:
            same = partial_covariance[a, b] ** 2 > (1 - 1e-10) * partial_covariance[a, a] * partial_covariance[b, b]
            log_p_values.append(_log(0.0 if same else test(x, y, held)))
    return simes(log_p_values) if log_p_values else 0.0


def _block(method: str, column: np.ndarray, categorical: bool) -> np.ndarray:
    """Encode one variable: one-hot for a category, in bins for the chi-square test, and otherwise as it is."""
    levels = np.unique(column[~np.isnan(column)])
    if method == "chisq" and not categorical and len(levels) > MOST_BINS:
        edges = np.nanquantile(column, np.linspace(0, 1, MOST_BINS + 1)[1:-1])
        # Counted from both sides, so that a heap of equal values on an edge gets a bin of its own.
        column = np.searchsorted(edges, column, "left") + np.searchsorted(edges, column, "right")
    if method == "chisq" or not categorical or len(levels) <= 2:
        return column[:, None].astype(float)
    return (column[:, None] == levels).astype(float)


def _log(p_value: float) -> float:
    return math.log(min(max(p_value, 1e-300), 1.0)) if np.isfinite(p_value) else math.nan
