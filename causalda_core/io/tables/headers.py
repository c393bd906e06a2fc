"""From a file's raw cells to a table of text cells under column names."""

import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.errors import counted
from causalda_core.io.original_cells import OriginalRows
from causalda_core.io.tables.raw_cells import RawCells
from causalda_core.io.tables.table_position import TablePosition, find_position

SECTION = "table"


@dataclass(frozen=True, eq=False)
class TextTable:
    """A table that has been found in a file, before its columns get their types."""

    cells: pd.DataFrame
    """Text without the spaces around it, indexed by line number."""
    notes: list[str]
    row_names: str | None
    """The first column, if it has no title and names each row, as R and pandas write it."""
    totals: list[list[str]]
    """The rows that were passed over as totals."""
    with_point: list[str]
    """The columns that are known to have a decimal point."""
    given: OriginalRows | None


def find_table(name: str, grid: RawCells, header_line: int | None = None, whole: bool = True) -> TextTable:
    """Find the header and the rows, with notes on all that was passed over.

    Args:
        header_line: Overrules the guess. 0 says that there is no header.
        whole: False if the grid has only the two ends of a file. Totals are then known by their words alone, and the
            caller checks their numbers.
    """
    layout = find_position(name, grid, header_line, whole)
    width, titles, notes = layout.width, layout.titles, list(layout.notes)
    cells = pd.DataFrame([grid.rows[index][:width] for index in layout.cases], dtype="str")
    header = [*map(str.strip, layout.header), *[""] * width][:width]
    if len(titles) > 1 and all(titles.values()) and len(set(titles.values())) > 1:
        cells[width] = pd.Series(titles, dtype="str").reindex(layout.cases, method="ffill").to_numpy()
        notes.append(f"Stacked {len(titles)} tables with the same header. The column '{SECTION}' has their titles.")
        header.append(SECTION)
    elif len(titles) > 1:
        notes.append(note_on_repeats(len(titles) - 1))
    names = _names(cells, header, notes)
    table = pd.DataFrame({title: cells[place].str.strip().str.normalize("NFC") for place, title in names.items()})
    has_row_names = 0 in names and layout.header and not header[0] and table[names[0]].is_unique
    return TextTable(
        table.set_axis([grid.lines[index] for index in layout.cases]),
        notes,
        names[0] if has_row_names else None,
        [grid.rows[index] for index in layout.totals],
        [names[place] for place in names if place in grid.fraction_columns],
        _given(grid.given, grid.delimiter, layout, names, table) if grid.given else None,
    )


def note_on_repeats(count: int) -> str:
    return f"Passed over {counted(count, 'repeat')} of the header, with any titles and totals."


def _names(cells: pd.DataFrame, header: list[str], notes: list[str]) -> dict[int, str]:
    """A unique name for each column, by its index. A column with neither a title nor a value is left out."""
    places: dict[str, int] = {}
    first = len(header)
    for place, title in enumerate(header):
        if not title and (cells[place].str.strip() == "").all():
            continue
        first = min(first, place)
        name = base = unicodedata.normalize("NFC", " ".join(title.split())) or f"column_{place - first + 1}"
        copies = 1
        while name in places:
            copies += 1
            name = f"{base}_{copies}"
        if name != base:
            notes.append(f"More than one column is named '{base}', so one is now '{name}'.")
        places[name] = place
    return {place: name for name, place in places.items()}


def _given(
    rows: list[list[Any]], delimiter: str | None, layout: TablePosition, names: dict[int, str], table: pd.DataFrame
) -> OriginalRows:
    """The rows below the header as the file has them. Any cells outside the table's columns join a row's last cell."""
    kept = {place: name for place, name in names.items() if place < layout.width}
    body = []
    for index in layout.body:
        row = rows[index]
        if len(row) == len(kept) == layout.width:
            body.append(row)
            continue
        cells = [row[place] if place < len(row) else "" for place in kept]
        if outside := [cell for place, cell in enumerate(row) if place not in kept and str(cell).strip()]:
            cells[-1] = (delimiter or " ").join(filter(None, map(str, [cells[-1], *outside])))
        body.append(cells)
    frame = pd.DataFrame(body, columns=list(kept.values()), dtype="str" if delimiter else object)
    positions = np.searchsorted(layout.body, layout.cases)
    if section := names.get(layout.width):
        frame[section] = table[section].set_axis(positions).reindex(frame.index, fill_value="")
    titles = {kept[place]: title for place, title in enumerate(layout.header) if place in kept and title.strip()}
    return OriginalRows(frame, positions, titles)
