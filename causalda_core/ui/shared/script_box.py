"""The folded box under a result that holds the Python for it."""

from collections.abc import Callable

import streamlit as st

from causalda_core.ui.shared.downloads import download_button
from causalda_core.ui.shared.text import messages
from causalda_core.workspace.reports.scripts import NAME, Script

_TALLEST_LINES = 24


def script_box(key: str, make: Callable[[], Script]) -> None:
    box = st.expander("Python that reproduces this", icon=":material/code:", key=f"python-{key}", on_change="rerun")
    if not box.open:
        return
    with box, messages():
        script = make()
        st.code(script.code, "python", height=520 if script.code.count("\n") > _TALLEST_LINES else "content")
        with st.container(horizontal=True, vertical_alignment="center"):
            download_button("Download it with its data", script.zipped, "reproduce.zip", key=f"script-{key}")
            st.caption(
                f"It holds all your rows. Unpack it, and run `python {NAME}`. Last digits can differ by computer."
            )
