"""From text cells to numbers, booleans, categories and gaps."""

import re

import numpy as np
import pandas as pd

from causalda_core.errors import quoted

GAPS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "?", "#N/A", "<NA>")
# Among words these may be real answers, such as "none" for a treatment or "-" for a test.
_GAPS_AMONG_NUMBERS = {"na", "n/a", "n.a.", "nan", "null", "none", "missing", "unknown", ".", "-", "--", "–", "—"}
_GAPS_AMONG_NUMBERS |= {"#div/0!", "#value!", "#num!", "#ref!", "#null!", "#name?"}
_MARKS = {".": ",", ",": "."}


def is_gap(cell: str) -> bool:
    return cell in GAPS or cell.lower() in _GAPS_AMONG_NUMBERS


def as_text(cells: pd.Series) -> pd.Series:
    return cells.mask(cells.isin(GAPS))


def typed(cells: pd.DataFrame, delimiter: str | None) -> tuple[pd.DataFrame, list[str]]:
    """Give each column its kind. The notes name every reading that is not the obvious one."""
    gaps = {name: cells[name].isin(GAPS) | cells[name].str.lower().isin(_GAPS_AMONG_NUMBERS) for name in cells}
    present = {name: cells[name][~gaps[name]].str.replace("−", "-") for name in cells}
    fitting = {name: [mark for mark in _MARKS if _all_numbers(present[name], mark)] for name in cells}
    # 1,234 fits both marks. The file's other columns decide, or else its delimiter.
    votes = [marks[0] for marks in fitting.values() if len(marks) == 1]
    has_comma = any(len(marks) == 2 and present[name].str.contains(",").any() for name, marks in fitting.items())
    usual = max(_MARKS, key=votes.count) if votes else "," if delimiter == ";" and has_comma else "."

    columns, with_comma, grouped, spellings = {}, [], [], set()
    for name, marks in fitting.items():
        lower = present[name].str.lower()
        gap = gaps[name]
        if marks and (len(lower) or cells[name].isin(GAPS).all()):
            mark = usual if usual in marks else marks[0]
            columns[name] = _numbers(present[name], mark).reindex(cells.index)
            with_comma += [name] if mark == "," and lower.str.contains(",").any() else []
            grouped += [name] if lower.str.contains(_MARKS[mark], regex=False).any() else []
        elif len(lower) and lower.isin(["true", "false"]).all():
            columns[name] = (lower == "true").astype("boolean" if gap.any() else bool).reindex(cells.index)
        else:
            columns[name], gap = as_text(cells[name]), cells[name].isin(GAPS)
        spellings.update(cells[name][gap].unique())

    notes = [f"Read {quoted(sorted(spellings - {''}))} as gaps."] if spellings - {""} else []
    notes += [f"Read the comma as the decimal mark in {quoted(with_comma)}."] if with_comma else []
    notes += [f"Read the marks in {quoted(grouped)} as separating thousands."] if grouped else []
    return pd.DataFrame(columns), notes


def _all_numbers(cells: pd.Series, decimal: str) -> bool:
    """Whether every cell is a number with this decimal mark. Codes like 007 and very long ones are not."""
    point, group = re.escape(decimal), f"[{_MARKS[decimal]} \u00a0\u202f'’]"
    whole = rf"(?:0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)"
    pattern = rf"[-+]?(?:(?:{whole}|\d+{point}\d*|{whole}{point}\d*|{point}\d+)(?:[eE][-+]?\d+)?|[iI]nf(?:inity)?)"
    return bool(cells[:20].str.fullmatch(pattern).all() and cells.str.fullmatch(pattern).all())


def _numbers(cells: pd.Series, decimal: str) -> pd.Series:
    bare = cells.str.replace(f"[{_MARKS[decimal]} \u00a0\u202f'’+]", "", regex=True).str.replace(decimal, ".")
    numbers = bare.astype(np.float64)
    whole = len(bare) and not bare.str.contains("[.eEiI]").any() and numbers.abs().max() < 1e15
    return numbers.astype(np.int64) if whole else numbers
