"""R's ``.rds`` and ``.RData``, read by rdata. No R code is run."""

import re
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.errors import InputError, quoted
from causalda_core.io.containers import File
from causalda_core.io.limits import require_room
from causalda_core.io.tables.formats.value_labels import ValueLabels, as_cells

_START = re.compile(rb"(RD[XAB][23]\r?\n)?(X\n\0\0\0[\2\3]|B\n[\2\3]\0\0\0|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}\r?\n)")
ROW_NAMES = "column_1"


def is_r_file(content: bytes) -> bool:
    return bool(_START.match(content))


def read_r_file(file: File) -> tuple[pd.DataFrame, list[str]]:
    """The cells of the one data frame in the file, as text, and notes."""
    import rdata

    classes: dict[Any, Any] = {"data.frame": _DataFrame, "Date": _dates, "POSIXct": _times, "haven_labelled": _labelled}
    classes |= {"integer64": _long_integers}
    try:
        with warnings.catch_warnings(action="ignore"):  # of each class that it reads as its plain parent
            stored = rdata.conversion.convert(
                rdata.parser.parse_data(file.content),
                constructor_dict={**rdata.conversion.DEFAULT_CLASS_MAP, **classes},
                default_encoding="utf-8",
            )
    except MemoryError:
        raise
    except Exception:
        raise InputError(f"'{file.name}' is damaged, or holds more than data. Save the data frame alone.") from None
    objects = stored if isinstance(stored, dict) else {"": stored}
    tables = {str(name): table for name, table in objects.items() if isinstance(table, _DataFrame)}
    if len(tables) != 1:
        found = f"the data frames {quoted(tables)}" if tables else "no data frame"
        raise InputError(f"'{file.name}' holds {found}. In R, save one with saveRDS(as.data.frame(x), \"x.rds\").")
    (table,) = tables.values()
    cells, notes = as_cells(file.name, table.frame(file.name), table.labels())
    return cells, ["Read as a data frame of R.", *notes]


class _DataFrame:
    """R's data frame, whose columns may still carry their value labels."""

    def __init__(self, columns: Mapping[str, Any], attributes: Mapping[str, Any]) -> None:
        self.columns = {str(title): column for title, column in (columns or {}).items()}
        self.titles, self.row_names = list(attributes.get("names", [])), np.asarray(attributes["row.names"])

    def labels(self) -> dict[str, ValueLabels]:
        return {title: column.attrs["labels"] for title, column in self.columns.items() if _is_labelled(column)}

    def frame(self, name: str) -> pd.DataFrame:
        if len(self.titles) > len(self.columns):
            raise InputError(f"'{name}' has two columns of one name. Rename one, as make.unique does.")
        columns = {ROW_NAMES: pd.Series(self.row_names)} if self.row_names.dtype.kind == "U" else {}
        for title, column in self.columns.items():
            if isinstance(column, list | dict | _DataFrame) or (column.ndim > 1 and column.shape[1] > 1):
                raise InputError(f"'{name}' has lists or a matrix in the column '{title}'. Save it without that one.")
            columns[title] = _series(column)
        require_room((frame := pd.DataFrame(columns)).shape, name)
        return frame


def _is_labelled(column: Any) -> bool:
    return isinstance(column, pd.Series) and "labels" in column.attrs


def _series(vector: Any) -> pd.Series:
    """A vector as a Series. rdata masks the gaps among whole numbers and booleans."""
    if isinstance(vector, pd.Series | pd.Categorical):
        return pd.Series(vector)
    vector = np.ma.ravel(getattr(vector, "values", vector))
    gaps = np.ma.getmaskarray(vector)
    return pd.Series(vector.data).astype(object).mask(gaps) if gaps.any() else pd.Series(vector.data)


def _dates(days: Any, attributes: Mapping[str, Any]) -> pd.Series:
    return pd.to_datetime(_series(days).astype(float) // 1, unit="D")


def _times(seconds: Any, attributes: Mapping[str, Any]) -> pd.Series:
    """As a clock shows them in the column's time zone, or without one in UTC."""
    times = pd.to_datetime(_series(seconds).astype(float), unit="s", utc=True)
    return times.dt.tz_convert(str(attributes.get("tzone", [""])[0]) or "UTC").dt.tz_localize(None)


def _long_integers(floats: Any, attributes: Mapping[str, Any]) -> pd.Series:
    """The package bit64 stores each integer in the bits of a float, and a gap as the least integer."""
    numbers = pd.Series(np.asarray(floats).view(np.int64), dtype="Int64")
    return numbers.mask(numbers == np.iinfo(np.int64).min)


def _labelled(codes: Any, attributes: Mapping[str, Any]) -> pd.Series:
    """A column that haven read from SPSS, Stata or SAS. It keeps their value labels and their codes for gaps."""
    column = _series(codes)
    column = column.mask(column.isin(np.asarray(attributes.get("na_values", []))))
    if "na_range" in attributes:
        column = column.mask(column.astype(float).between(*attributes["na_range"]))
    if (named := attributes.get("labels")) is not None:
        column.attrs["labels"] = dict(zip(named.values.tolist(), named[named.dims[0]].values.tolist(), strict=True))
    return column
