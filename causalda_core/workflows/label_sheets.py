"""The *sheet*: a table of the rows to label, which a user fills in elsewhere and brings back.

Its first column has each row's number, so the sheet may be sorted, or cut down to some rows and to two columns.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.errors import InputError, quoted
from causalda_core.io.numeric import as_floats, is_numeric
from causalda_core.io.original_cells import OriginalRows
from causalda_core.io.tables.reading import Source, read_files
from causalda_core.names import folded, plain, positions_in, spelling
from causalda_core.settings import Reading

Labels = dict[int, Any]
"""By the row's position in its table. None stands for a row that was asked for, and has no label yet."""
ROW = "row_number"
_ALIKE = 1e-3
"""A spreadsheet may round the numbers that it saves by this share of their size."""


def sheet(given: OriginalRows, labels: Mapping[int, Any], label: str) -> pd.DataFrame:
    """The rows with their numbers, their labels so far, and the user's own cells. No other label is among those."""
    positions = list(labels)
    cells = given.cells.iloc[given.rows[positions]].set_axis(positions)
    hidden = {folded(name) for name in (ROW, label, given.titles.get(label, label))}
    own = cells.loc[:, [folded(name) not in hidden for name in cells]]
    first = {ROW: np.array(positions, dtype=int) + 1, label: pd.Series(labels, positions, dtype=object)}
    return pd.concat([pd.DataFrame(first, positions), own], axis=1)


def read_sheet(source: Source, frame: pd.DataFrame, among: np.ndarray, label: str) -> Labels:
    """The labels in a sheet of the table ``frame``, whose rows must be ``among`` these positions."""
    name, filled = getattr(source, "name", source), read_files([source], Reading(), as_given=True).frame
    columns = positions_in(list(filled), [ROW if ROW in filled else ROW.replace("_", " "), label])
    if columns[0] < 0:
        raise InputError(f"'{name}' lacks the column '{ROW}'. Fill in the sheet that causalda wrote, and keep that.")
    if columns[1] < 0 or filled.iloc[:, columns[1]].isna().all():
        raise InputError(f"'{name}' has no labels. Fill in its column '{label}', and save it again.")
    filled = filled[filled.iloc[:, columns].notna().any(axis=1)]
    numbers, values = (filled.iloc[:, column] for column in columns)
    if (strange := ~np.isin(as_floats(numbers) - 1, among)).any():
        found = quoted((spelling(number) if pd.notna(number) else "" for number in numbers[strange]), 3)
        raise InputError(f"'{name}' has the {ROW} {found}, which these rows lack. Is it the sheet of another target?")
    positions = as_floats(numbers).astype(int) - 1
    _require_same_rows(name, filled.drop(columns=filled.columns[columns]), frame.iloc[positions])
    labels: Labels = {}
    for position, value in zip(positions.tolist(), values, strict=True):
        value = None if pd.isna(value) else plain(value)
        if None not in (earlier := labels.get(position), value) and folded(earlier) != folded(value):
            raise InputError(f"'{name}' gives row {position + 1:,} two labels, {quoted([earlier, value])}. Keep one.")
        labels[position] = earlier if value is None else value
    return labels


def as_column(labels: Mapping[int, Any], positions: Sequence[int] | np.ndarray) -> np.ndarray:
    """The label of each of these rows, or None."""
    return pd.Series(labels, dtype=object).reindex(positions).to_numpy(na_value=None)


def _require_same_rows(name: object, filled: pd.DataFrame, rows: pd.DataFrame) -> None:
    """Refuse a sheet that was made from another file, or in which the row numbers were sorted on their own."""
    same = []
    for column in filled.columns.intersection(rows.columns):
        if is_numeric(filled[column]) and is_numeric(rows[column]):
            first, second = as_floats(filled[column]), as_floats(rows[column])
            same.append(np.isclose(first, second, _ALIKE)[np.isfinite(first + second)])
        elif column == "file":  # an image's
            same.append(filled[column].astype(str).to_numpy() == rows[column].astype(str).to_numpy())
    if len(cells := np.concatenate([[], *same])) and cells.mean() < 0.5:
        raise InputError(
            f"The rows in '{name}' are not the rows with those numbers here. It was made from other data, or only "
            "some of its columns were sorted. Write a new sheet, and copy the labels into it."
        )
