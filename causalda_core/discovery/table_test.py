"""The default test where every column is a category: it counts, which is quicker and sees rare values."""

import math

import numpy as np

from causalda_core.discovery.independence import log_chi_square_tail

_MOST_CELLS = 4_000_000


def table_log_p(x: np.ndarray, y: np.ndarray, strata: np.ndarray) -> float:
    """Pearson's statistic, summed over the strata, against a chi-square with its exact mean and variance.

    The textbook chi-square is wrong where cells are nearly empty. These moments are Haldane's and Dawson's, over
    all shuffles of y within a stratum. A stratum that such cells make erratic gets less weight.
    """
    shape = (int(strata.max()) + 1, int(x.max()) + 1, int(y.max()) + 1)
    if math.prod(shape) > _MOST_CELLS:
        return math.nan
    counts = np.bincount((strata * shape[1] + x) * shape[2] + y, minlength=math.prod(shape)).reshape(shape)
    counts = counts[counts.sum((1, 2)) > 3]
    across, down = counts.sum(2), counts.sum(1)
    n, r, c = across.sum(1).astype(float), np.count_nonzero(across, axis=1), np.count_nonzero(down, axis=1)
    per_row, per_column = (np.divide(1, sums, out=np.zeros(sums.shape), where=sums > 0) for sums in (across, down))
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
