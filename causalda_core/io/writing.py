"""Writing a table in the format that its file's suffix names."""

import gzip
from collections.abc import Callable
from functools import partial
from pathlib import PurePath

import pandas as pd

from causalda_core import files
from causalda_core.errors import InputError, quoted
from causalda_core.io.formula_guard import guarded
from causalda_core.io.numeric import is_numeric
from causalda_core.io.xlsx_writing import xlsx_bytes

_DELIMITERS = {"": ",", ".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t"}
"""A name without an ending, such as /dev/stdout, gets CSV."""


def write_table(path: files.PathLike, frame: pd.DataFrame) -> None:
    files.write_bytes(path, table_bytes(frame, path))


def table_bytes(frame: pd.DataFrame, name: files.PathLike) -> bytes:
    """The table as .csv, .tsv, .txt (with tabs), any of those with .gz, .xlsx or .parquet, as the name says."""
    return _writer(name)(frame)


def require_table_name(path: files.PathLike) -> None:
    """Refuse a name whose format cannot be written. Call it before the long work that makes the table."""
    _writer(path)


def csv_bytes(frame: pd.DataFrame, delimiter: str = ",") -> bytes:
    """CSV that a spreadsheet opens correctly: whole numbers stay whole, and text never runs as a formula."""
    safe = pd.DataFrame({index: _cells(values) for index, (_, values) in enumerate(frame.items())})
    header = [_guarded(name) for name in frame.columns]
    write = partial(safe.to_csv, index=False, sep=delimiter, header=header)
    if "\r" in (text := write(lineterminator="\n")):  # a cell with \r is quoted only if lines end with one
        text = write(lineterminator="\r\n")
    # Without a byte order mark, Excel takes UTF-8 for another encoding.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _writer(name: files.PathLike) -> Callable[[pd.DataFrame], bytes]:
    path = PurePath(str(name).lower())
    if path.suffix in _DELIMITERS:
        return partial(csv_bytes, delimiter=_DELIMITERS[path.suffix])
    if path.suffix == ".gz" and (delimiter := _DELIMITERS.get(PurePath(path.stem).suffix)):
        return lambda frame: gzip.compress(csv_bytes(frame, delimiter), compresslevel=6, mtime=0)
    if path.suffix == ".xlsx":
        return partial(xlsx_bytes, name=str(name))
    if path.suffix == ".parquet":
        return partial(_parquet_bytes, name=str(name))
    raise InputError(f"Cannot write a table as '{name}'. End the name in .csv, .tsv, .csv.gz, .xlsx or .parquet.")


def _cells(values: pd.Series) -> pd.Series:
    values = values.reset_index(drop=True)
    if isinstance(values.dtype, pd.StringDtype):
        suspects = values[values.str.contains("[-+=@]", na=False)]
        return values.mask(values.index.isin(suspects.index), suspects.map(guarded)) if len(suspects) else values
    if not is_numeric(values):
        return pd.Series([_guarded(value) for value in values.astype(object)], dtype=object)
    if values.dtype.kind != "f":
        return values
    present = values.dropna()
    return values.astype("Int64") if (present.abs() < 1e15).all() and (present % 1 == 0).all() else values


def _guarded(value: object) -> object:
    return guarded(value) if isinstance(value, str) else value


def _parquet_bytes(frame: pd.DataFrame, name: str) -> bytes:
    frame = frame.rename(columns=str)
    if frame.columns.has_duplicates:
        repeated = quoted(frame.columns[frame.columns.duplicated()].unique())
        raise InputError(f"'{name}' cannot hold two columns named {repeated}. Rename one, or write a .csv file.")
    return pd.DataFrame({title: _of_one_type(values) for title, values in frame.items()}).to_parquet(index=False)


def _of_one_type(values: pd.Series) -> pd.Series:
    """A Parquet column has one type, so one that mixes numbers or dates with text becomes text."""
    if values.dtype != object:
        return values
    kinds = {type(value) for value in values.dropna()}
    if kinds == {int}:
        return values.convert_dtypes()
    return values if len(kinds) < 2 or kinds == {int, float} else values.astype("str")
