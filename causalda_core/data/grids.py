"""From the bytes of a text file or a workbook to a grid of text cells."""

import csv
import datetime
import io
import re
import zipfile
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from python_calamine import CalamineWorkbook

from causalda_core.data import limits
from causalda_core.data.archives import open_zip
from causalda_core.data.arff import arff_rows, is_arff
from causalda_core.data.limits import require_room
from causalda_core.errors import InputError, quoted
from causalda_core.files import encoding_of
from causalda_core.settings import DELIMITERS, EVERY_SHEET, Reading

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SNIFFED_ROWS = 200
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>/]*>')
_NOT_A_TABLE = "'{}' is not a table that can be read. Save it as CSV, a workbook, Parquet, ARFF, .mat or .npz."


@dataclass(frozen=True)
class Grid:
    """The rows that are not blank, with the line on which each starts."""

    rows: list[list[str]]
    lines: list[int]
    notes: list[str]
    delimiter: str | None = None
    sheet: str | None = None
    header: int | None = None
    """The header's line, where the format states it."""


def read_grids(name: str, content: bytes, options: Reading) -> list[Grid]:
    """One, unless every sheet of a workbook is asked for."""
    grids = _workbook(name, content, options.sheet) if is_workbook(content) else [_delimited(name, content, options)]
    if not (grids := [grid for grid in grids if grid.rows]):
        raise InputError(f"'{name}' is empty. Choose a file with a header and at least one row.")
    return grids


def is_workbook(content: bytes) -> bool:
    return content.startswith(_WORKBOOK_STARTS)


def sheet_names(content: bytes) -> list[str]:
    """Empty for anything but a workbook."""
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(content)).sheet_names
    except Exception:
        return []


def _delimited(name: str, content: bytes, options: Reading) -> Grid:
    text, encoding = decoded(name, content, options.encoding)
    if is_arff(text):
        rows, lines = arff_rows(name, text)
        return Grid(rows, lines, ["Read as ARFF."], header=lines[0])
    skipped = 0
    if stated := re.match(r"sep=([\t;|,])(\r\n|\r|\n)", text):  # Excel's hint
        delimiter, text, skipped = options.delimiter or stated[1], text[stated.end() :], 1
    else:
        delimiter = options.delimiter or _sniff(text)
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
    return Grid(
        rows, lines, [f"Read as {encoding} text, separated by {DELIMITERS.get(delimiter, repr(delimiter))}."], delimiter
    )


def _require_closed_quotes(text: str, delimiter: str) -> None:
    for _ in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True):
        pass


def decoded(name: str, content: bytes, stated: str | None) -> tuple[str, str]:
    encoding = stated or encoding_of(content)
    try:
        text = content.decode(encoding)
    except UnicodeError:
        if stated:
            raise InputError(f"'{name}' is not in the encoding {stated}. Choose another, or leave it open.") from None
        raise InputError(_NOT_A_TABLE.format(name)) from None
    text = text.rstrip("\x1a")  # the end mark of old DOS programs
    text = re.sub(r"\x1b\[[\d;]*m", "", text) if "\x1b" in text else text  # a terminal's colours
    start = text[:100_000]
    controls = [found.start() for found in re.finditer(r"[\x00-\x08\x0e-\x1f]", start)]
    if len(controls) > len(start) / 50 or text.startswith(("%PDF", "<?xml", "<!DOC", "{", "[{")):
        raise InputError(_NOT_A_TABLE.format(name))
    if controls:
        line, code = 1 + start.count("\n", 0, controls[0]), ord(start[controls[0]])
        raise InputError(f"Line {line} of '{name}' has an invisible control character (code {code}). Remove it.")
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

    best = max(DELIMITERS, key=evenness)
    return best if evenness(best) > 0.3 else ","


def _workbook(name: str, content: bytes, sheet: str | None) -> list[Grid]:
    archive = open_zip(name, content) if zipfile.is_zipfile(io.BytesIO(content)) else None  # which limits its size
    try:
        for path in archive.namelist() if archive else ():
            if archive and path.startswith("xl/worksheets/") and path.endswith(".xml"):
                _require_near_corner(name, archive.read(path))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {title: book.get_sheet_by_name(title) for title in book.sheet_names}
        # The table is usually the largest sheet, beside a cover or a code book.
        largest = max(sheets, key=lambda title: sheets[title].height * sheets[title].width)
        if sheet not in (None, EVERY_SHEET, *sheets):
            raise InputError(f"'{name}' has no sheet '{sheet}'. Its sheets are {quoted(sheets)}.")
        chosen = list(sheets) if sheet == EVERY_SHEET else [sheet or largest]
        for title in chosen:
            require_room(tuple(side + 1 for side in sheets[title].end or (0, 0)), name)
        cells = {title: sheets[title].to_python(skip_empty_area=False) for title in chosen if sheets[title].height}
    except (KeyboardInterrupt, SystemExit, InputError):
        raise
    except BaseException:  # a damaged file can make the parser panic, which is no Exception
        raise InputError(
            f"'{name}' cannot be opened as a workbook: it may be damaged, protected or some other kind of file. "
            "Save it again as .xlsx or CSV."
        ) from None
    others, grids = [title for title in sheets if title not in chosen and sheets[title].height], []
    for title, rows in cells.items():
        said = f"Read the sheet '{title}'" + (f", and not {quoted(others)}." if others else ".")
        numbered = {line: texts for line, row in enumerate(rows, 1) if "".join(texts := list(map(_text, row))).strip()}
        grids.append(Grid(list(numbered.values()), list(numbered), [said] * (sheet != EVERY_SHEET), sheet=title))
    return grids


def _require_near_corner(name: str, sheet: bytes) -> None:
    """The parser makes room for every cell up to the farthest, so one stray value far away would fill the memory."""
    letters, row = b"", 0
    for cell in _FILLED_CELL.finditer(sheet):
        letters, row = max(letters, cell[1].rjust(3)), int(cell[2])
    columns = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters.strip()[::-1]))
    if row * columns > limits.MOST_CELLS:
        raise InputError(
            f"'{name}' has {row * columns:,} cells, and the limit is {limits.MOST_CELLS:,}. A sheet reaches column "
            f"{letters.decode().strip()} and row {row:,}: delete any stray cells there, or take a sample of its rows."
        )


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(sep=" ")
    return str(cell)
