"""Writing a table as an Excel workbook in which every cell reads back as it was given."""

import datetime
import io
import math
import re
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.errors import InputError
from causalda_core.io.tables.type_inference import is_gap

MOST_ROWS, MOST_COLUMNS, MOST_LETTERS = 1_048_575, 16_384, 32_767
"""Excel's limits: the rows below a header, the columns, and the characters in a cell."""
_EXACT_BELOW = 10**15
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e-[0-9]+)?")
_TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


class _AllDigits(float):
    """A float that keeps all its digits when formatted. XlsxWriter writes 16, and a float can need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self).removesuffix(".0").upper()


def xlsx_bytes(frame: pd.DataFrame, name: str) -> bytes:
    """A workbook of one sheet. Text is never a formula, and becomes numbers only if that loses nothing."""
    import xlsxwriter

    for size, most, unit in ((len(frame), MOST_ROWS, "rows"), (frame.shape[1], MOST_COLUMNS, "columns")):
        if size > most:
            raise InputError(f"'{name}' would have {size:,} {unit}, and Excel holds {most:,}. Write .csv or .parquet.")
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"constant_memory": True, "use_zip64": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        formats = {kind: book.add_format({"num_format": form}) for kind, form in _TIME_FORMATS.items()}
        columns = [[str(title), *_with_numbers(values)] for title, values in frame.items()]
        for place, cells in enumerate(columns):
            sheet.set_column(place, place, min(max(len(str(cell)) for cell in cells[:100]) + 2, 40))
        for row, cells in enumerate(map(list, zip(*columns, strict=True))):
            for place, cell in enumerate(cells):
                if isinstance(cell, str) and len(cell) > MOST_LETTERS:
                    raise InputError(
                        f"A cell of the column '{columns[place][0][:40]}' has {len(cell):,} characters, and Excel "
                        f"holds {MOST_LETTERS:,}. Write .csv or .parquet in place of '{name}'."
                    )
                _write(sheet, row, place, cell, formats)
    return buffer.getvalue()


def _with_numbers(values: pd.Series) -> list[Any]:
    """A column's cells, with its texts as numbers if none would change. One ``1.10`` or ``007`` keeps all text."""
    cells = values.astype(object).where(values.notna(), None).tolist()
    texts = {cell for cell in cells if isinstance(cell, str) and not is_gap(cell)}
    if not all(map(_is_plain_number, texts)) or len(set(map(float, texts))) < len(texts):
        return cells
    return [float(cell) if isinstance(cell, str) and cell in texts else cell for cell in cells]


def _is_plain_number(text: str) -> bool:
    if not _PLAIN_NUMBER.fullmatch(text) or abs(number := float(text)) >= _EXACT_BELOW:
        return False
    return text in (repr(number), str(int(number)), np.format_float_positional(number))


def _write(sheet: Any, row: int, place: int, cell: Any, formats: dict[Any, Any]) -> None:
    if cell is None or (isinstance(cell, str) and not cell):
        return
    if isinstance(cell, bool | np.bool_):
        sheet.write_boolean(row, place, bool(cell))
    elif isinstance(cell, Real | Decimal) and _fits_a_number_cell(cell):
        sheet.write_number(row, place, _AllDigits(cell))
    elif isinstance(cell, tuple(formats)) and not getattr(cell, "tzinfo", None) and getattr(cell, "year", 1900) >= 1900:
        sheet.write_datetime(row, place, cell, next(form for kind, form in formats.items() if isinstance(cell, kind)))
    elif (text := str(cell)).startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup of formatted text, unless it comes in pieces.
        sheet.write_rich_string(row, place, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, place, text)


def _fits_a_number_cell(number: Any) -> bool:
    """Whether Excel can hold the number. It has no infinity, and shows 15 digits of a whole number."""
    if isinstance(number, Decimal):
        return number.is_finite() and Decimal(repr(float(number))) == number
    return abs(int(number)) < _EXACT_BELOW if isinstance(number, Integral) else math.isfinite(number)
