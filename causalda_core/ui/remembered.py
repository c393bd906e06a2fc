"""Widgets whose choice is stored with a run, and so outlasts a reload."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from causalda_core.workspace.runs import Run


def remembered(run: Run, name: str, default: Any, among: Sequence[Any] | None = None, **resets: Any) -> dict[str, Any]:
    """Keyword arguments for the widget. ``resets`` are other parts of the view to set when it changes.

    A stored choice that is not ``among`` the widget's options gives way to the default.
    """
    key, stored = f"{name}-{run.job.id}", run.view().get(name, default)
    known = among is None or all(choice in among for choice in (stored if isinstance(stored, list) else [stored]))
    st.session_state[key] = stored if known else default
    return {"key": key, "on_change": lambda: run.update_view({name: st.session_state[key], **resets})}
