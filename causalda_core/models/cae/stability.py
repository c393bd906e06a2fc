"""Columns whose link to the label differs between the sources. They help at home, and may mislead elsewhere."""

import numpy as np
from scipy import stats

from causalda_core.data.source_data import Sources

_ALPHA, _LEAST_GAP, _FEWEST_ROWS = 0.01, 0.25, 20


def unstable_columns(data: Sources) -> list[str]:
    """Cochran's Q on each slot's correlation with each class, or with the number, by source. Worst first."""
    label = np.eye(data.label.size)[data.labels.astype(int)] if data.label.size else data.labels[:, None]
    sources = [rows for name in np.unique(data.domain) if (rows := data.domain == name).sum() >= _FEWEST_ROWS]
    if len(sources) < 2:
        return []
    links = np.stack([_correlations(data.rows[rows], label[rows]) for rows in sources])
    weights = np.array([rows.sum() - 3 for rows in sources])[:, None, None] * np.isfinite(links)
    fisher = np.arctanh(np.nan_to_num(links).clip(-0.999, 0.999))
    mean = (weights * fisher).sum(0) / weights.sum(0).clip(1)
    chance = stats.chi2.sf((weights * (fisher - mean) ** 2).sum(0), (np.isfinite(links).sum(0) - 1).clip(1))
    known = np.where(np.isfinite(links), fisher, np.nan)
    gaps = np.where(chance < _ALPHA / chance.size, np.fmax.reduce(known) - np.fmin.reduce(known), 0).max(axis=1)
    columns = data.matrix.slot_columns
    return list(dict.fromkeys(columns[slot] for slot in np.argsort(-gaps) if gaps[slot] > _LEAST_GAP))


def _correlations(rows: np.ndarray, label: np.ndarray) -> np.ndarray:
    """(slots, label columns), and NaN where either does not vary."""
    spreads = np.outer(rows.std(0) * (np.ptp(rows, axis=0) > 0), label.std(0))
    return (rows - rows.mean(0)).T @ (label - label.mean(0)) / len(rows) / np.where(spreads > 0, spreads, np.nan)
