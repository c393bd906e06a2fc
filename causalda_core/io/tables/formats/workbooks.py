"""The sheets of a workbook (.xlsx, .xls or .ods) as raw cells."""

import datetime
import io
import re
import zipfile
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from causalda_core.errors import InputError, counted, quoted
from causalda_core.io import limits
from causalda_core.io.archives import open_zip
from causalda_core.io.tables.raw_cells import Merge, RawCells
from causalda_core.settings import EVERY_SHEET

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>/]*>')


def is_workbook(content: bytes) -> bool:
    return content.startswith(_WORKBOOK_STARTS)


def sheet_names(content: bytes) -> list[str]:
    """The names of all sheets, hidden ones too. Empty for anything but a workbook."""
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(content)).sheet_names
    except Exception:
        return []


def read_sheets(name: str, content: bytes, sheet: str | None, as_given: bool = False) -> list[RawCells]:
    """The named sheet, every visible sheet for "*", or else the largest visible one."""
    archive = open_zip(name, content) if zipfile.is_zipfile(io.BytesIO(content)) else None  # which limits its size
    try:
        for path in archive.namelist() if archive else ():
            if archive and path.startswith("xl/worksheets/") and path.endswith(".xml"):
                _require_near_corner(name, archive.read(path))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if sheet not in (None, EVERY_SHEET, *book.sheet_names):
            raise InputError(f"'{name}' has no sheet '{sheet}'. Its sheets are {quoted(book.sheet_names)}.")
        hidden = [s.name for s in book.sheets_metadata if s.visible != SheetVisibleEnum.Visible and s.name != sheet]
        tells_merges = archive is None or "content.xml" not in archive.namelist()  # calamine cannot in an .ods
        visible = [title for title in book.sheet_names if title not in hidden]
        sheets = {title: book.get_sheet_by_name(title, load_merged_cells=tells_merges) for title in visible}
        sheets = {title: cells for title, cells in sheets.items() if cells.height}
        # The table is usually the largest sheet, beside a cover or a code book.
        largest = max(sheets, key=lambda title: sheets[title].height * sheets[title].width, default=None)
        chosen = [title for title in sheets if sheet == EVERY_SHEET or title == (sheet or largest)]
        others = [title for title in sheets if title not in chosen]
        ending = f", and not {quoted(others)}." if others else "."
        notes = [] if sheet == EVERY_SHEET else [f"Read the sheet '{sheet or largest}'{ending}"]
        notes += [f"Passed over what is hidden: {_sheets(hidden)}."] if hidden else []
        grids = [_grid(name, sheets[title], notes, as_given, tells_merges) for title in chosen]
    except (KeyboardInterrupt, SystemExit, InputError, MemoryError):
        raise
    except BaseException:  # a damaged file can make the parser panic, which is no Exception
        raise InputError(
            f"'{name}' cannot be opened as a workbook: it may be damaged, protected or some other kind of file. "
            "Save it again as .xlsx or CSV."
        ) from None
    if not (grids := [grid for grid in grids if grid.rows]):
        way_out = f"To read what is hidden, choose it by name: {_sheets(hidden)}."
        raise InputError(f"'{name}' is empty. {way_out if hidden else 'Choose a file with a header and rows.'}")
    return grids


def _sheets(titles: list[str]) -> str:
    return f"the sheet{'s' if len(titles) > 1 else ''} {quoted(titles)}"


def _grid(name: str, sheet: CalamineSheet, notes: list[str], as_given: bool, tells_merges: bool) -> RawCells:
    limits.require_room(tuple(side + 1 for side in sheet.end or (0, 0)), name)
    top, left = sheet.start or (0, 0)
    values: list[list[Any]] = sheet.to_python()
    filled = [any(str(cell).strip() for cell in row) for row in values]
    merges = []
    for (first_row, first), (last_row, last) in (tells_merges and sheet.merged_cell_ranges) or ():
        merge = Merge(first_row + 1, last_row + 1, first - left, min(last - left, sheet.width - 1))
        if _spread(values, filled, range(first_row - top, min(last_row - top + 1, len(values))), merge):
            merges.append(merge)
    if merges:
        notes = [*notes, f"Gave the value of {counted(len(merges), 'merged cell')} to each cell that it covers."]
    rows = [[_whole(cell) for cell in row] for row, used in zip(values, filled, strict=True) if used]
    lines = [line for line, used in enumerate(filled, top + 1) if used]
    texts = [list(map(_text, row)) for row in rows]
    fractions = {place for row in rows for place, cell in enumerate(row) if isinstance(cell, float)}
    given = rows if as_given else None
    return RawCells(texts, lines, notes, sheet=sheet.name, merges=merges, fraction_columns=fractions, given=given)


def _spread(values: list[list[Any]], filled: list[bool], rows: range, merge: Merge) -> bool:
    """Copy a merged cell's value to the cells that it covers, and say whether there were any.

    A title, which is alone in its row, stays one cell. A row with nothing of its own stays blank, or a case that is
    two rows high would count twice.
    """
    columns = range(merge.first_column, merge.last_column + 1)
    if not rows or not columns or rows[0] < 0 or columns[0] < 0 or (value := values[rows[0]][columns[0]]) == "":
        return False
    if len(columns) > 1 and not any(cell != "" for place, cell in enumerate(values[rows[0]]) if place not in columns):
        return False
    covered = [row for row in rows if filled[row]]
    for row in covered:
        values[row][columns.start : columns.stop] = [value] * len(columns)
    return len(covered) * len(columns) > 1


def _require_near_corner(name: str, sheet: bytes) -> None:
    """Refuse a sheet with a stray cell far from A1, since the parser allocates every cell up to the farthest."""
    letters, row = b"", 0
    for cell in _FILLED_CELL.finditer(sheet):
        letters, row = max(letters, cell[1].rjust(3)), int(cell[2])
    columns = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters.strip()[::-1]))
    if row * columns > limits.MOST_CELLS:
        raise InputError(
            f"'{name}' has {row * columns:,} cells, and the limit is {limits.MOST_CELLS:,}. A sheet reaches column "
            f"{letters.decode().strip()} and row {row:,}: delete any stray cells there, or take a sample of its rows."
        )


def _whole(cell: Any) -> Any:
    """A whole number as an integer, since a workbook stores every number as a float."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell


def _text(cell: Any) -> str:
    return cell.isoformat(sep=" ") if isinstance(cell, datetime.datetime) else str(cell)
