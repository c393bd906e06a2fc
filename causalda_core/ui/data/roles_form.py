"""The choice of label, domain, targets and ignored columns. Each change goes straight to the disk."""

from functools import partial
from typing import Any

import streamlit as st

from causalda_core.errors import InputError
from causalda_core.glossary import meaning
from causalda_core.settings import TASKS
from causalda_core.ui.shared.text import plain
from causalda_core.workspace.store.project import Project
from causalda_core.workspace.views.data_overview import choose, overview

_TASK_TITLES = {"auto": "Decide for me", "classification": "A class", "regression": "A number"}
_MOST_PERIODS = 6


def roles_form(project: Project) -> None:
    table, roles = project.table(), project.manifest().roles
    columns = list(table.frame.columns)

    bound = partial(_bound, project)
    first, second, third = st.columns(3)
    first.selectbox(
        "Label", columns, None, placeholder="None: nothing to predict", help=meaning("label"), **bound("label")
    )
    second.selectbox("Domain", columns, None, help=meaning("domain"), **bound("domain"))
    with third:
        targets_choice(project, overview(project).domain_names)
    wide, narrow = st.columns([2, 1])
    wide.multiselect(
        "Ignored columns",
        [name for name in columns if name not in (roles.label, roles.domain)],
        placeholder="None",
        help="Identifiers, dates, and anything that would not be known when predicting.",
        **bound("ignored"),
    )
    narrow.selectbox(
        "The label is",
        TASKS,
        format_func=_TASK_TITLES.__getitem__,
        help="Text and up to 20 different whole numbers are taken as classes, unless you say otherwise.",
        disabled=roles.label is None,
        **bound("task"),
    )
    if len(periods := overview(project).periods) > 2:
        shown = periods if len(periods) <= _MOST_PERIODS else [*periods[: _MOST_PERIODS - 2], "…", periods[-1]]
        st.checkbox(
            plain(f"The domains are periods, in the order {' → '.join(shown)}"),
            help="Explore then gets a timeline and a forecast, and no score rests on labels from the future.",
            **bound("ordered"),
        )
    if notes := overview(project).merging:
        st.checkbox(plain(" ".join(notes)), **bound("merge"))


def targets_choice(project: Project, domains: list[str]) -> None:
    st.multiselect(
        "Targets",
        domains,
        help=meaning("target", "source"),
        disabled=project.manifest().roles.label is None,
        **_bound(project, "targets"),
    )
    if refusal := st.session_state.pop("roles_refusal", None):
        st.warning(plain(refusal))


def _bound(project: Project, role: str) -> dict[str, Any]:
    """The arguments that bind a widget to a role: it shows the stored value, and stores the user's choice."""
    seen, key = overview(project), f"role-{role}"
    value = getattr(seen.roles, role)
    st.session_state[key] = list(value) if isinstance(value, tuple) else value

    def store() -> None:
        try:
            choose(project, role, st.session_state[key], seen)
        except InputError as error:
            st.session_state["roles_refusal"] = str(error)

    return {"key": key, "on_change": store}
