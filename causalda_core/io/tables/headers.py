"""The table in a grid, as text cells under column names."""

import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.errors import counted
from causalda_core.io.original_cells import GivenRows
from causalda_core.io.tables.raw_cells import Grid
from causalda_core.io.tables.table_position import Layout, find_layout

SECTION = "table"


@dataclass(frozen=True, eq=False)
class Found:
    cells: pd.DataFrame
    """Text without the spaces around it, by line and column name."""
    notes: list[str]
    row_names: str | None
    """The first column, if it has no title and names each row, as R and pandas write it."""
    totals: list[list[str]]
    """The rows that were passed over as totals."""
    with_point: list[str]
    """The columns that are known to have a decimal point."""
    given: GivenRows | None


def find_table(name: str, grid: Grid, header_line: int | None = None, whole: bool = True) -> Found:
    """Find the header and the rows, with notes on all that was passed over.

    Args:
        header_line: Overrules the guess. 0 says that there is no header.
        whole: False if the grid has only the two ends of a file. Totals are then known by their words alone, and the
            caller checks their numbers.
    """
    layout = find_layout(name, grid, header_line, whole)
    width, titles, notes = layout.width, layout.titles, list(layout.notes)
    cells = pd.DataFrame([grid.rows[index][:width] for index in layout.cases], dtype="str")
    header = [*map(str.strip, layout.header), *[""] * width][:width]
    if len(titles) > 1 and all(titles.values()) and len(set(titles.values())) > 1:
        cells[width] = pd.Series(titles, dtype="str").reindex(layout.cases, method="ffill").to_numpy()
        notes.append(f"Stacked {len(titles)} tables with the same header. The column '{SECTION}' has their titles.")
        header.append(SECTION)
    elif len(titles) > 1:
        notes.append(on_repeats(len(titles) - 1))
    names = _names(cells, header, notes)
    table = pd.DataFrame({title: cells[place].str.strip().str.normalize("NFC") for place, title in names.items()})
    has_row_names = 0 in names and layout.header and not header[0] and table[names[0]].is_unique
    return Found(
        table.set_axis([grid.lines[index] for index in layout.cases]),
        notes,
        names[0] if has_row_names else None,
        [grid.rows[index] for index in layout.totals],
        [names[place] for place in names if place in grid.fraction_columns],
        _given(grid.given, grid.delimiter, layout, names, table) if grid.given else None,
    )


def on_repeats(count: int) -> str:
    return f"Passed over {counted(count, 'repeat')} of the header, with any titles and totals."


def _names(cells: pd.DataFrame, header: list[str], notes: list[str]) -> dict[int, str]:
    """A name of its own for each column, by its place. One with neither a title nor a value gets none."""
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
    rows: list[list[Any]], delimiter: str | None, layout: Layout, names: dict[int, str], table: pd.DataFrame
) -> GivenRows:
    """The body's rows as the file has them. What a note has outside the table's columns joins its last cell."""
    own = {place: name for place, name in names.items() if place < layout.width}
    body = []
    for index in layout.body:
        row = rows[index]
        if len(row) == len(own) == layout.width:
            body.append(row)
            continue
        cells = [row[place] if place < len(row) else "" for place in own]
        if outside := [cell for place, cell in enumerate(row) if place not in own and str(cell).strip()]:
            cells[-1] = (delimiter or " ").join(filter(None, map(str, [cells[-1], *outside])))
        body.append(cells)
    frame = pd.DataFrame(body, columns=list(own.values()), dtype="str" if delimiter else object)
    positions = np.searchsorted(layout.body, layout.cases)
    if section := names.get(layout.width):
        frame[section] = table[section].set_axis(positions).reindex(frame.index, fill_value="")
    titles = {own[place]: title for place, title in enumerate(layout.header) if place in own and title.strip()}
    return GivenRows(frame, positions, titles)
