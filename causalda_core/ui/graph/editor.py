"""The graph's canvas. Python owns the graph; the browser draws it and sends edits back."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict
from functools import partial
from typing import Any

import streamlit as st

from causalda_core.errors import InputError
from causalda_core.graph.drawing.scene import drawing
from causalda_core.graph.evidence import Evidence
from causalda_core.graph.origins import origins_of
from causalda_core.ui.graph.evidence import asked_in_form, show_pair
from causalda_core.ui.shared.components import component, load_vis_network
from causalda_core.ui.shared.text import messages
from causalda_core.workspace.runs.updating import editing_with_runs
from causalda_core.workspace.store.editor import Editor, Refusal
from causalda_core.workspace.store.project import Project


def graph_editor(project: Project, editor: Editor, evidence: Evidence | None) -> None:
    stored, choose = partial(editing_with_runs, project), partial(show_pair, project)
    canvas(f"editor-{project.id}", editor, stored, evidence, asked_in_form(project), choose)


def canvas(
    key: str,
    editor: Editor,
    stored: Callable[[], AbstractContextManager[Editor]],
    evidence: Evidence | None = None,
    asked: Mapping[str, Any] | None = None,
    choose: Callable[[Sequence[str]], None] | None = None,
) -> None:
    """Draw an editor's graph.

    Args:
        stored: Opens the editor that receives the user's edits.
        evidence: That of the discovery that the graph was edited from.
        asked: The nodes that were chosen in a form, for the canvas to select.
        choose: Called with the nodes that the user selects on the canvas.
    """

    def receive() -> None:
        if sent := st.session_state[key].operations:
            try:
                with stored() as opened:
                    refusal = opened.receive(sent["browser"], sent["operations"])
            except InputError as error:
                refusal = Refusal(str(error))
            if refusal:  # it is kept, since the rerun that should deliver it may be interrupted
                answers = {"browser": sent["browser"], "number": sent["operations"][-1]["number"]}
                st.session_state["refusal"] = asdict(refusal) | answers

    def chosen() -> None:
        if choose and (choice := st.session_state[key].chosen):
            choose(choice["nodes"])

    assert editor.current is not None
    origins, support = origins_of(editor.graph, editor.knowledge, evidence), evidence.support if evidence else None
    data = drawing(editor.graph, editor.current.places, support, origins, editor.current.untested) | {
        "canUndo": editor.can_undo,
        "canRedo": editor.can_redo,
        "applied": editor.applied,
        "layout": editor.shown_layout,
        "refusal": st.session_state.get("refusal"),
        "asked": asked,
        "alone": choose is None,
    }
    drawn = component("editor")
    drawn(key=key, data=data, on_operations_change=receive, on_chosen_change=chosen)
    load_vis_network()


def edit(project: Project, change: Callable[[Editor], object], *spent_keys: str) -> None:
    """Make an edit from a form, and refresh the page. A refused one shows why, and leaves the form as it was."""
    with messages():
        with editing_with_runs(project) as editor:
            change(editor)
        for key in spent_keys:
            st.session_state.pop(key, None)
        st.rerun()
