"""The quick way through a large text file. Its two ends are read the slow way, and Arrow reads the rows between."""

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
from causalda_core.io.original_cells import GivenRows
from causalda_core.io.tables.headers import Found, find_table, on_repeats
from causalda_core.io.tables.raw_cells import Grid, text_grid
from causalda_core.io.tables.text import Text
from causalda_core.io.tables.totals import is_total, says_total
from causalda_core.settings import Reading

LARGE_BYTES = 200_000
_HEAD_LINES, _TAIL_LINES = 250, 20
_SCANNED_BYTES = 2**18
_DECIMAL = re.compile(r"-?\d*\.?\d*")
_CLEARLY_DECIMAL = re.compile(r"-?\d+\.(\d\d?|\d{4,})")
"""1.234 could be a thousand and more."""


def read_bulk(name: str, text: Text, options: Reading, as_given: bool = False) -> tuple[Found, Grid] | None:
    """The table as the slow way finds it, and the grid of the file's two ends; or None if the rows are not plain.

    The cells are text, but for columns of plain fractions, which would take far more memory as text.
    """
    content = text.utf8
    count = content.count(b"\n") if len(content) >= LARGE_BYTES else 0
    if count < 2 * _HEAD_LINES or options.header:
        return None
    require_room((count - 1,), name)
    head, cut = list(islice(io.BytesIO(content), _HEAD_LINES)), len(content)
    for _ in range(_TAIL_LINES):
        cut = content.rfind(b"\n", 0, cut)
    ends = [*head, *io.BytesIO(content[cut + 1 :])]
    try:
        grid = text_grid(name, replace(text, utf8=b"".join(ends)), options.delimiter, as_given)
        found = find_table(name, grid, options.header, whole=False)
    except InputError:
        return None
    sample, notes = found.cells, found.notes
    first, last, delimiter = int(sample.index[0]), int(sample.index[-1]), grid.delimiter
    filled_lines = sum(bool(line.strip()) for line in ends[first - 1 : last])
    unbroken = sample.shape == (filled_lines, len(grid.rows[grid.lines.index(first)]))
    if not unbroken or not first < _HEAD_LINES < last or delimiter is None:
        return None
    count += (not content.endswith(b"\n")) - (len(ends) - len(sample))
    require_room((count, sample.shape[1]), name)
    start, end = sum(map(len, ends[: first - 1])), len(content) - sum(map(len, ends[last:]))
    whole = body = _Body(content, start, end, delimiter, plain_letters=content.isascii())
    above = grid.rows[grid.lines.index(first - 1)] if first - 1 in grid.lines else []
    if [cell.strip() for cell in above] == list(sample):
        body, repeats = body.without(ends[first - 2])
        count, notes = count - repeats, notes + [on_repeats(repeats)] * bool(repeats)
    body = body.single_spaced() if delimiter == " " else body
    fractions = [] if options.gaps or options.decimal else [name for name in sample if _holds_fractions(sample[name])]
    cells = body.cells(list(sample), fractions) if fractions and not body.has_leading_zeros() else None
    cells = body.cells(list(sample), []) if cells is None else cells
    if cells is None:
        return None
    if len(cells) != count and len(cells) != count - whole.blank_lines(sum(map(len, head)), cut + 1):
        return None
    heads = [row[0].strip() for row, line in zip(grid.rows, grid.lines, strict=True) if line < first and len(row) > 1]
    leading = cells.iloc[:, 0]
    odd = cells[leading.isna() if leading.dtype.kind == "f" else leading.isin(["", *heads])]
    repeated = odd.iloc[:, -1].isin([row[-1].strip() for row in grid.rows[: first - 1]]).any()
    # A row with nothing after its first cell is empty, or may be the title of another table.
    ending = cells.iloc[:, -1]
    short = cells[ending.isna() if ending.dtype.kind == "f" else ending == ""].iloc[:, min(1, cells.shape[1] - 2) :]
    titles = (short.isna() | (short == "")).all(axis=1).any()
    # What the two ends suggested must hold for all the rows.
    if repeated or titles or (found.row_names and not cells[found.row_names].is_unique):
        return None
    if not all(is_total(row, cells.set_axis(range(cells.shape[1]), axis=1), delimiter) for row in found.totals):
        return None
    given = found.given and _with_body(found.given, body.cells(list(sample), [], as_given=True))
    return replace(found, cells=cells, notes=notes, given=given), grid


def _with_body(ends: GivenRows, body: pd.DataFrame) -> GivenRows:
    """All the table's rows, between any units above them and the notes below."""
    above, below = ends.cells[: ends.rows[0]], ends.cells[ends.rows[-1] + 1 :]
    cells = pd.concat([above, body, below], ignore_index=True)
    return replace(ends, cells=cells, rows=len(above) + np.arange(len(body)))


def _composed(texts: pd.Series) -> pd.Series:
    """With each accented letter as one character. Few files need that, and the different cells show it quickly."""
    accented = texts[~texts.str.isascii()].unique()
    return texts if all(unicodedata.is_normalized("NFC", cell) for cell in accented) else texts.str.normalize("NFC")


def _holds_fractions(cells: pd.Series) -> bool:
    texts = cells.tolist()
    return all(map(_DECIMAL.fullmatch, texts)) and any(map(_CLEARLY_DECIMAL.fullmatch, texts))


@dataclass(frozen=True)
class _Body:
    """The table's rows, which lie between two places in the file."""

    content: bytes
    start: int
    end: int
    delimiter: str
    plain_letters: bool

    def has(self, piece: str) -> bool:
        return self.content.find(piece.encode(), self.start, self.end) >= 0

    def without(self, header: bytes) -> tuple["_Body", int]:
        """Less the header's repeats, and their count. One that follows a total stays, for the slow way to judge."""
        if self.content.find(b"\n" + header, self.start - 1, self.end) < 0:
            return self, 0
        tables = self.content[self.start - 1 : self.end].split(b"\n" + header)
        last_rows = (table[-_SCANNED_BYTES:].rstrip().rpartition(b"\n")[2].decode(errors="ignore") for table in tables)
        if any(says_total(row.replace('"', "").split(self.delimiter)) for row in last_rows):
            return self, 0
        return self._of(b"\n".join(tables)), len(tables) - 1

    def single_spaced(self) -> "_Body":
        """With one space between cells and none around a row, unless spaces may stand within quotation marks."""
        if self.has('"'):
            return self
        pieces, place = [b"\n"], self.start
        while place < self.end:
            stop = self.content.find(b"\n", place + _SCANNED_BYTES, self.end) + 1 or self.end
            signs = np.frombuffer(b"\n%b\n" % self.content[place:stop], np.uint8)
            for neighbours in (slice(None, -2), slice(2, None)):
                spare = (signs[1:-1] == ord(" ")) & np.isin(signs[neighbours], list(b" \r\n"))
                signs = signs[np.concatenate([[True], ~spare, [True]])]
            pieces.append(signs[1:-1].tobytes())
            place = stop
        return self._of(b"".join(pieces))

    def _of(self, content: bytes) -> "_Body":
        """Other rows, which a line break leads."""
        return replace(self, content=content, start=1, end=len(content))

    def has_leading_zeros(self) -> bool:
        """Whether a cell may be a code such as 007, which Arrow would take for a number."""
        signs = np.frombuffer(self.content, np.uint8)[max(self.start - 1, 0) : self.end]
        for first in range(0, len(signs), _SCANNED_BYTES):
            part = signs[first : first + _SCANNED_BYTES + 2]
            after_a_break = (part[:-2] < ord("-")) | (part[:-2] == self.delimiter.encode()[-1])
            if (after_a_break & (part[1:-1] == ord("0")) & (part[2:] - ord("0") < 10)).any():
                return True
        return False

    def blank_lines(self, start: int, end: int) -> int:
        """Of those between two places, the ones that a row with a number follows. Another may lead to a new table."""
        other = b"[^\n]*?" + re.escape(self.delimiter.encode())
        number = rb'(?:%b)?"?[-+]?\d[\d.]*"?(?:%b|\r?\n)' % (other, re.escape(self.delimiter.encode()))
        blanks = re.compile(rb"\n((?:\r?\n)+)(?=%b)" % number).finditer(self.content, start - 1)
        return sum(self.content.count(b"\n", found.start(1), min(found.end(1), end)) for found in blanks)

    def cells(self, names: list[str], fractions: list[str], as_given: bool = False) -> pd.DataFrame | None:
        """None if Arrow might read the rows otherwise than the slow way. ``as_given`` keeps the cells' spaces."""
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
        padded = not self.plain_letters or self.has(" ") or (self.delimiter != "\t" and self.has("\t"))
        columns, has_apostrophes = {}, self.has("'")
        for name in names:
            column = parsed.pop(0)  # so that its memory is free for the next
            if name in fractions:
                columns[name] = numbers = np.require(column.to_numpy(), requirements="W")
                # Words such as "nan", and codes of many digits, are for the slow way to judge.
                if np.count_nonzero((numbers < 1e15) & (numbers > -1e15)) != len(numbers) - column.null_count:
                    return None
                continue
            texts = pd.Series(pd.array(column, "str"))
            if has_apostrophes and (guarded := texts.str.contains("^ *'")).any():
                texts[guarded] = [unguarded(cell if as_given else cell.lstrip(" ")) for cell in texts[guarded]]
            texts = texts.str.strip() if padded and not as_given else texts
            columns[name] = texts if as_given or self.plain_letters else _composed(texts)
        return pd.DataFrame(columns, copy=False)
