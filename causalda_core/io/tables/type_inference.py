"""From text cells to numbers, booleans, categories and gaps."""

import re
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pandas as pd

from causalda_core.errors import quoted

GAPS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "?", "#N/A", "<NA>")
# Among words these may be real answers, such as "none" for a treatment or "-" for a test.
_GAPS_AMONG_NUMBERS = {"na", "n/a", "n.a.", "nan", "null", "none", "missing", "unknown", ".", "-", "--", "–", "—"}
_GAPS_AMONG_NUMBERS |= {"#div/0!", "#value!", "#num!", "#ref!", "#null!", "#name?"}
_BY_HAND = 500
_A_FRACTION = "0.5"
_FEW_ROWS, _VOTERS, _THREADS = 100, 20, 2
_PLAIN = re.compile(r"-?(0|[1-9]\d{0,14})?\.?\d*([eE][-+]?\d+)?")
_WIDE_DIGITS = str.maketrans("−－０１２３４５６７８９．，", "--0123456789.,")
_WITH_UNIT = re.compile(r"-?[$€£¥] ?-?[0-9][0-9.,]*|-?[0-9][0-9.,]*(?: ?[$€£¥%]| [^0-9 ]{1,8})")
_FEW_GROUPS = 10
_MARKS = {".": ",", ",": "."}


def is_gap(cell: str) -> bool:
    return cell in GAPS or cell.lower() in _GAPS_AMONG_NUMBERS


def as_text(cells: pd.Series) -> pd.Series:
    return cells.mask(cells.isin(GAPS))


def typed(
    cells: pd.DataFrame, delimiter: str | None, decimal: str | None = None, with_point: Collection[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """Give each column its kind. The notes name every reading that is not the obvious one.

    A column that is numbers already stays so, and votes for the decimal point. In the columns ``with_point``, such as
    a workbook's own numbers, a point is the decimal mark whatever the others have.
    """
    if len(cells) > _FEW_ROWS and decimal != "," and (quick := _quickly_typed(cells, delimiter, decimal)):
        return quick
    ready = {name: column for name, column in cells.items() if column.dtype.kind == "f"}
    stand_ins = dict.fromkeys(ready, pd.Series([_A_FRACTION], dtype="str"))
    columns, notes, _ = _typed(dict(cells.items()) | stand_ins, delimiter, decimal, with_point)
    return pd.DataFrame(columns | ready), notes


def _quickly_typed(
    cells: pd.DataFrame, delimiter: str | None, decimal: str | None
) -> tuple[pd.DataFrame, list[str]] | None:
    """Arrow converts plain numbers, and of other columns each different cell is read once. None for decimal commas."""
    with ThreadPoolExecutor(_THREADS) as pool:
        converted = pool.map(_plain_numbers, [column for _, column in cells.items()])
    plain = {name: found for name, found in zip(cells, converted, strict=True) if found is not None}
    different = {name: pd.Series(column.unique()) for name, column in cells.items() if name not in plain}
    sample = dict(different)
    # A few cells of the plain columns stand in for them, in the vote on the decimal mark and in the notes.
    stand_ins = [few for _, few in plain.values()]
    sample[""] = pd.Series(list({cell for few in stand_ins for cell in few if cell in GAPS}), dtype="str")
    sample |= {name: pd.Series(few, dtype="str") for name, (_, few) in islice(plain.items(), _VOTERS)}
    read, notes, usual = _typed(sample, delimiter, decimal)
    if usual != ".":
        return None
    columns = {name: plain[name][0] if name in plain else cells[name] for name in cells}
    for name, texts in different.items():
        if not read[name].equals(texts):
            columns[name] = read[name].array.take(pd.factorize(cells[name])[0])
    return pd.DataFrame(columns, copy=False), notes


def _plain_numbers(column: pd.Series) -> tuple[np.ndarray, list[str]] | None:
    """The numbers, and some of the cells, among them each spelling of a gap. None unless all is plain."""
    import pyarrow as pa
    from pyarrow import compute

    if column.dtype.kind == "f":
        return column, [_A_FRACTION]
    cells, few = pa.array(column), column[:50].tolist()
    if not all(cell in GAPS or _PLAIN.fullmatch(cell) for cell in few):
        return None
    for attempt in ("with gaps",) if set(few) & set(GAPS) else ("as it is", "with gaps"):
        if attempt == "with gaps":
            gaps = compute.is_in(cells, pa.array(GAPS, cells.type))
            few, cells = few + cells.filter(gaps).unique().to_pylist(), compute.if_else(gaps, None, cells)
        try:
            numbers = np.require(cells.cast(pa.float64()).to_numpy(zero_copy_only=False), requirements="W")
        except pa.ArrowInvalid:
            continue
        missing = np.isnan(numbers)
        if missing.sum() != cells.null_count or missing.all():
            continue
        # Arrow also takes codes such as 007, which stay text.
        whole = numbers == numbers.round()
        spelt = pd.Series(cells.filter(whole).unique(), dtype="str")
        if _all_numbers(spelt, "."):
            return numbers.astype(np.int64) if whole.all() and not spelt.str.contains("[.eEiI]").any() else numbers, few
    return None


def _typed(
    cells: dict[str, pd.Series], delimiter: str | None, decimal: str | None, with_point: Collection[str] = ()
) -> tuple[dict[str, pd.Series], list[str], str]:
    """Also gives the decimal mark that most columns have."""
    gaps = {name: cells[name].isin(GAPS) | cells[name].str.lower().isin(_GAPS_AMONG_NUMBERS) for name in cells}
    present = {name: _plain_signs(cells[name][~gaps[name]]) for name in cells}
    fitting = {name: [mark for mark in decimal or _MARKS if _all_numbers(present[name], mark)] for name in cells}
    # 1,234 fits both marks. The file's other columns decide, or else its delimiter.
    votes = [marks[0] for marks in fitting.values() if len(marks) == 1]
    has_comma = any(len(marks) == 2 and present[name].str.contains(",").any() for name, marks in fitting.items())
    usual = max(_MARKS, key=votes.count) if votes else "," if delimiter == ";" and has_comma else "."

    fitting |= {name: ["."] for name in with_point if _all_numbers(present[name], ".")}

    columns, with_comma, grouped, with_unit, spellings = {}, [], [], [], set()
    for name, marks in fitting.items():
        lower = present[name].str.lower()
        gap = gaps[name]
        if marks and (len(lower) or cells[name].isin(GAPS).all()):
            mark = usual if usual in marks else marks[0]
            columns[name] = _numbers(present[name], mark).reindex(gap.index)
            with_comma += [name] if mark == "," and lower.str.contains(",").any() else []
            grouped += [name] if lower.str.contains(_MARKS[mark], regex=False).any() else []
        elif len(lower) and lower.isin(["true", "false"]).all():
            columns[name] = (lower == "true").astype("boolean" if gap.any() else bool).reindex(gap.index)
        else:
            columns[name], gap = as_text(cells[name]), cells[name].isin(GAPS)
            with_unit += [name] * _has_a_unit(present[name])
        spellings.update(cells[name][gap].unique())

    notes = [f"Read {quoted(sorted(spellings - {''}))} as gaps."] if spellings - {""} else []
    notes += [f"Read the comma as the decimal mark in {quoted(with_comma)}."] if with_comma else []
    notes += [f"Read the marks in {quoted(grouped)} as separating thousands."] if grouped else []
    if with_unit:
        notes.append(f"Read {quoted(with_unit)} as text, for the unit in each cell. Remove that, to get numbers.")
    return columns, notes, usual


def _has_a_unit(cells: pd.Series) -> bool:
    """Such as $5 or 5 kg. A few of those are more likely the names of groups, so none is converted unasked."""
    if cells.empty or not _WITH_UNIT.fullmatch(cells.iloc[0]):
        return False
    return bool(cells.nunique() > _FEW_GROUPS and cells.str.fullmatch(_WITH_UNIT.pattern).all())


def _plain_signs(cells: pd.Series) -> pd.Series:
    """Full-width digits as usual ones, and an accountant's (5) or 5- as -5, if the column has plain numbers too."""
    if not cells.str.isascii().all():
        cells = cells.str.translate(_WIDE_DIGITS)
    odd = cells.str.startswith("(").any() or cells.str.endswith("-").any()
    if odd and cells[:1000].str.fullmatch(r"[\d.,]+").any():
        cells = cells.str.replace(r"^\(([\d.,]+)\)$", r"-\1", regex=True).str.replace(
            r"^([\d.,]+)-$", r"-\1", regex=True
        )
    return cells


def _all_numbers(cells: pd.Series, decimal: str) -> bool:
    """Whether every cell is a number with this decimal mark. Codes like 007 and very long ones are not."""
    point, group = re.escape(decimal), f"[{_MARKS[decimal]} \u00a0\u202f'’]"
    whole = rf"(?:0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)"
    pattern = rf"[-+]?(?:(?:{whole}|\d+{point}\d*|{whole}{point}\d*|{point}\d+)(?:[eE][-+]?\d+)?|[iI]nf(?:inity)?)"
    # pandas takes a pattern apart anew at each call, which only pays for many cells.
    first = all(map(re.compile(pattern, re.ASCII).fullmatch, cells[:_BY_HAND].tolist()))
    return first and (len(cells) <= _BY_HAND or bool(cells.str.fullmatch(pattern).all()))


def _numbers(cells: pd.Series, decimal: str) -> pd.Series:
    bare = cells.str.replace(f"[{_MARKS[decimal]} \u00a0\u202f'’+]", "", regex=True).str.replace(decimal, ".")
    numbers = bare.astype(np.float64)
    whole = len(bare) and not bare.str.contains("[.eEiI]").any() and numbers.abs().max() < 1e15
    return numbers.astype(np.int64) if whole else numbers
