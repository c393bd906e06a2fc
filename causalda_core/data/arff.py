"""Weka's ARFF, dense or sparse. scipy's reader takes neither sparse rows nor texts."""

import re

from causalda_core.data.limits import require_room
from causalda_core.errors import InputError

_WORD = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_CELL = re.compile(rf"(?:{_WORD}|[^,])*")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_WORD}|[^\s{{]+)\s*(.*)", re.IGNORECASE)


def is_arff(text: str) -> bool:
    return bool(re.match(r"(?:\s|%.*\n)*+@relation\b", text[:100_000], re.IGNORECASE))


def arff_rows(name: str, text: str) -> tuple[list[list[str]], list[int]]:
    """The header and the rows, with the line of each."""
    header: list[str] = []
    zeros: list[str] = []
    rows, lines = [header], [0]
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        if not line or line.startswith("%"):
            continue
        if lines[0]:
            rows.append(_sparse(name, number, line, zeros) if line.startswith("{") else _values(line))
            lines.append(number)
        elif found := _ATTRIBUTE.fullmatch(line):
            header.append(_unquoted(found[1]))
            zeros.append(_values(found[2].strip("{}"))[0] if found[2].startswith("{") else "0")
        elif line.lower().startswith("@data"):
            lines[0] = number
            require_room((text.count("\n") - number, len(header)), name)
    if not lines[0] or not header:
        raise InputError(f"'{name}' starts as ARFF, but has no @attribute lines followed by @data. Save it again.")
    return rows, lines


def _sparse(name: str, number: int, line: str, zeros: list[str]) -> list[str]:
    """What a row leaves out is 0, or a category's first value."""
    row = list(zeros)
    for pair in filter(None, _cells(line[1:].removesuffix("}"))):
        found = re.fullmatch(r"(\d{1,9})\s+(.+)", pair)
        if not found or int(found[1]) >= len(row) or not line.endswith("}"):
            raise InputError(f"Line {number} of '{name}' has '{pair[:30]}', which is no column and value. Correct it.")
        row[int(found[1])] = _unquoted(found[2])
    return row


def _values(line: str) -> list[str]:
    return list(map(_unquoted, _cells(line)))


def _cells(line: str) -> list[str]:
    if "'" not in line and '"' not in line:
        return [cell.strip() for cell in line.split(",")]
    cells, start = [], 0
    while start <= len(line) and (found := _CELL.match(line, start)):
        cells.append(found[0].strip())
        start = found.end() + 1
    return cells


def _unquoted(cell: str) -> str:
    return re.sub(r"\\(.)", r"\1", cell[1:-1]) if re.fullmatch(_WORD, cell) else cell
