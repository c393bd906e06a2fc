"""Columns whose correlation with the label differs between the sources, and so may mislead in a new domain.

1. In each source, correlate each column of the design matrix with each class, or with a numeric label.
2. Test by Cochran's Q, on Fisher's z = arctanh(r), whether the sources agree. Bonferroni's correction applies.
3. Name the columns where they do not, and where the difference is also large enough to matter.
"""

import numpy as np
from scipy import stats

from causalda_core.data.source_data import Sources

_ALPHA, _LEAST_DIFFERENCE, _FEWEST_ROWS = 0.01, 0.25, 20


def unstable_columns(data: Sources) -> list[str]:
    """The names of those columns, the least stable first."""
    label = np.eye(data.label.size)[data.labels.astype(int)] if data.label.size else data.labels[:, None]
    sources = [rows for name in np.unique(data.domain) if (rows := data.domain == name).sum() >= _FEWEST_ROWS]
    if len(sources) < 2:
        return []
    correlations = np.stack([_correlations(data.rows[rows], label[rows]) for rows in sources])
    weights = np.array([rows.sum() - 3 for rows in sources])[:, None, None] * np.isfinite(correlations)
    fisher = np.arctanh(np.nan_to_num(correlations).clip(-0.999, 0.999))
    mean = (weights * fisher).sum(0) / weights.sum(0).clip(1)
    p_values = stats.chi2.sf((weights * (fisher - mean) ** 2).sum(0), (np.isfinite(correlations).sum(0) - 1).clip(1))
    known = np.where(np.isfinite(correlations), fisher, np.nan)
    differences = np.where(p_values < _ALPHA / p_values.size, np.fmax.reduce(known) - np.fmin.reduce(known), 0).max(
        axis=1
    )
    columns = data.matrix.design_sources
    return list(
        dict.fromkeys(columns[index] for index in np.argsort(-differences) if differences[index] > _LEAST_DIFFERENCE)
    )


def _correlations(rows: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Pearson's r, of shape (design columns, label columns). It is NaN where either column is constant."""
    spreads = np.outer(rows.std(0) * (np.ptp(rows, axis=0) > 0), label.std(0))
    return (rows - rows.mean(0)).T @ (label - label.mean(0)) / len(rows) / np.where(spreads > 0, spreads, np.nan)
