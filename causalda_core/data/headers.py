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
SECTION = "table"


def find_table(name: str, grid: Grid, header_line: int | None = None) -> tuple[pd.DataFrame, list[str]]:
    """The table's cells as text by line and column name, and notes on all that was passed over.

    ``header_line`` overrules the guess, and 0 says that there is no header.
    """
    rows, notes, header_line = grid.rows, [], grid.header or header_line
    if header_line and header_line not in grid.lines:
        raise InputError(f"Line {header_line} of '{name}' is empty or past its end, so it cannot be the header.")
    first = grid.lines.index(header_line) if header_line else 0
    used = _filled(rows[first]) if header_line else max(map(_filled, rows[:_LOOKED_AT]))
    if not header_line:
        first = next((index for index, row in enumerate(rows) if not _is_remark(row, used)), 0)
    header = [cell.strip() for cell in rows[first]]
    last = _end_of_table(name, grid, first, header, chosen=bool(header_line))
    while last > first + 1 and is_footer(rows[last - 1], used):
        last -= 1
    if first:
        notes.append(f"Passed over {counted(first, 'line')} above the table, starting {_start(rows[0])}.")
    if last < len(rows):
        notes.append(f"Passed over {counted(len(rows) - last, 'line')} below the table: {_start(rows[last])}.")

    widths = Counter(len(row) for row in rows[first : min(first + _LOOKED_AT, last)])
    width = max(widths, key=lambda width: (width > 1, widths[width], width == len(rows[first])))
    titles: dict[int, str | None] = {}
    if _is_header(header, rows[first + 1 : first + _LOOKED_AT]) if header_line is None else header_line:
        titles, passed = _sections(rows, first, last, used)
        first, width = first + 1, _header_width(header, width)
        if first + 1 < last and _is_units(rows[first], rows[first + 1 : min(first + _LOOKED_AT, last)]):
            notes.append(f"Passed over a row of units under the header: {_start(rows[first])}.")
            passed |= {start + 1 for start in titles if rows[start + 1 : start + 2] == [rows[first]]}
    else:
        header, passed = [], set()
        notes.append("Found no header, so the columns are numbered.")
    kept = [index for index in range(first, last) if index not in passed]
    for index in kept:
        if len(row := rows[index]) < width or "".join(row[width:]).strip():
            raise InputError(
                f"Line {grid.lines[index]} of '{name}' has {counted(len(row), 'cell')}, but the table has {width} "
                "columns. Correct that line; a cell that holds the separator needs quotation marks."
            )
    if not kept:
        raise InputError(f"'{name}' has a header but no rows: it is empty. Choose a file with data.")
    cells, names = pd.DataFrame([rows[index][:width] for index in kept], dtype="str"), [*header, *[""] * width][:width]
    if len(titles) > 1 and all(titles.values()) and len(set(titles.values())) > 1:
        cells[width] = pd.Series(titles, dtype="str").reindex(kept, method="ffill").to_numpy()
        notes.append(f"Stacked {len(titles)} tables with the same header. The column '{SECTION}' has their titles.")
        names.append(SECTION)
    elif len(titles) > 1:
        notes.append(on_repeats(len(titles) - 1))
    return _named(cells, names, notes).set_axis([grid.lines[index] for index in kept]), notes


def on_repeats(count: int) -> str:
    return f"Passed over {counted(count, 'repeat')} of the header, with any titles and totals."


def _sections(rows: list[list[str]], first: int, last: int, used: int) -> tuple[dict[int, str | None], set[int]]:
    """Where the header stands, each time with any title above it, and all the rows that are not data."""
    header = [cell.strip() for cell in rows[first]]
    starts = [i for i in range(first, last) if rows[i][0].strip() == header[0] and [*map(str.strip, rows[i])] == header]
    titles: dict[int, str | None] = {}
    passed = set(starts)
    for start in starts:
        titles[start], above = None, start - 1
        while above >= 0 and above not in passed and (_is_title(rows[above], used) or is_footer(rows[above], used)):
            if titles[start] is None and _is_title(rows[above], used):
                titles[start] = "".join(rows[above]).strip()
            passed.add(above)
            above -= 1
    return titles, passed


def _end_of_table(name: str, grid: Grid, first: int, header: list[str], chosen: bool) -> int:
    """Where a table with another header starts: after a blank line or a title, words stand over numbers."""
    rows, lines, used = grid.rows, grid.lines, _filled(header)
    for index in range(first + 2, len(rows) - 1):
        if lines[index] == lines[index - 1] + 1 and not (len(rows[index - 1]) < 2 or not rows[index - 1][-1]):
            continue
        cells = [cell.strip() for cell in rows[index]]
        over = [cell for cell, below in zip(cells, rows[index + 1], strict=False) if _NUMBER.fullmatch(below.strip())]
        if any(map(_NUMBER.fullmatch, cells)) or not over or any(map(is_gap, over)) or _filled(cells) < 2:
            continue
        titled = _is_title(rows[index - 1], used)
        if cells != header and (titled or lines[index] > lines[index - 1] + 1):
            if not chosen:
                raise InputError(
                    f"'{name}' has a table on line {lines[first]}, and another with other columns on line "
                    f"{lines[index]}. Choose one by the line of its header, or save each as a file of its own."
                )
            return index - titled
    return len(rows)


def _is_title(row: list[str], used: int) -> bool:
    return _filled(row) == 1 < used and (len(row) == 1 or (used > 2 and _is_remark(row, used)))


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _start(row: list[str]) -> str:
    return quoted([" ".join(" ".join(row).split())[:40]])


def _is_remark(row: list[str], used: int) -> bool:
    """A title or a comment starts with words, and fills few cells."""
    words = next(cell.strip() for cell in row if cell.strip())
    few = _filled(row) <= used / 2 and (_filled(row) <= 2 or len(row) < used)
    return (few and not _NUMBER.fullmatch(words)) or (words.startswith("#") and len(row) < used)


def is_footer(row: list[str], used: int) -> bool:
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
    over_numbers = all(is_gap(cell.strip()) for cell in row)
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
    first = len(header)
    for index, title in enumerate(header):
        column = cells[index].str.strip()
        if not title and (column == "").all():
            continue
        first = min(first, index)
        name = base = unicodedata.normalize("NFC", " ".join(title.split())) or f"column_{index - first + 1}"
        copies = 1
        while name in columns:
            copies += 1
            name = f"{base}_{copies}"
        if name != base:
            notes.append(f"More than one column is named '{base}', so one is now '{name}'.")
        columns[name] = column.str.normalize("NFC")
    return pd.DataFrame(columns)
