"""Changes to a table that the user asks for: new columns, codes read as gaps, and rows left out.

A step is a dict that JSON can hold, so that a project can keep its steps, repeat them on new files, and undo them.
"""

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data.encoding import as_floats, is_numeric, spelling
from causalda_core.data.reading import Table
from causalda_core.data.roles import merged
from causalda_core.errors import InputError, counted, quoted

Step = dict[str, Any]
DATE_PARTS = ("year", "season", "month", "year and month")
DATE = r"(?:\d{4}[-./]\d\d?[-./]\d|\d\d?[-./ ](?:\d\d?|[A-Za-z]{3,9})[-./ ]\d\d)"
"""How the usual dates start."""
_SEASONS = ["Dec-Feb", "Mar-May", "Jun-Aug", "Sep-Nov"]
_SHORT_DATE = re.compile(r"(\d{1,2})[-./](\d{1,2})[-./]\d{2,4}\b")
_A_YEAR = re.compile(r"\d{4}|\d[-./ ]\w+[-./ ]\d\d")


def applied(table: Table, steps: Sequence[Step]) -> Table:
    """Each step adds a note that says what it did."""
    for step in steps:
        if missing := [name for name in step.get("columns", [step.get("column")]) if name not in table.frame]:
            raise InputError(f"An earlier change needs the column {quoted(missing)}. Undo it, or add the column.")
        frame, note = _applied(table.frame, step)
        if frame.empty:
            raise InputError("That would leave no rows.")
        table = replace(table, frame=frame.reset_index(drop=True), notes=[*table.notes, note])
    return table


def changes_cells(step: Step) -> bool:
    """Whether a step changes values or makes a column, and so must be repeated on new rows. The others drop rows."""
    return step["do"] not in ("drop", "unrepeat")


def _applied(frame: pd.DataFrame, step: Step) -> tuple[pd.DataFrame, str]:
    match step:
        case {"do": "gaps", "column": column, "value": value}:
            coded = frame[column] == value
            note = f"Read {spelling(value)} in '{column}' as a gap, {counted(int(coded.sum()), 'time')}."
            return frame.assign(**{column: frame[column].mask(coded)}), note
        case {"do": "drop", "column": column, "values": values}:
            gone = frame[column].isna() if not values else _spelt(frame[column]).str.casefold().isin(_folded(values))
            which = f"is {quoted(values)}" if values else "is missing"
            return frame[~gone], f"Left out {counted(int(gone.sum()), 'row')} whose '{column}' {which}."
        case {"do": "unrepeat", "columns": columns, "domain": domain, "targets": targets}:
            gone = repeats_of_other_domains(frame[columns], merged(_spelt(frame[domain])), targets)
            return frame[~gone], f"Left out {counted(int(gone.sum()), 'row')} that another domain also has."
        case {"do": "date", "column": column, "part": part, "day_first": day_first}:
            made = date_part(frame[column], part, day_first)
        case {"do": "ranges", "column": column, "cuts": cuts}:
            made = ranges(frame[column], cuts)
        case {"do": "group", "column": column, "groups": groups}:
            made = grouped(frame[column], groups)
        case _:
            raise InputError("This project has a change that this release does not know. Upgrade causalda.")
    if (name := step["name"]) in frame:
        raise InputError(f"There is a column '{name}' already. Give the new one another name.")
    return frame.assign(**{name: made}), f"Made the column '{name}' from '{column}'."


def repeats_of_other_domains(rows: pd.DataFrame, domain: pd.Series, targets: Sequence[str]) -> pd.Series:
    """Whether each row equals one that a target has, or an earlier domain. Rows with many gaps agree by chance."""
    keys = pd.util.hash_pandas_object(rows, index=False)
    order = np.argsort(~domain.isin(targets).to_numpy(), kind="stable")
    kept_in = domain.iloc[order].groupby(keys).transform("first").reindex(domain.index)
    return (kept_in != domain) & ~domain.isin(targets) & (rows.notna().mean(axis=1) >= 0.75)


def date_part(values: pd.Series, part: str, day_first: bool | None = None) -> pd.Series:
    """Whether the day comes first is worked out from the dates, and must be said where they cannot tell."""
    if is_numeric(values) and values.dropna().between(20_000, 80_000).all():  # a spreadsheet's count of days
        values = pd.to_datetime(values // 1, unit="D", origin="1899-12-30").dt.strftime("%Y-%m-%d")
    codes, texts = pd.factorize(_spelt(values))
    pairs = np.array([found.groups() for text in texts if (found := _SHORT_DATE.match(text))], int).reshape(-1, 2)
    shown = [bool(order) for order, side in ((1, 0), (0, 1)) if (pairs[:, side] > 12).any()]
    if len({*shown, day_first} - {None}) > 1:
        raise InputError(
            f"Not every date in '{values.name}' has the {'day' if day_first else 'month'} first. Check the order."
        )
    if day_first is None and not shown and part != "year" and (pairs[:, 0] != pairs[:, 1]).any():
        raise InputError(f"A date such as '{texts[0]}' could have the day or the month first. Say which.")
    # Each is the local date as written, whatever its time zone.
    local = texts.str.replace(r"(?<=:\d\d)(\.\d+)?\s*(Z|UTC|[-+]\d\d:?\d\d)$", "", regex=True)
    year_first = local.str.match(r"\d{4}")
    with warnings.catch_warnings(action="ignore"):
        read = [pd.to_datetime(local, format="mixed", dayfirst=first, errors="coerce") for first in (False, True)]
    dates = read[bool(day_first or any(shown))].where(~year_first, read[0])
    if (wrong := dates.isna() | ~texts.str.contains(_A_YEAR)).any():
        raise InputError(f"'{values.name}' has {quoted(texts[wrong], 3)}, which is no date. Correct it, or use ranges.")
    forms = {"year": "%Y", "month": "%m", "year and month": "%Y-%m"}
    names = np.array(_SEASONS)[dates.month % 12 // 3] if part == "season" else dates.strftime(forms[part])
    return pd.Series(np.array([*names, None], object)[codes], values.index, dtype="str")


def ranges(values: pd.Series, cuts: Sequence[float]) -> pd.Series:
    """Each cut is the top of its range."""
    if not is_numeric(values):
        raise InputError(f"'{values.name}' does not hold numbers, so it has no ranges. Group its values instead.")
    if not (cuts := sorted(set(cuts))):
        raise InputError("Give at least one number to cut at.")
    numbers, shown = as_floats(values), [f"{cut:.12g}" for cut in cuts]
    names = [f"up to {shown[0]}", *(f"over {low}, up to {high}" for low, high in pairwise(shown)), f"over {shown[-1]}"]
    return pd.Series(np.array(names)[np.searchsorted(cuts, numbers)], values.index, dtype="str").mask(np.isnan(numbers))


def cuts_in(text: str) -> list[float]:
    try:
        cuts = [float(word) for word in re.split(r"[;\s]+|,\s+", text.strip()) if word]
    except ValueError:
        cuts = []
    if not cuts or not np.isfinite(cuts).all():
        raise InputError("Write the numbers to cut at with a decimal point, and spaces between them: 18 40.5 65")
    return cuts


def grouped(values: pd.Series, groups: Mapping[str, str]) -> pd.Series:
    """A value that is in no group is one of its own."""
    spelt = _spelt(values)
    return spelt.map(groups).fillna(spelt).astype("str")


def _spelt(values: pd.Series) -> pd.Series:
    codes, different = pd.factorize(values)
    return pd.Series(np.array([*map(spelling, different), None], object)[codes], values.index, dtype="str")


def _folded(values: Sequence[str]) -> list[str]:
    return [value.casefold() for value in values]
