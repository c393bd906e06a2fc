"""The position of each node on the canvas.

A *layered* layout puts causes above their effects. A *free* one keeps linked nodes close, and suits large graphs.
"""

import math
from collections.abc import Mapping

import networkx as nx
import numpy as np

from causalda_core.graph.base_graph import BaseGraph

Position = tuple[float, float]

LAYOUTS = ("layered", "free")
MOST_IN_SMALL = 16
NODE_HEIGHT = 38.0
_LETTER_WIDTH = 9.0
_MOST_LETTERS = 22


def positions(graph: BaseGraph, layout: str | None = None, pinned: Mapping[str, Position] = {}) -> dict[str, Position]:
    """Lay out a graph.

    Args:
        graph: The graph.
        layout: One of `LAYOUTS`. By default a small graph is layered, and a large one free.
        pinned: The positions of the nodes that the user has dragged. They stay, and the others make room.
    """
    if not graph.nodes:
        return {}
    small = len(graph.nodes) <= MOST_IN_SMALL
    if small and not (graph.links() or graph.bidirected_edges):
        return _around_pinned(_in_a_ring(graph.nodes), pinned)
    from causalda_core.graph.drawing.grid_layout import on_grid  # scipy.optimize would slow the start of every page

    layered = (layout or default_layout(graph)) == "layered"
    links = nx.Graph()
    links.add_nodes_from(graph.nodes)
    links.add_edges_from([*graph.directed_edges, *graph.undirected_edges, *graph.bidirected_edges])
    arrows = nx.DiGraph(graph.directed_edges)
    arrows.add_nodes_from(graph.nodes)
    # Wide enough for the two widest nodes to stand side by side.
    cell = float(np.mean(sorted(map(node_width, graph.nodes))[-2:])) + 12
    return _around_pinned(on_grid(links, arrows, graph.label, cell, layered, small), pinned)


def default_layout(graph: BaseGraph) -> str:
    return "layered" if len(graph.nodes) <= MOST_IN_SMALL else "free"


def shortened(name: str) -> str:
    """The name on one line, with its middle cut out if it is too long for a node or an axis."""
    name = " ".join(name.split())
    return name if len(name) <= _MOST_LETTERS else f"{name[: _MOST_LETTERS - 8]}…{name[-7:]}"


def node_width(name: str) -> float:
    """The width of a node's box, with room for the θ badge."""
    return 42 + _LETTER_WIDTH * len(shortened(name))


def _around_pinned(places: dict[str, Position], pinned: Mapping[str, Position]) -> dict[str, Position]:
    """Put the pinned nodes in place, and move each node that they would cover to the nearest free spot."""
    fixed = {node: place for node, place in pinned.items() if node in places}
    places = places | fixed

    def covers(node: str, x: float, y: float, other: str) -> bool:
        reach = (node_width(node) + node_width(other)) / 2 + 6
        return other != node and abs(x - places[other][0]) < reach and abs(y - places[other][1]) < NODE_HEIGHT + 8

    offsets = sorted(
        ((25 * i, 25 * j) for i in range(-20, 21) for j in range(-20, 21)), key=lambda offset: math.hypot(*offset)
    )
    for node, (x, y) in places.items():
        if node not in fixed and any(covers(node, x, y, other) for other in fixed):
            spots = ((x + across, y + down) for across, down in offsets)
            places[node] = next((spot for spot in spots if not any(covers(node, *spot, o) for o in places)), (x, y))
    return places


def _in_a_ring(nodes: tuple[str, ...]) -> dict[str, Position]:
    """Lay out a graph without edges as a ring, so that any edge that the user draws clears the other nodes."""
    width = max(300.0, len(nodes) * max(map(node_width, nodes)) / 5)
    height = max(130.0, len(nodes) * NODE_HEIGHT / 3)
    angles = np.linspace(0, 2 * math.pi, len(nodes), endpoint=False) + 2 * math.pi / len(nodes)
    return {
        node: (round(width * math.sin(a)), round(-height * math.cos(a))) for node, a in zip(nodes, angles, strict=True)
    }
