"""Checking a caller's X, y and domain, and pairing them row by row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.errors import InputError, counted, quoted
from causalda_core.names import column_name, merged, with_names


def as_frame(X: Any, names: Sequence[str] | None = None, by_position: bool = False) -> pd.DataFrame:
    """X as a DataFrame with text for column names.

    Args:
        X: A DataFrame, or a 2-D array.
        names: The columns that a model knows. A DataFrame's columns are matched to them, and an array's take them.
            Without them, an array's columns are x0, x1, …
        by_position: Whether the model was fitted on an array, and so has no real names to match.
    """
    if isinstance(X, pd.DataFrame) and not (by_position and set(X.columns) != set(names or ())):
        frame = X.set_axis([column_name(name) for name in X.columns], axis=1)
        if len(repeated := frame.columns[frame.columns.duplicated()].unique()):
            raise InputError(f"More than one column is named {quoted(repeated)}. Give each its own name.")
        return with_names(frame, names or ())
    array = X if isinstance(X, np.ndarray) else np.asarray(X, dtype=object)
    if array.ndim != 2:
        message = f"X must be a DataFrame or a 2-D array with a row for each case, but its shape is {array.shape}."
        if array.ndim == 1:
            message += " Reshape your data with X.reshape(1, -1) for one row, or (-1, 1) for one column."
        elif array.ndim > 2 and not names:
            message += " Images have no causal graph: fit GDAN on them, which needs none."
        raise InputError(message)
    if names is not None and array.shape[1] != len(names):
        raise InputError(f"X has {counted(array.shape[1], 'column')}, but the model was fitted on {len(names)}.")
    index = X.index if isinstance(X, pd.DataFrame) else None
    return pd.DataFrame(array, index, names or [f"x{i}" for i in range(array.shape[1])]).infer_objects()


def as_series(argument: str, values: Any, frame: pd.DataFrame) -> pd.Series:
    """An argument, such as y, with one value for each row. A Series is paired by index, and the rest by position."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if hasattr(values, "__array__") and not hasattr(values, "ndim"):
        values = np.asarray(values)
    if isinstance(values, np.ndarray) and values.shape[1:] == (1,):
        values = values[:, 0]
    if not pd.api.types.is_list_like(values) or getattr(values, "ndim", 1) != 1:
        raise InputError(f"{argument} must hold one value for each row. Pass a single column, not its name.")
    series = pd.Series(values)
    if len(series) != len(frame):
        raise InputError(
            f"{argument} has {counted(len(series), 'value')} for {counted(len(frame), 'row')}. Give one a row."
        )
    return _aligned(argument, series, frame.index) if isinstance(values, pd.Series) else series.set_axis(frame.index)


def _aligned(argument: str, series: pd.Series, index: pd.Index) -> pd.Series:
    """The series in the order of ``index``. A default index may also mean "by position", so it is never reordered."""
    if series.index.equals(index):
        return series
    same_rows = index.is_unique and set(series.index) == set(index)
    if same_rows and not any(each.equals(pd.RangeIndex(len(index))) for each in (index, series.index)):
        return series.reindex(index)
    cause = "the rows of X in another order" if same_rows else "another index than X"
    by_index = f" To pair them by index, pass {argument}.loc[X.index]." if same_rows else ""
    raise InputError(f"{argument} has {cause}.{by_index} To pair them by position, pass {argument}.to_numpy().")


def paired_with(X: Any, *parts: Any) -> list[Any]:
    """Prepare the arguments that come with X, such as y and the domain, for `as_series`.

    If X is an array, it has no index to pair them by. Their indexes must then agree with each other, and are dropped.
    """
    if isinstance(X, pd.DataFrame):
        return list(parts)
    parts = tuple(p.iloc[:, 0] if isinstance(p, pd.DataFrame) and p.shape[1] == 1 else p for p in parts)
    indexed = [part for part in parts if isinstance(part, pd.Series)]
    if any(len(part) == len(indexed[0]) and not part.index.equals(indexed[0].index) for part in indexed):
        raise InputError(
            "The labels and the domains differ in their index or its order, and X has none to go by. "
            "Put them in the order of X, and pass each with .to_numpy()."
        )
    return [part.reset_index(drop=True) if isinstance(part, pd.Series) else part for part in parts]


def domain_codes(domain: Any, frame: pd.DataFrame) -> tuple[np.ndarray, list[Any]]:
    """Each row's domain as a code, and the domains' names in order of appearance."""
    if domain is None:
        return np.zeros(len(frame), dtype=int), ["all"]
    codes, names = pd.factorize(merged(as_series("domain", domain, frame)))
    if (codes < 0).any():
        raise InputError(
            f"The domain is missing in {counted(int((codes < 0).sum()), 'row')}, first in row "
            f"{np.argmax(codes < 0) + 1}. Fill it in, or remove those rows."
        )
    return codes, names.tolist()
