"""The CAE paper's two kinds of feature selection. Each returns indices of the design matrix's columns."""

import numpy as np
from scipy import stats

_MOST, _ALPHA = 50, 0.01


def mrmr(rows: np.ndarray, label: np.ndarray) -> list[int]:
    """Most relevance for least redundancy (Ding and Peng, 2005): half of the columns, and at most 50.

    Relevance is the F statistic against ``label``, of shape (n, classes) or (n, 1), and redundancy the mean
    absolute correlation with the columns already chosen.
    """
    units, usable = _unit_columns(rows)
    shares = np.square(units.T @ _basis(label)).sum(axis=1)
    relevance, overlap = np.where(usable, shares / (1 - shares).clip(1e-9), -1), np.zeros(rows.shape[1])
    chosen: list[int] = []
    for _ in range(min(_MOST, (int(usable.sum()) + 1) // 2)):
        chosen.append(int((relevance / (overlap / max(len(chosen), 1)).clip(1e-3)).argmax()))
        overlap += np.abs(units.T @ units[:, chosen[-1]])
        relevance[chosen[-1]] = -1
    return chosen


def markov_blanket(rows: np.ndarray, label: np.ndarray) -> list[int]:
    """IAMB (Tsamardinos and others, 2003) with linear tests, which copes with thousands of columns.

    1. Add the column that tells most about the label, given those chosen, until none tells anything. The first is
       added in any case.
    2. Drop each chosen column that is independent of the label, given the other chosen ones.
    """
    units, target = _unit_columns(rows)[0], _basis(label)
    left, unexplained = units.copy(), target.copy()
    chosen: list[int] = []
    while len(chosen) < min(rows.shape[1], len(rows) // 3):
        p_values, shares = _f_tests(left, unexplained, len(chosen))
        if p_values[best := int(shares.argmax())] > _ALPHA and chosen:
            break
        chosen.append(best)
        direction = _unit_columns(left[:, [best]])[0]
        left -= direction @ (direction.T @ left)
        unexplained -= direction @ (direction.T @ unexplained)
    for column in list(chosen):
        if others := [other for other in chosen if other != column]:
            known, both = np.linalg.qr(units[:, others])[0], np.hstack([units[:, [column]], target])
            both -= known @ (known.T @ both)
            chosen = others if _f_tests(both[:, :1], both[:, 1:], len(others))[0][0] > _ALPHA else chosen
    return chosen


def _f_tests(columns: np.ndarray, label: np.ndarray, given: int) -> tuple[np.ndarray, np.ndarray]:
    """F-test residual columns against the residual label. Give each one's p-value and explained share."""
    basis = _basis(label)
    shares = np.square(_unit_columns(columns)[0].T @ basis).sum(axis=1)
    used, free = max(basis.shape[1], 1), max(len(columns) - given - basis.shape[1] - 1, 1)
    return stats.f.sf(shares / (1 - shares).clip(1e-12) * free / used, used, free), shares


def _unit_columns(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns centred and scaled to length 1, and whether each varies. A constant column becomes 0."""
    centred = columns - columns.mean(axis=0, dtype=float)
    lengths = np.linalg.norm(centred, axis=0)
    return centred / np.where(lengths > 1e-6, lengths, np.inf), lengths > 1e-6


def _basis(label: np.ndarray) -> np.ndarray:
    """An orthonormal basis of the centred label's columns."""
    directions, sizes, _ = np.linalg.svd(label - label.mean(axis=0), full_matrices=False)
    return directions[:, sizes > 1e-6]
