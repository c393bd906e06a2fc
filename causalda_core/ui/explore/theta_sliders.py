"""Explore's sliders: one for the whole domain, and one each for the label and the changing modules."""

from collections.abc import Mapping

import streamlit as st

from causalda_core.errors import quoted
from causalda_core.inspection import interpolation
from causalda_core.ui.shared.components import component
from causalda_core.ui.shared.text import plain
from causalda_core.workflows.live.sliders import LABEL, layout, part_sliders
from causalda_core.workspace.views.explore import SliderPositions


def theta_sliders(position: SliderPositions, colours: Mapping[str, str], drawn_live: bool) -> None:
    """Show the sliders, and store their positions with the run.

    With ``drawn_live``, the browser draws the curves during a drag by itself, and reports only when the drag ends.
    """
    run, model = position.run, position.model
    key, parts = f"theta-{run.job.id}", part_sliders(position)
    if not parts and model.theta_.empty:
        st.info("No module of this run's graph is marked as changing, so all domains are generated alike.")
        return

    def store() -> None:
        if moved := dict(st.session_state[key].moved or {}):
            # Before a download the sliders repeat their place. That must not undo a click on the map just before.
            outdated = moved.pop("repeated") and run.view.get("move") is None
            run.view.update({"move": moved["move"]} if outdated else moved)

    view = {"at": position.at, "modules": position.modules, "spot": position.spot, "domain": position.domain}
    data = layout(position, colours) | {"view": view | {"move": run.view.get("move")}, "drawnLive": drawn_live}
    component("sliders")(key=key, data=data, on_moved_change=store)
    remarks = [
        interpolation.beyond_the_data(model, position.theta),
        model.has_label_ and _about_the_label(position, LABEL in parts),
    ]
    st.caption(plain(" ".join(remark for remark in remarks if remark)))


def _about_the_label(position: SliderPositions, has_slider: bool) -> str:
    model = position.model
    if not interpolation.has_label_prior(model):
        return f"'{model.label_}' has causes in the graph, so its distribution follows from them and from θ."
    if not has_slider:
        text = f"The distribution of '{model.label_}' is the same in both domains."
    elif model.theta_.shape[1]:
        text = f"The distribution of '{model.label_}' follows the main slider, until you move its own."
    else:
        text = f"No module is marked as changing, so the domains differ only in the distribution of '{model.label_}'."
    if targets := [name for name in (position.first, position.second) if name in model.targets_]:
        text += f" In {quoted(targets)}, which lacked labels, it is the model's guess."
    return text
