"""Operations: the changes to a table that the user asks for.

An operation is a dict that JSON can hold, so that a project can store it, repeat it on new files, and undo it. Its key
"do" gives its kind:

    gaps, numbers, respell, fill    mend the cells of "column"
    date, ranges, group             make the new column "name" from "column"
    drop, unrepeat                  leave rows out
"""

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data.roles import Roles
from causalda_core.data.transforms.stray_cells import as_numbers, respelled
from causalda_core.errors import InputError, counted, quoted
from causalda_core.io.numeric import as_floats, is_numeric
from causalda_core.io.tables.reading import Table
from causalda_core.names import folded, merged, positions_in, spelling

Operation = dict[str, Any]
DATE_PARTS = ("year", "season", "month", "year and quarter", "year and month")
PERIODS = ("year", "year and quarter", "year and month")
"""The parts that follow each other in time, where the others come round again."""
DATE = r"(?:\d{4}[-./]\d\d?[-./]\d|\d\d?[-./ ](?:\d\d?|[A-Za-z]{3,9})[-./ ]\d\d)"
"""How the usual dates start."""
_SEASONS = ["Dec-Feb", "Mar-May", "Jun-Aug", "Sep-Nov"]
_SHORT_DATE = re.compile(r"(\d{1,2})[-./](\d{1,2})[-./]\d{2,4}\b")
_A_YEAR = re.compile(r"\d{4}|\d[-./ ]\w+[-./ ]\d\d")


def applied(table: Table, operations: Sequence[Operation]) -> Table:
    """The table after the operations, with a note from each that says what it did."""
    for operation in operations:
        if missing := missing_columns(operation, table.frame):
            raise InputError(f"An earlier change needs the column {quoted(missing)}. Undo it, or add the column.")
        frame, note = _applied(table.frame, operation)
        if frame.empty:
            raise InputError("That would leave no rows.")
        filled = operation["column"] if operation["do"] == "fill" else None
        absent = {name: stems for name, stems in table.absent.items() if name != filled}
        table = replace(table, frame=frame.reset_index(drop=True), notes=[*table.notes, note], absent=absent)
    return table


def changes_cells(operation: Operation) -> bool:
    """Whether an operation mends cells or makes a column, and so must be repeated on new rows."""
    return operation["do"] not in ("drop", "unrepeat")


def missing_columns(operation: Operation, frame: pd.DataFrame) -> list[str]:
    """The columns that an operation needs and a table lacks."""
    needed = [*operation.get("columns", [operation.get("column")]), *filter(None, [operation.get("domain")])]
    return [name for name in needed if name not in frame]


def described(operation: Operation) -> str:
    """What an operation does, in a few words that can follow "Undo:"."""
    column = operation.get("column")
    match operation:
        case {"do": "gaps"}:
            return f"read {_codes_text(operation)} in '{column}' as a gap"
        case {"do": "numbers"}:
            return f"read '{column}' as numbers"
        case {"do": "respell"}:
            return f"merge spellings in '{column}'"
        case {"do": "fill"}:
            return f"fill '{column}' with file names"
        case {"do": "drop", "values": values}:
            return f"leave out rows whose '{column}' is {quoted(values, 3) if values else 'missing'}"
        case {"do": "unrepeat"}:
            return "leave out repeated rows"
    return f"make '{operation.get('name')}' from '{column}'"


def origins(operations: Sequence[Operation], column: str | None) -> list[str]:
    """A column, the one that it was made from, and so on back to a column of the files."""
    chain = [] if column is None else [column]
    for operation in reversed(operations):
        if chain and operation.get("name") == chain[-1]:
            chain.append(operation["column"])
    return chain


def label_columns(operations: Sequence[Operation], roles: Roles) -> list[str]:
    """The label, and the columns that reveal it because it was made from them, or they from it."""
    columns = origins(operations, roles.label)
    for operation in operations:
        if "name" in operation and operation["column"] in columns and operation["name"] not in columns:
            columns.append(operation["name"])
    return [name for name in columns if name != roles.domain]


def with_operation(operations: Sequence[Operation], operation: Operation) -> list[Operation]:
    """Add an operation. One that mends cells goes before those that read its column, so that they see the result."""
    mends = changes_cells(operation) and "name" not in operation and "within" not in operation
    readers = [
        at
        for at, other in enumerate(operations)
        if mends and other.get("column") == operation["column"] and ("name" in other or operation["do"] == "numbers")
    ]
    at = min(readers, default=len(operations))
    return [*operations[:at], operation, *operations[at:]]


def sparing_targets(operations: Sequence[Operation], roles: Roles) -> list[Operation]:
    """Adjust the operations to these roles, so that none drops a target's row or reads a held-out label.

    A "drop" by label is limited to the sources, and moves to the end if a later operation changes the domain column.
    An "unrepeat" does not compare the columns that reveal the label.
    """
    hidden, targets = label_columns(operations, roles), sorted(roles.targets)
    in_place, postponed = list[Operation](), list[Operation]()
    for at, operation in enumerate(operations):
        column = operation.get("column")
        if operation["do"] == "drop" and column != roles.domain and (column in hidden or "targets" in operation):
            changed_later = [later.get("name", later["column"]) for later in operations[at:] if changes_cells(later)]
            destination = postponed if roles.domain in changed_later else in_place
            destination.append(operation | {"domain": roles.domain, "targets": targets})
            continue
        if operation["do"] == "unrepeat":
            operation = {key: value for key, value in operation.items() if key != "unread"}
            if unread := [name for name in operation["columns"] if name in hidden]:
                operation["unread"] = unread
            if operation["domain"] == roles.domain and sorted(operation["targets"]) != targets:
                operation["targets"] = targets
        in_place.append(operation)
    return [*in_place, *postponed]


def _applied(frame: pd.DataFrame, operation: Operation) -> tuple[pd.DataFrame, str]:
    match operation:
        case {"do": "gaps", "column": column}:
            coded = frame[column].isin(_codes(operation))
            if "within" in operation:  # new rows may lack the domain column
                domain, name = operation["within"]
                coded &= in_domains(frame[domain], [name]) if domain in frame else False
            note = f"Read {_codes_text(operation)} in '{column}' as a gap, {counted(int(coded.sum()), 'time')}."
            return frame.assign(**{column: frame[column].mask(coded)}), note
        case {"do": "numbers", "column": column, "decimal": decimal}:
            numbers = frame[column] if is_numeric(frame[column]) else as_numbers(frame[column], decimal)
            note = f"Read '{column}' as numbers: a limit such as <5 as its number, and other text as a gap."
            return frame.assign(**{column: numbers}), note
        case {"do": "respell", "column": column, "spellings": spellings}:
            note = f"Read {quoted(spellings)} in '{column}' as {quoted(dict.fromkeys(spellings.values()))}."
            return frame.assign(**{column: respelled(frame[column], spellings)}), note
        case {"do": "fill", "column": column, "from": file_column, "files": stems}:
            note = f"{quoted(stems)}: There is no '{column}', so the file's name stands in for it."
            if file_column not in frame:  # new rows need not come from several files
                return frame, note
            filled = _spelt(frame[column]).mask(frame[file_column].isin(stems), _spelt(frame[file_column]))
            return frame.assign(**{column: filled}), note
        case {"do": "drop", "column": column, "values": values}:
            dropped = frame[column].isna()
            if values:
                dropped = _spelt(frame[column]).str.casefold().isin([value.casefold() for value in values])
            which = f"is {quoted(values)}" if values else "is missing"
            if operation.get("targets"):
                dropped &= ~in_domains(frame[operation["domain"]], operation["targets"])
                which += ", in the sources only"
            return frame[~dropped], f"Left out {counted(int(dropped.sum()), 'row')} whose '{column}' {which}."
        case {"do": "unrepeat", "columns": columns, "domain": domain, "targets": targets}:
            compared = [name for name in columns if name not in operation.get("unread", ())]
            dropped = repeats_of_other_domains(frame[compared], merged(_spelt(frame[domain])), targets)
            return frame[~dropped], f"Left out {counted(int(dropped.sum()), 'row')} that another domain also has."
        case {"do": "date", "column": column, "part": part, "day_first": day_first}:
            new_column = date_part(frame[column], part, day_first)
        case {"do": "ranges", "column": column, "cuts": cuts}:
            new_column = ranges(frame[column], cuts)
        case {"do": "group", "column": column, "groups": groups}:
            new_column = grouped(frame[column], groups, operation.get("others"))
        case _:
            raise InputError("This project has a change that this release does not know. Upgrade causalda.")
    if (name := operation["name"]) in frame:
        raise InputError(f"There is a column '{name}' already. Give the new one another name.")
    return frame.assign(**{name: new_column}), f"Made the column '{name}' from '{column}'."


def repeats_of_other_domains(rows: pd.DataFrame, domain: pd.Series, targets: Sequence[str]) -> pd.Series:
    """Whether each source row equals one in a target or in an earlier domain.

    A row with many missing values could agree by chance, and never counts.
    """
    keys = pd.util.hash_pandas_object(rows, index=False)
    order = np.argsort(~domain.isin(targets).to_numpy(), kind="stable")
    kept_in = domain.iloc[order].groupby(keys).transform("first").reindex(domain.index)
    return (kept_in != domain) & ~domain.isin(targets) & (rows.notna().mean(axis=1) >= 0.75)


def date_part(values: pd.Series, part: str, day_first: bool | None = None) -> pd.Series:
    """One of `DATE_PARTS` of each date. ``day_first`` is needed only if the dates themselves do not show the order."""
    if is_numeric(values) and values.dropna().between(20_000, 80_000).all():  # a spreadsheet's count of days
        values = pd.to_datetime(values // 1, unit="D", origin="1899-12-30").dt.strftime("%Y-%m-%d")
    codes, texts = pd.factorize(_spelt(values))
    pairs = np.array([match.groups() for text in texts if (match := _SHORT_DATE.match(text))], int).reshape(-1, 2)
    # A number over 12 must be the day, and so shows whether the day comes first.
    orders = [place == 0 for place in (0, 1) if (pairs[:, place] > 12).any()]
    if len({*orders, day_first} - {None}) > 1:
        raise InputError(
            f"Not every date in '{values.name}' has the {'day' if day_first else 'month'} first. Check the order."
        )
    if day_first is None and not orders and part != "year" and (pairs[:, 0] != pairs[:, 1]).any():
        raise InputError(f"A date such as '{texts[0]}' could have the day or the month first. Say which.")
    # Each is the local date as written, whatever its time zone.
    local = texts.str.replace(r"(?<=:\d\d)(\.\d+)?\s*(Z|UTC|[-+]\d\d:?\d\d)$", "", regex=True)
    year_first = local.str.match(r"\d{4}")
    with warnings.catch_warnings(action="ignore"):
        parsed = [pd.to_datetime(local, format="mixed", dayfirst=first, errors="coerce") for first in (False, True)]
    dates = parsed[bool(day_first or any(orders))].where(~year_first, parsed[0])
    if (wrong := dates.isna() | ~texts.str.contains(_A_YEAR)).any():
        raise InputError(f"'{values.name}' has {quoted(texts[wrong], 3)}, which is no date. Correct it, or use ranges.")
    forms = {"year": "%Y", "month": "%m", "year and month": "%Y-%m"}
    if part == "year and quarter":
        names = dates.to_period("Q").astype(str)
    else:
        names = np.array(_SEASONS)[dates.month % 12 // 3] if part == "season" else dates.strftime(forms[part])
    return pd.Series(np.array([*names, None], object)[codes], values.index, dtype="str")


def ranges(values: pd.Series, cuts: Sequence[float]) -> pd.Series:
    """The name of the range that each number falls in. Each cut is the top of its range."""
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


def grouped(values: pd.Series, groups: Mapping[str, str], others: Sequence[str] | None = None) -> pd.Series:
    """Replace each value by its group's name. A value in no group keeps its own.

    ``others`` are the values that were in no group when the operation was made. If they are given, a new value is first
    matched to a known one, whatever its case and spaces.
    """
    spelt = _spelt(values)
    if others is not None:
        known, distinct = [*groups, *others], spelt.dropna().unique()
        meant = {text: known[at] for text, at in zip(distinct, positions_in(known, distinct), strict=True) if at >= 0}
        spelt = spelt.map(meant).fillna(spelt)
    return spelt.map(groups).fillna(spelt).astype("str")


def _spelt(values: pd.Series) -> pd.Series:
    """Each value as text, by its `spelling`. Missing values stay missing."""
    codes, different = pd.factorize(values)
    return pd.Series(np.array([*map(spelling, different), None], object)[codes], values.index, dtype="str")


def in_domains(domain: pd.Series, names: Sequence[str]) -> pd.Series:
    """Whether each row is in one of the named domains, whatever the case and spaces."""
    spelt, wanted = _spelt(domain), set(map(folded, names))
    return spelt.isin([name for name in spelt.dropna().unique() if folded(name) in wanted])


def _codes(operation: Operation) -> list[Any]:
    """The codes of a "gaps" operation, which has either one "value" or several "values"."""
    return operation["values"] if "values" in operation else [operation["value"]]


def _codes_text(operation: Operation) -> str:
    return quoted(map(spelling, _codes(operation)), 4).replace("'", "")
