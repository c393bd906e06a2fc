"""A graph of a few short names, as a chart. The editor's canvas is for the user's own graphs."""

from collections.abc import Collection, Mapping

import numpy as np
import plotly.graph_objects as go

from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.drawing.layout import Position
from causalda_core.graph.drawing.scene import CHANGING, CONSTANT, NEUTRAL
from causalda_core.plots.style import GENERATED, finished, text

_INK = "#1F2330"
_LOOKS = {
    "label": ("square", _INK, NEUTRAL),
    "changing": ("square", "#FAE0ED", CHANGING),
    "constant": ("circle", "#DCF0E9", CONSTANT),
    "tested": ("circle", "#CDB0F5", GENERATED),
    "held fixed": ("square", "#FBEBC7", "#E69F00"),
    "": ("circle", "#EDEEF1", NEUTRAL),
}


def small_graph(
    graph: CausalGraph,
    places: Mapping[str, Position],
    tested: Collection[str] = (),
    held: Collection[str] = (),
    height: int = 340,
) -> go.Figure:
    """Draw each node at its place, with y growing downwards. The label's blanket has thick borders."""
    figure, size = go.Figure(), 64 if max(map(len, graph.nodes)) > 5 else 42
    for a, b in graph.undirected_edges:
        line = {"color": GENERATED if {a, b} == set(tested) else NEUTRAL, "width": 2, "dash": "dash"}
        x, y = zip(places[a], places[b], strict=True)
        figure.add_scatter(x=x, y=y, mode="lines", line=line, showlegend=False, hoverinfo="skip")
    for a, b in graph.directed_edges:
        stressed, (tail, head) = {a, b} == set(tested), (places[a], places[b])
        figure.add_annotation(
            {"ax": tail[0], "ay": tail[1], "x": head[0], "y": head[1], "axref": "x", "ayref": "y", "text": ""},
            arrowhead=2,
            arrowwidth=3 if stressed else 2,
            arrowcolor=GENERATED if stressed else NEUTRAL,
            standoff=0.6 * size,
            startstandoff=0.56 * size,
        )

    def kind(node: str) -> str:
        if node == graph.label or node in tested or node in held:
            return "tested" if node in tested else "held fixed" if node in held else "label"
        return "" if graph.changing is None else "changing" if node in graph.changing else "constant"

    blanket = graph.markov_blanket() if graph.label else ()
    for name, (symbol, fill, border) in _LOOKS.items():
        if nodes := [node for node in graph.nodes if kind(node) == name]:
            line = {"color": border, "width": [5 if node in blanket else 1.5 for node in nodes]}
            figure.add_scatter(
                x=[places[node][0] for node in nodes],
                y=[places[node][1] for node in nodes],
                text=list(map(text, nodes)),
                mode="markers+text",
                marker={
                    "symbol": symbol,
                    "size": size * (0.93 if symbol == "square" else 1),
                    "color": fill,
                    "line": line,
                },
                textfont={"color": "white" if name == "label" else _INK, "size": 13},
                cliponaxis=False,
                showlegend=False,
                hoverinfo="skip",
            )
            if name not in ("", "label"):
                _legend_entry(figure, name, symbol, fill, {"color": border, "width": 1.5})
    if blanket:
        _legend_entry(figure, "in the blanket", "circle", "white", {"color": NEUTRAL, "width": 4})
    points = np.array([places[node] for node in graph.nodes])
    low, high, reach = points.min(0), points.max(0), np.maximum(np.ptp(points, axis=0), 1) * 0.15
    figure.update_xaxes(visible=False, fixedrange=True, range=[low[0] - reach[0], high[0] + reach[0]])
    figure.update_yaxes(visible=False, fixedrange=True, range=[high[1] + reach[1], low[1] - reach[1]])
    return finished(figure, height).update_layout(showlegend=True, legend={"itemsizing": "trace", "itemclick": False})


def _legend_entry(figure: go.Figure, name: str, symbol: str, fill: str, line: Mapping[str, object]) -> None:
    """Add an entry to the legend."""
    marker = {"symbol": symbol, "size": 12, "color": fill, "line": line}
    figure.add_scatter(x=[None], y=[None], name=name, mode="markers", marker=marker)
