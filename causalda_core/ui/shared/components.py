"""Loading the app's own browser components from ``assets``."""

from typing import Any

import streamlit as st

from causalda_core.graph.drawing.scene import vis_network
from causalda_core.workflows.live.components import parts_of


def component(name: str) -> Any:
    """The component made of ``assets/<name>`` .html, .css and .js."""
    parts = parts_of(name)
    return st.components.v2.component(f"causalda_{name}", html=parts["html"], css=parts["css"], js=parts["js"])


def load_vis_network() -> None:
    """Put vis-network on the page. It travels alone, so that it is not sent again with every edit."""
    js = (
        vis_network()
        + "(window.causaldaVis ??= Promise.withResolvers()).resolve(vis);\nexport default function () {}\n"
    )
    st.components.v2.component("causalda_vis", js=js)(key="vis_network", height=0)
