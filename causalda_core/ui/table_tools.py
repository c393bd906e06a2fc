"""The Data page's tools: how the files were read, making a column, and the audit."""

from typing import Any

import pandas as pd
import streamlit as st

from causalda_core.data import steps
from causalda_core.data.encoding import is_numeric, spelling
from causalda_core.data.grids import sheet_names
from causalda_core.data.reading import Table
from causalda_core.errors import InputError, counted
from causalda_core.settings import DELIMITERS, EVERY_SHEET, Reading
from causalda_core.ui.text import bullets, messages, plain
from causalda_core.workspace import preparing
from causalda_core.workspace.preparing import Overview
from causalda_core.workspace.project import Project

_ENCODINGS = ["utf-8", "utf-16", "windows-1252", "windows-1250", "windows-1251", "mac-roman", "shift-jis", "gb18030"]
_ROLES = {"domain": "Domains", "label": "Classes for a label"}
_WAYS = {"date": "By date", "ranges": "By ranges", "group": "By grouping values"}
_DAY_FIRST = {None: "Work it out", True: "Day first", False: "Month first"}
_MOST_GROUPED, _MOST_LISTED, _PREVIEWED = 200, 15, 20_000


def reading_options(now: Reading, sheets: list[str], key: str) -> dict[str, Any]:
    """The arguments of `Reading.of`."""

    def choice(column: Any, title: str, name: str, options: list[Any], **more: Any) -> Any:
        options = list(dict.fromkeys([*options, *filter(None, [getattr(now, name)])]))
        index = None if getattr(now, name) is None else options.index(getattr(now, name))
        return column.selectbox(title, options, index, placeholder="Work it out", key=f"{key}-{name}", **more)

    first, second, third = st.columns(3)
    every = {EVERY_SHEET: "Each sheet is a domain"}
    gaps_help = "Values that mean a gap in any column, with spaces between them."
    return {
        "delimiter": choice(
            first, "Separator", "delimiter", list(DELIMITERS), format_func=lambda s: DELIMITERS.get(s, s)
        ),
        "decimal": choice(second, "Decimal mark", "decimal", [".", ","], format_func={".": "1.5", ",": "1,5"}.get),
        "encoding": choice(third, "Encoding", "encoding", _ENCODINGS),
        "header": first.number_input(
            "Line of the header",
            0,
            None,
            now.header,
            placeholder="Work it out",
            help="0 if there is none.",
            key=f"{key}-header",
        ),
        "gaps": second.text_input(
            "More gaps", " ".join(now.gaps), placeholder="-999 lost", help=gaps_help, key=f"{key}-gaps"
        ).split(),
        "sheet": choice(
            third,
            "Sheet",
            "sheet",
            [*every, *sheets],
            format_func=lambda s: every.get(s, s),
            accept_new_options=not sheets,
        ),
    }


def how_it_was_read(project: Project) -> None:
    recipe = project.recipe()
    bullets(project.table().notes)
    if recipe.steps and st.button("Undo the last change", icon=":material/undo:"):
        project.set_steps(recipe.steps[:-1])
        st.rerun()
    with st.expander("Read it another way", key="reading-form", on_change="rerun") as folded:
        if folded.open:
            sheets = [name for upload in project.uploads() for name in sheet_names(upload.content)]
            options = reading_options(recipe.reading, sheets, f"reading-{project.manifest().table}")
            if st.button("Read again", type="primary"):
                project.set_uploads(project.uploads(), reading=Reading.of(**options), adding=True)
                st.rerun()


def column_maker(project: Project) -> None:
    frame = project.table().frame
    first, second, third = st.columns(3)
    role = first.selectbox("Make", _ROLES, format_func=_ROLES.__getitem__)
    column = second.selectbox("From the column", frame.columns, None)
    if column is None:
        st.caption("Cut a date into years or seasons, a number into ranges, or gather values into groups.")
        return
    values = frame[column].iloc[:: 1 + len(frame) // _PREVIEWED]
    likely = (
        "ranges"
        if is_numeric(values)
        else "date"
        if values.dropna()[:9].astype(str).str.match(steps.DATE).all()
        else "group"
    )
    way = third.selectbox("How", _WAYS, list(_WAYS).index(likely), _WAYS.__getitem__, key=f"way-{column}")
    left, right = st.columns([2, 1])
    with left:
        step = {"do": way, "column": column} | _details(way, values if way != "group" else frame[column])
        name = f"{column} {step.get('part', 'group' if role == 'domain' else 'class')}"
        step["name"] = " ".join(st.text_input("Name of the new column", name).split()) or name
    made = steps.applied(Table(frame.loc[values.index], []), [step]).frame[step["name"]]
    shares = made.value_counts(normalize=True).sort_index().rename("share").reset_index()
    percent = {"share": st.column_config.NumberColumn(format="percent")}
    right.dataframe(
        shares,
        column_config=percent,
        hide_index=True,
        height=min(210, 38 + 35 * len(shares)),
        alt="The new column's values",
    )
    if role == "domain" and made.hasnans:
        left.caption("Rows with a gap here have no domain, and will be left out.")
    if left.button(f"Make it the {role}", type="primary"):
        preparing.make_column(project, step, role)
        st.rerun()


def _details(way: str, values: pd.Series) -> dict[str, Any]:
    if way == "date":
        left, right = st.columns(2)
        order = right.selectbox("In a date like 03/04/2024", _DAY_FIRST, format_func=_DAY_FIRST.__getitem__)
        return {"part": left.selectbox("One for each", steps.DATE_PARTS), "day_first": order}
    if way == "ranges":
        middle = f"{values.median():.6g}" if is_numeric(values) and values.count() else ""
        typed = st.text_input(
            "Cut at", middle, help="One number or several, with spaces. Each is the top of its range."
        )
        return {"cuts": steps.cuts_in(typed)}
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
    return {"groups": groups}


def audit_panel(seen: Overview) -> None:
    findings = seen.findings
    if not findings and seen.gaps.empty:
        st.markdown(":green[:material/check_circle:] The audit found nothing to mend.")
        return
    title = f"Audit: {counted(len(findings), 'thing')} to check" if findings else "Audit: only a few gaps"
    with st.expander(title, expanded=bool(findings), icon=":material/warning:" if findings else ":material/info:"):
        for number, finding in enumerate(findings[:_MOST_LISTED]):
            words, action = st.columns([7, 2], vertical_alignment="center")
            words.markdown(plain(finding.text))
            # The key names the finding, so that a click cannot land on another after a change elsewhere.
            if action.button(finding.remedy, key=f"mend-{number}-{hash(finding.text)}", width="stretch"):
                with messages():
                    preparing.mend(seen.project, finding)
                    st.rerun()
        if len(findings) > _MOST_LISTED:
            st.caption(f"{len(findings) - _MOST_LISTED} more will show as you mend these.")
        if not seen.gaps.empty:
            st.caption("Gaps by column and domain, in percent. The models work with gaps as they are.")
            st.dataframe((100 * seen.gaps).round(1), alt="The share of gaps by column and domain")
