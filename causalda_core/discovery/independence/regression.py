"""The regression with which the kernel test removes a conditioning set's effect from other variables."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import blas, lapack

from causalda_core.discovery.independence.kernel_features import (
    FLOAT,
    MOST_CELLS,
    ROWS_A_CELL,
    Variable,
    kernel_features,
    zero_filled,
)

_RIDGE = 0.1
_JITTER, _MARGIN = 2e-6, 3
_NOTHING_LEFT = 1e-4
_FEW_STRATA = 4
_ROWS_A_TERM = 10
_MOST_STRATUM_TERMS = 600
_SLOW_WAVES = 8


class Smoother:
    """A regression on the variables ``given``, over the ``usable`` rows.

    A *stratum* is the set of rows with one combination of the given categories. With categories alone, the fit is each
    stratum's mean. With numbers, it is an additive model plus a kernel ridge regression on a few *landmark* rows
    (Nyström). All arrays have the rows on their last axis, sorted by stratum.
    """

    def __init__(self, given: Sequence[Variable], usable: np.ndarray, priority: np.ndarray) -> None:
        """The rows with the lowest ``priority`` are the landmarks."""
        self.numbers = [variable for variable in given if not variable.categorical]
        categories = [variable for variable in given if variable.categorical]
        cell = strata_of(categories, usable)
        in_order = bool(usable.all() and (cell[1:] >= cell[:-1]).all())
        self._rows = None if in_order else np.flatnonzero(usable)[cell.argsort(kind="stable")]
        self.sizes = np.bincount(cell)
        self.starts = self.sizes.cumsum() - self.sizes
        if self.numbers:
            self._whitened = self._whitened_basis(categories, self.take(priority))
            leverage = np.einsum("ij,ij->j", self._whitened, self._whitened)
        else:
            leverage = np.repeat(1 / self.sizes, self.sizes).astype(FLOAT)
        # A row pulls the fit towards itself, which leaves its residual too small by this factor.
        self.inflation = 1 / np.sqrt(np.maximum(1 - leverage, FLOAT(0.05)))

    def take(self, array: np.ndarray) -> np.ndarray:
        """Select the usable rows of an array, sorted by stratum."""
        return array if self._rows is None else array.take(self._rows, axis=-1)

    def residual_features(self, variables: Sequence[Variable]) -> list[np.ndarray]:
        """Each variable's features minus their fit, with zeros where the variable is missing."""
        present = [self.take(variable.present) for variable in variables]
        features = [self.take(variable.features) for variable in variables]
        numeric = [i for i, variable in enumerate(variables) if not (variable.categorical or variable.is_index)]
        if self.numbers and numeric:
            # X ⟂ Y | Z holds exactly when X − E[X|Z] ⟂ Y | Z. Features of the raw X would leave a
            # remainder of Z behind, which looks like dependence wherever Z nearly determines X.
            values = [self.take(variables[index].values)[None] for index in numeric]
            for index, residual in zip(numeric, self._residuals(values, [present[i] for i in numeric]), strict=True):
                residual = (residual[0] * self.inflation)[present[index]]
                anything_left = residual @ residual > _NOTHING_LEFT**2 * len(residual)
                features[index] = zero_filled(kernel_features(residual * anything_left), present[index])
        return self._residuals(features, present)

    def _residuals(self, outputs: list[np.ndarray], present: list[np.ndarray]) -> list[np.ndarray]:
        if not self.numbers:
            return [self._centred(output, observed) for output, observed in zip(outputs, present, strict=True)]
        together, whitened = np.concatenate(outputs), self._whitened
        together -= (together @ whitened.T) @ whitened
        residuals = np.split(together, np.cumsum([len(part) for part in outputs[:-1]], dtype=int))
        for index, observed in enumerate(present):
            if not observed.all():  # fit again, without the rows that this variable lacks
                absent = whitened[:, ~observed].astype(float)
                gram = 1.001 * np.eye(len(absent)) - absent @ absent.T
                weights = np.linalg.solve(gram, whitened @ outputs[index].T).astype(FLOAT)
                residuals[index] = (outputs[index] - weights.T @ whitened) * observed
        return residuals

    def _centred(self, output: np.ndarray, observed: np.ndarray) -> np.ndarray:
        counts = np.maximum(np.add.reduceat(observed, self.starts, dtype=int), 1)
        means = np.add.reduceat(output, self.starts, axis=1, dtype=float) / counts
        return (output - np.repeat(means.astype(FLOAT), self.sizes, axis=1)) * observed

    def _whitened_basis(self, categories: list[Variable], priority: np.ndarray) -> np.ndarray:
        """W of shape (terms, rows), so that the fit of any output is output @ W.T @ W."""
        count = len(priority)
        blocks, smooth = self._additive_terms(categories, count)
        blocks += self._drifting_terms(smooth, count)
        by_stratum = self._stratum_terms(smooth, count)
        terms = sum(map(len, blocks))
        landmarks = min(int(np.clip(4 * np.sqrt(count), 40, 250)), 40 * max(1, len(smooth) + len(categories)), count)
        landmark_rows = priority.argpartition(landmarks - 1)[:landmarks]
        whitened = np.zeros((terms + landmarks + sum(len(part) for _, part in by_stratum), count), FLOAT)
        basis = whitened[: terms + landmarks]
        np.concatenate(blocks, out=basis[:terms])
        self._kernel(categories, landmark_rows, out=basis[terms:])
        penalty, sizes, first = _RIDGE * basis[terms:, landmark_rows], np.einsum("ij,ij->i", basis, basis), len(basis)
        # A stratum's own terms touch only its rows, so they are whitened, and taken out of the rest, one by one.
        for rows, part in by_stratum:
            basis[:, rows] -= (basis[:, rows] @ part.T) @ part
            whitened[first : first + len(part), rows] = part
            first += len(part)
        gram = (basis @ basis.T).astype(float)
        gram[terms:, terms:] += penalty
        inverse_root = lapack.dtrtri(_cholesky(gram, sizes + 0.01 * count), lower=1)[0].astype(FLOAT)
        basis[:] = blas.strmm(1.0, inverse_root, basis.T, side=1, lower=1, trans_a=1, overwrite_b=1).T
        return whitened

    def _stratum_terms(self, numbers: list[Variable], count: int) -> list[tuple[slice, np.ndarray]]:
        """A separate basis of curves for each stratum, since the landmarks are too few to cover many strata."""
        if len(self.sizes) <= _FEW_STRATA or not numbers:
            return []
        terms_each = min(count // _ROWS_A_TERM, _MOST_STRATUM_TERMS) // (len(self.sizes) * len(numbers))
        if not terms_each:
            return []
        terms = np.vstack([np.ones((1, count), FLOAT), *(self._curve(variable, terms_each) for variable in numbers)])
        by_stratum = []
        for start, size in zip(self.starts.tolist(), self.sizes.tolist(), strict=True):
            if size >= 3 * len(terms):
                part = terms[:, start : start + size].astype(float)
                strengths, directions = np.linalg.eigh(part @ part.T)
                kept = strengths > 1e-6 * strengths[-1]
                part = (directions[:, kept] / np.sqrt(strengths[kept])).T @ part
                by_stratum.append((slice(start, start + size), part.astype(FLOAT)))
        return by_stratum

    def _drifting_terms(self, numbers: list[Variable], count: int) -> list[np.ndarray]:
        """Interactions of a continuous domain with the other numbers, whose effects may drift along it."""
        waves = [self.take(variable.features[:_SLOW_WAVES]) for variable in numbers if variable.is_index]
        others = [variable for variable in numbers if not variable.is_index]
        terms_each = count // (_ROWS_A_TERM * _SLOW_WAVES * max(len(others), 1))
        return [wave * term for wave in waves for variable in others for term in self._curve(variable, terms_each)]

    def _curve(self, variable: Variable, most: int) -> np.ndarray:
        """A number's first ``most`` basis functions: a straight line, and then ever finer bends.

        The first kernel feature is nearly that line again, so it comes late.
        """
        features = variable.features
        return self.take(np.vstack([variable.values, features[1:3], features[:1], features[3:]])[:most])

    def _additive_terms(self, categories: list[Variable], count: int) -> tuple[list[np.ndarray], list[Variable]]:
        """Build an intercept for each stratum and a curve for each number. Also returns the numbers with a curve.

        A number with a few often repeated values, such as points on a grid, splits the strata further instead. Its
        effect may then jump from one value to the next, which no curve would follow.
        """
        cell, smooth = np.repeat(np.arange(len(self.sizes)), self.sizes), []
        for variable in self.numbers:
            finer = None if variable.levels is None else _split(cell, self.take(variable.levels))
            if finer is not None and finer.max() < min(MOST_CELLS, count / ROWS_A_CELL):
                cell = finer
            else:
                smooth.append(variable)
        if cell.max() < max(1, min(MOST_CELLS, count // 5)):
            blocks = [(cell == np.arange(cell.max() + 1)[:, None]).astype(FLOAT)]
        else:
            blocks = [np.ones((1, count), FLOAT), *(self.take(variable.features) for variable in categories)]
        blocks += [self.take(part) for v in smooth for part in (v.values[None], v.scores[None], v.features)]
        return blocks, smooth

    def _kernel(self, categories: list[Variable], landmark_rows: np.ndarray, out: np.ndarray) -> None:
        """Write the RBF kernel between the landmarks and all rows into ``out``."""
        width = FLOAT(2 * np.sqrt(len(self.numbers)))
        # At this length of the one-hot axes, a different category halves the kernel.
        axis_length = FLOAT(np.sqrt(np.log(2)))
        points = np.vstack(
            [
                *(self.take(variable.values + variable.scores) / width for variable in self.numbers),
                *(self.take(variable.features) * axis_length for variable in categories),
            ]
        )
        half_norms, ones = -0.5 * np.square(points).sum(0), np.ones(points.shape[1], FLOAT)
        np.matmul(
            np.vstack([points, half_norms, ones])[:, landmark_rows].T, np.vstack([points, ones, half_norms]), out=out
        )
        np.exp(np.maximum(out, FLOAT(-20), out=out), out=out)


def strata_of(categories: Sequence[Variable], usable: np.ndarray) -> np.ndarray:
    """For each usable row, a code for its combination of categories. No code is skipped."""
    cell = np.zeros(np.count_nonzero(usable), dtype=np.intp)
    for variable in categories:
        cell = _split(cell, variable.values[usable])
    return cell


def _split(cell: np.ndarray, codes: np.ndarray) -> np.ndarray:
    cell = cell * (codes.max() + 1) + codes
    return (np.cumsum(np.bincount(cell) > 0) - 1)[cell]


def _cholesky(gram: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The Cholesky factor of a Gram matrix that rounding may have left not quite positive definite.

    The diagonal is raised until the factor exists, and then by a further margin. The inverse of a barely positive
    matrix would amplify rounding errors, and residuals of pure noise look independent of everything.
    """
    jitter = _JITTER * sizes.astype(float)
    while lapack.dpotrf(gram + np.diag(jitter), lower=1)[1]:
        jitter *= 2
    return lapack.dpotrf(gram + np.diag(_MARGIN * jitter), lower=1)[0]
