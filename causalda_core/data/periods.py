"""Domains that are periods: their order."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from causalda_core.errors import InputError, quoted
from causalda_core.names import positions_in

_RANGE = re.compile(r"(?:over \S+, )?up to (-?\d[\d.e+-]*)|over \S+")
"""The names that the app gives to the ranges of a number."""


def period_order(ordered: Any, domain: Any, names: Sequence[Any]) -> list[int] | None:
    """The positions of ``names`` from the first period to the last, or None if the domains have no order.

    Args:
        ordered: True, False, the names in order, or None, which is True for an ordered categorical.
        names: The domains, as the rows first name them.
    """
    kind = getattr(domain, "dtype", None)
    is_categorical = isinstance(kind, pd.CategoricalDtype) and bool(kind.ordered)
    if pd.api.types.is_list_like(ordered):
        return _as_listed(list(ordered), names)
    if ordered is not None and not pd.api.types.is_bool(ordered):
        raise InputError(f"ordered must be True, False, or a list of the domains in order, but it is {ordered!r}.")
    if not (is_categorical if ordered is None else ordered):
        return None
    return _as_listed(list(kind.categories), names) if is_categorical and kind else natural_order(names)


def natural_order(names: Sequence[Any]) -> list[int]:
    """Numbers and dates are sorted, and so are texts such as "week 9" or "Q1 2024". Others keep their order."""
    places = range(len(names))
    if all(isinstance(name, str) for name in names):
        if all(tops := [_RANGE.fullmatch(name) for name in names]):
            return sorted(places, key=[float(top[1] or "inf") if top else 0 for top in tops].__getitem__)
        keys = [_numbers_in(name) for name in names]
        alike = len({re.sub(r"(^-)?\d+(\.\d+)?", "", name) for name in names}) == 1
        return sorted(places, key=keys.__getitem__) if alike and all(keys) else list(places)
    try:
        return sorted(places, key=names.__getitem__)
    except TypeError:
        return list(places)


def _numbers_in(name: str) -> list[float]:
    """The numbers, with a year first. Empty for a date such as 03/04/2024, which can be read in two ways."""
    if re.fullmatch(r"-?\d+(\.\d+)?", name):
        return [float(name)]
    parts = re.findall(r"\d+", name)
    if len(parts) > 1 and len(parts[-1]) == 4 and len(parts[0]) < 4:
        parts = parts[::-1] if len(parts) == 2 else []
    return list(map(float, parts))


def _as_listed(listed: Sequence[Any], names: Sequence[Any]) -> list[int]:
    places = positions_in(listed, names)
    if lacking := [name for name, place in zip(names, places, strict=True) if place < 0]:
        raise InputError(f"The order of the periods lacks {quoted(lacking)}. List every domain, the earliest first.")
    return [int(place) for place in places.argsort()]
