"""The θ sliders: one for the whole domain, and one for each changing module, with the domains marked."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from causalda_core.analysis import interpolation
from causalda_core.ui.components import component
from causalda_core.workspace.exploring import Setting, own_sliders


def theta_sliders(setting: Setting, colours: Mapping[str, str], drawn_live: bool) -> None:
    """Their place is stored with the run. While the browser draws the curves itself, they report on release only."""
    run, first, second = setting.run, setting.first, setting.second
    key = f"theta-{run.job.id}"

    def store() -> None:
        if moved := st.session_state[key].moved:
            run.update_view(moved)

    def marks(module: interpolation.Module | None) -> list[dict[str, Any]]:
        found = interpolation.domain_positions(run.model(), first, second, module)
        return [{"name": name, "at": at, "colour": colours[str(name)]} for name, at in found.items()]

    low, high = setting.reach
    sliders = [{"title": " + ".join(module), "marks": marks(module)} for module in own_sliders(run)]
    view = {"at": setting.at, "modules": setting.modules, "spot": setting.spot, "move": run.view().get("move")}
    data = {"first": first, "second": second, "low": low, "high": high, "marks": marks(None), "sliders": sliders}
    data |= {"view": view, "drawnLive": drawn_live}
    component("sliders", "track_names")(key=key, data=data, on_moved_change=store)
