"""The design matrix of the models that learn from the labelled rows alone: scaled numbers and one-hot categories.

Unlike `Encoder`, it treats all numeric columns at once, so that thousands of them cost little.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data.encoding import Column, Encoder, require_columns
from causalda_core.errors import InputError, quoted
from causalda_core.io.numeric import is_numeric

_FEWEST_COUNT_COLUMNS = 30
_LARGEST_COUNT_SHARE = 0.25
_FARTHEST = 50


@dataclass(frozen=True, eq=False)
class Matrix:
    """How a table becomes a design matrix. Its columns, or *slots*, are the numeric columns and then each category.

    Attributes:
        names: The table's columns.
        categories: The encoder of the columns that are not numeric.
        scaling: "standard" gives each number a mean of 0 and a spread of 1, and "range" puts it in 0-1. "counts" takes
            the square root of each count's share of its row, and only half evens out the columns' spreads, so that rare
            words stay faint.
        total: The median sum of a row of counts.
        mean, centre, scale: One value for each slot. A missing value is read as the mean.
        low, high: The range of each numeric column.
    """

    names: list[str]
    categories: Encoder
    scaling: str
    total: float
    mean: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, frame: pd.DataFrame, scaling: str = "auto") -> "Matrix":
        others = [name for name, dtype in frame.dtypes.items() if dtype.kind not in "iuf"]
        others = [name for name in others if not is_numeric(frame[name]) and frame[name].notna().any()]
        everywhere = np.full(len(frame), True)
        categories = Encoder(tuple(Column.infer(name, frame[name], everywhere) for name in others))
        numbers = _numbers(frame.drop(columns=others))
        filled = np.nan_to_num(numbers)
        if scaling == "auto":
            scaling = "counts" if _are_counts(filled) else "standard"
        total, none = float(np.median(filled.sum(axis=1))), np.empty(0)
        low, high = np.nan_to_num(np.fmin.reduce(numbers)), np.nan_to_num(np.fmax.reduce(numbers))
        matrix = cls(list(frame.columns), categories, scaling, total, none, none, none, low, high)
        return matrix._scaled_for(matrix._unscaled(frame, quiet=True))

    @property
    def numeric(self) -> list[str]:
        others = set(self.categories.names)
        return [name for name in self.names if name not in others]

    @property
    def design_sources(self) -> list[str]:
        """The column that each slot comes from."""
        return self.numeric + [column.name for column in self.categories.columns for _ in range(column.size)]

    @property
    def design_names(self) -> list[str]:
        return self.numeric + [f"{c.name} = {value}" for c in self.categories.columns for value in c.categories or ()]

    def encode(self, frame: pd.DataFrame, quiet: bool = False) -> np.ndarray:
        """The design matrix of a table, whose columns are found by name. One that never varied in training is 0."""
        require_columns(frame, self.names)
        design = self._unscaled(frame, quiet)
        np.copyto(design, self.mean, where=np.isnan(design))
        design -= self.centre
        design *= np.divide(1, self.scale, out=np.zeros_like(self.scale), where=self.scale > 0)
        return design.clip(-_FARTHEST, _FARTHEST, out=design).astype(np.float32, order="C")

    def decode(self, design: np.ndarray) -> pd.DataFrame:
        """Rows in the user's units and range. Counts are those of a row with the usual total."""
        design, start = design * self.scale + self.centre, len(self.low)
        numbers = design[:, :start]
        if self.scaling == "counts":
            numbers = np.square(numbers.clip(0))
            numbers *= self.total / numbers.sum(axis=1, keepdims=True).clip(1e-12)
        parts = [pd.DataFrame(numbers.clip(self.low, self.high), columns=self.numeric)]
        for column in self.categories.columns:
            parts.append(column.decode(design[:, start : start + column.size].argmax(axis=1).astype(float)))
            start += column.size
        return pd.concat(parts, axis=1)[self.names]

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in ("mean", "centre", "scale", "low", "high")}

    def to_dict(self) -> dict[str, Any]:
        """Everything but the `arrays`, for JSON."""
        categories = self.categories.to_list()
        return {"names": self.names, "categories": categories, "scaling": self.scaling, "total": self.total}

    @classmethod
    def from_dict(cls, stored: dict[str, Any], arrays: dict[str, np.ndarray]) -> "Matrix":
        return cls(
            stored["names"], Encoder.from_list(stored["categories"]), stored["scaling"], stored["total"], **arrays
        )

    def _unscaled(self, frame: pd.DataFrame, quiet: bool) -> np.ndarray:
        numbers = _numbers(frame[self.numeric])
        if self.scaling == "counts":
            if (negative := (numbers < 0).any(axis=0)).any():
                raise InputError(
                    f"The column {quoted(np.array(self.numeric)[negative])} has negative values, but the columns are "
                    "read as counts. Correct them, or fit with scaling='standard'."
                )
            numbers = np.sqrt(numbers / np.nansum(numbers, axis=1, keepdims=True).clip(1e-300))
        codes = self.categories.encode(frame, quiet)
        one_hot = [
            np.where(np.isnan(cells[:, None]), np.nan, cells[:, None] == np.arange(column.size))
            for column, cells in zip(self.categories.columns, codes.T, strict=True)
        ]
        return np.hstack([numbers, *one_hot])

    def _scaled_for(self, design: np.ndarray) -> "Matrix":
        count = len(self.low)
        design[:, np.isnan(design).all(axis=0)] = 0
        mean, spread, varies = np.nanmean(design, 0), np.nanstd(design, 0), np.nanmax(design, 0) > np.nanmin(design, 0)
        centre, scale = mean.copy(), np.where(np.arange(len(mean)) < count, spread, 0.5)
        if self.scaling == "range":
            centre[:], scale[:] = np.nanmin(design, 0), np.nanmax(design, 0) - np.nanmin(design, 0)
        elif self.scaling == "counts" and varies[:count].any():
            scale[:count] = np.sqrt(spread[:count] * spread[:count][varies[:count]].mean())
        return replace(self, mean=mean, centre=centre, scale=scale * varies)


def _numbers(frame: pd.DataFrame) -> np.ndarray:
    if all(dtype.kind in "biuf" for dtype in set(frame.dtypes)):
        numbers = frame.to_numpy(dtype=float, na_value=np.nan)
        if not np.isinf(numbers).any():
            return numbers
    return Encoder(tuple(Column(name) for name in frame.columns)).encode(frame)  # which names what is wrong


def _are_counts(numbers: np.ndarray) -> bool:
    """Whether the columns look like counts, as of words: they are many, never negative, and mostly 0."""
    if numbers.shape[1] < _FEWEST_COUNT_COLUMNS or numbers.min() < 0 or np.count_nonzero(numbers) > numbers.size / 2:
        return False
    sums = numbers.sum(axis=0)
    return bool(sums.max() < _LARGEST_COUNT_SHARE * sums.sum())
