"""The θ sliders: one for the whole domain, and one for each changing module, with the domains marked."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from causalda_core.analysis import interpolation
from causalda_core.ui.components import component
from causalda_core.workspace.runs import Run


def theta_sliders(run: Run, first: str, second: str, colours: Mapping[str, str]) -> pd.Series:
    """Show the sliders, and give the θ at which they stand. Their place is stored with the run."""
    model, key = run.model(), f"theta-{run.job.id}"
    modules = interpolation.changing_modules(model)

    def store() -> None:
        if moved := st.session_state[key].moved:
            run.update_view(moved)

    def marks(module: interpolation.Module | None) -> list[dict[str, Any]]:
        found = interpolation.domain_positions(model, first, second, module)
        return [{"name": name, "at": at, "colour": colours[str(name)]} for name, at in found.items()]

    view: dict[str, Any] = {"at": 0.5, "modules": {}, "move": None} | run.view()
    places = [mark["at"] for mark in marks(None) if abs(mark["at"] - 0.5) < interpolation.FARTHEST]
    low, high = (
        round(min(-interpolation.PAST_THE_ENDS, min(places) - 0.1), 1),
        round(max(1 + interpolation.PAST_THE_ENDS, max(places) + 0.1), 1),
    )
    own = modules if model.kind == "cgdan" else []
    sliders = [{"title": " + ".join(module), "marks": marks(module)} for module in own]
    data = {"first": first, "second": second, "low": low, "high": high, "marks": marks(None), "sliders": sliders}
    component("sliders")(key=key, data=data | {"view": view}, on_moved_change=store)
    by_module = {modules[int(index)]: at for index, at in view["modules"].items()}
    return interpolation.between(model, first, second, view["at"], by_module)
