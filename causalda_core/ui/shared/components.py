"""Loading the app's own browser components from ``assets``."""

from functools import cache
from typing import Any

import streamlit as st

from causalda_core.files import app_folder
from causalda_core.graph.drawing.scene import vis_network


def component(name: str, *scripts: str) -> Any:
    """The component made of ``assets/<name>`` .html, .css and .js, with other ``scripts`` in front of its own."""
    js = "\n".join(_asset(f"{script}.js") for script in (*scripts, name))
    return st.components.v2.component(f"causalda_{name}", html=_asset(f"{name}.html"), css=_asset(f"{name}.css"), js=js)


def load_vis_network() -> None:
    """Put vis-network on the page. It travels alone, so that it is not sent again with every edit."""
    js = (
        vis_network()
        + "(window.causaldaVis ??= Promise.withResolvers()).resolve(vis);\nexport default function () {}\n"
    )
    st.components.v2.component("causalda_vis", js=js)(key="vis_network", height=0)


@cache
def _asset(name: str) -> str:
    return (app_folder() / "assets" / name).read_text("utf-8")
