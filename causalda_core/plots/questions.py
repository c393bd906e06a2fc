"""Figures of the questions put to a model: what changed, where predictors break, the map, and how columns fit."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from causalda_core.evaluation.trust.verdicts import Trust
from causalda_core.graph.drawing.layout import shortened
from causalda_core.graph.drawing.scene import CHANGING, NEUTRAL
from causalda_core.plots.style import GENERATED, finished, text

if TYPE_CHECKING:
    from causalda_core.inspection.attribution import Changes
    from causalda_core.inspection.domain_map import DomainMap
    from causalda_core.inspection.stress_test import Stress

_SPOTS = (45, 27)
_MOST_COLUMNS = 10
_LEADS = {1: "As with no drift", 0.5: "Half its lead is gone", 0: "No better than guessing"}
_MOST_LEAD = 3
"""The axis ends here, so that its three marks stay apart."""
_MISFIT = "#D9822B"


def changes(result: "Changes") -> go.Figure:
    """Each module's share of the shift and its harm, with their intervals. The harm is simulated, so it has no unit."""
    table, titles = result.table, ["Share of the shift", "Harm in simulation"]
    parts = [name for name in ("shift", "loss") if name in table]
    figure = make_subplots(
        1, len(parts), shared_yaxes=True, subplot_titles=titles[: len(parts)], horizontal_spacing=0.05
    )
    for column, name in enumerate(parts, start=1):
        figure.add_bar(
            y=list(range(len(table))),
            x=table[name].tolist(),
            error_x={"array": (table[f"{name}_high"] - table[name]).tolist(), "color": CHANGING},
            orientation="h",
            marker={"color": CHANGING, "opacity": 0.45},
            hoverinfo="x" if name == "shift" else "skip",
            row=1,
            col=column,
        )
    figure.update_xaxes(tickformat=".0%", showgrid=True, col=1)
    if "loss" in table:
        most = max(result.usual_error, table["loss_high"].max())  # so that slight harm has short bars
        reach = [min(table["loss_low"].min(), 0) - 0.1 * most, 1.1 * most]
        figure.update_xaxes(tickvals=[0, most], ticktext=["none", "much"], range=reach, showgrid=True, col=2)
    _name_rows(figure, list(table.index))
    return finished(figure, 90 + 34 * len(table)).update_layout(showlegend=False).update_annotations(font_size=14)


def stress(result: "Stress", colours: Mapping[str, str]) -> go.Figure:
    """The lead that each predictor keeps along θ. Its axis has words, since a figure would pass for a real score."""
    kept, figure = result.lead_kept, go.Figure()
    for name, domain in (("source", result.first), ("adapted", result.second)):
        if name in kept:
            figure.add_scatter(
                x=kept.index.tolist(),
                y=kept[name].tolist(),
                name=f"Made for {text(domain)}",
                mode="lines",
                line={"color": colours[domain], "width": 3},
            )
    ends = [(name, at) for name, span in result.holds.items() for at in span or () if at not in kept.index[[0, -1]]]
    figure.add_scatter(
        x=[at for _, at in ends],
        y=[kept[name][at] for name, at in ends],
        name="Breaks past here",
        mode="markers",
        marker={"symbol": "x", "size": 13, "color": NEUTRAL},
    )
    figure.update_traces(hoverinfo="skip").add_vrect(0, 1, fillcolor=NEUTRAL, opacity=0.1, line_width=0)
    ticks = {at: f"{at:.0%}" for at in (-1, -0.5, 0.5, 1.5, 2)}
    ticks |= {at: f"simulated<br>{text(shortened(str(name)))}" for at, name in enumerate((result.first, result.second))}
    figure.update_xaxes(
        title_text="Simulated drift, along the way between the two", tickvals=list(ticks), ticktext=list(ticks.values())
    )
    top = min(kept.to_numpy().max(initial=1), _MOST_LEAD) + 0.1
    figure.update_yaxes(tickvals=list(_LEADS), ticktext=list(_LEADS.values()), range=[-0.3, top], zeroline=False)
    return finished(figure, 330).update_layout(showlegend=True)


def domain_map(result: "DomainMap", colours: Mapping[str, str], spot: Sequence[float]) -> go.Figure:
    """The domains and the chosen ``spot``. Plotly reports clicks on points only, so invisible ones cover the map."""
    places = result.places
    margin = 0.25 * max(float(np.ptp(places.x)), 0.2)
    across = np.linspace(places.x.min() - margin, places.x.max() + margin, _SPOTS[0])
    height = max(float(np.ptp(places.y)) / 2 + margin / 2, float(np.ptp(across)) * 0.3)
    up = np.linspace(-height, height, _SPOTS[1]) + (places.y.max() + places.y.min()) / 2
    x, y = np.meshgrid(across, up[_SPOTS[1] // 2 - 2 : _SPOTS[1] // 2 + 3] if result.is_line else up)
    figure = go.Figure()
    figure.add_scatter(
        x=x.ravel().tolist(), y=y.ravel().tolist(), mode="markers", marker={"size": 16, "opacity": 0}, hoverinfo="none"
    )
    figure.add_scatter(
        x=spot[:1],
        y=spot[1:],
        name="the chosen θ",
        mode="markers",
        marker={"symbol": "diamond-open", "size": 18, "color": GENERATED, "line_width": 3},
    )
    order = places.x.rank(method="first")
    figure.add_scatter(
        x=places.x.tolist(),
        y=places.y.tolist(),
        text=[text(shortened(str(name))) for name in places.index],
        mode="markers+text",
        textposition=["top center" if rank % 2 else "bottom center" for rank in order],
        marker={"size": 14, "color": [colours[name] for name in places.index]},
        hoverinfo="none",
    )
    steady = {"marker": {"opacity": 1}}
    figure.data[1].update(hoverinfo="skip", unselected=steady)
    figure.data[2].update(unselected=steady | {"textfont": {"color": NEUTRAL}})
    figure.data[0].update(selected={"marker": {"opacity": 0}}, unselected={"marker": {"opacity": 0}})
    figure.update_xaxes(title_text="θ, main direction", range=across[[0, -1]].tolist(), fixedrange=True, zeroline=False)
    figure.update_yaxes(
        title_text="θ, second direction", range=up[[0, -1]].tolist(), fixedrange=True, visible=not result.is_line
    )
    figure.update_traces(showlegend=False).data[1].update(showlegend=len(spot) > 0)
    return finished(figure, 370).update_layout(showlegend=True, dragmode=False)


def column_distances(trust: Trust) -> go.Figure:
    """The distance between each column's real and generated values, with the misfits first."""
    names = sorted(trust.columns, key=lambda name: (name not in trust.misfits, -trust.columns[name]))[:_MOST_COLUMNS]
    distances = [trust.columns[name] for name in names]
    figure = go.Figure(
        go.Bar(
            y=list(range(len(names))),
            x=distances,
            text=["differs" if name in trust.misfits else "" for name in names],
            orientation="h",
            marker_color=[_MISFIT if name in trust.misfits else NEUTRAL for name in names],
            hoverinfo="x",
        )
    )
    _name_rows(figure, names)
    widest = math.ceil(10 * max([0.25, *distances])) / 10
    figure.update_xaxes(
        title_text="Real against generated:<br>largest difference in share", tickformat=".0%", range=[0, 1.04 * widest]
    )
    return finished(figure, 80 + 26 * len(names)).update_layout(margin_t=5)


def _name_rows(figure: go.Figure, names: Sequence[str]) -> None:
    """Label the bars, which stand at 0, 1, 2, ... since two shortened names may be alike."""
    labels = [text(shortened(name)) for name in names]
    figure.update_yaxes(
        autorange="reversed", tickvals=list(range(len(names))), ticktext=labels, showgrid=False, zeroline=False
    )
