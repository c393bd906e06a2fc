"""Importing a graph from another tool, and exporting one."""

from dataclasses import replace
from functools import partial

import streamlit as st

from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.drawing.layout import Position
from causalda_core.graph.io import files
from causalda_core.graph.matching import matched
from causalda_core.ui.graph.editor import edit
from causalda_core.ui.shared.downloads import download_button
from causalda_core.ui.shared.text import messages
from causalda_core.workspace.jobs.discoveries import Discovery
from causalda_core.workspace.store import history
from causalda_core.workspace.store.project import Project

NEXT_TAB = "next_graph_tab"
"""The key under which an import names the tab that shows its result."""


def import_tab(project: Project, columns: list[str]) -> None:
    import_box(project, columns)
    blank_button(project, columns)


def blank_button(project: Project, columns: list[str]) -> None:
    if st.button("Start from a blank graph", icon=":material/draw:"):
        blank = CausalGraph(columns, label=columns[-1])
        edit(project, lambda editor: editor.bring_in(blank, project.manifest().fingerprint))


def import_box(project: Project, columns: list[str]) -> None:
    turn = st.session_state.setdefault("graph_upload_turn", 0)
    upload = st.file_uploader(
        "A graph as causalda's JSON, DAGitty, DOT, GraphML, Tetrad's text, an adjacency CSV, or lines of `a -> b`",
        key=f"graph-upload-{turn}",
    )
    pasted = "" if upload else st.text_area("Or paste its text", key=f"graph-pasted-{turn}")
    with st.container(horizontal=True):
        as_mine = st.button("Use as my graph", type="primary", help="Undo brings the present one back.")
        as_truth = st.button("Use as the true graph", help="It is only compared with yours.")
    if not (as_mine or as_truth):
        return
    if not (upload or pasted.strip()):
        st.info("Choose a file, or paste a graph, first.")
        return
    with messages():
        imported = files.from_file(upload.name, upload.getvalue()) if upload else files.from_text(pasted)
        graph = matched(imported, columns, columns[-1])
        st.session_state["graph_upload_turn"] += 1  # a new key empties the box
        st.session_state[NEXT_TAB] = "Compare" if as_truth else "Summary"
        if as_truth:
            history.set_true_graph(project, graph)
            st.rerun()
        edit(project, lambda editor: editor.bring_in(graph, project.manifest().fingerprint))


def export_box(graph: CausalGraph, places: dict[str, Position], discovery: Discovery | None) -> None:
    graph = replace(graph, evidence=discovery.graph.evidence if discovery else None)
    st.caption("Pictures and the page keep the nodes where they stand. Only the JSON and the page keep the evidence.")
    with st.container(horizontal=True):
        for name, format in files.FORMATS.items():
            content = partial(files.to_bytes, graph, name, places)
            download_button(format.title, content, f"graph{format.suffixes[0]}")
