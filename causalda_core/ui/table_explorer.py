"""The tabs of Explore for a table. Each shows generated rows at the θ that the user has set."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from causalda_core.analysis.domain_map import map_domains
from causalda_core.glossary import meaning
from causalda_core.graph.drawing import NEUTRAL
from causalda_core.plots import questions
from causalda_core.plots.distributions import Group, by_domain, is_smooth, marginals, scatter
from causalda_core.plots.style import GENERATED
from causalda_core.settings import SEED
from causalda_core.ui.charts import chart
from causalda_core.ui.components import component
from causalda_core.ui.remembered import remembered
from causalda_core.ui.text import plain
from causalda_core.workspace import answers
from causalda_core.workspace.exploring import Setting, live_curves
from causalda_core.workspace.exports import generated_rows

_SHOWN_ROWS = 1500


def each_column(setting: Setting, ranked: Sequence[str]) -> None:
    run, curves = setting.run, st.container()
    shown = st.multiselect(
        "Columns to show", ranked, max_selections=12, **remembered(run, "columns", ranked[:6], ranked)
    )
    if shown:
        with curves:
            component("curves", "curves_graph")(key=f"curves-{run.job.id}", data=live_curves(setting, shown))
        still = st.expander("As a figure to download", icon=":material/image:", key="still", on_change="rerun")
        if still.open:
            chart(marginals(_groups(setting), shown), "generated", "Generated beside real rows, by column", still)


def two_columns(setting: Setting, ranked: Sequence[str]) -> None:
    controls, plot = st.columns([1, 3])
    x = controls.selectbox("Across", ranked, **remembered(setting.run, "x", ranked[0], ranked))
    y = controls.selectbox("Up", ranked, **remembered(setting.run, "y", ranked[:2][-1], ranked))
    chart(scatter(_groups(setting), x, y), "two-columns", "Generated beside real rows, for two columns", plot)


def domain_map(setting: Setting, ranked: Sequence[str], colours: Mapping[str, str]) -> None:
    run, model = setting.run, setting.run.model()
    found, key = map_domains(model), f"map-{run.job.id}"

    def go_there() -> None:
        for point in st.session_state[key].selection.points[-1:]:
            run.update_view({"spot": [point["x"], point["y"] * (not found.is_line)], "modules": {}, "move": None})

    left, right = st.columns(2)
    figure = questions.domain_map(found, colours, found.place_of(setting.theta))
    chart(figure, key, "The domains in θ space", left, file="map", on_select=go_there, selection_mode="points")
    groups = _groups(setting)
    figure = marginals(groups, ranked[:4] if len(ranked) > 3 else ranked[:2], [group.rows for group in groups[:-1]])
    chart(figure, "at-spot", "Rows generated at this spot", right)
    st.caption(
        "Click anywhere to generate that domain. Domains that lie close together are alike."
        + (" These differ along one line only." if found.is_line else "")
        + (f" The map holds {found.shown:.0%} of their differences." if found.shown < 0.995 else "")
    )
    with st.expander("θ of each domain"):
        st.dataframe(model.theta_.round(2), alt="Each domain's θ")
        st.caption("θ is 0 at the centre of the sources. One unit moves a module by about one standard deviation.")


def intervene(setting: Setting) -> dict[str, Any]:
    """Gives the intervention, for the download."""
    run, model = setting.run, setting.run.model()
    before = generated_rows(model, _SHOWN_ROWS, theta=setting.theta, random_state=SEED)
    choices = answers.holdable(run)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Hold", choices, width=260, **remembered(run, "held", choices[0], choices))
        value = _value_for(setting, name)
    do = {name: value}
    after = generated_rows(model, _SHOWN_ROWS, theta=setting.theta, do=do, random_state=SEED)
    moved = answers.effects_of(run, name, before, after)
    st.markdown(plain(answers.describe_effects(name, moved, before, after)))
    if moved:
        groups = [Group("Left alone", before, NEUTRAL), Group(f"With {name} held", after, GENERATED, stressed=True)]
        chart(marginals(groups, moved[:6]), "intervention", "Columns with and without the intervention")
    st.caption(
        "Holding a variable is an experiment, not a filter: its effects follow, and its causes stay as they were. "
        + (
            "The answer is only as right as your graph. Nodes joined by an undirected edge cannot be held."
            if model.kind == "cgdan"
            else "GDAN takes the label to cause every column, and knows no other cause. To hold a column, train C-GDAN."
        )
    )
    return do


def what_changed(setting: Setting) -> None:
    with st.spinner("Switching the modules one by one"):
        found = answers.changes(setting.run, setting.first, setting.second)
    st.markdown(plain(found), help=meaning("module", "label prior"))
    chart(questions.changes(found), "changes", "Each module's share")
    st.caption(
        "The model turns one domain into the other a module at a time, in many orders, and notes what each step does. "
        "The *label prior* is how common each label is. Whiskers show what chance alone could add or take away, "
        "with this many rows."
        + (
            " GDAN has no graph, so an effect of a changed column counts as changed too."
            * (setting.run.model().kind == "gdan")
        )
    )


def _groups(setting: Setting) -> list[Group]:
    data = setting.run.job.data()
    assert data.domain is not None
    generated = generated_rows(setting.run.model(), _SHOWN_ROWS, theta=setting.theta, random_state=SEED)
    real = by_domain(data.X, data.domain, [setting.first, setting.second], suffix=", real")
    return [*real, Group(f"Generated, {setting.place}", generated, GENERATED, stressed=True)]


def _value_for(setting: Setting, name: str) -> Any:
    run, data = setting.run, setting.run.job.data()
    values = pd.concat([data.X, data.y], axis=1)[name].dropna()
    stored = f"held at {name}"
    if (name == run.model().label_ and run.model().task_ == "classification") or not is_smooth(values):
        levels = values.drop_duplicates().sort_values().tolist()
        return st.selectbox("at", levels, width=260, **remembered(run, stored, levels[-1], levels))
    high = float(f"{np.quantile(values.astype(float), 0.95):.4g}")
    step = float(10 ** np.floor(np.log10(values.astype(float).std() / 2)))
    return st.number_input("at", step=step, format="%g", width=260, **remembered(run, stored, high))
