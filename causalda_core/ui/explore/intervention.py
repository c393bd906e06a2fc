"""Explore's interventions: holding one variable at a value, and what follows."""

from typing import Any

import numpy as np
import streamlit as st

from causalda_core.graph.drawing.scene import NEUTRAL
from causalda_core.models.protocols import CausalGenerator
from causalda_core.plots.distributions import Group, is_smooth, marginals
from causalda_core.plots.style import GENERATED
from causalda_core.ui.shared.charts import chart
from causalda_core.ui.shared.remembered import remembered
from causalda_core.ui.shared.text import plain
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.views import queries
from causalda_core.workspace.views.explore import SliderPositions, real_rows

SHOWN_ROWS = 1500


def intervene(position: SliderPositions) -> dict[str, Any] | None:
    """Show what follows from holding one variable. Gives that intervention, for the download."""
    run, model = position.run, position.model
    before = position.rows(SHOWN_ROWS)
    if not (choices := queries.holdable(run)):
        st.info("No column can be held. That takes C-GDAN, with a graph in which some node has no dashed edge.")
        return None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Hold", choices, width=260, **remembered(run, "held", choices[0], choices))
        value = held_value(run, name)
    do = {name: value}
    after = position.rows(SHOWN_ROWS, do)
    moved = queries.effects_of(run, name, before, after)
    st.markdown(plain(queries.describe_effects(name, moved, before, after)))
    if moved:
        groups = [Group("Left alone", before, NEUTRAL), Group(f"With {name} held", after, GENERATED, stressed=True)]
        chart(marginals(groups, moved[:6]), "intervention", "Columns with and without the intervention")
    st.caption(
        "Holding a variable is an experiment, not a filter: its effects follow, and its causes stay as they were. "
        + (
            "The answer is only as right as your graph. Nodes joined by an undirected edge cannot be held."
            if isinstance(model, CausalGenerator)
            else "GDAN takes the label to cause every column, and knows no other cause. To hold a column, train C-GDAN."
        )
    )
    return do


def held_value(run: Run, name: str) -> Any:
    """Ask for the value at which to hold a variable. It starts at a high one, whose effects are easy to see."""
    stored = f"held at {name}"
    values = real_rows(run)[name].dropna()
    if (name == run.model().label_ and run.model().task_ == "classification") or not is_smooth(values):
        levels = values.drop_duplicates().sort_values().tolist()
        return st.selectbox("at", levels, width=260, **remembered(run, stored, levels[-1], levels))
    high = float(f"{np.quantile(values.astype(float), 0.95):.4g}")
    step = float(10 ** np.floor(np.log10(values.astype(float).std() / 2)))
    value = st.number_input("at", step=step, format="%g", width=260, **remembered(run, stored, high))
    if beyond := queries.beyond_the_values(run, name, value):
        st.markdown(f":orange[{plain(beyond)}]")
    return value
