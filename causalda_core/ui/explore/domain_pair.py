"""The choice of the two domains between which θ slides, for tables and images alike."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from causalda_core.glossary import meaning
from causalda_core.ui.shared.remembered import remembered
from causalda_core.workspace.runs.run import Run

_SLIDERS_AT_START: dict[str, Any] = {"at": 0.5, "modules": {}} | dict.fromkeys(["place", "spot", "domain", "move"])


def domain_pair(run: Run, beside: Callable[[str, str], None] | None = None) -> tuple[str, str]:
    """Ask for two domains, and end the page if they are the same. A new choice puts the sliders back to their start."""

    def box(label: str, name: str, default: str) -> str:
        stored = remembered(run, name, default, **_SLIDERS_AT_START)
        return str(st.selectbox(label, run.model().domains_, label_visibility="collapsed", width=200, **stored))

    source, target = run.pair
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Slide θ from", width="content", help=meaning("θ", "module"))
        first = box("From", "first", source)
        st.markdown("to", width="content")
        second = box("To", "second", target)
        if beside and first != second:
            beside(first, second)
    if first == second:
        st.info("Choose two different domains to slide between.")
        st.stop()
    return first, second
