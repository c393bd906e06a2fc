"""A low-rank kernel test of conditional independence, for numbers and categories with gaps.

X and Y are independent given Z when no function of X is correlated with any function of Y, once Z has
been regressed out of both. The test keeps a few kernel features of each, so its cost is linear in the
rows. Like KCI, it is misled by a common cause that oscillates faster than its kernel can follow.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack
from scipy.special import chdtrc, ndtr, ndtri

FEWEST_ROWS = 10
_RANK = 4
_RIDGE = 0.1
_MOST_STRATA = 60
_CENTRES = np.linspace(-2.5, 2.5, 12)


@dataclass(frozen=True)
class _Variable:
    """A column, with zeros in its gaps."""

    categorical: bool
    present: np.ndarray
    values: np.ndarray
    """Category codes, or standardised numbers."""
    scores: np.ndarray
    """A number's normal scores."""
    features: np.ndarray

    @classmethod
    def of(cls, column: np.ndarray, categorical: bool) -> "_Variable":
        present = ~np.isnan(column)
        seen = column[present]
        if categorical:
            values = scores = np.unique(seen, return_inverse=True)[1]
            features = np.eye(values.max() + 1)[values]
            features -= features.mean(0)
        else:
            values, scores = _standardised(seen), _standardised(_normal_scores(seen))
            features = _kernel_features(seen)
        return cls(categorical, present, *(_spread(part, present) for part in (values, scores, features)))


class _Smoother:
    """Regression on a conditioning set: additive terms, and a kernel ridge on landmark rows on top."""

    def __init__(self, given: list[_Variable], rows: np.ndarray, shuffled: np.ndarray) -> None:
        self.rows = rows
        self.numbers = [variable for variable in given if not variable.categorical]
        categories = [variable for variable in given if variable.categorical]
        count = int(rows.sum())
        cell = np.zeros(count, dtype=int)
        for variable in categories:
            cell = np.unique(cell * len(rows) + variable.values[rows], return_inverse=True)[1]
        self.strata = _members(cell)
        blocks = [np.ones((count, 1))]
        if len(self.strata) <= min(_MOST_STRATA, count // 5):
            blocks.append(np.eye(len(self.strata))[cell][:, 1:])
        else:
            blocks += [variable.features[rows] for variable in categories]
        for variable in self.numbers:
            blocks += [variable.values[rows, None], variable.scores[rows, None], variable.features[rows]]
        marks = np.flatnonzero(rows).searchsorted(shuffled[rows[shuffled]][: self._landmarks(count, given)])
        if self.numbers:
            blocks.append(self._kernel(categories, marks))
        basis = np.vstack([block.T for block in blocks]).T
        gram = basis.T @ basis + 1e-8 * count * np.eye(basis.shape[1])
        if self.numbers:
            gram[-len(marks) :, -len(marks) :] += _RIDGE * blocks[-1][marks]
        inverse_root = lapack.dtrtri(np.linalg.cholesky(gram), lower=1)[0]
        # The fit of any output is whitened @ whitened.T @ output.
        self.whitened = blas.dtrmm(1.0, inverse_root, basis, side=1, lower=1, trans_a=1, overwrite_b=1)
        leverage = np.einsum("ij,ij->i", self.whitened, self.whitened)
        # A row pulls the fit towards itself, which leaves its residual too small by this factor.
        self.inflation = 1 / np.sqrt(np.maximum(1 - leverage, 0.05))

    def residual_features(self, variables: list[_Variable]) -> list[np.ndarray]:
        """Each variable's features less what the conditioning set predicts of them, and zero in its gaps."""
        present = [variable.present[self.rows] for variable in variables]
        features = [variable.features[self.rows] for variable in variables]
        if self.numbers:
            # X ⟂ Y | Z holds exactly when X − E[X|Z] ⟂ Y | Z. Features of the raw X would leave a
            # remainder of Z behind, which looks like dependence wherever Z nearly determines X.
            rests = self._residuals([variable.values[self.rows, None] for variable in variables], present)
            for index, (variable, seen) in enumerate(zip(variables, present, strict=True)):
                if not variable.categorical:
                    rest = (rests[index][:, 0] * self.inflation)[seen]
                    features[index] = _spread(_kernel_features(rest * (rest.std() > 1e-5)), seen)
        return self._residuals(features, present)

    def _residuals(self, outputs: list[np.ndarray], present: list[np.ndarray]) -> list[np.ndarray]:
        together = np.hstack(outputs)
        together = together - self.whitened @ (self.whitened.T @ together)
        residuals = np.split(together, np.cumsum([part.shape[1] for part in outputs])[:-1], axis=1)
        for index, seen in enumerate(present):
            if not seen.all():  # fit again, without the rows that this variable lacks
                absent = self.whitened[~seen]
                gram = (1 + 1e-8) * np.eye(absent.shape[1]) - absent.T @ absent
                fitted = self.whitened @ np.linalg.solve(gram, self.whitened.T @ outputs[index])
                residuals[index] = (outputs[index] - fitted) * seen[:, None]
        return [np.asfortranarray(residual) for residual in residuals]

    def _kernel(self, categories: list[_Variable], marks: np.ndarray) -> np.ndarray:
        points = np.column_stack([(v.values + v.scores)[self.rows] / 2 for v in self.numbers])
        points /= np.sqrt(len(self.numbers))
        # A different category halves the kernel, as a step of this length along its own axes does.
        step = np.sqrt(np.log(2))
        points = np.hstack([points, *(variable.features[self.rows] * step for variable in categories)])
        half_norms, ones = -0.5 * np.square(points).sum(1), np.ones(len(points))
        exponents = np.column_stack([points, half_norms, ones])[marks] @ np.vstack([points.T, ones, half_norms])
        return np.exp(np.maximum(exponents, -60, out=exponents), out=exponents).T

    @staticmethod
    def _landmarks(rows: int, given: list[_Variable]) -> int:
        return min(int(np.clip(4 * np.sqrt(rows), 40, 250)), 40 * len(given))


class KernelTest:
    """p-values for columns of ``values`` (rows, columns). Each test uses the rows that are complete for it."""

    def __init__(self, values: np.ndarray, categorical: Sequence[bool], seed: int = 0) -> None:
        self._variables = [_Variable.of(*pair) for pair in zip(values.T, categorical, strict=True)]
        self._shuffled = np.random.default_rng(seed).permutation(len(values))

    def __call__(self, x: int, y: int, given: Sequence[int] = ()) -> float:
        return self.p_values([(x, y)], given)[0]

    def p_values(self, pairs: Sequence[tuple[int, int]], given: Sequence[int]) -> list[float]:
        """Test several pairs at once, since the regression on ``given`` is most of the work.

        The answer is NaN where gaps leave too few rows, or the conditioning set loses most of them.
        """
        conditions = [self._variables[z] for z in sorted(given)]
        rows = np.logical_and.reduce([np.full(len(self._shuffled), True), *(v.present for v in conditions)])
        testable = [pair for pair in pairs if self._has_rows(pair, rows)]
        if not testable:
            return [np.nan] * len(pairs)
        smoother = _Smoother(conditions, rows, self._shuffled)
        needed = sorted({index for pair in testable for index in pair})
        variables = [self._variables[index] for index in needed]
        sides = dict(zip(needed, zip(variables, smoother.residual_features(variables), strict=True), strict=True))
        found = {(x, y): _combined_p_value((sides[x], sides[y]), smoother) for x, y in testable}
        return [found.get(pair, np.nan) for pair in pairs]

    def _has_rows(self, pair: tuple[int, int], rows: np.ndarray) -> bool:
        both = self._variables[pair[0]].present & self._variables[pair[1]].present
        return bool(np.count_nonzero(both & rows) >= max(FEWEST_ROWS, np.count_nonzero(both) / 2))


def _combined_p_value(pair: tuple[tuple[_Variable, np.ndarray], ...], smoother: _Smoother) -> float:
    """Simes' combination of up to three views, since a dependence can cancel out when rows are pooled."""
    products = _products(*(residual for _, residual in pair))
    views = [_cumulants(products, smoother.inflation)]
    strata = [rows for rows in smoother.strata if len(rows) >= FEWEST_ROWS]
    if len(strata) > 1:  # an effect that differs by category
        views.append(np.sum([_cumulants(products[rows], smoother.inflation[rows]) for rows in strata], axis=0))
    if smoother.numbers:  # an effect whose slope changes along a number
        leading = _products(*(part if variable.categorical else part[:, -1:] for variable, part in pair))
        along = np.column_stack([variable.scores[smoother.rows] for variable in smoother.numbers])
        views.append(_cumulants(_products(leading, along), smoother.inflation))
    p_values = np.sort([_p_value(*view) for view in views])
    return float((p_values * len(views) / np.arange(1, len(views) + 1)).min())


def _products(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a.T[:, None] * b.T).reshape(-1, len(a)).T


def _cumulants(products: np.ndarray, inflation: np.ndarray) -> np.ndarray:
    """The statistic Σ_{i≠j} w_i·w_j, with its exact second and third cumulants when rows flip sign at random."""
    total = np.ones(len(products)) @ products
    products = products * inflation[:, None]
    norms = np.einsum("ij,ij->i", products, products)
    gram = products.T @ products
    second = 2 * (np.square(gram).sum() - norms @ norms)
    weighted = (products * norms[:, None]).T @ products
    third = 8 * (((gram @ gram - 3 * weighted) * gram).sum() + 2 * (norms * norms) @ norms)
    return np.array([total @ total - norms.sum(), second, third])


def _p_value(statistic: float, second: float, third: float) -> float:
    """The tail of the chi-square that has the same three cumulants."""
    if second <= 1e-18:
        return 1.0
    z = statistic / np.sqrt(second)
    if third <= 1e-3 * second**1.5:
        return float(ndtr(-z))
    freedom = 8 * second**3 / third**2
    return float(chdtrc(freedom, max(freedom + z * np.sqrt(2 * freedom), 0.0)))


def _kernel_features(numbers: np.ndarray) -> np.ndarray:
    """The leading RBF features of a column's normal scores, the strongest last."""
    bumps = np.exp(-0.5 * np.square(_normal_scores(numbers) - _CENTRES[:, None]))
    bumps -= bumps.mean(1, keepdims=True)
    strengths, directions = np.linalg.eigh(bumps @ bumps.T)
    kept = np.flatnonzero(strengths > max(1e-8 * strengths[-1], 1e-12))[-_RANK:]
    if not len(kept):
        return np.zeros((len(numbers), 1))
    # Only half whitened: weak features, which carry changes of spread, count without drowning the rest.
    weights = directions[:, kept] / strengths[kept] ** 0.25
    return bumps.T @ (weights * np.sqrt(len(numbers) / np.sqrt(strengths[kept]).sum()))


def _normal_scores(numbers: np.ndarray) -> np.ndarray:
    """The Gaussian quantile of each value's rank. Ties share their middle rank."""
    _, inverse, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    return ndtri((counts.cumsum() - (counts - 1) / 2) / (len(numbers) + 1))[inverse]


def _standardised(numbers: np.ndarray) -> np.ndarray:
    return (numbers - numbers.mean()) / (numbers.std() or 1.0)


def _spread(part: np.ndarray, present: np.ndarray) -> np.ndarray:
    whole = np.zeros((len(present), *part.shape[1:]), dtype=part.dtype)
    whole[present] = part
    return whole


def _members(cell: np.ndarray) -> list[np.ndarray]:
    return np.split(np.argsort(cell, kind="stable"), np.bincount(cell).cumsum()[:-1])
