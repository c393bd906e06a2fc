"""Numbers in columns: telling whether a column holds them, getting them as floats, and masking codes among them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api import types

_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")


def is_numeric(values: pd.Series) -> bool:
    """Whether a column holds quantities. Booleans and pandas categoricals do not."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return False
    return types.infer_dtype(values, skipna=True) in _NUMBERS


def as_floats(values: pd.Series) -> np.ndarray:
    """A column as floats, with NaN for a cell that is missing or no number."""
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iuf":
        return values.to_numpy(dtype=float)
    return pd.to_numeric(values.astype(object) if values.dtype == "category" else values, errors="coerce").to_numpy(
        dtype=float, na_value=np.nan
    )


def mask_codes(frame: pd.DataFrame, codes: Sequence[str]) -> pd.DataFrame:
    """Make each cell missing that is one of the codes, as text or as a number: "-999" also stands for -999.0."""
    if not codes:
        return frame
    numbers = pd.to_numeric(pd.Series(codes, dtype=object), errors="coerce").dropna().tolist()
    return frame.mask(frame.isin([*codes, *numbers]) & (frame.dtypes != "bool"))


def as_table_of_floats(frame: pd.DataFrame) -> np.ndarray:
    """All columns at once, with NaN for a cell that is no number."""
    if all(dtype.kind in "biuf" for dtype in set(frame.dtypes)):
        return frame.to_numpy(dtype=float, na_value=np.nan)
    return np.column_stack([as_floats(values) for _, values in frame.items()])
