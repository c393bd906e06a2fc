"""Where each node stands on the editor's canvas, until the user moves it."""

import math
from collections.abc import Mapping
from itertools import combinations

import networkx as nx
import numpy as np

from causalda_core.graph.base_graph import BaseGraph

Position = tuple[float, float]

LAYOUTS = ("layered", "free")
MOST_IN_SMALL = 16
NODE_HEIGHT = 38.0
_ROW = 110.0
_LETTER = 9.0
_MOST_LETTERS = 22
_MOST_IN_A_ROW = 7


def positions(graph: BaseGraph, layout: str | None = None, pinned: Mapping[str, Position] = {}) -> dict[str, Position]:
    """Lay out the graph, by default in layers if it is small. ``pinned`` nodes stay, and the others make room."""
    if not graph.nodes:
        return {}
    if not graph.links() and len(graph.nodes) <= MOST_IN_SMALL:
        return _around(_in_a_ring(graph.nodes), pinned)
    layered = (layout or default_layout(graph)) == "layered"
    links = nx.Graph()
    links.add_nodes_from(graph.nodes)
    links.add_edges_from([*graph.directed_edges, *graph.undirected_edges])
    arrows = nx.DiGraph(graph.directed_edges)
    arrows.add_nodes_from(graph.nodes)
    # Wide enough for the two widest nodes to stand side by side.
    cell = float(np.mean(sorted(map(node_width, graph.nodes))[-2:])) + 12
    widest_row = max(sum(bool(links.degree[node]) for node in row) for row in nx.topological_generations(arrows))
    if not layered or len(graph.nodes) > MOST_IN_SMALL or widest_row > _MOST_IN_A_ROW:
        from causalda_core.graph.drawing.grid_layout import on_grid  # scipy.optimize would slow the start of every page

        return _around(on_grid(links, arrows, graph.label, cell, layered), pinned)
    # The label's part of the graph comes first. The other parts are packed in rows beside it.
    parts = [[node for node in graph.nodes if node in part] for part in nx.connected_components(links)]
    parts.sort(key=lambda part: (graph.label not in part, -len(part)))
    return _around(_packed([_layered(graph, part, cell) for part in parts], cell), pinned)


def default_layout(graph: BaseGraph) -> str:
    return "layered" if len(graph.nodes) <= MOST_IN_SMALL else "free"


def shortened(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= _MOST_LETTERS else f"{name[: _MOST_LETTERS - 8]}…{name[-7:]}"


def node_width(name: str) -> float:
    """With room for its badge."""
    return 42 + _LETTER * len(shortened(name))


def _around(places: dict[str, Position], pinned: Mapping[str, Position]) -> dict[str, Position]:
    """A node that a pinned one would cover moves to the nearest free spot."""
    fixed = {node: place for node, place in pinned.items() if node in places}
    places = places | fixed

    def covers(node: str, x: float, y: float, other: str) -> bool:
        reach = (node_width(node) + node_width(other)) / 2 + 6
        return other != node and abs(x - places[other][0]) < reach and abs(y - places[other][1]) < NODE_HEIGHT + 8

    steps = sorted(
        ((25 * i, 25 * j) for i in range(-20, 21) for j in range(-20, 21)), key=lambda step: math.hypot(*step)
    )
    for node, (x, y) in places.items():
        if node not in fixed and any(covers(node, x, y, other) for other in fixed):
            spots = ((x + across, y + down) for across, down in steps)
            places[node] = next((spot for spot in spots if not any(covers(node, *spot, o) for o in places)), (x, y))
    return places


def _in_a_ring(nodes: tuple[str, ...]) -> dict[str, Position]:
    """For a blank graph: any edge that the user draws is then clear of the other nodes."""
    width = max(300.0, len(nodes) * max(map(node_width, nodes)) / 5)
    height = max(130.0, len(nodes) * NODE_HEIGHT / 3)
    angles = np.linspace(0, 2 * math.pi, len(nodes), endpoint=False) + 2 * math.pi / len(nodes)
    return {
        node: (round(width * math.sin(a)), round(-height * math.cos(a))) for node, a in zip(nodes, angles, strict=True)
    }


def _layered(graph: BaseGraph, nodes: list[str], cell: float) -> dict[str, Position]:
    """Causes above effects. Short edges cross least."""
    arrows = nx.DiGraph([edge for edge in graph.directed_edges if edge[0] in nodes])
    arrows.add_nodes_from(nodes)
    layers = [sorted(layer, key=nodes.index) for layer in nx.topological_generations(arrows)]
    links = nx.Graph([*arrows.edges, *(edge for edge in graph.undirected_edges if edge[0] in nodes)])
    links.add_nodes_from(nodes)

    # Try swaps within each layer, and keep those that shorten the edges.
    def length() -> float:
        across = _across(layers)
        return sum((across[a] - across[b]) ** 2 for a, b in links.edges)

    best = length()
    for layer in layers * 4:
        for i, j in combinations(range(len(layer)), 2):
            layer[i], layer[j] = layer[j], layer[i]
            if (tried := length()) <= best:
                best = tried
            else:
                layer[i], layer[j] = layer[j], layer[i]
    across = _across(layers)
    # Rows bend and step aside a little, so that an edge does not run straight through a node between its ends.
    return {
        node: (across[node] * cell * 1.1 + (depth % 3 == 1) * cell * 0.45, depth * _ROW + (index % 2) * 28)
        for depth, layer in enumerate(layers)
        for index, node in enumerate(layer)
    }


def _across(layers: list[list[str]]) -> dict[str, float]:
    return {node: index - (len(layer) - 1) / 2 for layer in layers for index, node in enumerate(layer)}


def _packed(drawings: list[dict[str, Position]], cell: float) -> dict[str, Position]:
    boxes = [np.array(list(drawing.values())) for drawing in drawings]
    sizes = [np.ptp(box, axis=0) + np.array([cell, _ROW * 0.55]) for box in boxes]
    room = max([math.sqrt(2.2 * sum(width * height for width, height in sizes)), *(width for width, _ in sizes)])
    placed: dict[str, Position] = {}
    left = top = tallest = 0.0
    for drawing, box, (width, height) in zip(drawings, boxes, sizes, strict=True):
        if left and left + width > room + cell / 4:
            left, top, tallest = 0.0, top + tallest, 0.0
        corner = np.array([left, top])
        left, tallest = left + width, max(tallest, height)
        moved = (box - box.min(axis=0) + corner).round().tolist()
        placed |= {node: (x, y) for node, (x, y) in zip(drawing, moved, strict=True)}
    return placed
