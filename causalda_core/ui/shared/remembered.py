"""Widgets whose choice is stored with a run, and so outlasts a reload."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from causalda_core.workspace.runs.run import Run


def remembered(run: Run, name: str, default: Any, among: Sequence[Any] | None = None, **resets: Any) -> dict[str, Any]:
    """Give the keyword arguments that tie a widget to the value ``name`` of the run's view state.

    ``resets`` are other values of the view state to set when this one changes.

    A choice that is not ``among`` the widget's options gives way to the default.
    """
    key, stored = f"{name}-{run.job.id}", run.view.get(name, default)
    # The value on screen is stored here and not in a callback, which the next click could cut short.
    value = st.session_state.get(key, stored)
    if among is not None and any(choice not in among for choice in (value if isinstance(value, list) else [value])):
        value = default
    elif value != stored:
        run.view.update({name: value, **resets})
    st.session_state[key] = value
    return {"key": key}
