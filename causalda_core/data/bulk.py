"""The quick way through a large text file. Its two ends are read the slow way, and Arrow reads the rows between."""

import io
from dataclasses import replace
from itertools import islice

import pandas as pd

from causalda_core.data.grids import decoded, is_workbook, read_grids
from causalda_core.data.headers import find_table
from causalda_core.data.limits import require_room
from causalda_core.errors import InputError
from causalda_core.settings import Reading

LARGE_BYTES = 200_000
_HEAD_LINES, _TAIL_LINES = 250, 20


def read_bulk(name: str, content: bytes, options: Reading) -> tuple[pd.DataFrame, list[str], str] | None:
    """The cells as text, the notes and the delimiter, as the slow way gives them; or None if the rows are not plain."""
    count = content.count(b"\n") if len(content) >= LARGE_BYTES and not is_workbook(content) else 0
    if count < 2 * _HEAD_LINES or options.header:
        return None
    require_room((count - 1,), name)
    encoding, plain_letters = (
        "UTF-8",
        content.isascii() and b"\0" not in content[:100] and b"\x1b" not in content and not options.encoding,
    )
    if not plain_letters:
        text, encoding = decoded(name, content, options.encoding)
        content, count = text.encode(), text.count("\n")
        del text
    head, cut = list(islice(io.BytesIO(content), _HEAD_LINES)), len(content)
    for _ in range(_TAIL_LINES):
        cut = content.rfind(b"\n", 0, cut)
    ends = [*head, *io.BytesIO(content[cut + 1 :])]
    try:
        (grid,) = read_grids(name, b"".join(ends), replace(options, encoding="utf-8"))
        sample, notes = find_table(name, grid, options.header)
    except InputError:
        return None
    first, last, delimiter = int(sample.index[0]), int(sample.index[-1]), grid.delimiter
    unbroken = sample.shape == (last - first + 1, len(grid.rows[grid.lines.index(first)]))
    if not unbroken or not first < _HEAD_LINES < last or delimiter is None or delimiter == " ":
        return None
    count += (not content.endswith(b"\n")) - (len(ends) - len(sample))
    require_room((count, sample.shape[1]), name)
    start, end = sum(map(len, ends[: first - 1])), len(content) - sum(map(len, ends[last:]))
    cells = _cells(content, start, end, delimiter, list(sample.columns), plain_letters)
    if cells is None or len(cells) != count:
        return None
    heads = [row[0].strip() for row, line in zip(grid.rows, grid.lines, strict=True) if line < first and len(row) > 1]
    odd = cells[cells.iloc[:, 0].isin(["", *heads])]
    if (odd == "").all(axis=1).any() or odd.iloc[:, -1].isin([row[-1].strip() for row in grid.rows[: first - 1]]).any():
        return None
    return cells, [grid.notes[0].replace("UTF-8", encoding), *notes], delimiter


def _cells(
    content: bytes, start: int, end: int, delimiter: str, names: list[str], plain_letters: bool
) -> pd.DataFrame | None:
    import pyarrow as pa
    from pyarrow import compute, csv

    def has(piece: str) -> bool:
        return content.find(piece.encode(), start, end) >= 0

    if has('"') and (content.count(b'"', start, end) % 2 or has(f'{delimiter} "')):
        return None
    try:
        columns = csv.read_csv(
            pa.BufferReader(pa.py_buffer(content)[start:end]),
            csv.ReadOptions(column_names=names, block_size=2**22),
            csv.ParseOptions(delimiter=delimiter),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        ).columns
    except pa.ArrowInvalid:
        return None
    if not plain_letters or has(" ") or (delimiter != "\t" and has("\t")):
        for index, column in enumerate(columns):
            columns[index] = compute.utf8_trim_whitespace(column)
    cells = pd.DataFrame({name: pd.array(column, "str") for name, column in zip(names, columns, strict=True)})
    for name in [] if plain_letters else [name for name in names if not cells[name].str.isascii().all()]:
        cells[name] = cells[name].str.normalize("NFC")
    return cells
