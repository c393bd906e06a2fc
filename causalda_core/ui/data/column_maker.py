"""The form that makes domains or classes from a column."""

from typing import Any

import pandas as pd
import streamlit as st

from causalda_core.data.transforms import operations
from causalda_core.errors import InputError
from causalda_core.io.numeric import is_numeric
from causalda_core.io.tables.reading import Table
from causalda_core.names import merged, spelling
from causalda_core.workspace.store.project import Project
from causalda_core.workspace.views import data_overview

_ROLES = {"domain": "Domains", "label": "Classes for a label"}
_WAYS = {"date": "By date", "ranges": "By ranges", "group": "By grouping values"}
_DAY_FIRST = {None: "Work it out", True: "Day first", False: "Month first"}
_MOST_GROUPED, _PREVIEWED = 200, 20_000


def column_maker(project: Project) -> None:
    frame = project.table().frame
    first, second, third = st.columns(3)
    role = first.selectbox("Make", _ROLES, format_func=_ROLES.__getitem__)
    column = second.selectbox("From the column", frame.columns, None)
    if column is None:
        st.caption("Cut a date into years or seasons, a number into ranges, or gather values into groups.")
        return
    # Held-out labels must not steer the cuts or the groups.
    visible = data_overview.overview(project).visible(column, as_label=role == "label")
    visible = merged(visible) if project.manifest().roles.merge else visible
    values = visible.iloc[:: 1 + len(visible) // _PREVIEWED]
    way = third.selectbox("How", _WAYS, list(_WAYS).index(_likely_way(values)), _WAYS.__getitem__, key=f"way-{column}")
    left, right = st.columns([2, 1])
    with left:
        operation = {"do": way, "column": column} | _details(way, values if way != "group" else visible)
        name = f"{column} {operation.get('part', 'group' if role == 'domain' else 'class')}"
        operation["name"] = " ".join(st.text_input("Name of the new column", name).split()) or name
    new_column = operations.applied(Table(frame.loc[values.index], []), [operation]).frame[operation["name"]]
    shares = new_column.value_counts(normalize=True).sort_index().rename("share").reset_index()
    percent = {"share": st.column_config.NumberColumn(format="percent")}
    right.dataframe(
        shares,
        column_config=percent,
        hide_index=True,
        height=min(210, 38 + 35 * len(shares)),
        alt="The new column's values",
    )
    if len(visible) < len(frame):
        right.caption("In the sources only: the targets' labels are held out.")
    if role == "domain" and new_column.hasnans:
        left.caption("Rows with a gap here have no domain, and will be left out.")
    if left.button(f"Make it the {role}", type="primary"):
        data_overview.make_column(project, operation, role)
        st.rerun()


def _likely_way(values: pd.Series) -> str:
    if is_numeric(values):
        return "ranges"
    return "date" if values.dropna()[:9].astype(str).str.match(operations.DATE).all() else "group"


def _details(way: str, values: pd.Series) -> dict[str, Any]:
    """Draw the fields for one way of making a column, and return the operation's other keys."""
    if way == "date":
        left, right = st.columns(2)
        order = right.selectbox("In a date like 03/04/2024", _DAY_FIRST, format_func=_DAY_FIRST.__getitem__)
        return {"part": left.selectbox("One for each", operations.DATE_PARTS), "day_first": order}
    if way == "ranges":
        middle = f"{values.median():.6g}" if is_numeric(values) and values.count() else ""
        typed = st.text_input(
            "Cut at", middle, help="One number or several, with spaces. Each is the top of its range."
        )
        return {"cuts": operations.cuts_in(typed)}
    if values.nunique() > _MOST_GROUPED:
        raise InputError(f"'{values.name}' has more than {_MOST_GROUPED} different values. Use ranges, or a date.")
    names, groups = sorted(map(spelling, values.dropna().unique())), dict[str, str]()
    for number in range(len(names)):
        left, right = st.columns([2, 1])
        free, key = [name for name in names if name not in groups], f"group-{values.name}-{number}"
        members = left.multiselect(f"Group {number + 1}", free, key=key, placeholder="The rest stay as they are")
        title = right.text_input("Its name", placeholder=" + ".join(members), key=f"{key}-name").strip()
        if not members:
            break
        groups |= dict.fromkeys(members, title or " + ".join(members))
    return {"groups": groups, "others": [name for name in names if name not in groups]}
