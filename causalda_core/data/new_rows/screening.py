"""Screening new rows. A column that is wrong as a whole is refused, and a single unreadable row gets a reason."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data.encoding import Column
from causalda_core.data.outliers import looks_like_a_code
from causalda_core.data.seen_ranges import SeenRanges
from causalda_core.errors import InputError, quoted
from causalda_core.io.numeric import as_table_of_floats
from causalda_core.names import spelling

ANYWHERE = -1
"""In place of a domain's index, for rows that may be from a domain that training never saw."""
_FEWEST_CELLS = 5
"""Fewer cells than this say nothing of their column as a whole."""
_MARGIN_IN_A_KNOWN_DOMAIN, _MARGIN_ANYWHERE = 0.25, 1.0
"""How far a column's median may lie past all training values, as a share of their range."""


class Strictness(Enum):
    GUESS = auto()
    """Every row is answered as it is."""
    LEAVE_EMPTY = auto()
    """A row that cannot be read gets no prediction. This is for a run's own rows, which the user cannot send again."""
    REFUSE_COLUMNS = auto()
    """Also, a column that is wrong as a whole raises `InputError`."""


@dataclass(frozen=True, eq=False)
class Screened:
    frame: pd.DataFrame
    """The columns that the model reads, with a missing value in each cell that it cannot."""
    reasons: np.ndarray
    """For each row, why it gets no prediction, or None."""
    doubts: list[str]
    """Warnings about values that are odd, but still get a prediction."""


def screen(
    frame: pd.DataFrame,
    numeric: list[str],
    categorical: Sequence[Column],
    seen: SeenRanges,
    indices: np.ndarray,
    domains: Sequence[Any],
    refuse: bool = True,
) -> Screened:
    """Judge each row by what training saw in its domain.

    Args:
        numeric, categorical: The columns that the model reads.
        seen: The ranges of the ``numeric`` columns, in their order. If it has no columns, any number passes.
        indices: Each row's index into ``domains``, or `ANYWHERE`.
        refuse: Whether to raise for a column that is wrong as a whole, or else to leave its rows empty.
    """
    numbers, given = as_table_of_floats(frame[numeric]), frame[numeric].notna().to_numpy(dtype=bool)
    text, wild, doubts = given & ~np.isfinite(numbers), np.zeros(numbers.shape, dtype=bool), []
    numbers = np.where(text, np.nan, numbers)
    for place in np.flatnonzero(_mostly(text, given) & refuse).tolist():
        raise InputError(
            f"The column '{numeric[place]}' must hold numbers, but it has "
            f"{quoted(frame[numeric[place]][text[:, place]].unique(), 3)}. Correct those cells, or empty them."
        )
    for index in np.unique(indices) if seen.names else ():
        rows = indices == index
        domain = None if index == ANYWHERE else domains[index]
        wild[rows], domain_doubts = _far_cells(numbers[rows], seen, index, domain, refuse)
        doubts += domain_doubts
    known = {column.name: ~np.isnan(column.encode(frame[column.name], quiet=True)) for column in categorical}
    for column in categorical:
        if refuse:
            _require_known_categories(column, frame[column.name], known[column.name])
        doubts += filter(None, [column.on_unseen(frame[column.name])])

    reasons = np.full(len(frame), None, dtype=object)
    if numeric or categorical:
        reasons[~np.column_stack([given, *known.values()]).any(axis=1)] = "It has no value that the model can use."
    for row in np.flatnonzero((text | wild).any(axis=1)):
        place = int((text[row] | wild[row]).argmax())
        why = "which is no number" if text[row, place] else f"but the model expects {_range(seen, indices[row], place)}"
        reasons[row] = f"Its '{numeric[place]}' is {spelling(frame[numeric[place]].iloc[row])}, {why}."
    cleaned = pd.DataFrame(np.where(wild, np.nan, numbers), frame.index, numeric)
    return Screened(pd.concat([cleaned, frame[list(known)]], axis=1), reasons, doubts)


def _far_cells(
    numbers: np.ndarray, seen: SeenRanges, index: int, domain: Any, refuse: bool
) -> tuple[np.ndarray, list[str]]:
    """A mask of the wild values and codes in one domain's rows, and warnings.

    A column that is far off as a whole raises `InputError` if ``refuse``. Otherwise all its cells outside the domain's
    range are masked.
    """
    expected = seen.pooled() if index == ANYWHERE else seen.of_domains(np.array([index]))
    far, present = expected.is_wild(numbers, 0) | seen.is_code(numbers), ~np.isnan(numbers)
    medians = np.where(present.sum(axis=0) >= _FEWEST_CELLS, pd.DataFrame(numbers).median().to_numpy(), np.nan)
    margin = _MARGIN_ANYWHERE if index == ANYWHERE else _MARGIN_IN_A_KNOWN_DOMAIN
    place = "" if index == ANYWHERE else f" of '{domain}'"

    def compared(columns: np.ndarray) -> str:
        first, others = columns[0], [seen.names[column] for column in columns[1:]]
        text = f"In these rows{place}, '{seen.names[first]}' is about {_rounded(medians[first])}, "
        text += f"but the model expects {_range(seen, index, first)}."
        return f"{text} Also far off: {quoted(others)}." if others else text

    low, high = expected.low[0], expected.high[0]
    wrong = np.flatnonzero(~np.isnan(medians) & (_mostly(far, present) | seen.is_elsewhere(medians, margin)))
    if len(wrong) and not refuse:
        far[:, wrong] |= ((numbers < low) | (numbers > high))[:, wrong]
    elif len(wrong):
        way_out = (
            "If that is a code for a gap, empty those cells."
            if looks_like_a_code(medians[wrong[:1]])[0]
            else "Check the units and the domain. If those are right, train with these rows, or add them as a domain."
        )
        raise InputError(f"{compared(wrong)} {way_out}")
    odd = np.flatnonzero((medians < low) | (medians > high)) if index != ANYWHERE else np.empty(0, int)
    return far, [f"{compared(odd)} Check the units and the domain."] if len(odd) else []


def _require_known_categories(column: Column, values: pd.Series, known: np.ndarray) -> None:
    """Refuse a column that has several categories and no known one. It has probably been coded differently."""
    if column.size > 1 and not known.any() and values.count() >= _FEWEST_CELLS and values.nunique() > 1:
        raise InputError(
            f"The column '{column.name}' has {quoted(map(spelling, values.dropna().unique()), 4)}, but training saw "
            f"{quoted(map(spelling, column.categories or ()), 4)}. Write the categories alike, or empty the column."
        )


def _mostly(faulty: np.ndarray, present: np.ndarray) -> np.ndarray:
    """For each column, whether most of its cells are faulty. Of very few cells, all must be."""
    count, total = faulty.sum(axis=0), present.sum(axis=0)
    return (2 * count > total) & ((total >= _FEWEST_CELLS) | (count == len(faulty)))


def _range(seen: SeenRanges, index: int, column: int) -> str:
    in_domain = index != ANYWHERE and not np.isnan(seen.low[index, column])
    ranges, row = (seen, index) if in_domain else (seen.pooled(), 0)
    low, high = ranges.low[row, column], ranges.high[row, column]
    return f"{_rounded(low)} to {_rounded(high)}" if high < np.inf else f"{_rounded(low)} or more"


def _rounded(number: float) -> str:
    return np.format_float_positional(number, 4, fractional=False, trim="-") if abs(number) < 1e12 else f"{number:.3g}"
