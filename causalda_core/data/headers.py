"""Finding the table in a grid: its header and its rows, without the titles above and the notes below."""

import re
import unicodedata
from collections import Counter

import pandas as pd

from causalda_core.data.cells import is_gap
from causalda_core.data.grids import Grid
from causalda_core.errors import InputError, counted, quoted

_NUMBER = re.compile(r"[-+−]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?")
_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average"}
_LOOKED_AT = 200


def find_table(name: str, grid: Grid) -> tuple[pd.DataFrame, list[str]]:
    """The table's cells as text under their column names, and notes on all that was passed over."""
    rows, notes = grid.rows, []
    widths = Counter(len(row) for row in rows[:_LOOKED_AT])
    width = max(widths, key=lambda width: (width > 1, widths[width], width == len(rows[0])))
    used = max(map(_filled, rows[:_LOOKED_AT]))
    first = next((index for index, row in enumerate(rows) if not _is_remark(row, used)), 0)
    last = len(rows)
    while last > first + 1 and _is_footer(rows[last - 1], used):
        last -= 1
    if first:
        notes.append(f"Passed over {counted(first, 'line')} above the table, starting {_start(rows[0])}.")
    if last < len(rows):
        notes.append(f"Passed over {counted(len(rows) - last, 'line')} below the table: {_start(rows[last])}.")

    header = [cell.strip() for cell in rows[first]]
    if _is_header(header, rows[first + 1 : first + _LOOKED_AT]):
        first += 1
        width = _header_width(header, width)
        if first + 1 < last and _is_units(rows[first], rows[first + 1 : first + _LOOKED_AT]):
            notes.append(f"Passed over a row of units under the header: {_start(rows[first])}.")
            first += 1
    else:
        header = []
        notes.append("Found no header, so the columns are numbered.")
    body = []
    for row, line in zip(rows[first:last], grid.lines[first:last], strict=True):
        if len(row) < width or "".join(row[width:]).strip():
            raise InputError(
                f"Line {line} of '{name}' has {counted(len(row), 'cell')}, but the table has {width} columns. "
                "Correct that line; a cell that holds the separator needs quotation marks."
            )
        if not (header and row[0].strip() == header[0] and [cell.strip() for cell in row] == header):
            body.append(row[:width])
    if repeats := last - first - len(body):
        notes.append(f"Passed over {counted(repeats, 'repeat')} of the header.")
    if not body:
        raise InputError(f"'{name}' has a header but no rows: it is empty. Choose a file with data.")
    return _named(pd.DataFrame(body, dtype="str"), [*header, *[""] * width][:width], notes), notes


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _start(row: list[str]) -> str:
    return quoted([" ".join(" ".join(row).split())[:40]])


def _is_remark(row: list[str], used: int) -> bool:
    """A title or a comment starts with words, and fills few cells."""
    words = next(cell.strip() for cell in row if cell.strip())
    few = _filled(row) <= used / 2 and (_filled(row) <= 2 or len(row) < used)
    return (few and not _NUMBER.fullmatch(words)) or (words.startswith("#") and len(row) < used)


def _is_footer(row: list[str], used: int) -> bool:
    words = row[0].strip()
    remark = _filled(row) == 1 < used and bool(words) and not _NUMBER.fullmatch(words)
    return (remark and (len(row) == 1 or " " in words)) or words.lower().rstrip(":") in _TOTALS


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    """A first row is data if it has numbers, and each of its other cells is a gap or stands over text."""
    if row == [str(number) for number in range(len(row))] or not any(map(_NUMBER.fullmatch, row)):
        return True
    for index, cell in enumerate(row):
        if is_gap(cell) or _NUMBER.fullmatch(cell):
            continue
        column = [other[index].strip() for other in below if len(other) > index]
        if cell not in column and (len(set(column)) <= len(column) / 2 or any(map(_NUMBER.fullmatch, column))):
            return True
    return False


def _is_units(row: list[str], below: list[list[str]]) -> bool:
    """A row without numbers, which has words over a column of numbers and nothing like data elsewhere."""
    over_numbers = False
    for index, cell in enumerate(map(str.strip, row)):
        column = [other[index].strip() for other in below if len(other) > index and not is_gap(other[index].strip())]
        if _NUMBER.fullmatch(cell) or cell in column:
            return False
        over_numbers |= not is_gap(cell) and bool(column) and all(map(_NUMBER.fullmatch, column))
    return over_numbers


def _header_width(header: list[str], usual: int) -> int:
    """The header sets the width, less any empty cells at its end that the rows lack."""
    named = max((index + 1 for index, cell in enumerate(header) if cell), default=0)
    return max(named, min(len(header), usual))


def _named(cells: pd.DataFrame, header: list[str], notes: list[str]) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    for index, title in enumerate(header):
        column = cells[index].str.strip()
        if not title and (column == "").all():
            continue
        name = base = unicodedata.normalize("NFC", " ".join(title.split())) or f"column_{len(columns) + 1}"
        copies = 1
        while name in columns:
            copies += 1
            name = f"{base}_{copies}"
        if name != base:
            notes.append(f"More than one column is named '{base}', so one is now '{name}'.")
        columns[name] = column.str.normalize("NFC")
    return pd.DataFrame(columns)
