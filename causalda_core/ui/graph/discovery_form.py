"""Asking for a discovery: the screening before it, its settings, and the bootstrap after it."""

from dataclasses import replace
from typing import Any

import streamlit as st

from causalda_core.data.roles import Split
from causalda_core.errors import counted, quoted
from causalda_core.glossary import meaning
from causalda_core.settings import TESTS, DiscoverySettings
from causalda_core.ui.shared.text import messages, plain
from causalda_core.workspace.jobs import durations, job
from causalda_core.workspace.jobs.discoveries import COLUMN_ROLES, Discovery
from causalda_core.workspace.store import history
from causalda_core.workspace.store.project import Project
from causalda_core.workspace.views.graph_checks import column_choices, screened, serial

_METHODS = {
    "cdnod": "CD-NOD: the graph, and what changes",
    "local": "The label's blanket, for wide tables",
    "pc": "PC: the graph alone",
}
_TEST_TITLES = {"kernel": "Kernel test", "fisherz": "Fisher-z", "chisq": "Chi-square", "kci": "KCI"}
_MOST_LISTED = 12


def discovery_form(project: Project, data: Split, has_graph: bool, last: Discovery | None, busy: bool) -> None:
    """Draw the form. Its settings start as those of the ``last`` discovery."""
    before = last.job.request.settings if last else {}
    method = last.job.request.method if last else "cdnod"
    if before.get("local"):
        method = "local"

    def kept(name: str, start: Any) -> dict[str, Any]:
        """The arguments that make a widget keep its value while the user visits other pages."""
        st.session_state.setdefault(f"discovery-{name}-{project.id}", before.get(name, start))
        return {"key": f"discovery-{name}-{project.id}", "persist_state": "session"}

    with st.container(horizontal=True, vertical_alignment="center"):
        asked = st.button(
            "Discover again" if last else "Discover the graph",
            type="secondary" if has_graph else "primary",
            icon=":material/search:",
            disabled=busy,
            help=meaning("causal graph", "PC", "CD-NOD"),
        )
        method = st.selectbox(
            "Method",
            [name for name in _METHODS if name != "local" or data.label],
            format_func=_METHODS.__getitem__,
            label_visibility="collapsed",
            width=310,
            **kept("method", method),
        )
        ordered, groups = column_choices(project)
        with st.popover("Expert settings"):
            left, right = st.columns(2, width=640, gap="medium")
            settings: dict[str, Any] = {
                "test": left.radio(
                    "Test of independence",
                    TESTS,
                    format_func=_TEST_TITLES.__getitem__,
                    captions=list(TESTS.values()),
                    **kept("test", DiscoverySettings.test),
                ),
                "alpha": right.select_slider(
                    "Significance level (α)",
                    [0.0001, 0.001, 0.005, 0.01, 0.05, 0.1],
                    help=meaning("significance level", "p-value"),
                    **kept("alpha", DiscoverySettings.alpha),
                ),
                "max_depth": right.slider(
                    "Most columns held fixed in a test",
                    0,
                    5,
                    help="More is slower.",
                    **kept("max_depth", DiscoverySettings.max_depth),
                ),
                "index": right.selectbox(
                    "Look for changes along",
                    ordered,
                    None,
                    placeholder="The domains, as names",
                    help="Choose a column such as time, if mechanisms drift along it. It then stands for the domain.",
                    disabled=method == "pc",
                    **kept("index", None),
                ),
                "time": left.selectbox(
                    "Time of each row",
                    ordered,
                    None,
                    placeholder="The rows are no series",
                    help="In a series, unrelated columns drift together. The tests then hold the row before fixed.",
                    **kept("time", None),
                ),
                "group": right.selectbox(
                    "Group of each row",
                    groups,
                    None,
                    placeholder="Each row is a case of its own",
                    help="A patient, an animal or a batch that gives several rows. They then count as one case.",
                    **kept("group", None),
                ),
                "local": method == "local",
            }
            rounds = right.number_input("Resamples for 'How sure is it?'", 5, 500, step=5, **kept("rounds", 30))
        bootstrap_asked = last is not None and st.button(
            "How sure is it?",
            icon=":material/casino:",
            disabled=busy,
            help="Repeats the search on resampled rows. Edges that come back more often are drawn thicker.",
        )
        if (seconds := durations.of_discovery(data, settings["test"])) > 10:
            st.caption(durations.in_words(seconds))
    with messages():
        if not any(settings[role] for role in COLUMN_ROLES) and (names := serial(project)):
            st.warning(
                f"In {plain(quoted(names))}, each row resembles the one before, which makes unrelated columns look "
                "linked. Are the rows a series, or several from one patient? Then name their **time** or **group** "
                "under **Expert settings**.",
                icon=":material/timeline:",
            )
    if asked:
        if method == "pc":
            settings["index"] = None
        job.launch(Discovery.ask(project, "pc" if method == "pc" else "cdnod", settings).job)
        st.rerun()
    if bootstrap_asked and last:
        job.launch(last.ask_bootstrap(rounds))
        st.rerun()


def screening(project: Project, expanded: bool) -> None:
    """Name the columns that would upset the search, and offer to ignore them."""
    if not (findings := screened(project)):
        return
    title = f"{counted(len(findings), 'column')} could mislead the search"
    with st.expander(title, expanded=expanded, icon=":material/warning:"):
        chosen = []
        for name, sentence in list(findings.items())[:_MOST_LISTED]:
            words, action = st.columns([5, 1], vertical_alignment="center")
            words.markdown(plain(sentence))
            if action.button("Ignore it", key=f"ignore-{name}"):
                chosen.append(name)
        if len(findings) > 1 and st.button(f"Ignore all {len(findings):,}"):
            chosen = list(findings)
    if chosen:
        history.change_roles(project, lambda roles: replace(roles, ignored=(*roles.ignored, *chosen)))
        st.rerun()
