"""The Data page's one Undo button, and the warnings of the last action."""

from collections.abc import Sequence

import streamlit as st

from causalda_core.errors import InputError
from causalda_core.ui.shared.text import messages, plain
from causalda_core.workspace.store import history
from causalda_core.workspace.store.project import Project

_LONGEST = 70
# The audit's buttons lie far down the page, so Undo stays in the page's header.
_STYLE = """<style>
.st-key-undo_bar { position: fixed; top: 0.6rem; right: 6.5rem; z-index: 999991; width: auto; max-width: 60vw; }
.st-key-undo_bar p { white-space: nowrap; overflow: hidden; text-overflow: ellipsis; }
</style>"""


def undo_bar(project: Project) -> None:
    st.html(_STYLE)
    with messages():
        last = project.manifest().last_change
        with st.container(key="undo_bar"):
            if last is None:
                st.button("Nothing to undo", icon=":material/undo:", disabled=True)
            else:
                action = last.action if len(last.action) <= _LONGEST else f"{last.action[:_LONGEST]}…"
                # The key names the change, so that a second click cannot undo one that the user has not seen.
                key, title = f"undo-{last.id}", f"Undo: {plain(action)}"
                st.button(title, key, on_click=_undo, args=(project, last.id), icon=":material/undo:")
    with st.container():
        for sentence in st.session_state.pop("data_remarks", ()):
            st.warning(plain(sentence), icon=":material/info:")


def remark(sentences: Sequence[str]) -> None:
    """Show these warnings at the top of the page, once."""
    st.session_state["data_remarks"] = sentences


def _undo(project: Project, id: str) -> None:
    try:
        history.undo(project, id)
    except InputError as error:
        remark([str(error)])
