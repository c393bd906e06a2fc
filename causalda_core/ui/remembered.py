"""Widgets whose choice is stored with a run, and so outlasts a reload."""

from typing import Any

import streamlit as st

from causalda_core.workspace.runs import Run


def remembered(run: Run, name: str, default: Any, **resets: Any) -> dict[str, Any]:
    """Keyword arguments for the widget. ``resets`` are other parts of the view to set when it changes."""
    key = f"{name}-{run.job.id}"
    st.session_state[key] = run.view().get(name, default)
    return {"key": key, "on_change": lambda: run.update_view({name: st.session_state[key], **resets})}
