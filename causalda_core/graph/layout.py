"""Where each node stands on the editor's canvas, until the user moves it."""

import math
from itertools import combinations

import networkx as nx
import numpy as np

from causalda_core.graph.causal_graph import CausalGraph

Position = tuple[float, float]

_ROW = 110.0
_LETTER = 9.0
_MOST_LAYERED = 12


def positions(graph: CausalGraph) -> dict[str, Position]:
    """The label's part of the graph comes first. The other parts are packed in rows beside it."""
    links = nx.Graph()
    links.add_nodes_from(graph.nodes)
    links.add_edges_from([*graph.directed_edges, *graph.undirected_edges])
    parts = [[node for node in graph.nodes if node in part] for part in nx.connected_components(links)]
    parts.sort(key=lambda part: (graph.label not in part, -len(part)))
    cell = 60 + _LETTER * min(max(map(len, graph.nodes), default=0), 22)
    drawings = [
        _layered(graph, part, cell) if len(part) <= _MOST_LAYERED else _sprung(links.subgraph(part), part, cell)
        for part in parts
    ]
    return _packed(drawings, cell)


def _layered(graph: CausalGraph, nodes: list[str], cell: float) -> dict[str, Position]:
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


def _sprung(links: nx.Graph, nodes: list[str], cell: float) -> dict[str, Position]:
    """Springs along the edges, and then neighbours on the canvas are pushed apart until they have room."""
    found = nx.kamada_kawai_layout(links, pos=nx.circular_layout(nodes))
    points = np.array([found[node] for node in nodes]) * math.sqrt(len(nodes)) * 0.65
    for _ in range(60):
        apart = points[:, None] - points
        distance = np.linalg.norm(apart, axis=2, keepdims=True)
        points += (apart / (distance + 1e-9) * np.maximum(1.2 - distance, 0)).sum(axis=1) * 0.3
    return {node: (x * cell, y * _ROW * 0.9) for node, (x, y) in zip(nodes, points.tolist(), strict=True)}


def _packed(drawings: list[dict[str, Position]], cell: float) -> dict[str, Position]:
    boxes = [np.array(list(drawing.values())) for drawing in drawings]
    sizes = [np.ptp(box, axis=0) + np.array([cell, _ROW * 0.55]) for box in boxes]
    # A large first part keeps the left side to itself.
    edge = float(sizes[0][0]) + 30 if sizes and len(boxes[0]) > _MOST_LAYERED else 0.0
    rest = sizes[1:] if edge else sizes
    area = sum(width * height for width, height in rest)
    room = max([area / sizes[0][1] if edge else math.sqrt(2.2 * area), *(width for width, _ in rest)])
    placed: dict[str, Position] = {}
    left = top = tallest = 0.0
    for index, (drawing, box, (width, height)) in enumerate(zip(drawings, boxes, sizes, strict=True)):
        if edge and index == 0:
            corner = np.zeros(2)
        else:
            if left and left + width > room + cell:
                left, top, tallest = 0.0, top + tallest, 0.0
            corner = np.array([edge + left, top])
            left, tallest = left + width, max(tallest, height)
        moved = (box - box.min(axis=0) + corner).round().tolist()
        placed |= {node: (x, y) for node, (x, y) in zip(drawing, moved, strict=True)}
    return placed
