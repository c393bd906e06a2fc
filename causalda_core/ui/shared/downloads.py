"""Downloads that agree with the controls on screen.

Streamlit's own button saves a file as of the page's last rerun, and so misses a number that was typed but not yet
sent, or a slider that is still moving. Here a click first reruns the page with all its controls as they stand, and
then saves the file of that rerun. ``assets/up_to_date.js`` is the browser's half.
"""

import re
from collections.abc import Callable
from typing import Any

import streamlit as st

from causalda_core.ui.shared.components import component


def download_button(
    label: str, content: Callable[[], bytes | str], file: str, mime: str | None = None, *, key: str = "", **looks: Any
) -> None:
    """``content`` is called on a click only. Buttons with the same label on one page need a ``key`` each."""
    key = "download-" + re.sub(r"[\W_]+", "-", key or label)
    with st.container(gap=None, width="content"):
        st.download_button(label, content, file, mime, key=key, on_click="ignore", icon=":material/download:", **looks)
        waiting_component("download", f"{key}-click")


def waiting_component(name: str, key: str, **data: Any) -> None:
    """Show a component whose clicks wait for a rerun of the page. It must come after what it saves.

    The component sends a click's id as its state, and getting that id back tells it that the rerun has come this far.
    """
    answered = st.session_state.get(key, {}).get("click")
    component(name)(key=key, data=data | {"answered": answered}, on_click_change=lambda: None)
