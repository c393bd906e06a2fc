"""The Explore page for a run on a table. Each tab shows generated rows where the user has set the sliders."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from causalda_core.glossary import meaning
from causalda_core.inspection.domain_map import map_domains
from causalda_core.io.writing import csv_bytes
from causalda_core.models.protocols import CausalGenerator
from causalda_core.plots import questions
from causalda_core.plots.distributions import Group, by_domain, marginals, scatter
from causalda_core.plots.style import GENERATED, domain_colours
from causalda_core.settings import SEED
from causalda_core.ui.explore import moving
from causalda_core.ui.explore.domain_pair import domain_pair
from causalda_core.ui.explore.intervention import SHOWN_ROWS, intervene
from causalda_core.ui.explore.over_time import over_time
from causalda_core.ui.explore.theta_sliders import theta_sliders
from causalda_core.ui.explore.web_page import share_button
from causalda_core.ui.shared.charts import chart
from causalda_core.ui.shared.components import component
from causalda_core.ui.shared.downloads import download_button
from causalda_core.ui.shared.remembered import remembered
from causalda_core.ui.shared.script_box import script_box
from causalda_core.ui.shared.text import messages, plain
from causalda_core.workflows.export import generated_rows
from causalda_core.workspace.reports import scripts
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.views import queries, timeline
from causalda_core.workspace.views.explore import SliderPositions, live_curves, real_rows
from causalda_core.workspace.views.moving_rows import can_translate

_EACH, _PAIR, _ONE_ROW, _TIME = "Each column", "Two columns together", "Follow one row", "Over time"
_MAP, _HOLD, _CHANGES = "Map of the domains", "Intervene", "What changed?"


def table_explorer(run: Run) -> None:
    first, second = domain_pair(run, beside=partial(share_button, run))
    position, ranked, model = SliderPositions.of(run, first, second), queries.ranked_columns(run), run.model()
    colours, sliders, translates = domain_colours(run.job.data().domains), st.container(), can_translate(run)
    titles = [_EACH, _PAIR, *[_ONE_ROW] * translates, *[_TIME] * model.ordered_, _MAP, _HOLD, _CHANGES]
    tabs = dict(zip(titles, st.tabs(titles, key="explore-tab", on_change="rerun"), strict=True))
    shown = next((title for title, tab in tabs.items() if tab.open), _EACH)
    if shown != _TIME:
        with sliders:
            theta_sliders(position, colours, drawn_live=shown != _PAIR or translates)
    parts: dict[str, Callable[[], dict[str, Any] | None]] = {
        _EACH: lambda: _each_column(position, ranked),
        _PAIR: lambda: _two_columns(position, ranked),
        _ONE_ROW: lambda: moving.follow_one_row(position, ranked),
        _TIME: lambda: over_time(run, _names(run, ranked[:5])),
        _MAP: lambda: _domain_map(position, ranked, colours),
        _HOLD: lambda: intervene(position),
        _CHANGES: lambda: _what_changed(position),
    }
    held = None
    with tabs[shown], messages():
        held = parts[shown]()

    where = timeline.next_period(run) if shown == _TIME else position.arguments
    with st.container(horizontal=True, vertical_alignment="bottom"):
        count = st.number_input("Rows to generate", 10, 100_000, 1000, 500, width=200)

        def generated() -> bytes:
            return csv_bytes(generated_rows(model, count, **where, do=held, random_state=SEED))

        download_button("Download generated rows", generated, "generated.csv", "text/csv")
        if translates:
            moving.harmonised_download(run)
    if shown == _CHANGES:
        script_box("explore", lambda: scripts.of_changes(run, first, second))
    elif translates and shown in (_PAIR, _ONE_ROW):
        script_box("explore", lambda: scripts.of_moved_rows(run, first, position.theta.to_dict()))
    else:
        script_box("explore", lambda: scripts.of_samples(run, where, count, SEED, held))


def _names(run: Run, columns: Sequence[str]) -> list[str]:
    """These columns, and the label if there is one."""
    return [*columns, run.model().label_] if run.model().has_label_ else list(columns)


def _each_column(position: SliderPositions, ranked: Sequence[str]) -> None:
    run, curves = position.run, st.container()
    names, usual = _names(run, ranked), _names(run, ranked[:5])
    shown = st.multiselect("Columns to show", names, max_selections=12, **remembered(run, "columns", usual, names))
    if shown:
        with curves:
            component("curves")(key=f"curves-{run.job.id}", data=live_curves(position, shown))
        still = st.expander("As a figure to download", icon=":material/image:", key="still", on_change="rerun")
        if still.open:
            chart(marginals(_groups(position), shown), "generated", "Generated beside real rows, by column", still)


def _two_columns(position: SliderPositions, ranked: Sequence[str]) -> None:
    controls, plot = st.columns([1, 3])
    names = _names(position.run, ranked)
    x = controls.selectbox("Across", names, **remembered(position.run, "x", names[0], names))
    y = controls.selectbox("Up", names, **remembered(position.run, "y", names[min(1, len(names) - 1)], names))
    if can_translate(position.run):
        controls.caption("Each purple point is one real row, as it would be at this θ.")
        with plot:
            moving.glide(position, x, y)
        plot = st.expander(
            "Generated rows, as a figure to download", icon=":material/image:", key="pair-still", on_change="rerun"
        )
        if not plot.open:
            return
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
    label = [model.label_] if model.has_label_ and any(rows[model.label_].notna().any() for rows in real) else []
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


def _what_changed(position: SliderPositions) -> None:
    with st.spinner("Switching the modules one by one"):
        changes = queries.changes(position.run, position.first, position.second)
    st.markdown(plain(changes), help=meaning("module", "label prior"))
    chart(questions.changes(changes), "changes", "Each module's share")
    caption = (
        "The model turns one domain into the other a module at a time, in many orders, and notes what each step does. "
        "Whiskers show what chance alone could add or take away, with this many rows."
    )
    if position.model.has_label_:
        caption += (
            " The *label prior* is how common each label is. The harm is simulated on generated rows, and forecasts "
            "no real score."
        )
    if not isinstance(position.model, CausalGenerator):
        caption += " GDAN has no graph, so an effect of a changed column counts as changed too."
    st.caption(caption)


def _groups(position: SliderPositions) -> list[Group]:
    """The real rows of the two domains, and last the generated ones."""
    data = position.run.job.data()
    assert data.domain is not None
    real = by_domain(real_rows(position.run), data.domain, [position.first, position.second], suffix=", real")
    return [*real, Group(f"Generated, {position.place}", position.rows(SHOWN_ROWS), GENERATED, stressed=True)]
