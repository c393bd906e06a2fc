"""Widgets whose choice is stored with a run, and so outlasts a reload."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from causalda_core.workspace.runs.run import Run


def remembered(run: Run, name: str, default: Any, among: Sequence[Any] | None = None, **resets: Any) -> dict[str, Any]:
    """Keyword arguments for the widget. ``resets`` are other parts of the view to set when it changes.

    A choice that is not ``among`` the widget's options gives way to the default.
    """
    key, stored = f"{name}-{run.job.id}", run.view().get(name, default)
    # What is on screen counts. A callback could lose it, since the next click may cut its run of the page short.
    value = st.session_state.get(key, stored)
    if among is not None and any(choice not in among for choice in (value if isinstance(value, list) else [value])):
        value = default
    elif value != stored:
        run.update_view({name: value, **resets})
    st.session_state[key] = value
    return {"key": key}
