"""The tabs that judge the graph: a summary, its check against the data, and its differences from other graphs."""

import pandas as pd
import streamlit as st

from causalda_core.errors import counted, quoted
from causalda_core.glossary import meaning
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.ui.graph.editor import edit
from causalda_core.ui.shared.text import bullets, plain
from causalda_core.workspace.jobs.discoveries import Discovery
from causalda_core.workspace.store.project import Project
from causalda_core.workspace.views.graph_checks import MOST_ROWS, inspector

_MOST_CHECKED_UNASKED = 30
_MOST_FINDINGS = 8
_MOST_DIFFERENCES = 60


def summary(project: Project, graph: CausalGraph, columns: list[str]) -> None:
    modules = ", ".join(" + ".join(module) for module in graph.changing_modules())
    changing = "unknown, so each module gets a θ" if graph.changing is None else modules or "none"
    st.markdown(f"**Changing between domains:** {plain(changing)}", help=meaning("module"))
    st.markdown(
        f"**The label's blanket:** {plain(', '.join(graph.markov_blanket()) or 'empty')}",
        help=meaning("blanket", "C-GDAN"),
    )
    if graph.notes:
        st.markdown("**Noticed along the way**")
        bullets(graph.notes)
    absent = [column for column in columns if column not in graph.nodes]
    if absent and st.button(f"Add the other {counted(len(absent), 'column')} as nodes"):
        edit(project, lambda editor: editor.add_nodes(columns))


def checks(project: Project, graph: CausalGraph, discovery: Discovery | None) -> None:
    st.caption(
        "Each missing edge claims that two columns are independent once their causes are held fixed, and each "
        "constant module claims to be alike in all domains. This tests those claims."
    )
    wanted = f"checking-{project.id}"
    if len(graph.nodes) > _MOST_CHECKED_UNASKED and not st.session_state.get(wanted):
        claims = len(graph.nodes) * (len(graph.nodes) - 1) // 2
        st.button(f"Test about {claims:,} claims", on_click=lambda: st.session_state.update({wanted: True}))
        return
    with st.spinner("Testing"):
        checker = inspector(project, discovery)
        findings, count = checker.check(graph)
    sample = f" on a random {MOST_ROWS:,} rows" if checker.sampled else ""
    if not findings:
        st.success(
            f"The data reject none of the graph's {counted(count, 'claim')}{sample}. Other graphs may fit as well."
        )
        return
    st.warning(
        f"{counted(len(findings), 'problem')} among {counted(count, 'claim')}{sample}, the worst first. "
        "One edit can mend several."
    )
    for number, finding in enumerate(findings[:_MOST_FINDINGS]):
        words, action = st.columns([2, 1], vertical_alignment="center")
        words.markdown(plain(finding.problem))
        if action.button(plain(finding.suggestion), key=f"mend-{number}-{finding.edit}", width="stretch"):
            edit(project, lambda editor, mend=finding.apply: editor.change(mend(editor.graph)))  # type: ignore[misc]
    if rest := findings[_MOST_FINDINGS:]:
        table = pd.DataFrame({"problem": [f.problem for f in rest], "suggestion": [f.suggestion for f in rest]})
        st.expander(f"{len(rest):,} more").dataframe(table, hide_index=True, alt="The other problems")


def comparisons(graph: CausalGraph, discovery: Discovery | None, truth: CausalGraph | None) -> None:
    if truth:
        _against("the true graph", graph, truth)
    if discovery:
        _against("the discovered graph", graph, discovery.graph)
    if not truth:
        st.caption("If you know the true graph, or have another to compare with, load it under Import.")


def _against(reference: str, graph: CausalGraph, other: CausalGraph) -> None:
    def percent(share: float | None) -> str:
        return "–" if share is None else f"{share:.0%}"

    comparison = graph.compare(other)
    st.markdown(f"**Your graph against {reference}**")
    if unshared := sorted(set(graph.nodes) ^ set(other.nodes)):
        st.caption(plain(f"Not counted, being in only one of the two: {quoted(unshared)}."))
    figures = {
        "Edge precision": (
            percent(comparison.precision),
            f"The share of your edges that {reference} has, in any direction.",
        ),
        "Edge recall": (percent(comparison.recall), f"The share of the edges of {reference} that you have."),
        "Arrow precision": (percent(comparison.arrow_precision), "The same for arrows, which must point the same way."),
        "Arrow recall": (percent(comparison.arrow_recall), "The same for arrows, which must point the same way."),
        "SHD": (
            str(comparison.shd),
            "Structural Hamming distance: the edges to add, delete or turn to make the two agree.",
        ),
    }
    for column, (title, (value, help)) in zip(st.columns(len(figures)), figures.items(), strict=True):
        column.metric(title, value, help=help)
    bullets(comparison.sentences[:_MOST_DIFFERENCES] or ["No differences."])
    if len(comparison.sentences) > _MOST_DIFFERENCES:
        st.caption(f"And {len(comparison.sentences) - _MOST_DIFFERENCES:,} more.")
