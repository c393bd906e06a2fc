"""From the bytes of a text file or a workbook to a grid of text cells."""

import csv
import datetime
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from python_calamine import CalamineWorkbook

from causalda_core.errors import InputError, quoted
from causalda_core.files import encoding_of

_DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SNIFFED_ROWS = 200
_NOT_A_TABLE = "'{}' is not a table that can be read. Save it as CSV, TSV, a workbook, .mat, .npz or svmlight."


@dataclass(frozen=True)
class Grid:
    """The rows that are not blank, with the line on which each starts."""

    rows: list[list[str]]
    lines: list[int]
    notes: list[str]
    delimiter: str | None = None


def read_grid(name: str, content: bytes, sheet: str | None) -> Grid:
    grid = _workbook(name, content, sheet) if content.startswith(_WORKBOOK_STARTS) else _delimited(name, content)
    if not grid.rows:
        raise InputError(f"'{name}' is empty. Choose a file with a header and at least one row.")
    return grid


def _delimited(name: str, content: bytes) -> Grid:
    text, encoding = _decoded(name, content)
    skipped = 0
    if stated := re.match(r"sep=([\t;|,])(\r\n|\r|\n)", text):  # Excel's hint
        delimiter, text, skipped = stated[1], text[stated.end() :], 1
    else:
        delimiter = _sniff(text)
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
    return Grid(rows, lines, [f"Read as {encoding} text, separated by {_DELIMITERS[delimiter]}."], delimiter)


def _require_closed_quotes(text: str, delimiter: str) -> None:
    for _ in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True):
        pass


def _decoded(name: str, content: bytes) -> tuple[str, str]:
    encoding = encoding_of(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        raise InputError(_NOT_A_TABLE.format(name)) from None
    text = text.rstrip("\x1a")  # the end mark of old DOS programs
    if re.search(r"[\x00-\x08\x0e-\x1f]", text[:100_000]) or text.startswith(("%PDF", "<?xml", "<!DOC", "{", "[{")):
        raise InputError(_NOT_A_TABLE.format(name))
    return text.replace("\ufeff", ""), encoding.upper().replace("_", "-").removesuffix("-SIG")


def _sniff(text: str) -> str:
    """The delimiter that gives most rows one width. Commas and spaces lose a tie, being common inside cells."""

    def evenness(delimiter: str) -> float:
        reader = csv.reader(io.StringIO(text[:1_000_000], newline=""), delimiter=delimiter, skipinitialspace=True)
        try:
            widths = [len(row) for row in islice(reader, _SNIFFED_ROWS) if row]
        except csv.Error:
            return 0.0
        count = max(Counter(width for width in widths if width > 1).values(), default=0)
        return count / max(len(widths), 1) * (0.5 if delimiter == " " else 1)

    best = max(_DELIMITERS, key=evenness)
    return best if evenness(best) > 0.3 else ","


def _workbook(name: str, content: bytes, sheet: str | None) -> Grid:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {title: book.get_sheet_by_name(title) for title in book.sheet_names}
        # The table is usually the largest sheet, beside a cover or a code book.
        chosen = sheet or max(sheets, key=lambda title: sheets[title].height * sheets[title].width)
        cells = sheets[chosen].to_python(skip_empty_area=False) if chosen in sheets else None
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # a damaged file can make the parser panic, which is no Exception
        raise InputError(
            f"'{name}' cannot be opened as a workbook: it may be damaged, protected or some other kind of file. "
            "Save it again as .xlsx or CSV."
        ) from None
    if cells is None:
        raise InputError(f"'{name}' has no sheet '{sheet}'. Its sheets are {quoted(sheets)}.")
    others = [title for title in sheets if title != chosen and sheets[title].height]
    notes = [f"Read the sheet '{chosen}'" + (f", and not {quoted(others)}." if others else ".")]
    numbered = [(line, list(map(_text, row))) for line, row in enumerate(cells, start=1)]
    numbered = [(line, row) for line, row in numbered if "".join(row).strip()]
    return Grid([row for _, row in numbered], [line for line, _ in numbered], notes)


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(sep=" ")
    return str(cell)
