"""Weka's ARFF, dense or sparse. scipy's reader takes neither sparse rows, nor texts, nor weights."""

import io
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causalda_core.errors import InputError, counted, quoted
from causalda_core.io.limits import require_room

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# A quoted value, a comment, a brace, a comma, or a bare value. Spaces and tabs only separate them.
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}},]|[^\s{{}},%]+")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_NUMERIC = ("numeric", "real", "integer")
_GAP = "?"


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    """One of numeric, nominal, string and date."""
    zero: str
    """The value of a cell that a sparse row leaves out: 0, or a nominal attribute's first category."""


def is_arff(utf8: bytes) -> bool:
    return bool(re.match(rb"(?:\s|%[^\r\n]*)*+@relation\b", utf8[:100_000], re.IGNORECASE))


def read_arff(name: str, text: str) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Parse an ARFF file. Returns its cells as text, the table with each column's declared type, and notes."""
    numbered = enumerate((line.strip() for line in io.StringIO(text, newline=None)), start=1)
    lines = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    attributes: list[_Attribute] = []
    for number, line in lines:
        keyword, *rest = _tokens(line)
        if keyword.lower() == "@data":
            break
        if keyword.lower() == "@attribute":
            attributes.append(_attribute(name, number, rest, attributes))
    else:
        attributes = []
    if not attributes:
        raise InputError(f"'{name}' starts as ARFF, but has no @attribute lines followed by @data. Save it again.")
    require_room((text.count("\n") - number, len(attributes)), name)
    rows, weights = {}, []
    for number, line in lines:
        rows[number], weight = _row(name, number, line, attributes)
        weights.append(weight)
    if not rows:
        raise InputError(f"'{name}' has a header but no rows: it is empty. Choose a file with data.")
    values = pd.DataFrame(list(rows.values()), list(rows), [column.name for column in attributes], dtype="str")
    frame = pd.DataFrame({column.name: _declared(name, column, values[column.name]) for column in attributes})
    notes = ["Read as ARFF, with the types that it declares."]
    if weighted := sum(weight != 1 for weight in weights):
        notes.append(f"Passed over the weights of {counted(weighted, 'row')}: every row counts once.")
    return values.fillna(_GAP).reset_index(drop=True), frame.reset_index(drop=True), notes


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if not token.startswith("%")]


def _attribute(name: str, number: int, tokens: list[str], earlier: list[_Attribute]) -> _Attribute:
    title, kind = _unquoted(tokens[0]) if tokens else "", tokens[1].lower() if len(tokens) > 1 else ""
    title = " ".join(title.split()) or f"column_{len(earlier) + 1}"
    if any(title == other.name for other in earlier):
        raise InputError(f"Line {number} of '{name}' declares '{title}' a second time. Rename one of them.")
    if kind == "{":
        first = _values([token for token in tokens[2:] if token != "}"], None)[0]
        return _Attribute(title, "nominal", first or "")
    if kind.startswith(_NUMERIC):  # some files add a range, as in integer[1,10]
        return _Attribute(title, "numeric", "0")
    if kind in ("string", "date"):
        return _Attribute(title, kind, "")
    raise InputError(
        f"Line {number} of '{name}' gives '{title}' the type '{kind}'. Only numeric, nominal, string and date "
        "attributes can be read: remove it, or flatten it in Weka."
    )


def _row(name: str, number: int, line: str, attributes: list[_Attribute]) -> tuple[list[str | None], float]:
    """A data line's values, with None for a missing one, and the line's weight."""
    tokens, weight = _tokens(line), 1.0
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        weight = pd.to_numeric(tokens[-2], errors="coerce")
        tokens = tokens[: -4 if tokens[-4] == "," else -3]
    if tokens[:1] == ["{"]:
        return _sparse(name, number, tokens, attributes), weight
    values = _values(tokens, len(attributes))
    if len(values) != len(attributes):
        raise InputError(
            f"Line {number} of '{name}' has {counted(len(values), 'value')}, but {len(attributes)} attributes are "
            "declared. Correct that line; a value with a comma, a space or a % needs quotation marks."
        )
    return values, weight


def _between_commas(tokens: list[str]) -> list[list[str]]:
    groups: list[list[str]] = [[]]
    for token in tokens:
        if token == ",":
            groups.append([])
        else:
            groups[-1].append(token)
    return groups


def _values(tokens: list[str], count: int | None) -> list[str | None]:
    """Split a line's tokens into ``count`` values.

    Weka separates values by commas, tabs or spaces, but other programs leave a value with a space in it unquoted.
    Commas alone separate the values if that gives the right count.
    """
    words = [token for token in tokens if token != ","]
    groups = _between_commas(tokens[:-1] if tokens[-1:] == [","] and tokens.count(",") == count else tokens)
    if len(groups) != count and (len(words) == count or (len(groups) == 1 and words)):
        return list(map(_value, words))
    return [_value(" ".join(group)) for group in groups]


def _sparse(name: str, number: int, tokens: list[str], attributes: list[_Attribute]) -> list[str | None]:
    row: list[str | None] = [attribute.zero for attribute in attributes]
    if tokens[-1] != "}":
        raise InputError(f"Line {number} of '{name}' starts with a brace that is never closed. Correct it.")
    for place, *words in filter(None, _between_commas(tokens[1:-1])):
        if not re.fullmatch(r"[0-9]{1,9}", place) or int(place) >= len(row) or not words:
            pair = " ".join([place, *words])[:30]
            raise InputError(f"Line {number} of '{name}' has '{pair}', which is no column and value. Correct it.")
        row[int(place)] = _value(" ".join(words))
    return row


def _value(token: str) -> str | None:
    return None if token == _GAP else _unquoted(token)


def _unquoted(token: str) -> str:
    if token[:1] not in ("'", '"') or not re.fullmatch(_QUOTED, token):
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _declared(name: str, attribute: _Attribute, values: pd.Series) -> pd.Series:
    """Convert a column to its declared type. All stay text, except numbers and the categories true and false."""
    values = values.str.strip().str.normalize("NFC")
    values = values.mask(values.isin(["", _GAP]))
    present = values.dropna()
    if attribute.kind == "numeric":
        return _numbers(name, values.mask(values.str.lower().isin(["na", "nan"])))
    if attribute.kind == "nominal" and len(present) and present.str.lower().isin(["true", "false"]).all():
        return (present.str.lower() == "true").astype("boolean" if values.hasnans else bool).reindex(values.index)
    return values


def _numbers(name: str, values: pd.Series) -> pd.Series:
    try:
        numbers = values.astype(np.float64)
    except ValueError:
        wrong = values[values.notna() & pd.to_numeric(values, errors="coerce").isna()]
        raise InputError(
            f"Line {wrong.index[0]} of '{name}' has {quoted(wrong[:1])} in '{values.name}', which is declared "
            "numeric. Correct it, or write ? for a gap."
        ) from None
    return numbers.astype(np.int64) if values.str.fullmatch(r"[-+]?[0-9]{1,15}").all() else numbers
