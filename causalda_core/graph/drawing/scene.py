"""A graph as plain data for drawing. The editor, the pictures and the exported page all start from it."""

import math
from collections.abc import Mapping
from functools import cache
from importlib import util
from pathlib import Path
from typing import Any

import numpy as np

from causalda_core.graph.base_graph import BaseGraph, Edge
from causalda_core.graph.drawing.layout import NODE_HEIGHT, Position, node_width, shortened
from causalda_core.graph.evidence import Support

CHANGING = "#E0559B"
CONSTANT = "#2FA37C"
NEUTRAL = "#8B93A1"
_ROUNDNESS = np.array([0, 0.1, -0.1, 0.18, -0.18, 0.28, -0.28, 0.4, -0.4])
_MOST_BENT = 300


def drawing(graph: BaseGraph, places: Mapping[str, Position], support: Support | None) -> dict[str, Any]:
    """Describe each node's text, position and state, and each edge's ends, curve and support, ready for JSON."""
    blanket = () if graph.label is None else graph.markov_blanket()
    changing = {node for module in graph.changing_modules() for node in module}
    edges = [*graph.directed_edges, *graph.undirected_edges]
    return {
        "nodes": [
            {
                "name": node,
                "text": shortened(node),
                "place": places[node],
                "state": "unknown" if graph.changing is None else "changing" if node in changing else "constant",
                "label": node == graph.label,
                "blanket": node in blanket,
            }
            for node in graph.nodes
        ],
        "edges": [
            {
                "from": a,
                "to": b,
                "directed": number < len(graph.directed_edges),
                "roundness": roundness,
                "support": support and support.of_edge(a, b),
            }
            for number, ((a, b), roundness) in enumerate(zip(edges, _roundness(graph, edges, places), strict=True))
        ],
        "colours": {"changing": CHANGING, "constant": CONSTANT, "unknown": NEUTRAL},
    }


def control_point(roundness: float) -> tuple[float, float]:
    """The Bézier control point that vis-network gives an edge of length 1: how far along, and how far to the left."""
    reach = (1 + abs(roundness)) / 2
    return reach * math.cos(roundness * math.pi / 2), reach * math.sin(roundness * math.pi / 2)


@cache
def vis_network() -> str:
    """pyvis's copy of the library, as a script that defines ``vis``. pyvis itself is slow to import."""
    spec = util.find_spec("pyvis")
    assert spec is not None and spec.origin is not None
    library = (Path(spec.origin).parent / "lib/vis-9.1.2/vis-network.min.js").read_text("utf-8")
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
