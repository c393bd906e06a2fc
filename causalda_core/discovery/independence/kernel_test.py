"""A low-rank kernel test of conditional independence, for numbers and categories with missing values.

X and Y are independent given Z when no function of X is correlated with any function of Y, once Z has
been regressed out of both. The test keeps a few kernel features of each, so its cost is linear in the
rows. Like KCI, it is misled by a common cause that oscillates faster than its kernel can follow.
"""

import math
from collections.abc import Sequence

import numpy as np

from causalda_core.discovery.independence.contingency_test import table_log_p
from causalda_core.discovery.independence.kernel_features import Variable
from causalda_core.discovery.independence.protocol import BEYOND_DOUBT, FEWEST_ROWS, has_rows, log_tail
from causalda_core.discovery.independence.regression import Smoother, strata_of

_POOLED_WEIGHT = 0.6
_MOST_PRODUCTS = 400


class KernelTest:
    """Tests on the columns of ``values`` (rows, columns). Each uses the rows that are complete for it."""

    def __init__(
        self,
        values: np.ndarray,
        categorical: Sequence[bool],
        seed: int = 0,
        index: int | None = None,
        groups: np.ndarray | None = None,
    ) -> None:
        """``index`` is the column of a continuous domain. Rows with one code in ``groups`` may be dependent."""
        self._groups = groups
        self._variables = [Variable.of(values[:, i], kind, i == index) for i, kind in enumerate(categorical)]
        self._priority = np.random.default_rng(seed).permutation(len(values))
        self._conditioned: _ConditionedTests | None = None

    def __call__(self, x: int, y: int, given: Sequence[int] = ()) -> float:
        return math.exp(self.log_p_values([(x, y)], given)[0])

    def log_p_values(self, pairs: Sequence[tuple[int, int]], given: Sequence[int]) -> list[float]:
        """The regression on ``given`` is most of the work, so pairs share it, and it is kept for the next call."""
        if self._conditioned is None or self._conditioned.given != sorted(given):
            self._conditioned = None  # free its memory first
            self._conditioned = _ConditionedTests(self._variables, sorted(given), self._priority, self._groups)
        return self._conditioned.log_p_values(pairs)


class _ConditionedTests:
    """The tests under one conditioning set."""

    def __init__(
        self, variables: list[Variable], given: list[int], priority: np.ndarray, groups: np.ndarray | None
    ) -> None:
        self.variables, self.given, self.priority, self.groups = variables, given, priority, groups
        self.conditions = [variables[z] for z in given]
        self.rows = np.logical_and.reduce([np.full(len(priority), True), *(v.present for v in self.conditions)])
        self.smoother: Smoother | None = None
        self.strata: np.ndarray | None = None
        self.residuals: dict[int, np.ndarray] = {}

    def log_p_values(self, pairs: Sequence[tuple[int, int]]) -> list[float]:
        variables = self.variables
        testable = [(x, y) for x, y in pairs if has_rows(variables[x].present & variables[y].present, self.rows)]
        counted = {pair for pair in testable if all(variables[index].categorical for index in (*pair, *self.given))}
        counted = counted if self.groups is None else set()
        if new := sorted({index for pair in testable if pair not in counted for index in pair} - set(self.residuals)):
            self.smoother = self.smoother or Smoother(self.conditions, self.rows, self.priority)
            self.residuals.update(zip(new, self.smoother.residual_features([variables[i] for i in new]), strict=True))
        log_p = {pair: self._by_counts(*pair) if pair in counted else self._by_features(*pair) for pair in testable}
        return [log_p.get(pair, math.nan) for pair in pairs]

    def _by_counts(self, x: int, y: int) -> float:
        if self.strata is None:
            self.strata = strata_of(self.conditions, self.rows)
        a, b = self.variables[x], self.variables[y]
        if a.complete and b.complete and len(self.strata) == len(self.rows):
            return table_log_p(a.values, b.values, self.strata)
        rows = self.rows & a.present & b.present
        return table_log_p(a.values[rows], b.values[rows], self.strata[rows[self.rows]])

    def _by_features(self, x: int, y: int) -> float:
        """Test the residual features for correlation in up to three ways, and combine the p-values.

        A dependence can cancel out over all rows. So it is also sought within each stratum of the conditioning
        categories, and as a slope that changes along the conditioning numbers.
        """
        smoother = self.smoother
        assert smoother is not None
        a, b = self.residuals[x], self.residuals[y]
        if not (a.any() and b.any()):  # what is held fixed determines one of them
            return math.nan
        if len(a) * len(b) > _MOST_PRODUCTS:  # two columns of very many categories: keep the commonest
            a, b = a[: math.isqrt(_MOST_PRODUCTS)], b[: math.isqrt(_MOST_PRODUCTS)]
        if self.groups is not None:
            return _by_groups(a, b, smoother.take(self.groups))
        everything, products = ([0], [a.shape[1]]), _Products(a, b, smoother.inflation)
        pooled = products.log_p(*everything)
        if pooled < BEYOND_DOUBT:
            return pooled - math.log(_POOLED_WEIGHT)
        others = []
        large = smoother.sizes >= FEWEST_ROWS
        if large.sum() > 1:  # an effect that differs by category
            others.append(products.log_p(smoother.starts[large].tolist(), smoother.sizes[large].tolist()))
        if smoother.numbers:  # an effect whose slope changes along a number
            a, b = (part if self.variables[index].categorical else part[:1] for index, part in ((x, a), (y, b)))
            along = np.stack([smoother.take(variable.scores) for variable in smoother.numbers])
            others.append(_Products(_outer(a, b), along, smoother.inflation).log_p(*everything))
        if not others:
            return pooled
        return _combined([pooled, *others], [_POOLED_WEIGHT, *[(1 - _POOLED_WEIGHT) / len(others)] * len(others)])


class _Products:
    """For each row i, the vector w_i of all products of a feature of ``a`` with one of ``b``."""

    def __init__(self, a: np.ndarray, b: np.ndarray, inflation: np.ndarray) -> None:
        self.a, self.b = a, b
        self.norms = np.einsum("ij,ij->j", a, a) * np.einsum("ij,ij->j", b, b) * inflation * inflation
        self.products = _outer(a * inflation, b)
        self.weighted = self.products * self.norms

    def log_p(self, starts: Sequence[int], sizes: Sequence[int]) -> float:
        """The log p-value of Σ_{i≠j} w_i·w_j, summed within each block of rows.

        The null distribution is matched to the sum's exact cumulants when each row's sign flips at random.
        """
        blocks = [slice(start, start + size) for start, size in zip(starts, sizes, strict=True)]
        totals = np.array([self.a[:, block] @ self.b[:, block].T for block in blocks], dtype=float)
        rows = (
            blocks[0] if len(blocks) == 1 else np.concatenate([np.arange(block.start, block.stop) for block in blocks])
        )
        norms = self.norms[rows].astype(float)
        # Subtracting the inflated norms also removes the correlation that the shared regression puts between rows.
        statistic = np.vdot(totals, totals) - norms.sum()
        second, third = -(norms @ norms), 2 * (norms * norms) @ norms
        for block in blocks:
            products = self.products[:, block]
            gram = (products @ products.T).astype(float)
            second += np.vdot(gram, gram)
            third += np.vdot(gram @ gram - 3 * (self.weighted[:, block] @ products.T), gram)
        # Rounding alone leaves this much where a variable has no residual but in a row or two.
        if second <= 1e-18 + 1e-5 * (norms @ norms):
            return 0.0
        return log_tail(float(statistic), 2 * float(second), 8 * float(third))


def _by_groups(a: np.ndarray, b: np.ndarray, groups: np.ndarray) -> float:
    """The pooled test with each group's sum of products in place of a row's, so that whole groups flip their sign."""
    sums = np.array([np.bincount(groups, products) for products in _outer(a, b)])
    ones = np.ones(sums.shape[1])
    return _Products(sums, ones[None], ones).log_p([0], [len(ones)])


def _combined(log_p_values: list[float], weights: list[float]) -> float:
    """The Cauchy combination (Liu and Xie, 2020), which keeps its level however the tests depend on each other."""
    if min(log_p_values) < BEYOND_DOUBT:
        return min(log_p - math.log(weight) for log_p, weight in zip(log_p_values, weights, strict=True))
    # A p-value near 1 would cancel a small one.
    p_values = (min(math.exp(log_p), 0.99) for log_p in log_p_values)
    total = sum(weight / math.tan(math.pi * p) for p, weight in zip(p_values, weights, strict=True))
    return math.log(math.atan2(1, total) / math.pi)


def _outer(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a[:, None] * b).reshape(-1, a.shape[1])
