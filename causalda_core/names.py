"""Matching names as people write them: those of columns, domains, classes and categories.

Case and spaces make no difference, and the number 1 is the text "1". An exact match always comes first, so names that
differ only in case, such as the genotypes AA and Aa, can still be told apart.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

_MOST_MERGED = 1000


def plain(value: Any) -> Any:
    """A value as JSON can hold it: a Python number or boolean, or else its text."""
    value = value.item() if isinstance(value, np.number | np.bool_) else value
    return value if isinstance(value, bool | int | float) else str(value)


def spelling(value: Any) -> str:
    """A value as a file would spell it. One file may have "1" where another has 1.0, and both are spelt "1"."""
    value = plain(value)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def folded(value: Any) -> str:
    """The spelling without case or spaces. An accent counts the same whether it is one character or two."""
    return "".join(unicodedata.normalize("NFC", spelling(value).casefold()).split())


def column_name(name: Any) -> str:
    """A column's name as text. The levels of a two-level name are joined by a space."""
    return " ".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)


def positions_in(known: Sequence[Any], values: Iterable[Any]) -> np.ndarray:
    """For each value, the position of the known name that it means, or -1 if there is none or more than one."""
    values = list(values)
    positions = np.full(len(values), -1)
    for key in (_exactly, spelling, folded, _number):
        if (positions >= 0).all():
            break
        by_key: dict[Any, int] = {}
        for position, name in enumerate(map(key, known)):
            by_key[name] = -1 if name is None or name in by_key else position
        for index in np.flatnonzero(positions < 0):
            positions[index] = by_key.get(key(values[index]), -1)
    return positions


def with_names(frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The frame, with each column that means one of ``names`` renamed to it."""
    present, wanted = set(frame.columns), set(names)
    lacking = [name for name in dict.fromkeys(names) if name not in present]
    spare = [name for name in frame.columns if name not in wanted] if lacking else []
    positions = positions_in(spare, lacking)
    renaming = {spare[position]: name for name, position in zip(lacking, positions, strict=True) if position >= 0}
    return frame.rename(columns=renaming) if renaming else frame


def variants(values: pd.Series) -> dict[Any, Any]:
    """Map each value that differs from a commoner one only in case or spaces to that one.

    Case is kept in a pandas categorical, whose categories were declared, and in a column whose values differ in nothing
    else.
    """
    if isinstance(values.dtype, pd.CategoricalDtype) or values.dtype.kind != "O":
        return {}
    counts = values.value_counts()
    if len(counts) > _MOST_MERGED:
        return {}
    commonest_first = sorted(counts.items(), key=lambda item: (-item[1], repr(item[0])))
    key = folded if len(set(map(folded, counts.index))) > 1 else spelling
    usual: dict[str, Any] = {}
    usual_of = {value: usual.setdefault(key(value), value) for value, _ in commonest_first}
    return {value: other for value, other in usual_of.items() if value is not other}


def merged(values: pd.Series) -> pd.Series:
    """The values, with each of their `variants` replaced by the usual spelling."""
    return values.replace(replacements) if (replacements := variants(values)) else values


def as_people_sort(text: str) -> str:
    """A sort key that puts 2 before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), text)


def _exactly(value: Any) -> tuple[type, Any]:
    value = value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
    return type(value), value


def _number(value: Any) -> float | None:
    """The value as a number, or None. This is the loosest match, by which both "01" and True find 1."""
    try:
        return float({"true": 1, "false": 0}.get(folded(value), folded(value)))
    except ValueError:
        return None
