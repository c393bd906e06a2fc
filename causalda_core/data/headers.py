"""Finding the table in a grid: its header and its rows, without the titles above and the notes below."""

import re
import unicodedata
from bisect import bisect
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from causalda_core.data.cells import is_gap
from causalda_core.data.given import GivenRows
from causalda_core.data.grids import Grid
from causalda_core.data.totals import is_total, says_total
from causalda_core.errors import InputError, counted, quoted

_NUMBER = re.compile(r"[-+−]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?")
_MOST_HEADER_ROWS = 4
_LOOKED_AT = 200
SECTION = "table"


@dataclass(frozen=True, eq=False)
class Found:
    """The table in a grid."""

    cells: pd.DataFrame
    """Text without the spaces around it, by line and column name."""
    notes: list[str]
    row_names: str | None = None
    """The first column, if it has no title and names each row, as R and pandas write it."""
    totals: list[list[str]] = field(default_factory=list)
    """The rows below the table that were passed over as its totals."""
    given: GivenRows | None = None


def find_table(name: str, grid: Grid, header_line: int | None = None, whole: bool = True) -> Found:
    """Find the header and the rows, with notes on all that was passed over.

    Args:
        header_line: Overrules the guess. 0 says that there is no header.
        whole: False if the grid has only the two ends of a file. Totals are then known by their words alone, and the
            caller checks their numbers.
    """
    rows, notes = grid.rows, []
    if header_line and header_line not in grid.lines:
        raise InputError(f"Line {header_line} of '{name}' is empty or past its end, so it cannot be the header.")
    top = grid.lines.index(header_line) if header_line else 0
    used = _filled(rows[top]) if header_line else max(map(_filled, rows[:_LOOKED_AT]))
    if not header_line:
        top = next((index for index, row in enumerate(rows) if not _is_remark(row, used)), 0)
    header = [cell.strip() for cell in rows[top]]
    end = last = _end_of_table(name, grid, top, header, chosen=bool(header_line))
    while last > top + 1 and _may_be_footer(rows[last - 1], used):
        last -= 1
    widths = Counter(len(row) for row in rows[top : min(top + _LOOKED_AT, max(last, top + 2))])
    width = max(widths, key=lambda width: (width > 1, widths[width], width == len(rows[top])))

    first, titles, repeats, passed, units = top, {}, set(), set(), []
    spelt = list(map(str, (grid.given or rows)[top]))
    if _is_header(header, rows[top + 1 : top + _LOOKED_AT]) if header_line is None else header_line:
        height = _header_height(grid, top, last)
        if height > 1:
            header = spelt = _joined_titles(rows[top : top + height])
            notes.append(f"Joined the {height} rows of the header into one name for each column.")
        titles, passed = _sections(rows, top, last, used)
        first, repeats = top + height, {start + step for start in titles for step in range(height)}
        if first + 1 < last and _is_units(rows[first], rows[first + 1 : min(first + _LOOKED_AT, last)]):
            units = [f"Passed over a row of units under the header: {_start(rows[first])}."]
            passed |= {start + height for start in titles if rows[start + height : start + height + 1] == [rows[first]]}
    else:
        header = spelt = []
        notes.append("Found no header, so the columns are numbered.")
    passed |= set(range(last, end))
    kept = [index for index in range(first, end) if index not in passed and index not in repeats]
    if header and _lacks_title_of_row_names(header, [rows[index] for index in kept], grid):
        header, spelt, width = ["", *header], ["", *spelt], len(header) + 1
    width = _header_width(header, width) if header else width
    if whole:
        kept = _with_cases_named_total(
            grid, kept, [index for index in sorted(passed) if index >= first], repeats, width
        )
    _require_width(name, grid, kept, width)

    below = [rows[index] for index in range(last, end) if index not in kept[last - end :]] + rows[end:]
    outside = [f"Passed over {counted(top, 'line')} above the table, starting {_start(rows[0])}."] if top else []
    outside += [f"Passed over {counted(len(below), 'line')} below the table: {_start(below[0])}."] if below else []
    notes = [*outside, *notes, *units]
    cells, header = pd.DataFrame([rows[index][:width] for index in kept], dtype="str"), [*header, *[""] * width][:width]
    sections = None
    if len(titles) > 1 and all(titles.values()) and len(set(titles.values())) > 1:
        sections = pd.Series(titles, dtype="str")
        cells[width] = sections.reindex(kept, method="ffill").to_numpy()
        notes.append(f"Stacked {len(titles)} tables with the same header. The column '{SECTION}' has their titles.")
        header.append(SECTION)
    elif len(titles) > 1:
        notes.append(on_repeats(len(titles) - 1))
    names = _names(cells, header, notes)
    columns = {title: cells[place].str.strip().str.normalize("NFC") for place, title in names.items()}
    table = pd.DataFrame(columns).set_axis([grid.lines[index] for index in kept])
    row_names = names[0] if 0 in names and spelt and not header[0] and table[names[0]].is_unique else None
    totals = [rows[index] for index in range(last, end) if says_total(rows[index]) and index not in kept[last - end :]]
    own = [index for index in range(first, end) if index not in repeats] if grid.given else []
    given = _given(grid, own, kept, names, spelt, width, sections) if grid.given else None
    return Found(table, notes, row_names, totals, given)


def _require_width(name: str, grid: Grid, kept: list[int], width: int) -> None:
    for index in kept:
        if len(row := grid.rows[index]) < width or "".join(row[width:]).strip():
            raise InputError(
                f"Line {grid.lines[index]} of '{name}' has {counted(len(row), 'cell')}, but the table has {width} "
                "columns. Correct that line; a cell that holds the separator needs quotation marks."
            )
    if not kept:
        raise InputError(f"'{name}' has a header but no rows: it is empty. Choose a file with data.")


def _with_cases_named_total(grid: Grid, kept: list[int], passed: list[int], headers: set[int], width: int) -> list[int]:
    """Take back the passed rows that start as totals do, but sum up neither their own table nor all the tables."""
    kept = list(kept)
    for index in passed:
        row = grid.rows[index]
        if not says_total(row) or len(row) < width or "".join(row[width:]).strip():
            continue
        start = max((header for header in headers if header < index), default=0)
        begin, stop = bisect(kept, start - 1), bisect(kept, index)
        scopes = ([grid.rows[other][:width] for other in kept[since:stop]] for since in dict.fromkeys([begin, 0]))
        aboves = (
            pd.DataFrame(scope, dtype="str").fillna("").apply(lambda c: c.str.strip()) for scope in scopes if scope
        )
        if not any(is_total(row, above, grid.delimiter) for above in aboves):
            kept.insert(stop, index)
    return kept


def _given(
    grid: Grid,
    own: list[int],
    kept: list[int],
    names: dict[int, str],
    spelt: list[str],
    width: int,
    sections: pd.Series | None,
) -> GivenRows:
    """The rows ``own`` as the file has them. What a note has beyond the table's columns joins its last cell."""
    assert grid.given is not None
    places = [place for place in names if place < width]
    rows = []
    for index in own:
        row = [*grid.given[index], *[""] * (width - len(grid.given[index]))]
        cells = row[:width] if len(places) == width else [row[place] for place in places]
        if len(row) > len(cells) and (rest := [c for p, c in enumerate(row) if p not in names or p >= width]):
            rest = [cell for cell in rest if str(cell).strip()]
            cells[-1] = (grid.delimiter or " ").join(filter(None, map(str, [cells[-1], *rest]))) if rest else cells[-1]
        rows.append(cells)
    frame = pd.DataFrame(rows, columns=[names[place] for place in places], dtype="str" if grid.delimiter else object)
    if sections is not None:
        frame[names[width]] = sections.reindex(own, method="ffill").where(np.isin(own, kept), "").to_numpy()
    titles = {names[place]: spelt[place] for place in places if place < len(spelt) and spelt[place].strip()}
    return GivenRows(frame, np.searchsorted(own, kept), titles)


def _header_height(grid: Grid, top: int, last: int) -> int:
    """A workbook's header has a further row where merged cells reach into it, or stand over its titles."""
    index = top
    while index + 2 < last and index - top < _MOST_HEADER_ROWS - 1:
        line, upper, lower = grid.lines[index], grid.rows[index], grid.rows[index + 1]
        merges = [merge for merge in grid.merges if grid.lines[top] <= merge.first_line <= line <= merge.last_line]
        groups = [range(merge.first_column, merge.last_column + 1) for merge in merges]
        grouped = {place for group in groups if len(group) > 1 for place in group}
        single = [(a, b) for place, (a, b) in enumerate(zip(upper, lower, strict=False)) if place not in grouped]
        one_title_each = bool(single) and not any(a.strip() and b.strip() for a, b in single)
        reached = any(merge.last_line >= grid.lines[index + 1] for merge in merges)
        if not reached and not (grouped and (one_title_each or _is_units(lower, grid.rows[index + 2 :][:_LOOKED_AT]))):
            break
        index += 1
    return index - top + 1


def _joined_titles(rows: list[list[str]]) -> list[str]:
    return [" ".join(dict.fromkeys(filter(None, map(str.strip, cells)))) for cells in zip(*rows, strict=True)]


def _lacks_title_of_row_names(header: list[str], rows: list[list[str]], grid: Grid) -> bool:
    """R's write.table starts each row with its name, and gives that column no cell in the header."""
    if not rows or any(len(row) != len(header) + 1 for row in rows) or not any(row[-1].strip() for row in rows):
        return False
    starts = [row[0].strip() for row in rows]
    if not all(starts) or len(set(starts)) < len(starts):
        return False
    counting = starts[:_LOOKED_AT] == [str(number + 1) for number in range(min(len(starts), _LOOKED_AT))]
    # Other numbers before a comma may be the first halves of numbers with a decimal comma.
    whole = grid.delimiter != "," and len(starts) > 2 and all(map(str.isdecimal, starts))
    return grid.quoted_starts or (len(starts) > 1 and (counting or whole or not any(map(_NUMBER.fullmatch, starts))))


def on_repeats(count: int) -> str:
    return f"Passed over {counted(count, 'repeat')} of the header, with any titles and totals."


def _sections(rows: list[list[str]], first: int, last: int, used: int) -> tuple[dict[int, str | None], set[int]]:
    """Where the header stands, each time with any title above it, and the rows that may be titles or totals."""
    header = [cell.strip() for cell in rows[first]]
    starts = [i for i in range(first, last) if rows[i][0].strip() == header[0] and [*map(str.strip, rows[i])] == header]
    titles: dict[int, str | None] = {}
    passed: set[int] = set()
    for start in starts:
        titles[start], above = None, start - 1
        while (
            above >= 0 and above not in titles and (_is_title(rows[above], used) or _may_be_footer(rows[above], used))
        ):
            if titles[start] is None and _is_title(rows[above], used) and not says_total(rows[above]):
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


def _may_be_footer(row: list[str], used: int) -> bool:
    """A line of one cell, a sentence in the first cell alone, or a row that starts as totals do."""
    words = row[0].strip()
    return (_filled(row) == 1 < used and (len(row) == 1 or " " in words)) or says_total(row)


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
