"""Loading the app's own browser components from ``assets``."""

from functools import cache
from importlib import util
from pathlib import Path
from typing import Any

import streamlit as st

from causalda_core.files import app_folder


def component(name: str) -> Any:
    """The component made of ``assets/<name>`` .html, .css and .js."""
    return st.components.v2.component(f"causalda_{name}", **_parts(name))


def load_vis_network() -> None:
    """Put vis-network on the page. It travels alone, so that it is not sent again with every edit."""
    st.components.v2.component("causalda_vis", js=_vis_network())(key="vis_network", height=0)


@cache
def _parts(name: str) -> dict[str, Any]:
    return {kind: (app_folder() / "assets" / f"{name}.{kind}").read_text("utf-8") for kind in ("html", "css", "js")}


@cache
def _vis_network() -> str:
    """pyvis's copy of the library, wrapped as a module. pyvis itself is slow to import, and not needed."""
    spec = util.find_spec("pyvis")
    assert spec is not None and spec.origin is not None
    library = (Path(spec.origin).parent / "lib/vis-9.1.2/vis-network.min.js").read_text("utf-8")
    return (
        "const vis = {};\n"
        f"(function (exports, module) {{\n{library.rpartition('//# sourceMappingURL')[0]}\n}})(vis, {{}});\n"
        "(window.causaldaVis ??= Promise.withResolvers()).resolve(vis);\n"
        "export default function () {}\n"
    )
