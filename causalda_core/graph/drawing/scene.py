"""A graph as plain data for drawing. The editor, the pictures and the exported page all start from it."""

import math
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

import numpy as np

from causalda_core.files import package_folder
from causalda_core.graph.base_graph import BaseGraph
from causalda_core.graph.drawing.layout import NODE_HEIGHT, Position, node_width, shortened
from causalda_core.graph.edges import Edge
from causalda_core.graph.evidence import ASSUMPTION, USER, Support

CHANGING = "#E0559B"
CONSTANT = "#2FA37C"
NEUTRAL = "#8B93A1"
ARROW_COLOURS = {USER: "#2B83C6", ASSUMPTION: "#D98E04"}
"""An arrow from the data has the plain colour of all edges."""
_ROUNDNESS = np.array([0, 0.1, -0.1, 0.18, -0.18, 0.28, -0.28, 0.4, -0.4])
_MOST_BENT = 300
_HIDDEN_ROUNDNESS = 0.5


def drawing(
    graph: BaseGraph,
    places: Mapping[str, Position],
    support: Support | None,
    origins: Mapping[Edge, str] | None = None,
    untested: Collection[str] = (),
) -> dict[str, Any]:
    """Describe each node and each edge, ready for JSON. Hidden causes are listed apart, as one may stand by an arrow.

    Args:
        origins: Where each arrow comes from. Without them, all arrows look alike.
        untested: The nodes that count as changing, though nobody knows.
    """
    blanket, arrows = () if graph.label is None else graph.markov_blanket(), set(graph.directed_edges)
    known = [
        module for module in graph.changing_modules() if set(module).intersection(graph.changing or ()) - set(untested)
    ]
    changing, unknown = set().union(*known), set(graph.nodes if graph.changing is None else untested)
    edges = [*graph.directed_edges, *graph.undirected_edges]
    return {
        "nodes": [
            {
                "name": node,
                "text": shortened(node),
                "place": places[node],
                "state": _state(node, graph, changing, unknown),
                "label": node == graph.label,
                "blanket": node in blanket,
            }
            for node in graph.nodes
        ],
        "edges": [
            {
                "from": a,
                "to": b,
                "directed": (a, b) in arrows,
                "origin": origins.get((a, b), USER) if origins is not None and (a, b) in arrows else None,
                "roundness": roundness,
                "support": support and support.as_drawn(a, b, (a, b) in arrows),
            }
            for (a, b), roundness in zip(edges, _roundness(graph, edges, places), strict=True)
        ],
        "bidirected": [{"from": a, "to": b, "roundness": _HIDDEN_ROUNDNESS} for a, b in graph.bidirected_edges],
        "colours": {"changing": CHANGING, "constant": CONSTANT, "unknown": NEUTRAL},
        "arrowColours": ARROW_COLOURS,
    }


def _state(node: str, graph: BaseGraph, changing: set[str], unknown: set[str]) -> str:
    """The label does not share the θ of the nodes that it is linked to, so only its own mark counts."""
    is_changing = node in (graph.changing or ()) if node == graph.label else node in changing
    return "changing" if is_changing else "unknown" if node in unknown else "constant"


def control_point(roundness: float) -> tuple[float, float]:
    """The Bézier control point that vis-network gives an edge of length 1: how far along, and how far to the left."""
    reach = (1 + abs(roundness)) / 2
    return reach * math.cos(roundness * math.pi / 2), reach * math.sin(roundness * math.pi / 2)


@cache
def vis_network() -> str:
    """pyvis's copy of the library, as a script that defines ``vis``. pyvis itself is slow to import."""
    library = (package_folder("pyvis") / "lib/vis-9.1.2/vis-network.min.js").read_text("utf-8")
    code = library.rpartition("//# sourceMappingURL")[0]
    return f"const vis = {{}};\n(function (exports, module) {{\n{code}\n}})(vis, {{}});\n"


def _roundness(graph: BaseGraph, edges: list[Edge], places: Mapping[str, Position]) -> list[float]:
    """For each edge, the gentlest curve that passes behind the fewest other nodes."""
    if len(edges) > _MOST_BENT:
        return [0.0] * len(edges)
    number = {node: index for index, node in enumerate(graph.nodes)}
    centres = np.array([complex(*places[node]) for node in graph.nodes])
    half_widths = np.array([node_width(node) / 2 for node in graph.nodes])
    t = np.linspace(0.05, 0.95, 25)
    controls = np.array([complex(along, -left) for along, left in map(control_point, _ROUNDNESS)])
    curves = 2 * t * (1 - t) * controls[:, None] + t**2  # from 0 to 1 in the complex plane
    chosen = []
    for a, b in edges:
        start, end = centres[number[a]], centres[number[b]]
        near = np.abs(centres - (start + end) / 2) < abs(end - start) / 2 + half_widths
        near[[number[a], number[b]]] = False
        offsets = (start + (end - start) * curves)[..., None] - centres[near]
        hidden = (
            ((np.abs(offsets.real) < half_widths[near]) & (np.abs(offsets.imag) < NODE_HEIGHT / 2 + 3)).any(1).sum(1)
        )
        chosen.append(float(_ROUNDNESS[(hidden + 2.4 * np.abs(_ROUNDNESS)).argmin()]))
    return chosen
