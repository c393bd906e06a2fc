"""The encoder that turns a table into numbers, and numbers back into a table.

The encoded form has one value for each cell: a standardised number, a category's code, or NaN for a missing value.
"""

import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from causalda_core.errors import InputError, quoted
from causalda_core.io.numeric import as_floats, is_numeric
from causalda_core.names import merged, plain, positions_in

MOST_CATEGORIES = 100
_MOST_LEVELS = 10
_MOST_UNITS = 6


def unusable_because(values: pd.Series) -> str | None:
    """Why a column cannot be a feature, as the end of a sentence; None if it can."""
    if is_numeric(values):
        return "holds an infinite value" if np.isinf(as_floats(values)).any() else None
    kind = types.infer_dtype(values, skipna=True)
    if kind.startswith(("date", "time", "period", "complex")):
        return f"holds {kind} values, which are neither numbers nor categories"
    present = values.dropna()
    try:
        distinct = pd.Series(present.unique())
    except TypeError:
        return "holds lists or other objects, not single values"
    if len(distinct) > _MOST_LEVELS and kind != "categorical":
        text = distinct[np.isnan(as_floats(distinct))]
        if 0 < len(text) < 0.2 * len(distinct):
            return f"mixes numbers with text such as {quoted(text[:2])}"
    if len(distinct) > MOST_CATEGORIES or (len(distinct) > 20 and len(distinct) > 0.9 * len(present)):
        return f"has {len(distinct):,} different texts, like an identifier or a date"
    return None


@dataclass(frozen=True)
class Column:
    """How one column is encoded. It has ``categories``, or else it is numeric.

    Attributes:
        categories: The column's values. Each is encoded as its index.
        centre, scale: A number is encoded as (number - centre) / scale.
        low, high: The bounds of decoded numbers, or None for no bound.
        whole: Whether every number was whole.
        dtype: The column's pandas type, which decoding restores.
    """

    name: str
    categories: tuple[Any, ...] | None = None
    centre: float = 0.0
    scale: float = 1.0
    low: float | None = None
    high: float | None = None
    whole: bool = False
    dtype: str = "float64"

    @classmethod
    def of_categories(cls, name: str, values: pd.Series) -> "Column":
        distinct = {plain(value) for value in merged(values).dropna().unique()}
        ordered = sorted(distinct, key=lambda value: (isinstance(value, str), value))
        return cls(name, categories=tuple(ordered), dtype=str(values.dtype))

    @classmethod
    def of_numbers(cls, name: str, values: pd.Series, reference: np.ndarray) -> "Column":
        """Take the centre and scale from the ``reference`` rows, and the bounds from all rows."""
        numbers = as_floats(values)
        present = np.isfinite(numbers)
        if not present.any():
            return cls(name)
        seen = numbers[present]
        # Sorted, so that the sums do not depend on the order of the rows.
        typical = np.sort(numbers[present & reference])
        typical = typical if len(typical) and np.ptp(typical) > 0 else np.sort(seen)
        whole = bool((seen == np.round(seen)).all())
        bounded = np.ptp(seen) == 0 or (whole and len(np.unique(seen)) <= _MOST_LEVELS)
        floor = 0.0 if seen.min() >= 0 else None
        return cls(
            name,
            centre=float(typical.mean()),
            scale=float(typical.std()) if np.ptp(typical) > 0 else 1.0,
            low=float(seen.min()) if bounded else floor,
            high=float(seen.max()) if bounded else None,
            whole=whole,
            dtype=str(values.dtype),
        )

    @classmethod
    def infer(cls, name: str, values: pd.Series, reference: np.ndarray) -> "Column":
        if reason := unusable_because(values):
            raise InputError(f"The column '{name}' {reason}. Correct it, or leave it out.")
        # A 0/1 column is a yes or a no, whatever its type.
        yes_no = is_numeric(values) and set(values.dropna().unique()[:3]) == {0, 1}
        if yes_no or not (is_numeric(values) or values.isna().all()):
            return cls.of_categories(name, values)
        return cls.of_numbers(name, values, reference)

    def reaching(self, distance: float) -> "Column":
        """The same column, with a scale wide enough that ``distance`` is encoded as only a few units."""
        return replace(self, scale=max(self.scale, distance / _MOST_UNITS))

    @property
    def level_spacing(self) -> float:
        """The encoded distance between the levels of a column with a few whole values; otherwise 0."""
        return 1 / self.scale if self.whole and self.high is not None and self.high != self.low else 0.0

    @property
    def encoded_bounds(self) -> tuple[float, float]:
        low, high = -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high
        return (low - self.centre) / self.scale, (high - self.centre) / self.scale

    @property
    def size(self) -> int:
        """The number of categories, or 0 for a number."""
        return len(self.categories or ())

    def encode(self, values: pd.Series, quiet: bool = False) -> np.ndarray:
        """Encode the values. A category that training never saw becomes NaN, with a warning unless ``quiet``."""
        if self.categories is None:
            numbers = as_floats(values)
            if (wrong := ~np.isfinite(numbers) & values.notna().to_numpy()).any():
                raise InputError(
                    f"The column '{self.name}' must hold numbers, but it has {quoted(values[wrong].unique(), 3)}. "
                    "Correct those cells, or empty them."
                )
            return (numbers - self.centre) / self.scale
        codes, distinct = pd.factorize(values)
        positions = positions_in(self.categories, map(plain, distinct))
        table = np.where(positions < 0, np.nan, positions)
        if not quiet and np.isnan(table).any():
            warnings.warn(self.on_unseen(values), stacklevel=2)
        return np.append(table, np.nan)[codes]

    def on_unseen(self, values: pd.Series) -> str:
        """A sentence that names the categories which training never saw, or "" if there are none."""
        distinct = values.dropna().drop_duplicates() if self.size else values[:0]
        unseen = distinct[np.isnan(self.encode(distinct, quiet=True))]
        note = f"The column '{self.name}' has {quoted(unseen)}, which training never saw. Read as gaps."
        return note if len(unseen) else ""

    def predictions(self, encoded: np.ndarray) -> np.ndarray:
        """Like `decode`, but a number is not rounded, since its best guess need not be whole."""
        if self.categories is not None:
            return np.asarray(self.decode(encoded))
        return np.clip(np.asarray(encoded, dtype=float) * self.scale + self.centre, self.low, self.high)

    def decode(self, encoded: np.ndarray) -> pd.Series:
        """Decode to values of the column's own type: whole if it was whole, and not negative if it never was."""
        if self.categories is not None:
            codes = np.where(np.isnan(encoded), -1, encoded).astype(int)
            values = pd.Series(np.array([*self.categories, None], dtype=object)[codes], name=self.name)
            if self.dtype == "category":
                return values.astype(pd.CategoricalDtype(self.categories))
            return values.infer_objects()
        numbers = self.predictions(encoded)
        values = pd.Series(np.round(numbers) + 0.0 if self.whole else numbers, name=self.name)
        if "int" in self.dtype.lower() and (values.abs() < 2**62).all():
            return values.astype("int64")
        return values


def require_columns(frame: pd.DataFrame, names: Sequence[str]) -> None:
    if missing := [name for name in names if name not in frame.columns]:
        raise InputError(
            f"The data lack the column {quoted(missing)}, which the model needs. "
            f"They have {quoted(frame.columns)}. Add or rename the columns."
        )


@dataclass(frozen=True)
class Encoder:
    columns: tuple[Column, ...]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def select(self, names: Sequence[str]) -> "Encoder":
        by_name = {column.name: column for column in self.columns}
        return Encoder(tuple(by_name[name] for name in names))

    def encode(self, frame: pd.DataFrame, quiet: bool = False) -> np.ndarray:
        """Encode the columns, found by name, as an array of shape (rows, columns)."""
        require_columns(frame, self.names)
        encoded = np.empty((len(frame), len(self.columns)))
        for index, column in enumerate(self.columns):
            encoded[:, index] = column.encode(frame[column.name], quiet)
        return encoded

    def decode(self, encoded: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(
            {column.name: column.decode(encoded[:, index]) for index, column in enumerate(self.columns)}
        )

    def to_list(self) -> list[dict[str, Any]]:
        return [asdict(column) for column in self.columns]

    @classmethod
    def from_list(cls, stored: Sequence[dict[str, Any]]) -> "Encoder":
        columns = (Column(**item) for item in stored)
        return cls(tuple(replace(column, categories=tuple(column.categories or ()) or None) for column in columns))
