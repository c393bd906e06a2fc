"""Exporting a graph as a PNG or SVG picture, or as an interactive page that works offline."""

import io
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, Patch

from causalda_core.files import app_folder
from causalda_core.graph.base_graph import BaseGraph
from causalda_core.graph.drawing.layout import NODE_HEIGHT, Position, node_width
from causalda_core.graph.drawing.scene import ARROW_COLOURS, control_point, drawing, vis_network
from causalda_core.graph.evidence import ASSUMPTION, DATA, USER

_INK, _LINE = "#1F2330", "#767A85"
_LEGEND = {"changing": "changing (θ)", "constant": "constant", "unknown": "may change"}
_ORIGINS = {DATA: "arrow from the data", USER: "from the user", ASSUMPTION: "from an assumption"}
_MOST_PIXELS = 4000


def picture(graph: BaseGraph, places: Mapping[str, Position], format: str) -> bytes:
    """Draw the graph with matplotlib, as "png" or "svg". One unit of ``places`` is one typographic point."""
    scene = _scene(graph, places)
    points = np.array([places[node] for node in graph.nodes] or [(0.0, 0.0)])
    margin = np.array([max(map(node_width, graph.nodes), default=0) / 2 + 25, 55])
    low, high = points.min(0) - margin, points.max(0) + margin
    figure = Figure(figsize=tuple((high - low) / 72))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(low[0], high[0]), ylim=(high[1], low[1]))
    axes.set_axis_off()
    boxes = {node["name"]: _node(axes, node, scene["colours"][node["state"]]) for node in scene["nodes"]}
    for edge in scene["edges"]:
        arrow = FancyArrowPatch(
            places[edge["from"]],
            places[edge["to"]],
            patchA=boxes[edge["from"]],
            patchB=boxes[edge["to"]],
            arrowstyle="-|>" if edge["directed"] else "-",
            connectionstyle=f"arc3,rad={-control_point(edge['roundness'])[1]:.3f}",
            mutation_scale=20,
            linestyle="-" if edge["directed"] else (0, (4, 3)),
            linewidth=1.6 if edge["support"] is None else 0.6 + 3 * edge["support"],
            color=ARROW_COLOURS.get(edge["origin"], _LINE),
        )
        axes.add_patch(arrow).set_clip_on(False)
    for edge in scene["bidirected"]:
        ends: dict[str, Any] = {
            "patchA": boxes[edge["from"]],
            "patchB": boxes[edge["to"]],
            "arrowstyle": "<|-|>",
            "mutation_scale": 16,
        }
        curve = f"arc3,rad={-control_point(edge['roundness'])[1]:.3f}"
        arc = FancyArrowPatch(
            places[edge["from"]], places[edge["to"]], connectionstyle=curve, linestyle=":", color=_LINE, **ends
        )
        axes.add_patch(arc).set_clip_on(False)
    figure.legend(
        handles=_legend(graph, scene), loc="upper center", bbox_to_anchor=(0.5, 0), ncols=4, frameon=False, fontsize=13
    )
    content = io.BytesIO()
    with rc_context({"svg.fonttype": "none"}):  # names stay text that can be searched and edited
        dpi = 72 * min(2, _MOST_PIXELS / (high - low).max())
        figure.savefig(content, format=format, dpi=dpi, bbox_inches="tight", facecolor="white")
    return content.getvalue()


def page(graph: BaseGraph, places: Mapping[str, Position]) -> bytes:
    """One HTML file, with pyvis's vis-network inside. A click on an edge or a node shows its evidence."""
    scene = _scene(graph, places)
    if graph.evidence:
        for node in scene["nodes"]:
            node["evidence"] = graph.explain(node["name"])
        for edge in scene["edges"]:
            edge["evidence"] = graph.explain(edge["from"], edge["to"])
    assets = app_folder() / "assets"
    data = json.dumps(scene).replace("<", "\\u003c")  # no name can end the script
    script = f"{vis_network()}\n{(assets / 'graph_looks.js').read_text('utf-8')}\nconst data = {data};"
    return (assets / "graph_page.html").read_text("utf-8").replace("/* SCRIPT */", script).encode()


def _scene(graph: BaseGraph, places: Mapping[str, Position]) -> dict[str, Any]:
    return drawing(graph, places, graph.support, graph.evidence.origins if graph.evidence else None)


def _node(axes: Any, node: Mapping[str, Any], colour: str) -> FancyBboxPatch:
    """Draw one node, and return its box, at whose border the arrows end."""
    (x, y), state, is_label = node["place"], node["state"], node["label"]
    text = node["text"] + (" θ" if state == "changing" else "")
    width, height = node_width(node["name"]) - 8, NODE_HEIGHT - 4
    box = FancyBboxPatch(
        (x - width / 2, y - height / 2),
        width,
        height,
        f"round,pad=0,rounding_size={height / 2 if state == 'constant' and not is_label else 2}",
        facecolor=_INK if is_label else _pale(colour, 0.32 if node["blanket"] else 0.12),
        edgecolor=_INK if is_label else colour,
        linewidth=3.5 if node["blanket"] else 1.3,
        linestyle="--" if state == "unknown" and not is_label else "-",
        zorder=2,
    )
    axes.add_patch(box)
    axes.text(
        x, y, text, ha="center", va="center_baseline", size=14.5, color="white" if is_label else _INK, parse_math=False
    )
    return box


def _legend(graph: BaseGraph, scene: Mapping[str, Any]) -> list[Any]:
    states = {node["state"] for node in scene["nodes"] if not node["label"]}
    handles: list[Any] = [] if graph.label is None else [Patch(color=_INK, label="label")]
    handles += [
        Patch(facecolor=_pale(colour, 0.3), edgecolor=colour, label=_LEGEND[state])
        for state, colour in scene["colours"].items()
        if state in states
    ]
    if any(node["blanket"] for node in scene["nodes"]):
        handles.append(Patch(facecolor="white", edgecolor=_LINE, linewidth=3, label="in the blanket"))
    if graph.undirected_edges:
        handles.append(Line2D([], [], color=_LINE, linestyle="--", label="direction unknown"))
    origins = {edge["origin"] for edge in scene["edges"]}
    handles += [
        Line2D([], [], color=ARROW_COLOURS.get(by, _LINE), label=words)
        for by, words in _ORIGINS.items()
        if by in origins
    ]
    if graph.bidirected_edges:
        handles.append(Line2D([], [], color=_LINE, linestyle=":", label="hidden common cause"))
    if graph.support:
        handles.append(Line2D([], [], color=_LINE, linewidth=3.6, label="thicker: surer"))
    return handles


def _pale(colour: str, share: float) -> tuple[float, float, float]:
    """Mix ``share`` of a colour with white."""
    red, green, blue = (share * channel + 1 - share for channel in to_rgb(colour))
    return red, green, blue
