"""The tabs that judge the graph: a summary, what changes, its check against the data, and other graphs beside it."""

from functools import partial

import pandas as pd
import streamlit as st

from causalda_core.errors import counted, quoted
from causalda_core.glossary import meaning
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.knowledge import Knowledge
from causalda_core.io.writing import csv_bytes
from causalda_core.plots.module_changes import heat_map
from causalda_core.ui.graph.editor import edit
from causalda_core.ui.shared.charts import chart
from causalda_core.ui.shared.downloads import download_button
from causalda_core.ui.shared.text import bullets, plain
from causalda_core.workspace.jobs.discoveries import Discovery
from causalda_core.workspace.store import history
from causalda_core.workspace.store.editor import Editor
from causalda_core.workspace.store.project import Project
from causalda_core.workspace.views.graph_checks import MOST_ROWS, inspector

_MOST_CHECKED_UNASKED = 30
_MOST_FINDINGS = 8
_MOST_DIFFERENCES = 60
_MOST_MODULES = 30


def summary(project: Project, editor: Editor, columns: list[str]) -> None:
    graph, untested = editor.graph, editor.untested
    known = [m for m in graph.changing_modules() if set(m).intersection(graph.changing or ()) - untested]
    modules = ", ".join(" + ".join(module) for module in known)
    changing = modules or ("unknown, so each module gets a θ" if untested else "none")
    st.markdown(f"**Changing between domains:** {plain(changing)}", help=meaning("module"))
    if untested and graph.changing is not None:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**Not tested, so each gets a θ:** {plain(quoted(sorted(untested), 12))}", width="content")
            alone = [node for node in sorted(untested) if not any(node in module for module in known)]
            if alone and st.button("Mark them constant"):
                edit(project, lambda stored: stored.mark(alone, changing=False))
    if graph.label is not None:
        blanket = plain(", ".join(graph.markov_blanket()) or "empty")
        st.markdown(f"**The label's blanket:** {blanket}", help=meaning("blanket", "C-GDAN"))
    if graph.notes:
        st.markdown("**Noticed along the way**")
        bullets(graph.notes)
    absent = [column for column in columns if column not in graph.nodes]
    if absent and st.button(f"Add the other {counted(len(absent), 'column')} as nodes"):
        edit(project, lambda stored: stored.add_nodes(columns))


def checks(project: Project, graph: CausalGraph, knowledge: Knowledge, discovery: Discovery | None) -> None:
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
        checker = inspector(project, discovery, graph)
        findings, count = checker.check(graph, knowledge)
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


def changes(project: Project, graph: CausalGraph, discovery: Discovery | None) -> None:
    st.caption(
        "How far each column's mechanism is from that in the other domains, given its causes in your graph. The unit "
        "is the spread of the column's noise: 0.2 is small, and 1 large. Only domains with labels are compared. A "
        "dashed edge holds nothing fixed, so a change shows at both of its ends."
    )
    checker = inspector(project, discovery, graph)
    if not checker.compares_domains:
        st.info("Changes show only between two domains with labels.")
        return
    sizes = checker.changes(graph, None)
    key = f"reference-{project.id}"
    reference = st.selectbox("Compare with", list(sizes), None, key=key, placeholder="All the other domains", width=300)
    sizes = sizes if reference is None else checker.changes(graph, reference)
    if len(sizes) > _MOST_MODULES:
        st.caption(f"These are the {_MOST_MODULES} most changed of {len(sizes):,}. The download has all.")
    chart(heat_map(sizes[:_MOST_MODULES]), "module-changes", "The effect size of each module in each domain")
    table = sizes.round(3).rename(columns=str).rename_axis("module").reset_index(allow_duplicates=True)
    download_button("The table, as CSV", partial(csv_bytes, table), "module-changes.csv")


def comparisons(project: Project, graph: CausalGraph, discovery: Discovery | None) -> None:
    if truth := project.manifest().true_graph:
        _against("the true graph", graph, truth)
        if st.button("Remove the true graph", help="Undo on the Data page brings it back."):
            history.set_true_graph(project, None)
            st.rerun()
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
