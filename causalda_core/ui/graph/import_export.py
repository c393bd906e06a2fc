"""Importing a graph from another tool, and exporting one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from causalda_core.graph.base_graph import BaseGraph
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.evidence import Evidence
from causalda_core.graph.io import bnlearn, files
from causalda_core.graph.io.adjacency import MATRIX_NOTE
from causalda_core.graph.matching import domain_node, matched, without_domain_node
from causalda_core.graph.origins import origins_of
from causalda_core.ui.graph.editor import edit
from causalda_core.ui.shared.downloads import download_button
from causalda_core.ui.shared.text import messages, plain
from causalda_core.workspace.store import history
from causalda_core.workspace.store.editor import Editor
from causalda_core.workspace.store.project import Project

NEXT_TAB = "next_graph_tab"
"""The key under which an import names the tab that shows its result."""


def import_tab(project: Project, columns: list[str]) -> None:
    import_box(project, columns)
    blank_button(project, columns)


def blank_button(project: Project, columns: list[str]) -> None:
    if st.button("Start from a blank graph", icon=":material/draw:"):
        blank = CausalGraph(columns, label=project.data().label)
        edit(project, lambda editor: editor.bring_in(blank, project.manifest().fingerprint))


def import_box(project: Project, columns: list[str]) -> None:
    turn = st.session_state.setdefault("graph_upload_turn", 0)
    upload = st.file_uploader(
        "A graph as causalda's JSON, DAGitty, DOT, GraphML, GML, Tetrad's text, bnlearn's string, a CSV matrix or list "
        "of edges, or lines of `a -> b`",
        key=f"graph-upload-{turn}",
    )
    pasted = "" if upload else st.text_area("Or paste its text", key=f"graph-pasted-{turn}")
    imported = None
    if upload or pasted.strip():
        with messages():
            read = (
                partial(files.from_file, upload.name, upload.getvalue()) if upload else partial(files.from_text, pasted)
            )
            imported = _as_chosen(read, columns, project.manifest().roles.domain, turn)
    with st.container(horizontal=True):
        as_mine = st.button("Use as my graph", type="primary", help="Undo brings the present one back.")
        as_truth = st.button("Use as the true graph", help="It is only compared with yours.")
    if (as_mine or as_truth) and not (upload or pasted.strip()):
        st.info("Choose a file, or paste a graph, first.")
    if imported is None or not (as_mine or as_truth):
        return
    with messages():
        graph = matched(imported, columns, project.data().label)
        st.session_state["graph_upload_turn"] += 1  # a new key empties the box
        st.session_state[NEXT_TAB] = "Compare" if as_truth else "Summary"
        if as_truth:
            history.set_true_graph(project, graph)
            st.rerun()
        edit(project, lambda editor: editor.bring_in(graph, project.manifest().fingerprint))


def _as_chosen(read: Callable[..., BaseGraph], columns: list[str], domain: str | None, turn: int) -> BaseGraph:
    """Read the graph, and ask what its file leaves open: which way a matrix runs, and what a domain's node means."""
    graph = read()
    if any(note.startswith(MATRIX_NOTE) for note in graph.notes):
        graph = read(flip=st.toggle("Flip the matrix", key=f"graph-flip-{turn}"))
        example = [f"It has the arrow {a} → {b}." for a, b in graph.directed_edges[:1]]
        st.info(plain(" ".join([*graph.notes, *example])))
    if node := domain_node(graph, columns, domain):
        offer = f"Leave out the node **{plain(node)}**, and mark its effects as changing"
        if st.checkbox(offer, True, key=f"graph-domain-{turn}"):
            return without_domain_node(graph, node)
    return graph


def export_box(editor: Editor, evidence: Evidence | None) -> None:
    assert editor.current is not None
    origins = origins_of(editor.graph, editor.knowledge, evidence)
    graph = replace(editor.graph, evidence=evidence and replace(evidence, origins=origins))
    st.caption("Pictures and the page keep the nodes where they stand. Only the JSON and the page keep the evidence.")
    with st.container(horizontal=True):
        for name, format in files.FORMATS.items():
            content = partial(files.to_bytes, graph, name, editor.current.places)
            obstacle = bnlearn.obstacle(graph) if name == "bnlearn" else None
            download_button(
                format.title,
                content,
                f"graph{format.suffixes[0]}",
                disabled=bool(obstacle),
                help=obstacle and plain(obstacle),
            )
