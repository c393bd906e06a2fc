"""What the page asks because the data cannot tell: the label's role, directions, and columns without causes."""

from dataclasses import replace

import streamlit as st

from causalda_core.errors import counted
from causalda_core.graph import label_role
from causalda_core.graph.evidence import Evidence
from causalda_core.graph.questions import open_questions
from causalda_core.ui.graph.editor import edit
from causalda_core.ui.shared.text import plain
from causalda_core.workspace.store.editor import Editor, answer_on_label
from causalda_core.workspace.store.project import Project

_MOST_QUESTIONS = 3
_ROLES = {
    label_role.UNKNOWN: ("I don't know", "Nothing is assumed."),
    label_role.CAUSE: ("It causes them", "As a disease causes its symptoms."),
    label_role.EFFECT: ("They cause it", "As the weather causes sales."),
    label_role.BOTH: ("Some of each", "As with risks and symptoms."),
}


def label_question(project: Project, editor: Editor, label: str, evidence: Evidence | None) -> None:
    known = label_role.role_in(editor.knowledge_for(label))
    key = f"label-role-{project.id}-{label}-{known}"  # an answer that is undone gives a new widget
    role = st.radio(
        f"Does **{plain(label)}** cause the other columns, or do they cause it?",
        _ROLES,
        list(_ROLES).index(known),
        lambda role: _ROLES[role][0],
        key=key,
        captions=[example for _, example in _ROLES.values()],
        horizontal=True,
    )
    if role != known:
        del st.session_state[key]
        answer_on_label(project, role, evidence)
        st.rerun()


def directions(project: Project, editor: Editor, evidence: Evidence | None) -> None:
    """Ask about the dashed edges that settle most. Nothing is shown once every edge has a direction."""
    graph, known, chains = editor.graph, editor.knowledge, evidence.chains if evidence else ()
    if not graph.undirected_edges:
        return
    title = f"The data leave the direction of {counted(len(graph.undirected_edges), 'edge')} open. Do you know it?"
    with st.expander(title, expanded=True, icon=":material/help:"):
        for question in open_questions(graph, known, chains, _MOST_QUESTIONS):
            for place, (arrow, others) in zip(st.columns(2), question.settles.items(), strict=False):
                gain = f" :gray[(directs {others:,} more)]" if others else ""
                words = f"**{plain(arrow[0])}** causes **{plain(arrow[1])}**{gain}"
                if place.button(words, key=f"answer-{arrow}", width="stretch"):
                    edit(project, lambda stored, arrow=arrow: stored.answer(arrow, chains))  # type: ignore[misc]
        open_ends = {node for edge in graph.undirected_edges for node in edge} - {graph.label, *known.roots}
        key = f"root-{project.id}-{known.roots}"
        root = st.selectbox(
            "Nothing causes this column",
            [node for node in graph.nodes if node in open_ends],
            None,
            key=key,
            placeholder="One such as age, sex or the hour",
            width=360,
        )
        if root is not None:
            del st.session_state[key]
            edit(
                project,
                lambda stored: stored.know(replace(stored.knowledge, roots=(*stored.knowledge.roots, root)), chains),
            )
