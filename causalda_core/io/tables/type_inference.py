"""Type inference: from columns of text to numbers, booleans or categories, with their missing values."""

import re
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pandas as pd

from causalda_core.errors import quoted
from causalda_core.io.tables.number_text import OTHER_MARK, number_pattern, plain_digits

GAPS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "?", "#N/A", "<NA>")
# Among words these may be real answers, such as "none" for a treatment or "-" for a test.
_GAPS_AMONG_NUMBERS = {"na", "n/a", "n.a.", "nan", "null", "none", "missing", "unknown", ".", "-", "--", "–", "—"}
_GAPS_AMONG_NUMBERS |= {"#div/0!", "#value!", "#num!", "#ref!", "#null!", "#name?"}
_FEW_CELLS = 500
_A_FRACTION = "0.5"
_FEW_ROWS, _VOTERS, _THREADS = 100, 20, 2
_PLAIN = re.compile(r"-?(0|[1-9]\d{0,14})?\.?\d*([eE][-+]?\d+)?")
_WIDE_DIGITS = str.maketrans("−－０１２３４５６７８９．，", "--0123456789.,")
_WITH_UNIT = re.compile(r"-?[$€£¥] ?-?[0-9][0-9.,]*|-?[0-9][0-9.,]*(?: ?[$€£¥%]| [^0-9 ]{1,8})")
_FEW_GROUPS = 10


def is_gap(cell: str) -> bool:
    """Whether a cell would mean a missing value in a column of numbers."""
    return cell in GAPS or cell.lower() in _GAPS_AMONG_NUMBERS


def as_text(cells: pd.Series) -> pd.Series:
    return cells.mask(cells.isin(GAPS))


def infer_types(
    cells: pd.DataFrame, delimiter: str | None, decimal: str | None = None, with_point: Collection[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """Give each column its type. The notes name every reading that is not the obvious one.

    Args:
        cells: Columns of text. One that holds floats already stays so, and votes for the decimal point.
        delimiter: The file's delimiter. A semicolon suggests a decimal comma where the cells cannot tell.
        decimal: The decimal mark, if the user named it.
        with_point: Columns with a decimal point whatever the others have, such as a workbook's own numbers.
    """
    if len(cells) > _FEW_ROWS and decimal != "," and (quick := _infer_quickly(cells, delimiter, decimal)):
        return quick
    ready = {name: column for name, column in cells.items() if column.dtype.kind == "f"}
    stand_ins = dict.fromkeys(ready, pd.Series([_A_FRACTION], dtype="str"))
    columns, notes, _ = _infer_columns(dict(cells.items()) | stand_ins, delimiter, decimal, with_point)
    return pd.DataFrame(columns | ready), notes


def _infer_quickly(
    cells: pd.DataFrame, delimiter: str | None, decimal: str | None
) -> tuple[pd.DataFrame, list[str]] | None:
    """`infer_types` for many rows, or None if most columns have a decimal comma.

    Arrow converts the columns of plain numbers. In the other columns, each distinct cell is read only once.
    """
    with ThreadPoolExecutor(_THREADS) as pool:
        converted = pool.map(_plain_numbers, [column for _, column in cells.items()])
    plain = {name: numbers for name, numbers in zip(cells, converted, strict=True) if numbers is not None}
    distinct = {name: pd.Series(column.unique()) for name, column in cells.items() if name not in plain}
    sample = dict(distinct)
    # A few cells of the plain columns stand in for them, in the vote on the decimal mark and in the notes.
    stand_ins = [examples for _, examples in plain.values()]
    sample[""] = pd.Series(list({cell for examples in stand_ins for cell in examples if cell in GAPS}), dtype="str")
    sample |= {name: pd.Series(examples, dtype="str") for name, (_, examples) in islice(plain.items(), _VOTERS)}
    inferred, notes, usual_mark = _infer_columns(sample, delimiter, decimal)
    if usual_mark != ".":
        return None
    columns = {name: plain[name][0] if name in plain else cells[name] for name in cells}
    for name, texts in distinct.items():
        if not inferred[name].equals(texts):
            columns[name] = inferred[name].array.take(pd.factorize(cells[name])[0])
    return pd.DataFrame(columns, copy=False), notes


def _plain_numbers(column: pd.Series) -> tuple[np.ndarray, list[str]] | None:
    """Convert a column with Arrow, or return None unless each cell is a plain number or missing.

    Also returns a few example cells, among them each spelling of a missing value.
    """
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


def _infer_columns(
    cells: dict[str, pd.Series], delimiter: str | None, decimal: str | None, with_point: Collection[str] = ()
) -> tuple[dict[str, pd.Series], list[str], str]:
    """The typed columns, notes on them, and the decimal mark that most of them have."""
    gaps = {name: cells[name].isin(GAPS) | cells[name].str.lower().isin(_GAPS_AMONG_NUMBERS) for name in cells}
    present = {name: _plain_signs(cells[name][~gaps[name]]) for name in cells}
    fitting = {name: [mark for mark in decimal or OTHER_MARK if _all_numbers(present[name], mark)] for name in cells}
    # 1,234 fits both marks. The file's other columns decide, or else its delimiter.
    votes = [marks[0] for marks in fitting.values() if len(marks) == 1]
    has_comma = any(len(marks) == 2 and present[name].str.contains(",").any() for name, marks in fitting.items())
    by_delimiter = "," if delimiter == ";" and has_comma else "."
    usual_mark = max(OTHER_MARK, key=votes.count) if votes else by_delimiter

    fitting |= {name: ["."] for name in with_point if _all_numbers(present[name], ".")}

    columns, with_comma, grouped, with_unit, spellings = {}, [], [], [], set()
    for name, marks in fitting.items():
        lower = present[name].str.lower()
        gap = gaps[name]
        if marks and (len(lower) or cells[name].isin(GAPS).all()):
            mark = usual_mark if usual_mark in marks else marks[0]
            columns[name] = _numbers(present[name], mark).reindex(gap.index)
            with_comma += [name] if mark == "," and lower.str.contains(",").any() else []
            grouped += [name] if lower.str.contains(OTHER_MARK[mark], regex=False).any() else []
        elif len(lower) and lower.isin(["true", "false"]).all():
            columns[name] = (lower == "true").astype("boolean" if gap.any() else bool).reindex(gap.index)
        else:
            columns[name], gap = as_text(cells[name]), cells[name].isin(GAPS)
            with_unit += [name] if _has_a_unit(present[name]) else []
        spellings.update(cells[name][gap].unique())

    notes = [f"Read {quoted(sorted(spellings - {''}))} as gaps."] if spellings - {""} else []
    notes += [f"Read the comma as the decimal mark in {quoted(with_comma)}."] if with_comma else []
    notes += [f"Read the marks in {quoted(grouped)} as separating thousands."] if grouped else []
    if with_unit:
        notes.append(f"Read {quoted(with_unit)} as text, for the unit in each cell. Remove that, to get numbers.")
    return columns, notes, usual_mark


def _has_a_unit(cells: pd.Series) -> bool:
    """Whether all cells are like $5 or 5 kg. A few distinct ones are more likely names of groups, and do not count."""
    if cells.empty or not _WITH_UNIT.fullmatch(cells.iloc[0]):
        return False
    return bool(cells.nunique() > _FEW_GROUPS and cells.str.fullmatch(_WITH_UNIT.pattern).all())


def _plain_signs(cells: pd.Series) -> pd.Series:
    """Rewrite full-width digits as usual ones. Among plain numbers, also rewrite an accountant's (5) or 5- as -5."""
    if not cells.str.isascii().all():
        cells = cells.str.translate(_WIDE_DIGITS)
    has_accounting_signs = cells.str.startswith("(").any() or cells.str.endswith("-").any()
    if has_accounting_signs and cells[:1000].str.fullmatch(r"[\d.,]+").any():
        for negative in (r"^\(([\d.,]+)\)$", r"^([\d.,]+)-$"):
            cells = cells.str.replace(negative, r"-\1", regex=True)
    return cells


def _numbers(cells: pd.Series, decimal: str) -> pd.Series:
    """The cells as integers if all are written as such, and else as floats."""
    digits = plain_digits(cells, decimal)
    numbers = digits.astype(np.float64)
    whole = len(digits) and not digits.str.contains("[.eEiI]").any() and numbers.abs().max() < 1e15
    return numbers.astype(np.int64) if whole else numbers


def _all_numbers(cells: pd.Series, decimal: str) -> bool:
    pattern = number_pattern(decimal)
    # pandas compiles a pattern at each call, which only pays for many cells.
    first_match = all(map(re.compile(pattern, re.ASCII).fullmatch, cells[:_FEW_CELLS].tolist()))
    return first_match and (len(cells) <= _FEW_CELLS or bool(cells.str.fullmatch(pattern).all()))
