"""Where a table lies among a file's raw cells: its header and its rows, apart from titles, units, totals and notes.

A *case* is a row of data. Throughout, ``used`` is the number of cells that a full row fills.
"""

from bisect import bisect
from collections import Counter
from dataclasses import dataclass

import pandas as pd

from causalda_core.errors import InputError, counted, quoted
from causalda_core.io.tables.extra_headers import NUMBER, are_question_ids, describing_rows, is_units, question_titles
from causalda_core.io.tables.raw_cells import RawCells
from causalda_core.io.tables.totals import is_total, says_total
from causalda_core.io.tables.type_inference import is_gap

_MOST_HEADER_ROWS = 4
_SAMPLED = 200


@dataclass(frozen=True)
class TablePosition:
    """The parts of a table. Each row is given by its index among the raw cells."""

    header: list[str]
    """Each column's title as the file spells it. Empty if there is no header."""
    width: int
    cases: list[int]
    body: list[int]
    """The cases, and the units, titles, totals and notes around them."""
    titles: dict[int, str | None]
    """The row of the header and of each repeat of it, with any title above it."""
    totals: list[int]
    """The rows that were passed over as totals."""
    notes: list[str]


def find_position(name: str, grid: RawCells, header_line: int | None, whole: bool) -> TablePosition:
    """Locate the table. The arguments are those of `headers.find_table`.

    1. Find its top, below any titles, and its end, above any notes, totals or other table.
    2. Decide whether the top row is a header, and find the header's repeats and any row of units.
    3. Take the other rows as cases, along with each row that is named like a total but is none.
    """
    rows = grid.rows
    top, used = _top_of_table(name, grid, header_line)
    header = [cell.strip() for cell in rows[top]]
    end = last = _end_of_table(name, grid, top, header, chosen=bool(header_line))
    while last > top + 1 and _may_be_footer(rows[last - 1], used):
        last -= 1
    widths = Counter(len(row) for row in rows[top : min(top + _SAMPLED, max(last, top + 2))])
    width = max(widths, key=lambda width: (width > 1, widths[width], width == len(rows[top])))

    if header_line or (header_line is None and _is_header(header, rows[top + 1 : top + _SAMPLED])):
        height = _header_height(grid, top, last)
        header = _joined_titles(grid, top, height) if height > 1 else list(map(str, (grid.given or rows)[top]))
        if height == 1 and top + 2 < last:
            survey = question_titles(header, rows[top + 1], rows[top + 2 : min(top + _SAMPLED, last)])
            header, height = (survey, 2) if survey else (header, 1)
        notes = [f"The header has {height} rows, which give one name to each column."] if height > 1 else []
        titles, skipped = _sections(rows, top, last, used)
    else:
        header, height, titles, skipped = [], 0, {}, set()
        notes = ["Found no header, so the columns are numbered."]
    headers, first = {start + row for start in titles for row in range(height)}, top + height
    below = [rows[i] for i in range(first + 1, min(first + _SAMPLED, last)) if i not in headers and i not in skipped]
    if header and below and (count := describing_rows([rows[first], *below])):
        what = "a row of units" if count == 1 else f"{count} rows of descriptions"
        notes.append(f"Passed over {what} under the header: {_start(rows[first])}.")
        for start in (start + height for start in titles):
            if rows[start : start + count] == rows[first : first + count]:
                skipped.update(range(start, start + count))

    body = [index for index in range(top, end) if index not in headers]
    cases = [index for index in body if index < last and index not in skipped]
    if header and _lacks_title_of_row_names(header, [rows[index] for index in cases], grid):
        header, width = ["", *header], len(header) + 1
        notes.append("The header is one cell short, so the first column was read as row names, as R writes them.")
    width = _header_width(header, width) if header else width
    totals = [index for index in sorted({*skipped, *range(last, end)}) if index >= first and says_total(rows[index])]
    false_totals = _cases_named_total(grid, cases, totals, headers, width) if whole else set()
    cases = sorted([*cases, *false_totals])
    _require_width(name, grid, cases, width)

    below = [rows[index] for index in range(last, len(rows)) if index not in false_totals]
    outside = [f"Passed over {counted(top, 'line')} above the table, starting {_start(rows[0])}."] if top else []
    outside += [f"Passed over {counted(len(below), 'line')} below the table: {_start(below[0])}."] if below else []
    return TablePosition(
        header, width, cases, body, titles, [i for i in totals if i not in false_totals], [*outside, *notes]
    )


def _top_of_table(name: str, grid: RawCells, header_line: int | None) -> tuple[int, int]:
    """The table's first row, and how many cells a full row fills."""
    rows = grid.rows
    if header_line:
        if header_line not in grid.lines:
            raise InputError(f"Line {header_line} of '{name}' is empty or past its end, so it cannot be the header.")
        return (top := grid.lines.index(header_line)), _filled(rows[top])
    used = max(map(_filled, rows[:_SAMPLED]))
    top = next((index for index, row in enumerate(rows) if not _is_remark(row, used)), 0)
    # R's header over one column and its row names is a single cell, as a title is.
    lone_header = (top, used, len(rows[0])) == (1, 2, 1) and grid.quoted_starts and rows[1][0] == "1"
    return 0 if lone_header and header_line is None else top, used


def _cases_named_total(grid: RawCells, cases: list[int], totals: list[int], headers: set[int], width: int) -> set[int]:
    """The rows that are named like totals, but sum up neither their own table nor all the tables above them."""
    cases, false_totals = list(cases), set()
    for index in totals:
        if len(row := grid.rows[index]) < width or "".join(row[width:]).strip():
            continue
        own_header = max((header for header in headers if header < index), default=-1)
        stop = bisect(cases, index)
        scopes = (cases[start:stop] for start in dict.fromkeys([bisect(cases, own_header), 0]) if start < stop)
        aboves = (pd.DataFrame([grid.rows[case][:width] for case in scope], dtype="str") for scope in scopes)
        if not any(is_total(row, above.fillna("").apply(lambda c: c.str.strip()), grid.delimiter) for above in aboves):
            cases.insert(stop, index)
            false_totals.add(index)
    return false_totals


def _require_width(name: str, grid: RawCells, cases: list[int], width: int) -> None:
    for index in cases:
        if len(row := grid.rows[index]) < width or "".join(row[width:]).strip():
            raise InputError(
                f"Line {grid.lines[index]} of '{name}' has {counted(len(row), 'cell')}, but the table has {width} "
                "columns. Correct that line; a cell that holds the separator needs quotation marks."
            )
    if not cases:
        raise InputError(f"'{name}' has a header but no rows: it is empty. Choose a file with data.")


def _header_height(grid: RawCells, top: int, last: int) -> int:
    """The number of header rows. In a workbook, a row joins the header if merged cells reach into it or group it."""
    index = top
    while index + 2 < last and index - top < _MOST_HEADER_ROWS - 1:
        line, upper, lower = grid.lines[index], grid.rows[index], grid.rows[index + 1]
        merges = [merge for merge in grid.merges if grid.lines[top] <= merge.first_line <= line <= merge.last_line]
        groups = [range(merge.first_column, merge.last_column + 1) for merge in merges]
        grouped = {place for group in groups if len(group) > 1 for place in group}
        single = [(a, b) for place, (a, b) in enumerate(zip(upper, lower, strict=False)) if place not in grouped]
        one_title_each = bool(single) and not any(a.strip() and b.strip() for a, b in single)
        reached = any(merge.last_line >= grid.lines[index + 1] for merge in merges)
        if not reached and not (grouped and (one_title_each or is_units(lower, grid.rows[index + 2 :][:_SAMPLED]))):
            break
        index += 1
    return index - top + 1


def _joined_titles(grid: RawCells, top: int, height: int) -> list[str]:
    """Join each column's titles into one. A group's title is left out if its columns' own titles are unique."""
    lines = grid.lines[top : top + height]
    columns = [[cell.strip() for cell in cells] for cells in zip(*grid.rows[top : top + height], strict=True)]
    uses = Counter(titles[-1] for titles in columns)
    for merge in grid.merges:
        group = columns[merge.first_column : merge.last_column + 1]
        unique = all(titles[-1] and uses[titles[-1]] == 1 and not NUMBER.fullmatch(titles[-1]) for titles in group)
        if len(group) > 1 and unique and merge.first_line in lines[:-1]:
            for titles in group:
                titles[lines.index(merge.first_line)] = ""
    return [" ".join(dict.fromkeys(filter(None, titles))) for titles in columns]


def _lacks_title_of_row_names(header: list[str], rows: list[list[str]], grid: RawCells) -> bool:
    """Whether the table looks like one from R's write.table, whose header has no cell for the row names."""
    if not rows or any(len(row) != len(header) + 1 for row in rows) or not any(row[-1].strip() for row in rows):
        return False
    starts = [row[0].strip() for row in rows]
    if not all(starts) or len(set(starts)) < len(starts):
        return False
    counting = starts[:_SAMPLED] == [str(number + 1) for number in range(min(len(starts), _SAMPLED))]
    # Other numbers before a comma may be the first halves of numbers with a decimal comma.
    whole = grid.delimiter != "," and len(starts) > 2 and all(map(str.isdecimal, starts))
    return grid.quoted_starts or (len(starts) > 1 and (counting or whole or not any(map(NUMBER.fullmatch, starts))))


def _sections(rows: list[list[str]], first: int, last: int, used: int) -> tuple[dict[int, str | None], set[int]]:
    """The header's rows, each with any title above it, and the other rows there that may be titles or totals."""
    header = [cell.strip() for cell in rows[first]]
    starts = [i for i in range(first, last) if rows[i][0].strip() == header[0] and [*map(str.strip, rows[i])] == header]
    titles: dict[int, str | None] = {}
    skipped: set[int] = set()
    for start in starts:
        titles[start], above = None, start - 1
        while (
            above >= 0 and above not in titles and (_is_title(rows[above], used) or _may_be_footer(rows[above], used))
        ):
            if titles[start] is None and _is_title(rows[above], used) and not says_total(rows[above]):
                titles[start] = "".join(rows[above]).strip()
            skipped.add(above)
            above -= 1
    return titles, skipped


def _end_of_table(name: str, grid: RawCells, first: int, header: list[str], chosen: bool) -> int:
    """The row at which a table with another header starts, or else the number of rows.

    Another header is a row after a blank line or a title, in which words stand over numbers. Unless the user has
    ``chosen`` a table by its header's line, a second table is refused.
    """
    rows, lines, used = grid.rows, grid.lines, _filled(header)
    for index in range(first + 2, len(rows) - 1):
        if not _follows_a_blank(grid, index) and not (len(rows[index - 1]) < 2 or not rows[index - 1][-1]):
            continue
        cells = [cell.strip() for cell in rows[index]]
        over = [cell for cell, below in zip(cells, rows[index + 1], strict=False) if NUMBER.fullmatch(below.strip())]
        if any(map(NUMBER.fullmatch, cells)) or not over or any(map(is_gap, over)) or _filled(cells) < 2:
            continue
        if are_question_ids(cells):
            continue
        titled = _is_title(rows[index - 1], used)
        if cells != header and (titled or _follows_a_blank(grid, index)):
            if not chosen:
                raise InputError(
                    f"'{name}' has a table on line {lines[first]}, and another with other columns on line "
                    f"{lines[index]}. Choose one by the line of its header, or save each as a file of its own."
                )
            return index - titled
    return len(rows)


def _follows_a_blank(grid: RawCells, index: int) -> bool:
    """In a text file, a row also takes one more line for each line break in its cells."""
    between = grid.lines[index] - grid.lines[index - 1] - 1
    return between > 0 and (not grid.delimiter or between > sum(cell.count("\n") for cell in grid.rows[index - 1]))


def _is_title(row: list[str], used: int) -> bool:
    return _filled(row) == 1 < used and (len(row) == 1 or (used > 2 and _is_remark(row, used)))


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _start(row: list[str]) -> str:
    return quoted([" ".join(" ".join(row).split())[:40]])


def _is_remark(row: list[str], used: int) -> bool:
    """Whether a row looks like a title or a comment: it starts with words, and fills few cells."""
    words = next(cell.strip() for cell in row if cell.strip())
    few = _filled(row) <= used / 2 and (_filled(row) <= 2 or len(row) < used)
    return (few and not NUMBER.fullmatch(words)) or (words.startswith("#") and len(row) < used)


def _may_be_footer(row: list[str], used: int) -> bool:
    """Whether a row has a single cell, has a sentence in its first cell alone, or is named like a total."""
    words = row[0].strip()
    return (_filled(row) == 1 < used and (len(row) == 1 or " " in words)) or says_total(row)


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    """Whether a first row is a header. It is data if it has numbers, and each other cell is missing or over text."""
    if row == [str(number) for number in range(len(row))] or not any(map(NUMBER.fullmatch, row)):
        return True
    for index, cell in enumerate(row):
        if is_gap(cell) or NUMBER.fullmatch(cell):
            continue
        column = [other[index].strip() for other in below if len(other) > index]
        if cell not in column and (len(set(column)) <= len(column) / 2 or any(map(NUMBER.fullmatch, column))):
            return True
    return False


def _header_width(header: list[str], usual: int) -> int:
    """The table's width: that of the header, less any empty cells at its end that the rows lack."""
    named = max((index + 1 for index, cell in enumerate(header) if cell.strip()), default=0)
    return max(named, min(len(header), usual))
