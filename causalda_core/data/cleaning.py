"""The cleaning that every training table gets before it is encoded, and the notes that tell the user of it."""

import numpy as np
import pandas as pd
from pandas.api import types

from causalda_core.data.encoding import Column
from causalda_core.data.outliers import wild_cells
from causalda_core.data.seen_ranges import SeenRanges
from causalda_core.errors import counted, quoted
from causalda_core.io.numeric import as_floats, as_table_of_floats, is_numeric
from causalda_core.names import spelling, variants

_MOST_NAMED_COLUMNS = 5
_MOST_CODES = 10


def without_wild_cells(
    frame: pd.DataFrame, codes: np.ndarray, labels: np.ndarray | None
) -> tuple[pd.DataFrame, SeenRanges, list[str]]:
    """Make each wild cell missing. `outliers` defines "wild".

    Args:
        frame: The feature columns.
        codes: Each row's domain, counted from 0.
        labels: Each row's encoded label, if there is a label.

    Returns:
        The cleaned table, the ranges of its numbers in each domain, and notes that name the cells.
    """
    names = [name for name, dtype in frame.dtypes.items() if dtype.kind in "iuf" or _may_be_numbers(frame[name])]
    numbers = as_table_of_floats(frame[names])
    seen = SeenRanges.of(names, numbers, codes, labels)
    wild = seen.is_wild(numbers, codes) & np.isfinite(numbers)  # the encoder refuses an infinite value by name
    wild_rows = {names[column]: wild[:, column] for column in np.flatnonzero(wild.any(axis=0))}
    notes = [
        f"Read {counted(int(rows.sum()), 'wild value')} in '{name}' as missing: {_examples(frame[name], rows)}."
        for name, rows in list(wild_rows.items())[:_MOST_NAMED_COLUMNS]
    ]
    if others := list(wild_rows)[_MOST_NAMED_COLUMNS:]:
        notes.append(f"Wild values were also read as missing in {quoted(others)}.")
    return frame.assign(**{name: frame[name].mask(rows) for name, rows in wild_rows.items()}), seen, notes


def wild_labels(labels: pd.Series, codes: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Whether each row's numeric label is wild, and a note that names those that are."""
    wild = wild_cells(as_floats(labels), codes)
    note = f"Left out {counted(int(wild.sum()), 'row')} with a wild label '{labels.name}'"
    return wild, [f"{note}: {_examples(labels, wild)}."] if wild.any() else []


def with_numbers_of_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Convert each column that mixes numbers with numbers stored as text, as after joining two sites' tables."""
    mixed = [
        name
        for name in frame.columns[frame.dtypes == "object"]
        if types.infer_dtype(frame[name], skipna=True) in ("mixed", "mixed-integer")
        and frame[name].map(types.is_scalar).all()
    ]
    for name in mixed:
        numbers = pd.Series(as_floats(frame[name]), frame.index)
        if numbers.count() == frame[name].count() and numbers.nunique() > _MOST_CODES:
            frame = frame.assign(**{name: numbers})
    return frame


def merging_note(name: object, values: pd.Series) -> list[str]:
    """A sentence on the values that count as another, because only their case or spaces differ."""
    merges = {value: usual for value, usual in variants(values).items() if spelling(value) != spelling(usual)}
    note = f"In '{name}', {quoted(merges)} counts as {quoted(dict.fromkeys(merges.values()))}"
    return [f"{note}: only case or spaces differ."] if merges else []


def merging_notes(frame: pd.DataFrame, columns: tuple[Column, ...]) -> list[str]:
    return [note for column in columns if column.size for note in merging_note(column.name, frame[column.name])]


def _may_be_numbers(values: pd.Series) -> bool:
    return is_numeric(values) or bool(values.isna().all())


def _examples(values: pd.Series, rows: np.ndarray) -> str:
    return f"{quoted(map(spelling, values[rows].unique()), 3)}, first in row {rows.argmax() + 1}"
