"""Figures of a CAE: its graph, its codes on a plane, and the columns behind a code."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import qualitative
from plotly.subplots import make_subplots

from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.drawing.layout import shortened
from causalda_core.graph.drawing.scene import NEUTRAL
from causalda_core.io.numeric import as_floats
from causalda_core.names import spelling
from causalda_core.plots.style import GENERATED, finished, text

_FAINT = "rgba(139, 147, 161, 0.45)"
_DARK_GREY = "#667085"


def graph(dag: CausalGraph) -> go.Figure:
    """The label in the middle, its blanket around it, and the other codes on an outer ring."""
    label, blanket = str(dag.label), dag.markov_blanket()
    others = [node for node in dag.nodes if node not in (label, *blanket)]
    places = {label: np.zeros(2)}
    for nodes, radius in ((blanket, 0.8 if len(blanket) > 20 else 0.55), (others, 1.0)):
        angles = (np.arange(len(nodes)) + radius / 2) * 2 * np.pi / max(len(nodes), 1)
        places |= dict(zip(nodes, radius * np.c_[np.cos(angles), np.sin(angles)], strict=True))
    figure = go.Figure()
    for of_label, colour in ((False, _FAINT), (True, GENERATED)):
        ends = [(places[a], places[b]) for a, b in dag.directed_edges if (label in (a, b)) == of_label]
        points = np.array([point for a, b in ends for point in (a, 0.4 * a + 0.6 * b, b, [np.nan] * 2)]).reshape(-1, 2)
        heads = {"symbol": "arrow", "angleref": "previous", "size": [0, 11, 0, 0] * len(ends), "opacity": 1}
        style = {"line": {"color": colour, "width": 1.2}, "marker": heads | {"line_width": 0}, "showlegend": False}
        figure.add_scatter(x=points[:, 0], y=points[:, 1], mode="lines+markers", hoverinfo="skip", **style)
    groups = (("In the blanket", blanket, GENERATED, "circle"), ("Other codes", others, _DARK_GREY, "square"))
    for name, nodes, colour, symbol in groups:
        figure.add_scatter(
            x=[places[node][0] for node in nodes],
            y=[places[node][1] for node in nodes],
            text=nodes,
            name=name,
            mode="markers+text",
            marker={"size": 28 if symbol == "circle" else 25, "color": colour, "symbol": symbol},
            textfont={"color": "white", "size": 11},
            hoverinfo="text",
        )
    figure.add_annotation(
        x=0,
        y=0,
        text=text(shortened(label)),
        showarrow=False,
        bgcolor="#1F2937",
        font_color="white",
        borderpad=8,
        bordercolor=NEUTRAL,
    )
    return finished(figure.update_xaxes(visible=False).update_yaxes(visible=False), 520)


def projections(
    planes: Mapping[str, np.ndarray], by: pd.Series, colours: Mapping[str, str] | None = None, numeric: bool = False
) -> go.Figure:
    """A scatter plot for each group of codes, coloured ``by`` the label or the domain."""
    figure, known = make_subplots(1, len(planes), subplot_titles=list(planes)), by.notna().to_numpy()
    names = by.astype(object).map(spelling, na_action="ignore")
    colours = colours or dict(
        zip(names[known].iloc[np.argsort(by[known].to_numpy())].unique(), cycle(qualitative.Safe))
    )
    groups: list[tuple[str, np.ndarray, dict[str, Any]]] = [("no label", ~known, {"color": _FAINT})]
    if numeric:
        scale = {"color": as_floats(by)[known], "colorscale": "Viridis", "colorbar_title": text(by.name)}
        groups.append(("labelled", known, scale))
    else:
        groups += [(name, (names == name).to_numpy(), {"color": colour}) for name, colour in colours.items()]
    for column, points in enumerate(planes.values(), start=1):
        for name, rows, marker in groups:
            if rows.any():
                legend = {"name": text(name), "legendgroup": name, "showlegend": column == 1 and not numeric}
                style = {"mode": "markers", "marker": marker | {"size": 5, "opacity": 0.75}, "hoverinfo": "name"}
                figure.add_scatter(x=points[rows, 0], y=points[rows, 1], row=1, col=column, **legend, **style)
    figure.update_xaxes(title_text="main axis", showticklabels=False, zeroline=False, title_standoff=2)
    figure.update_yaxes(title_text="second axis", showticklabels=False, zeroline=False, showgrid=False)
    beside = {"orientation": "v", "x": 1.01, "y": 1, "yanchor": "top", "title_text": text(shortened(str(by.name)))}
    height = max(290, min(90 + 24 * len(groups), 400))
    return finished(figure.update_annotations(font_size=14), height).update_layout(legend=beside, margin_r=170)


def columns_behind(links: pd.Series) -> go.Figure:
    """A bar for each column's correlation with a code."""
    colours = [GENERATED if link > 0 else NEUTRAL for link in links]
    figure = go.Figure(
        go.Bar(x=links.to_numpy(), orientation="h", marker_color=colours, hovertemplate="%{x:.2f}", name="")
    )
    names = [text(shortened(name)) for name in links.index]
    figure.update_yaxes(autorange="reversed", tickvals=list(range(len(links))), ticktext=names)
    figure.update_xaxes(title_text="correlation with the code", range=[-1, 1])
    return finished(figure, 110 + 26 * len(links)).update_layout(margin_t=5)


def pixels_behind(links: np.ndarray) -> go.Figure:
    """Each pixel's correlation with a code, as a heat map. ``links`` has an image's height and width."""
    scale = {"zmin": -1, "zmax": 1, "colorscale": "PuOr", "colorbar_title": "correlation"}
    figure = go.Figure(go.Heatmap(z=links, hovertemplate="%{z:.2f}", name="", **scale))
    figure.update_yaxes(autorange="reversed", scaleanchor="x", visible=False).update_xaxes(visible=False)
    return finished(figure, 300).update_layout(margin_t=5)
