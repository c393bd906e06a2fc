"""Under the canvas: the evidence on a node or a pair, and its plot by domain."""

import time
from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from causalda_core.data.roles import Split
from causalda_core.glossary import meaning
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.evidence import Pair
from causalda_core.plots.distributions import by_domain
from causalda_core.plots.relations import relation
from causalda_core.settings import DiscoverySettings
from causalda_core.ui.shared.charts import chart
from causalda_core.ui.shared.text import bullets, messages, plain
from causalda_core.workspace.jobs.discoveries import Discovery
from causalda_core.workspace.store.project import Project
from causalda_core.workspace.views.graph_checks import inspector

_BOXES = {"Node": "a node", "Second node": "and another, if you like"}
_P_VALUES = meaning("p-value", "significance level")


def show_pair(project: Project, nodes: Sequence[str]) -> None:
    """Copy a selection on the canvas into the form.

    The time stamp gives the form new widgets. If the old ones were set instead, a browser that still sends their
    earlier values would seem to have changed them back.
    """
    st.session_state[f"chosen-{project.id}"] = (list(nodes), time.time())
    st.session_state.pop(f"asked-{project.id}", None)


def asked_in_form(project: Project) -> dict[str, Any] | None:
    """The last choice made in the form, for the canvas to select."""
    return st.session_state.get(f"asked-{project.id}")


def evidence(project: Project, data: Split, graph: CausalGraph, discovery: Discovery | None) -> None:
    start, stamp = st.session_state.get(f"chosen-{project.id}", ([], 0))
    start = [graph.nodes.index(node) for node in start if node in graph.nodes]
    keys = [f"evidence-{number}-{project.id}-{stamp}" for number in range(len(_BOXES))]

    def chosen() -> list[str]:
        return [node for node in dict.fromkeys(map(st.session_state.get, keys)) if node in graph.nodes]

    def tell_canvas() -> None:
        st.session_state[f"asked-{project.id}"] = {"nodes": chosen(), "at": time.time()}

    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("**Evidence on**", width="content")
            for key, (title, hint), index in zip(keys, _BOXES.items(), [*start, None, None], strict=False):
                st.selectbox(
                    title,
                    graph.nodes,
                    index,
                    key=key,
                    on_change=tell_canvas,
                    placeholder=hint,
                    label_visibility="collapsed",
                )
        if nodes := chosen():
            with messages():
                _details(project, data, graph, discovery, nodes)


def _details(project: Project, data: Split, graph: CausalGraph, discovery: Discovery | None, nodes: list[str]) -> None:
    a, b = nodes[0], nodes[1] if len(nodes) > 1 else None
    words, plot = st.columns(2, gap="medium")
    discovered = discovery.graph.evidence if discovery else None
    with words:
        if discovered:
            st.markdown("**What discovery found**", help=_P_VALUES)
            bullets(discovered.of_node(a) if b is None else discovered.of_edge(a, b))
            trials = discovered.trials.get(Pair(nodes))
            if trials and len(trials.closest) > 1:
                st.caption(plain("Next closest: " + "; ".join(map(str, trials.closest[1:])) + "."))
        if not set(graph.nodes) <= set(data.nodes):
            return
        if test := inspector(project, discovery, graph).test_pair(graph, a, b):
            dependent = test.p_value <= DiscoverySettings.alpha
            if b is None:
                verdict = "It differs between the domains" if dependent else "It looks alike in all domains"
            else:
                verdict = "The two are dependent" if dependent else "The two look independent"
            st.markdown("**Given the causes in your graph**", help=None if discovered else _P_VALUES)
            bullets([f"{verdict} {test}."])
    assert data.domain is not None
    rows = pd.concat([data.X, data.y], axis=1)[nodes]
    figure = relation(by_domain(rows, data.domain), a, b)
    chart(figure, "relation", "The chosen columns, by domain", plot)
