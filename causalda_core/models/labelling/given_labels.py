"""Reading a target's labels as people type them, and naming those that look like slips before they are learned."""

from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Any, Literal

import numpy as np
import pandas as pd

from causalda_core.data.encoding import MOST_CATEGORIES, Column
from causalda_core.data.labels import FEWEST_LABELS, may_mean_unknown, with_gaps
from causalda_core.data.outliers import looks_like_a_code
from causalda_core.errors import InputError, counted, quoted
from causalda_core.io.numeric import as_floats
from causalda_core.names import folded, merged, plain, positions_in, spelling

_ALIKE = 0.75
"""Two names with this share of their letters in common may be one, mistyped."""
_FAR, _FARTHEST = 4, 30
"""In the sources' standard deviations: how far beyond their range a number is odd, and how far it is a slip."""
_OTHER_UNITS = 50
"""A number that is so many times the sources' usual size, or as much smaller, is in other units."""


@dataclass(frozen=True)
class OddLabels:
    """Some labels that may be slips.

    Attributes:
        rows: Their positions.
        message: What is odd about them.
        by_default: What `adapt` does unless it is told to learn them. It warns if it does not refuse.
    """

    rows: list[int]
    message: str
    by_default: Literal["refuse", "leave out", "learn"]

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True, eq=False)
class GivenLabels:
    """A label for each row: a class as the model spells it, or a number, or else a missing value."""

    values: pd.Series
    column: Column
    odd: list[OddLabels]

    @classmethod
    def read(cls, labels: pd.Series, column: Column, of_sources: np.ndarray) -> "GivenLabels":
        """``of_sources`` has the encoded values that a numeric label takes in the sources."""
        values = with_gaps(labels.reset_index(drop=True).astype(object))
        blank = [value for value in values.dropna().unique() if _is_blank(value, column)]
        values = values.mask(values.isin(blank))
        if column.categories:
            values = _as_classes(values, column.categories)
            return cls(values, column, _odd_classes(values, column.categories))
        column.encode(values)  # refuses text
        numbers = as_floats(values)
        return cls(pd.Series(numbers), column, _odd_numbers(numbers, of_sources * column.scale + column.centre, column))

    def without(self, odd: list[OddLabels]) -> "GivenLabels":
        rows = [row for some in odd for row in some.rows]
        return replace(self, values=self.values.mask(self.values.index.isin(rows)))

    @property
    def new_classes(self) -> list[Any]:
        known = self.column.categories or ()
        distinct = self.values.dropna().unique().tolist() if known else []
        new = [name for name, position in zip(distinct, positions_in(known, distinct), strict=True) if position < 0]
        if len(known) + len(new) > MOST_CATEGORIES:
            raise InputError(f"These labels add {len(new):,} classes, and at most {MOST_CATEGORIES} work. Check them.")
        return sorted(new, key=lambda name: (isinstance(name, str), name))

    def encoded(self) -> np.ndarray:
        """NaN where there is none. The `new_classes` are numbered after the others."""
        known = self.column.categories
        column = replace(self.column, categories=(*known, *self.new_classes)) if known else self.column
        return column.encode(self.values)


def _is_blank(value: Any, column: Column) -> bool:
    """Whether it is a word for "no label", such as "?", and not one of the classes."""
    if not isinstance(value, str) or positions_in(column.categories or (), [value])[0] >= 0:
        return False
    return not value.strip() or (may_mean_unknown(value) and not _is_number(value))


def _as_classes(values: pd.Series, classes: tuple[Any, ...]) -> pd.Series:
    """Each known class as the model spells it, and each new one as text or as a number, like the known ones."""
    values = merged(values.map(lambda value: value.strip() if isinstance(value, str) else value, na_action="ignore"))
    distinct, numeric = list(map(plain, values.dropna().unique())), not any(isinstance(c, str) for c in classes)

    def spelt(value: Any, position: int) -> Any:
        if position >= 0:
            return classes[position]
        if not (numeric and _is_number(value)):
            return spelling(value)
        return int(float(value)) if isinstance(classes[0], int) and float(value).is_integer() else float(value)

    names = dict(zip(distinct, map(spelt, distinct, positions_in(classes, distinct)), strict=True))
    return pd.Series([None if pd.isna(value) else names[plain(value)] for value in values], dtype=object)


def _odd_classes(values: pd.Series, classes: tuple[Any, ...]) -> list[OddLabels]:
    counts, odd, accepted = values.value_counts(), [], list(classes)
    all_new = counts.sum() >= FEWEST_LABELS and (positions_in(classes, counts.index) < 0).all()
    for name in counts.index[positions_in(classes, counts.index) < 0]:  # the commonest first
        rows = np.flatnonzero(values == name).tolist()
        subject = f"The label '{spelling(name)}', in {_places(rows)},"
        if (meant := _meant(name, accepted)) is not None:
            odd.append(OddLabels(rows, f"{subject} looks like '{spelling(meant)}' mistyped.", "refuse"))
        elif may_mean_unknown(name) or spelling(name) == "-1":
            odd.append(OddLabels(rows, f"{subject} looks like a code for a missing label.", "refuse"))
        elif isinstance(classes[0], bool) or all(_is_number(known) != _is_number(name) for known in classes):
            odd.append(OddLabels(rows, f"{subject} is unlike the classes {quoted(map(spelling, classes))}.", "refuse"))
        elif all_new:  # they are probably the known classes, in other words
            known = quoted(map(spelling, classes))
            odd.append(
                OddLabels(rows, f"The class '{spelling(name)}' is new, and no label is one of {known}.", "refuse")
            )
        else:
            odd.append(OddLabels(rows, f"{subject} is a class that no source has.", "learn"))
            accepted.append(name)
    return odd


def _meant(name: Any, classes: list[Any]) -> Any:
    """The one class of which this name is the start, or is nearly the same. Names may well differ in a digit alone."""
    text = folded(name)

    def likeness(known: str) -> float:
        if _is_number(text) or (
            [*filter(str.isalpha, text)] == [*filter(str.isalpha, known)] and _has_digits(text, known)
        ):
            return 0.0
        return 1.0 if known.startswith(text) else SequenceMatcher(None, text, known).ratio()

    found = np.array([likeness(folded(known)) for known in classes])
    return classes[found.argmax()] if found.max() >= _ALIKE and (found == found.max()).sum() == 1 else None


def _odd_numbers(numbers: np.ndarray, of_sources: np.ndarray, column: Column) -> list[OddLabels]:
    """A few slips among good labels are left out. If most look like slips, the user must say which they are."""
    known, sizes = np.isfinite(numbers), np.abs(numbers)
    if not known.any():
        return []
    low, high, usual = of_sources.min(), of_sources.max(), np.median(np.abs(of_sources))
    beyond = np.maximum(low - numbers, numbers - high) / column.scale
    slip = (beyond > _FARTHEST) | ((beyond > _FAR) & (sizes > _OTHER_UNITS * usual) & (usual > 0))
    apart = (beyond > _FAR) | ((numbers < 0) & (low >= 0) & (len(np.unique(numbers[numbers < 0])) == 1))
    slip[apart] |= looks_like_a_code(numbers[apart])
    tiny = (sizes > 0) & (_OTHER_UNITS * sizes < usual)
    slip |= tiny & ((numbers < low / _FAR) & (low > 0) | (tiny.sum() >= _FAR and (tiny | (sizes == 0))[known].all()))
    far = ~slip & ((beyond > _FAR) | ((beyond > 0) & (np.nanmedian(beyond) > 1)))

    def named(which: np.ndarray, guess: str) -> str:
        rows, span = np.flatnonzero(which).tolist(), f"{low:z.4g} to {high:z.4g}"
        found = quoted(dict.fromkeys(map(spelling, numbers[which])), 4)
        return f"'{column.name}' is {found} in {_places(rows)}, but the sources have {span}. {guess}"

    action: Literal["refuse", "leave out"] = "refuse" if 2 * slip.sum() >= known.sum() else "leave out"
    odd = []
    if slip.any():
        odd.append(
            OddLabels(np.flatnonzero(slip).tolist(), named(slip, "That looks like other units, or a slip."), action)
        )
    if far.any():
        odd.append(OddLabels(np.flatnonzero(far).tolist(), named(far, "Check the units."), "learn"))
    return odd


def _places(rows: list[int]) -> str:
    return f"row {rows[0] + 1:,}" if len(rows) == 1 else f"{counted(len(rows), 'row')} from row {rows[0] + 1:,}"


def _is_number(value: Any) -> bool:
    return bool(np.isfinite(pd.to_numeric(spelling(value), errors="coerce")))


def _has_digits(*texts: str) -> bool:
    return any(map(str.isdigit, "".join(texts)))
