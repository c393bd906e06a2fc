"""The graph's canvas. Python owns the graph; the browser draws it and sends operations back."""

from collections.abc import Callable
from dataclasses import asdict

import streamlit as st

from causalda_core.errors import InputError
from causalda_core.graph.drawing import drawing
from causalda_core.graph.evidence import Support
from causalda_core.ui.components import component, load_vis_network
from causalda_core.ui.graph_evidence import asked_in_form, show_pair
from causalda_core.ui.text import messages
from causalda_core.workspace.editor import Editor, Refusal, editing
from causalda_core.workspace.project import Project


def graph_editor(project: Project, editor: Editor, support: Support | None) -> None:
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

    def choose() -> None:
        if chosen := st.session_state[key].chosen:
            show_pair(project, chosen["nodes"])

    assert editor.current is not None
    data = drawing(editor.current.graph, editor.current.places, support) | {
        "canUndo": editor.can_undo,
        "canRedo": editor.can_redo,
        "applied": editor.applied,
        "layout": editor.shown_layout,
        "refusal": st.session_state.pop("refusal", None),
        "asked": asked_in_form(project),
    }
    canvas = component("editor", "graph_looks", "editor_preview")
    canvas(key=key, data=data, on_operations_change=receive, on_chosen_change=choose)
    load_vis_network()


def edit(project: Project, change: Callable[[Editor], object], *spent_keys: str) -> None:
    """Make an edit from a form, and refresh the page. A refused one shows why, and leaves the form as it was."""
    with messages():
        with editing(project) as editor:
            change(editor)
        for key in spent_keys:
            st.session_state.pop(key, None)
        st.rerun()
