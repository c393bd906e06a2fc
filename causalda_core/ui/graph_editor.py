"""The graph's canvas. Python owns the graph; the browser draws it and sends operations back."""

from dataclasses import asdict
from typing import Any

import streamlit as st

from causalda_core.errors import InputError
from causalda_core.plots.style import CHANGING, CONSTANT, NEUTRAL
from causalda_core.ui.components import component, load_vis_network
from causalda_core.workspace.editor import Editor, Refusal, editing
from causalda_core.workspace.project import Project


def graph_editor(project: Project, editor: Editor) -> None:
    key = f"editor-{project.id}"

    def receive() -> None:
        if sent := st.session_state[key].operations:
            try:
                with editing(project) as stored:
                    refusal = stored.receive(sent["browser"], sent["operations"])
            except InputError as error:
                refusal = Refusal(str(error))
            if refusal:
                st.session_state["refusal"] = asdict(refusal)

    data = _drawing(editor) | {"refusal": st.session_state.pop("refusal", None)}
    component("editor")(key=key, data=data, on_operations_change=receive)
    load_vis_network()


def _drawing(editor: Editor) -> dict[str, Any]:
    assert editor.current is not None
    graph, places = editor.current.graph, editor.current.places
    blanket, changing = graph.markov_blanket(), graph.changing_modules()

    def state(node: str) -> str:
        return "unknown" if graph.changing is None else "changing" if any(node in m for m in changing) else "constant"

    return {
        "nodes": [
            {
                "name": node,
                "place": places[node],
                "state": state(node),
                "label": node == graph.label,
                "blanket": node in blanket,
            }
            for node in graph.nodes
        ],
        "edges": [
            {"from": a, "to": b, "directed": directed}
            for directed, edges in ((True, graph.directed_edges), (False, graph.undirected_edges))
            for a, b in edges
        ],
        "colours": {"changing": CHANGING, "constant": CONSTANT, "unknown": NEUTRAL},
        "canUndo": editor.can_undo,
        "canRedo": editor.can_redo,
        "applied": editor.applied,
    }
