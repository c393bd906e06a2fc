"""The default test when all its variables are categories. Counting is quicker than kernels, and sees rare values.

A *stratum* is the set of rows with one combination of the conditioning categories.
"""

import math

import numpy as np

from causalda_core.discovery.independence.protocol import BEYOND_DOUBT, log_chi_square_tail, simes

_MOST_CELLS = 4_000_000
_MOST_POOLED_CELLS = 100
_LEAST_VARIANCE = 0.3


def table_log_p(x: np.ndarray, y: np.ndarray, strata: np.ndarray) -> float:
    """Test x against y from their contingency table in each stratum.

    It combines two tests: one for dependence in any stratum, and one for a dependence that all strata share. The result
    is NaN if the strata determine x or y, since no dependence could then show.
    """
    shape = (int(strata.max()) + 1, int(x.max()) + 1, int(y.max()) + 1)
    if math.prod(shape) > _MOST_CELLS:
        return math.nan
    counts = np.bincount((strata * shape[1] + x) * shape[2] + y, minlength=math.prod(shape)).reshape(shape)
    counts = counts[counts.sum((1, 2)) > 3]
    row_sums, column_sums = counts.sum(2), counts.sum(1)
    if not all((np.count_nonzero(sums, axis=1) > 1).any() for sums in (row_sums, column_sums)):
        return math.nan
    log_p = _summed(counts, row_sums, column_sums)
    if len(counts) == 1 or shape[1] * shape[2] > _MOST_POOLED_CELLS:
        return log_p
    return simes([log_p, 0.0 if log_p < BEYOND_DOUBT else _pooled(counts, row_sums, column_sums)])


def _summed(counts: np.ndarray, row_sums: np.ndarray, column_sums: np.ndarray) -> float:
    """Pearson's statistic, summed over the strata, against a chi-square with its exact mean and variance.

    The textbook chi-square is wrong where cells are nearly empty. These moments are Haldane's and Dawson's, over
    all shuffles of y within a stratum. A stratum that such cells make erratic gets less weight.
    """
    n, r, c = row_sums.sum(1).astype(float), np.count_nonzero(row_sums, axis=1), np.count_nonzero(column_sums, axis=1)
    per_row, per_column = (
        np.divide(1, sums, out=np.zeros(sums.shape), where=sums > 0) for sums in (row_sums, column_sums)
    )
    pearson = n * (np.einsum("sij,si,sj->s", np.square(counts), per_row, per_column) - 1)
    means = (r - 1) * (c - 1) * n / (n - 1)
    nu, mu = ((k - 1) * (n - k) / (n - 1) for k in (r, c))
    sigma, tau = ((n * inverse.sum(1) - k**2) / (n - 2) for inverse, k in ((per_row, r), (per_column, c)))
    variances = 2 * n / (n - 3) * (nu - sigma) * (mu - tau) + n**2 / (n - 1) * sigma * tau
    weights = np.minimum(1, 2 * means / np.maximum(variances, 1e-9)) * (variances > 1e-9)
    if not weights.any():
        return 0.0
    scale = 2 * (weights @ means) / (weights**2 @ variances)
    return log_chi_square_tail(float(scale * weights @ means), max(float(scale * weights @ pearson), 0.0))


def _pooled(counts: np.ndarray, row_sums: np.ndarray, column_sums: np.ndarray) -> float:
    """The Cochran–Mantel–Haenszel test, without the directions that only a row or two inform."""
    n = row_sums.sum(1)[:, None, None]
    excess = (counts - row_sums[:, :, None] * column_sums[:, None] / n).sum(0).ravel()
    a, b = (sums[:, :, None] * (np.eye(sums.shape[1]) - sums[:, None] / n) for sums in (row_sums, column_sums))
    covariance = np.tensordot(a / (n - 1), b, (0, 0)).transpose(0, 2, 1, 3).reshape(len(excess), -1)
    variances, directions = np.linalg.eigh(covariance)
    kept = variances > _LEAST_VARIANCE
    if not kept.any():
        return 0.0
    return log_chi_square_tail(
        int(kept.sum()), float((np.square(excess @ directions[:, kept]) / variances[kept]).sum())
    )
