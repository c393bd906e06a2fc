"""Writing a table as CSV."""

import re

import pandas as pd

from causalda_core.data.encoding import is_numeric

_FORMULA = re.compile(r"\s*(?:[=@]|[-+](?![\d.,]*(?:[eE][-+]?\d+)?$)).", re.DOTALL)


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """CSV that a spreadsheet opens rightly: whole numbers stay whole, and text never runs as a formula."""
    safe = pd.DataFrame({index: _cells(values) for index, (_, values) in enumerate(frame.items())})
    text = safe.to_csv(index=False, header=[_as_text(name) for name in frame.columns], lineterminator="\n")
    # Without a byte order mark, Excel takes UTF-8 for another encoding.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _cells(values: pd.Series) -> pd.Series:
    if not is_numeric(values):
        return values.astype(object).map(_as_text, na_action="ignore")
    present = values.dropna()
    whole = values.dtype.kind == "f" and (present % 1 == 0).all() and (present.abs() < 1e15).all()
    return values.astype("Int64") if whole else values


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
