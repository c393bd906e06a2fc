"""The live sheet of images under the θ slider."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from causalda_core.ui.shared.components import component

_START = {"at": 0.5, "place": None, "fade": False, "play": False, "move": None}


def sweep_view(
    key: str, scene: Mapping[str, Any], view: Mapping[str, Any], store: Callable[[dict[str, Any]], None] | None = None
) -> None:
    """Draw a `Sweep.for_the_browser`. It starts at the position in ``view``, and calls ``store`` after each move."""

    def moved() -> None:
        if store and (where := st.session_state[key].moved):
            store(where)

    start = {name: view.get(name, default) for name, default in _START.items()} | {"stored": store is not None}
    component("sweep")(key=key, data={**scene, "view": start}, on_moved_change=moved)


def drawing_view(key: str, readers: Mapping[str, Any]) -> None:
    """A board to draw on. The drawing follows the sheet's θ, and the ``readers`` say what they see in it.

    Their networks are large, so they are sent only once the user reaches for the board.
    """
    are_digits = all(len(name) == 1 and name.isdecimal() for name in readers["classes"])
    data = {name: readers[name] for name in ("shape", "classes", "extent")} | {
        "invitation": "Draw a digit" if are_digits else "Draw one",
        "names": [name for name in ("adapted", "sourceOnly") if readers[name]],
        "id": readers["adapted"][-1]["bias"],
    }
    if st.session_state.get(key, {}).get("wanted"):
        data["layers"] = {name: readers[name] for name in data["names"]}
    component("drawing")(key=key, data=data, on_wanted_change=lambda: None)
