"""From the typed columns of a statistics program to the cells that its CSV would have, with labels for codes."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import pandas as pd

from causalda_core.errors import InputError, quoted

ValueLabels = Mapping[Any, str]


def as_cells(name: str, frame: pd.DataFrame, labels: Mapping[str, ValueLabels]) -> tuple[pd.DataFrame, list[str]]:
    """The table as text, with "" for a gap, and notes on its value labels.

    A column takes its labels if each of its values has one. Otherwise it is a measurement, such as a scale with
    names for its two ends, and keeps its numbers.
    """
    if frame.empty:
        raise InputError(f"'{name}' is empty. Choose a file with at least one row.")
    cells, labelled, notes = {}, [], []
    for title, column in frame.items():
        present = column.dropna().unique() if title in labels else ()
        used = {code: str(labels[title][code]).strip() for code in present if code in labels[title]}
        if used and len(used) == len(present):
            column = column.map(_distinct(used))
            labelled.append(title)
        elif used:
            meanings = ", ".join(f"{_spelt(code)} is '{label}'" for code, label in sorted(used.items())[:4])
            notes.append(
                f"'{title}' keeps its values, since only some have labels: {meanings}. If one means missing, "
                "name it under gaps."
            )
        cells[" ".join(str(title).split())] = _text(column)
    return pd.DataFrame(cells), [*([f"Read the value labels of {quoted(labelled)}."] if labelled else []), *notes]


def _distinct(labels: dict[Any, str]) -> dict[Any, str]:
    """Two codes with one label stay two values."""
    uses = Counter(labels.values())
    return {code: text if text and uses[text] == 1 else f"{text} ({_spelt(code)})" for code, text in labels.items()}


def _spelt(code: Any) -> str:
    return str(code).removesuffix(".0")


def _text(column: pd.Series) -> pd.Series:
    text = column.astype("str").mask(column.isna(), "")
    if column.dtype.kind == "f":  # these programs store whole numbers as floats too
        return text.str.removesuffix(".0")
    return text.str.strip().str.normalize("NFC")
