"""The fast path for a large text file.

The slow path (`raw_cells`, then `headers`) handles any layout, but keeps each cell as a Python string, which takes over
20 times the file's size in memory. So for a large file:

1. Read only its first and last lines the slow way, to find the header, and any title, totals and notes.
2. Let Arrow read the rows between. Repeated headers and runs of spaces are removed first, and Arrow skips blank lines.
   Without that, such files would run out of memory far below the limits.
3. Check that the rows hold nothing which the slow path would read differently. If they do, the caller uses that.
"""

import io
import re
import unicodedata
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd

from causalda_core.errors import InputError
from causalda_core.io.formula_guard import unguarded
from causalda_core.io.limits import require_room
from causalda_core.io.original_cells import OriginalRows
from causalda_core.io.tables.headers import TextTable, find_table, note_on_repeats
from causalda_core.io.tables.raw_cells import RawCells, split_text
from causalda_core.io.tables.text import Text
from causalda_core.io.tables.totals import is_total, says_total
from causalda_core.settings import Reading

LARGE_BYTES = 200_000
_HEAD_LINES, _TAIL_LINES = 250, 20
_SCANNED_BYTES = 2**18
_DECIMAL = re.compile(r"-?\d*\.?\d*")
_CLEARLY_DECIMAL = re.compile(r"-?\d+\.(\d\d?|\d{4,})")
"""Not with three decimals, since the point in 1.234 could separate thousands."""


def read_with_arrow(
    name: str, text: Text, options: Reading, as_given: bool = False
) -> tuple[TextTable, RawCells] | None:
    """Read a large text file, or return None if it is small or needs the slow path.

    Returns:
        The table, and the raw cells of the file's two ends. The table's cells are text, except in columns of plain
        decimal numbers, which would take far more memory as text.
    """
    content = text.utf8
    line_count = content.count(b"\n") if len(content) >= LARGE_BYTES else 0
    if line_count < 2 * _HEAD_LINES or options.header:
        return None
    require_room((line_count - 1,), name)

    # Step 1: the two ends.
    head, tail_start = list(islice(io.BytesIO(content), _HEAD_LINES)), len(content) + 1
    for _ in range(_TAIL_LINES):
        tail_start = content.rfind(b"\n", 0, tail_start - 1) + 1
    ends = [*head, *io.BytesIO(content[tail_start:])]
    try:
        grid = split_text(name, replace(text, utf8=b"".join(ends)), options.delimiter, as_given)
        table = find_table(name, grid, options.header, whole=False)
    except InputError:
        return None
    sample, names, notes = table.cells, list(table.cells), table.notes
    first, last = int(sample.index[0]), int(sample.index[-1])
    filled_lines = sum(bool(line.strip()) for line in ends[first - 1 : last])
    unbroken = sample.shape == (filled_lines, len(grid.rows[grid.lines.index(first)]))
    if not unbroken or not first < _HEAD_LINES < last or grid.delimiter is None:
        return None
    row_count = line_count + (not content.endswith(b"\n")) - (len(ends) - len(sample))
    require_room((row_count, len(names)), name)

    # Step 2: the rows between.
    start, end = sum(map(len, ends[: first - 1])), len(content) - sum(map(len, ends[last:]))
    original = body = _Body(content, start, end, grid.delimiter, is_ascii=content.isascii())
    line_above = grid.rows[grid.lines.index(first - 1)] if first - 1 in grid.lines else []
    if [cell.strip() for cell in line_above] == names:
        body, repeats = body.without_repeats(ends[first - 2])
        if repeats:
            row_count, notes = row_count - repeats, [*notes, note_on_repeats(repeats)]
    if grid.delimiter == " ":
        body = body.single_spaced()
    fractions = [] if options.gaps or options.decimal else [name for name in names if _holds_fractions(sample[name])]
    cells = body.cells(names, fractions) if fractions and not body.has_leading_zeros() else None
    if cells is None and (cells := body.cells(names, [])) is None:
        return None

    # Step 3: what the two ends suggested must hold for all the rows.
    skipped = row_count - len(cells)
    if skipped and skipped != original.blank_lines(sum(map(len, head)), tail_start):
        return None
    if _may_hold_another_table(cells, grid, first) or (table.row_names and not cells[table.row_names].is_unique):
        return None
    if not all(is_total(row, cells.set_axis(range(len(names)), axis=1), grid.delimiter) for row in table.totals):
        return None
    given = table.given and _with_body(table.given, body.cells(names, [], as_given=True))
    return replace(table, cells=cells, notes=notes, given=given), grid


def _may_hold_another_table(cells: pd.DataFrame, grid: RawCells, first_line: int) -> bool:
    """Whether a row starts and ends like the header, or has nothing after its first cell, like a title."""

    def rows_where(place: int, texts: list[str]) -> pd.DataFrame:
        column = cells.iloc[:, place]  # in a column of numbers, only an empty cell can match
        return cells[column.isna() if column.dtype.kind == "f" else column.isin(["", *texts])]

    above = zip(grid.rows, grid.lines, strict=True)
    header_starts = [row[0].strip() for row, line in above if line < first_line and len(row) > 1]
    header_ends = [row[-1].strip() for row in grid.rows[: first_line - 1]]
    if rows_where(0, header_starts).iloc[:, -1].isin(header_ends).any():
        return True
    after_first = rows_where(-1, []).iloc[:, min(1, cells.shape[1] - 2) :]
    return bool((after_first.isna() | (after_first == "")).all(axis=1).any())


def _with_body(ends: OriginalRows, body: pd.DataFrame) -> OriginalRows:
    """The original cells of the file's two ends, with all the table's rows put between them."""
    above, below = ends.cells[: ends.rows[0]], ends.cells[ends.rows[-1] + 1 :]
    cells = pd.concat([above, body, below], ignore_index=True)
    return replace(ends, cells=cells, rows=len(above) + np.arange(len(body)))


def _composed(texts: pd.Series) -> pd.Series:
    """The texts in Unicode's composed form (NFC). Few files need that, so their distinct cells are tested first."""
    accented = texts[~texts.str.isascii()].unique()
    return texts if all(unicodedata.is_normalized("NFC", cell) for cell in accented) else texts.str.normalize("NFC")


def _holds_fractions(cells: pd.Series) -> bool:
    texts = cells.tolist()
    return all(map(_DECIMAL.fullmatch, texts)) and any(map(_CLEARLY_DECIMAL.fullmatch, texts))


@dataclass(frozen=True)
class _Body:
    """The bytes of the table's rows, which are ``content[start:end]``."""

    content: bytes
    start: int
    end: int
    delimiter: str
    is_ascii: bool

    def has(self, piece: str) -> bool:
        return self.content.find(piece.encode(), self.start, self.end) >= 0

    def without_repeats(self, header: bytes) -> tuple["_Body", int]:
        """Remove the header's repeats, and count them. If one follows a total, all stay for the slow path."""
        if self.content.find(b"\n" + header, self.start - 1, self.end) < 0:
            return self, 0
        tables = self.content[self.start - 1 : self.end].split(b"\n" + header)
        last_rows = (table[-_SCANNED_BYTES:].rstrip().rpartition(b"\n")[2].decode(errors="ignore") for table in tables)
        if any(says_total(row.replace('"', "").split(self.delimiter)) for row in last_rows):
            return self, 0
        return self._with_content(b"\n".join(tables)), len(tables) - 1

    def single_spaced(self) -> "_Body":
        """Leave one space between cells and none around a row. With quotation marks, spaces may be data, and stay."""
        if self.has('"'):
            return self
        pieces, place = [b"\n"], self.start
        while place < self.end:
            stop = self.content.find(b"\n", place + _SCANNED_BYTES, self.end) + 1 or self.end
            chars = np.frombuffer(b"\n%b\n" % self.content[place:stop], np.uint8)
            for neighbours in (slice(None, -2), slice(2, None)):
                spare = (chars[1:-1] == ord(" ")) & np.isin(chars[neighbours], list(b" \r\n"))
                chars = chars[np.concatenate([[True], ~spare, [True]])]
            pieces.append(chars[1:-1].tobytes())
            place = stop
        return self._with_content(b"".join(pieces))

    def _with_content(self, content: bytes) -> "_Body":
        """A body of other bytes, which must start with a line break."""
        return replace(self, content=content, start=1, end=len(content))

    def has_leading_zeros(self) -> bool:
        """Whether a cell may be a code such as 007, which Arrow would take for a number."""
        chars = np.frombuffer(self.content, np.uint8)[max(self.start - 1, 0) : self.end]
        for first in range(0, len(chars), _SCANNED_BYTES):
            part = chars[first : first + _SCANNED_BYTES + 2]
            after_a_break = (part[:-2] < ord("-")) | (part[:-2] == self.delimiter.encode()[-1])
            if (after_a_break & (part[1:-1] == ord("0")) & (part[2:] - ord("0") < 10)).any():
                return True
        return False

    def blank_lines(self, start: int, end: int) -> int:
        """Count the blank lines between two offsets that are followed by a row with a number.

        After any other blank line, a new table could start.
        """
        earlier_cells = b"[^\n]*?" + re.escape(self.delimiter.encode())
        number = rb'(?:%b)?"?[-+]?\d[\d.]*"?(?:%b|\r?\n)' % (earlier_cells, re.escape(self.delimiter.encode()))
        blanks = re.compile(rb"\n((?:\r?\n)+)(?=%b)" % number).finditer(self.content, start - 1)
        return sum(self.content.count(b"\n", match.start(1), min(match.end(1), end)) for match in blanks)

    def cells(self, names: list[str], fractions: list[str], as_given: bool = False) -> pd.DataFrame | None:
        """Parse the rows, with ``fractions`` as floats and the other columns as text.

        Returns None if Arrow might read them differently from the slow path. ``as_given`` keeps the cells' spaces.
        """
        import pyarrow as pa
        from pyarrow import csv

        quotes = self.content.count(b'"', self.start, self.end) if self.has('"') else 0
        # To Arrow, a quotation mark after a space is part of the cell.
        spaced = (self.has(f'{before} "') for before in (self.delimiter, "\n", " "))
        if quotes % 2 or (quotes and (self.content.startswith(b' "', self.start) or any(spaced))):
            return None
        kinds = dict.fromkeys(names, pa.large_string()) | dict.fromkeys(fractions, pa.float64())
        try:
            parsed = csv.read_csv(
                pa.BufferReader(pa.py_buffer(self.content)[self.start : self.end]),
                csv.ReadOptions(column_names=names, block_size=2**21),
                csv.ParseOptions(delimiter=self.delimiter),
                csv.ConvertOptions(column_types=kinds, null_values=[""]),
            ).columns
        except pa.ArrowInvalid:
            return None
        padded = not self.is_ascii or self.has(" ") or (self.delimiter != "\t" and self.has("\t"))
        columns, has_apostrophes = {}, self.has("'")
        for name in names:
            column = parsed.pop(0)  # so that its memory is free for the next
            if name in fractions:
                columns[name] = numbers = np.require(column.to_numpy(), requirements="W")
                # Words such as "nan", and codes of many digits, must be read as text first.
                if np.count_nonzero((numbers < 1e15) & (numbers > -1e15)) != len(numbers) - column.null_count:
                    return None
                continue
            texts = pd.Series(pd.array(column, "str"))
            if has_apostrophes and (guarded := texts.str.contains("^ *'")).any():
                texts[guarded] = [unguarded(cell if as_given else cell.lstrip(" ")) for cell in texts[guarded]]
            texts = texts.str.strip() if padded and not as_given else texts
            columns[name] = texts if as_given or self.is_ascii else _composed(texts)
        return pd.DataFrame(columns, copy=False)
