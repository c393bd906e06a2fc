"""The raw cells of a text file or a sheet, before the table among them is found, and how text is split into them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from causalda_core.errors import InputError
from causalda_core.io.formula_guard import may_have_guards, unguarded
from causalda_core.io.limits import require_room
from causalda_core.io.tables.text import Text
from causalda_core.settings import DELIMITERS

_SNIFFED_ROWS = 200


class Merge(NamedTuple):
    """The cells that a workbook's merged cell covers. Lines count from 1, and columns from the grid's first."""

    first_line: int
    last_line: int
    first_column: int
    last_column: int


@dataclass(frozen=True)
class RawCells:
    """A grid of text: the rows that are not blank, and in ``lines`` the line on which each starts."""

    rows: list[list[str]]
    lines: list[int]
    notes: list[str]
    delimiter: str | None = None
    sheet: str | None = None
    merges: list[Merge] = field(default_factory=list)
    fraction_columns: set[int] = field(default_factory=set)
    """The columns in which a workbook stores floats. As text these have a decimal point, whatever others have."""
    quoted_starts: bool = False
    """Whether nearly every line starts with a quotation mark, as R writes row names."""
    given: list[list[Any]] | None = None
    """If asked for, the same rows with their spaces, and with a workbook's numbers and dates as they are."""


def split_text(name: str, source: Text, delimiter: str | None = None, as_given: bool = False) -> RawCells:
    """Split delimited text into cells. Without a ``delimiter``, one is guessed from the first rows."""
    text, skipped = source.utf8.decode(), 0
    if stated := re.match(r"sep=([\t;|,])(\r\n|\r|\n)", text):  # Excel's hint
        delimiter, text, skipped = delimiter or stated[1], text[stated.end() :], 1
    else:
        delimiter = delimiter or _sniff(text)
    count = max(text.count("\n"), text.count("\r"), 1)
    require_room((count - 1, 1 if delimiter == " " else text.count(delimiter) // count + 1), name)
    if delimiter == " ":
        text = re.sub(r" +(?=\r|\n|$)", "", text)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows, lines, line, quotes_checked = [], [], 1, False
    try:
        for row in reader:
            # A cell that spans lines and holds delimiters may be rows that a stray quotation mark swallowed.
            if reader.line_num > line and not quotes_checked and any(delimiter in cell for cell in row):
                _require_closed_quotes(text, delimiter)
                quotes_checked = True
            if "".join(row).strip():
                rows.append(row)
                lines.append(line + skipped)
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(f"'{name}' has a quotation mark near line {line} that is never closed. Close it.") from None
    if not rows:
        raise InputError(f"'{name}' is empty. Choose a file with a header and at least one row.")
    given = list(_with_spaces(text, delimiter)) if as_given else None
    if may_have_guards(text):
        rows, given = _unguarded(rows), given and _unguarded(given)
    note = f"Read as {source.encoding} text, separated by {DELIMITERS.get(delimiter, repr(delimiter))}."
    quoted_starts = text.count('\n"') >= 0.9 * (len(rows) - 1)
    return RawCells(rows, lines, [note, *source.notes], delimiter, quoted_starts=quoted_starts, given=given)


def _with_spaces(text: str, delimiter: str) -> Iterator[list[str]]:
    """The rows with the spaces before their cells kept, unless those separate cells or precede a quotation mark."""
    lines, start = list(io.StringIO(text, newline="")), 0
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        raw, start = lines[start : reader.line_num], reader.line_num
        if not "".join(row).strip():
            continue
        spaced = next(csv.reader(raw, delimiter=delimiter)) if delimiter != " " and " " in "".join(raw) else row
        pairs = zip(spaced if len(spaced) == len(row) else row, row, strict=True)
        yield [exact if exact.lstrip(" ") == cell else cell for exact, cell in pairs]


def _unguarded(rows: list[list[str]]) -> list[list[str]]:
    return [list(map(unguarded, row)) for row in rows]


def _require_closed_quotes(text: str, delimiter: str) -> None:
    for _ in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True):
        pass


def _sniff(text: str) -> str:
    """Guess the delimiter that gives most rows the same width. Commas and spaces, common in cells, lose ties."""

    def evenness(delimiter: str) -> float:
        reader = csv.reader(io.StringIO(text[:1_000_000], newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            widths = [len(row) for row in islice(reader, _SNIFFED_ROWS) if row]
        except csv.Error:
            return 0.0
        count = max(Counter(width for width in widths if width > 1).values(), default=0)
        return count / max(len(widths), 1) * (0.5 if delimiter == " " else 1)

    best = max(DELIMITERS, key=evenness)
    return best if evenness(best) > 0.3 else ","
