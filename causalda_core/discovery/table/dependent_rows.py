"""Rows that are no independent evidence: exact copies, and rows that resemble the one before."""

import numpy as np
import pandas as pd

from causalda_core.data.dataset import content_keys

_FEWEST_FINE_VALUES = 20
_BY_CHANCE = 0.1
"""Equal rows are copies if unrelated columns would give fewer than this many of them."""
_FEWEST_ROWS, _CLEAR_CORRELATION, _STANDARD_ERRORS = 30, 0.3, 4


def without_copies(values: np.ndarray) -> np.ndarray:
    """The positions of the rows that count.

    In a table of categories, equal rows are different cases, and how often each occurs is all the evidence. So a row
    counts once only if it holds a fine measurement that rules chance out, or if the whole table is repeated.
    """
    _, first, inverse, counts = np.unique(
        content_keys(values).sum(axis=1), return_index=True, return_inverse=True, return_counts=True
    )
    if counts.max() == 1:
        return np.arange(len(values))
    log_expected, fine = np.full(len(first), np.log(len(first))), False
    for column in values[first].T:
        _, code, frequencies = np.unique(column, return_inverse=True, return_counts=True)
        log_expected += np.log(frequencies[code] / len(first))
        fine |= len(frequencies) >= _FEWEST_FINE_VALUES
    repeats = np.gcd.reduce(counts) if len(first) >= _FEWEST_FINE_VALUES else 1
    allowed = np.where(fine & (log_expected < np.log(_BY_CHANCE)), 1, counts // repeats)
    return np.flatnonzero(pd.Series(inverse).groupby(inverse).cumcount().to_numpy() < allowed[inverse])


def previous_values(values: np.ndarray, time: np.ndarray, series: np.ndarray) -> np.ndarray:
    """For each row, the values at the time before in its series. Where rows share a time, those of one of them."""
    frame = pd.DataFrame(values).groupby([series, time]).first()
    return frame.groupby(level=0).shift().loc[pd.MultiIndex.from_arrays([series, time])].to_numpy()


def serial_columns(values: np.ndarray, domain: np.ndarray) -> list[int]:
    """The columns in which each row clearly resembles the one before. The rows stand in the user's order.

    Sorting a table does that too, to every column that is related to the key. So the keys are regressed out first. A
    test needs two such columns to be misled, and one alone is not reported.
    """
    order = np.argsort(domain, kind="stable")
    ranks = pd.DataFrame(values[order]).groupby(domain[order]).rank(pct=True).fillna(0.5).to_numpy() - 0.5
    inside = domain[order][1:] == domain[order][:-1]
    if inside.sum() < _FEWEST_ROWS:
        return []
    steps = np.diff(ranks, axis=0)[inside]
    keys = np.minimum((steps > 0).sum(0), (steps < 0).sum(0)) == 0
    basis = np.column_stack([np.ones(len(ranks)), *(ranks[:, keys] ** power for power in (1, 2, 3))])
    rest = ranks - basis @ np.linalg.lstsq(basis, ranks)[0]
    correlation = (rest[1:] * rest[:-1])[inside].sum(0) / (np.square(rest).sum(0) + 1e-9)
    clear = correlation > max(_CLEAR_CORRELATION, _STANDARD_ERRORS / np.sqrt(inside.sum()))
    found = np.flatnonzero(clear & ~keys).tolist()
    return found if len(found) > 1 else []
