"""The Explore page for a run on a table. Each tab shows generated rows where the user has set the sliders."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import streamlit as st

from causalda_core.glossary import meaning
from causalda_core.graph.drawing.scene import NEUTRAL
from causalda_core.inspection.domain_map import map_domains
from causalda_core.io.writing import csv_bytes
from causalda_core.models.protocols import CausalGenerator
from causalda_core.plots import questions
from causalda_core.plots.distributions import Group, by_domain, is_smooth, marginals, scatter
from causalda_core.plots.style import GENERATED, domain_colours
from causalda_core.settings import SEED
from causalda_core.ui.explore.domain_pair import domain_pair
from causalda_core.ui.explore.theta_sliders import theta_sliders
from causalda_core.ui.shared.charts import chart
from causalda_core.ui.shared.components import component
from causalda_core.ui.shared.downloads import download_button
from causalda_core.ui.shared.remembered import remembered
from causalda_core.ui.shared.script_box import script_box
from causalda_core.ui.shared.text import messages, plain
from causalda_core.workspace.reports import scripts
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.views import queries
from causalda_core.workspace.views.explore import SliderPositions, live_curves, real_rows

_TABS = ["Each column", "Two columns together", "Map of the domains", "Intervene", "What changed?"]
_SHOWN_ROWS = 1500


def table_explorer(run: Run) -> None:
    first, second = domain_pair(run)
    position, ranked = SliderPositions.of(run, first, second), queries.ranked_columns(run)
    domain = run.job.data().domain
    assert domain is not None
    colours, sliders = domain_colours(domain.unique()), st.container()
    columns, pair, places, holding, changes = st.tabs(_TABS, key="explore-tab", on_change="rerun")
    with sliders:
        theta_sliders(position, colours, drawn_live=not pair.open)
    held = None
    if columns.open:
        with columns:
            _each_column(position, ranked)
    if pair.open:
        with pair:
            _two_columns(position, ranked)
    if places.open:
        with places, messages():
            _domain_map(position, ranked, colours)
    if holding.open:
        with holding, messages():
            held = _intervene(position)
    if changes.open:
        with changes, messages():
            _what_changed(position)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        count = st.number_input("Rows to generate", 10, 100_000, 1000, 500, width=200)
        download_button(
            "Download generated rows", lambda: csv_bytes(position.rows(count, held)), "generated.csv", "text/csv"
        )
    if changes.open:
        script_box("explore", lambda: scripts.of_changes(run, first, second))
    else:
        script_box("explore", lambda: scripts.of_samples(run, position.arguments, count, SEED, held))


def _each_column(position: SliderPositions, ranked: Sequence[str]) -> None:
    run, label, curves = position.run, position.model.label_, st.container()
    names, usual = [*ranked, label], [*ranked[:5], label]
    shown = st.multiselect("Columns to show", names, max_selections=12, **remembered(run, "columns", usual, names))
    if shown:
        with curves:
            component("curves", "curves_graph")(key=f"curves-{run.job.id}", data=live_curves(position, shown))
        still = st.expander("As a figure to download", icon=":material/image:", key="still", on_change="rerun")
        if still.open:
            chart(marginals(_groups(position), shown), "generated", "Generated beside real rows, by column", still)


def _two_columns(position: SliderPositions, ranked: Sequence[str]) -> None:
    controls, plot = st.columns([1, 3])
    names = [*ranked, position.model.label_]
    x = controls.selectbox("Across", names, **remembered(position.run, "x", names[0], names))
    y = controls.selectbox("Up", names, **remembered(position.run, "y", names[1], names))
    chart(scatter(_groups(position), x, y), "two-columns", "Generated beside real rows, for two columns", plot)


def _domain_map(position: SliderPositions, ranked: Sequence[str], colours: Mapping[str, str]) -> None:
    run, model = position.run, position.model
    layout, key = map_domains(model), f"map-{run.job.id}"

    def go_there() -> None:
        for point in st.session_state[key].selection.points[-1:]:
            spot = [point["x"], 0 if layout.is_line else point["y"]]
            domain = next(iter(layout.places.index[np.isclose(layout.places, spot, atol=1e-6).all(axis=1)]), None)
            run.view.update({"spot": spot, "domain": domain, "modules": {}, "move": None})

    left, right = st.columns(2)
    figure = questions.domain_map(layout, colours, layout.place_of(position.theta))
    chart(figure, key, "The domains in θ space", left, file="map", on_select=go_there, selection_mode="points")
    groups = _groups(position)
    real = [group.rows for group in groups[:-1]]
    label = [model.label_] if any(rows[model.label_].notna().any() for rows in real) else []
    panels = 4 if len(ranked) > 3 else 2
    figure = marginals(groups, [*ranked[: panels - len(label)], *label], real)
    chart(figure, "at-spot", "Rows generated at this spot", right)
    st.caption(
        "Click anywhere to generate that domain. Domains that lie close together are alike."
        + (" These differ along one line only." if layout.is_line else "")
        + (f" The map holds {layout.shown:.0%} of their differences." if layout.shown < 0.995 else "")
    )
    with st.expander("θ of each domain"):
        st.dataframe(model.theta_.round(2), alt="Each domain's θ")
        st.caption("θ is 0 at the centre of the sources. One unit moves a module by about one standard deviation.")


def _intervene(position: SliderPositions) -> dict[str, Any]:
    """Show what follows from holding one variable. Gives that intervention, for the download."""
    run, model = position.run, position.model
    before = position.rows(_SHOWN_ROWS)
    choices = queries.holdable(run)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Hold", choices, width=260, **remembered(run, "held", choices[0], choices))
        value = _value_for(position, name)
    do = {name: value}
    after = position.rows(_SHOWN_ROWS, do)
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


def _what_changed(position: SliderPositions) -> None:
    with st.spinner("Switching the modules one by one"):
        changes = queries.changes(position.run, position.first, position.second)
    st.markdown(plain(changes), help=meaning("module", "label prior"))
    chart(questions.changes(changes), "changes", "Each module's share")
    caption = (
        "The model turns one domain into the other a module at a time, in many orders, and notes what each step does. "
        "The *label prior* is how common each label is. Whiskers show what chance alone could add or take away, "
        "with this many rows. The harm is simulated on generated rows, and forecasts no real score."
    )
    if not isinstance(position.model, CausalGenerator):
        caption += " GDAN has no graph, so an effect of a changed column counts as changed too."
    st.caption(caption)


def _groups(position: SliderPositions) -> list[Group]:
    """The real rows of the two domains, and last the generated ones."""
    data = position.run.job.data()
    assert data.domain is not None
    real = by_domain(real_rows(position.run), data.domain, [position.first, position.second], suffix=", real")
    return [*real, Group(f"Generated, {position.place}", position.rows(_SHOWN_ROWS), GENERATED, stressed=True)]


def _value_for(position: SliderPositions, name: str) -> Any:
    """Ask for the value at which to hold a variable. It starts at a high one, whose effects are easy to see."""
    run, stored = position.run, f"held at {name}"
    values = real_rows(run)[name].dropna()
    if (name == run.model().label_ and run.model().task_ == "classification") or not is_smooth(values):
        levels = values.drop_duplicates().sort_values().tolist()
        return st.selectbox("at", levels, width=260, **remembered(run, stored, levels[-1], levels))
    high = float(f"{np.quantile(values.astype(float), 0.95):.4g}")
    step = float(10 ** np.floor(np.log10(values.astype(float).std() / 2)))
    return st.number_input("at", step=step, format="%g", width=260, **remembered(run, stored, high))
