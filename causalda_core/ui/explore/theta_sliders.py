"""Explore's sliders: one for the whole domain, and one each for the label and the changing modules."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from causalda_core.inspection import interpolation
from causalda_core.ui.shared.components import component
from causalda_core.ui.shared.text import plain
from causalda_core.workspace.views.explore import LABEL, SliderPositions, own_sliders


def theta_sliders(setting: SliderPositions, colours: Mapping[str, str], drawn_live: bool) -> None:
    """Their place is stored with the run. While the browser draws the curves itself, they report on release only."""
    run, model, first, second = setting.run, setting.run.model(), setting.first, setting.second
    key, own = f"theta-{run.job.id}", own_sliders(run)
    if not own:
        st.info("No module of this run's graph is marked as changing, so all domains are generated alike.")
        return

    def store() -> None:
        if moved := dict(st.session_state[key].moved or {}):
            # Before a download the sliders repeat their place. That must not undo a click on the map just before.
            outdated = moved.pop("repeated") and run.view().get("move") is None
            run.update_view({"move": moved["move"]} if outdated else moved)

    def marks(positions: Mapping[object, float]) -> list[dict[str, Any]]:
        return [{"name": name, "at": at, "colour": colours[str(name)]} for name, at in positions.items()]

    def slider(name: str, nodes: interpolation.Module) -> dict[str, Any]:
        if name == LABEL:
            title, positions = f"Distribution of {nodes[0]}", interpolation.prior_positions(model, first, second)
        else:
            title, positions = f"θ of {' + '.join(nodes)}", interpolation.domain_positions(model, first, second, nodes)
        return {"key": name, "title": title, "marks": marks(positions)}

    low, high = setting.reach
    title = "θ" if model.kind == "gdan" else "θ, all changing modules" if model.theta_.shape[1] else "Domain"
    view = {"at": setting.at, "modules": setting.modules, "spot": setting.spot, "domain": setting.domain}
    data = {"title": title, "first": first, "second": second, "low": low, "high": high}
    data |= {"marks": marks(interpolation.domain_positions(model, first, second))}
    data |= {"sliders": [slider(name, nodes) for name, nodes in own.items()]}
    data |= {"view": view | {"move": run.view().get("move")}, "drawnLive": drawn_live}
    component("sliders", "track_names", "courier")(key=key, data=data, on_moved_change=store)
    st.caption(plain(_about_the_label(setting)))


def _about_the_label(setting: SliderPositions) -> str:
    model = setting.run.model()
    if not interpolation.has_label_prior(model):
        return f"'{model.label_}' has causes in the graph, so its distribution follows from them and from θ."
    said = f"The distribution of '{model.label_}' follows the main slider, until you move its own."
    if not model.theta_.shape[1]:
        said = f"No module is marked as changing, so the domains differ only in the distribution of '{model.label_}'."
    targets = [f"'{name}'" for name in (setting.first, setting.second) if name in model.targets_]
    return said + f" In {' and '.join(targets)}, which lacked labels, it is the model's guess." * bool(targets)
