"""Converting to and from the graph objects of networkx and causal-learn."""

from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np

from causalda_core.errors import InputError
from causalda_core.graph.base_graph import BaseGraph
from causalda_core.graph.edges import both_ways
from causalda_core.graph.io.draft import Draft, is_yes
from causalda_core.graph.io.hidden_causes import latent_names

_TAIL, _HEAD, _TAIL_AND_HEAD, _TWO_HEADS = -1, 1, 4, 5
_OPEN = 2
_LEFT_ENDS, _RIGHT_ENDS = {_TAIL: "-", _HEAD: "<", _OPEN: "o"}, {_TAIL: "-", _HEAD: ">", _OPEN: "o"}
_BESIDE_A_HIDDEN_CAUSE = {_TAIL_AND_HEAD: _TAIL, _TWO_HEADS: _HEAD}
MARKS = (0, *_LEFT_ENDS, *_BESIDE_A_HIDDEN_CAUSE)
"""The values in causal-learn's matrix."""


def to_networkx(graph: BaseGraph) -> nx.DiGraph:
    result = nx.DiGraph()
    for node in graph.nodes:
        result.add_node(node, is_label=node == graph.label)
        if graph.changing is not None:
            result.nodes[node]["changing"] = node in graph.changing
    result.add_edges_from(graph.directed_edges, undirected=False)
    result.add_edges_from(both_ways(graph.undirected_edges), undirected=True)
    for name, pair in latent_names(graph).items():
        result.add_node(name, latent=True)
        result.add_edges_from(((name, end) for end in pair), undirected=False)
    return result


def from_networkx(graph: Any) -> BaseGraph:
    if not isinstance(graph, nx.Graph):
        raise InputError(f"This is a {type(graph).__name__}, not a networkx graph. Pass a DiGraph or a Graph.")
    draft = Draft()
    for node, attributes in graph.nodes(data=True):
        draft.add_marked_node(str(node), is_yes(attributes.get("is_label")), attributes.get("changing"))
    draft.latent = {str(node) for node, latent in graph.nodes(data="latent") if is_yes(latent)}
    for a, b, undirected in graph.edges(data="undirected"):
        draft.add_edge(str(a), "->" if graph.is_directed() and not is_yes(undirected) else "--", str(b))
    return draft.graph(both_ways_is_undirected=True)


def to_causal_learn(graph: BaseGraph) -> Any:
    from causallearn.graph.GeneralGraph import GeneralGraph
    from causallearn.graph.GraphNode import GraphNode

    nodes = {name: GraphNode(name) for name in graph.nodes}
    described = to_networkx(graph).nodes
    for name in graph.nodes:
        for key, value in described[name].items():
            nodes[name].add_attribute(key, value)
    result = GeneralGraph(list(nodes.values()))
    number = {name: index for index, name in enumerate(graph.nodes)}
    for a, b in graph.directed_edges:
        result.add_directed_edge(nodes[a], nodes[b])
    for a, b in graph.undirected_edges:
        result.graph[number[a], number[b]] = result.graph[number[b], number[a]] = _TAIL
    for a, b in both_ways(graph.bidirected_edges):
        end = number[a], number[b]
        result.graph[end] = {0: _HEAD, _TAIL: _TAIL_AND_HEAD, _HEAD: _TWO_HEADS}[result.graph[end]]
    return result


def from_causal_learn(graph: Any, names: Sequence[str] | None) -> BaseGraph:
    graph = getattr(graph, "G", graph)  # what pc and cdnod return holds the graph
    if not hasattr(graph, "get_nodes"):
        raise InputError(f"This is a {type(graph).__name__}, not a causal-learn graph. Pass what pc() returned.")
    nodes = graph.get_nodes()
    node_names = [node.get_name() for node in nodes] if names is None else list(map(str, names))
    if len(set(node_names)) != len(nodes) or len(node_names) != len(nodes):
        raise InputError(f"The graph has {len(nodes)} nodes, so it needs as many different names, in their order.")
    draft = Draft()
    for name, node in zip(node_names, nodes, strict=True):
        attributes = node.get_all_attributes()
        draft.add_marked_node(name, is_yes(attributes.get("is_label")), attributes.get("changing"))
    add_endpoints(draft, node_names, graph.graph)
    return draft.graph()


def add_endpoints(draft: Draft, names: Sequence[str], matrix: np.ndarray) -> None:
    """Add the edges of causal-learn's matrix, whose cell (a, b) is the mark at a's end of the edge to b."""
    for a, b in np.argwhere(np.triu(matrix)):
        marks = int(matrix[a, b]), int(matrix[b, a])
        left, right = (_BESIDE_A_HIDDEN_CAUSE.get(mark, mark) for mark in marks)
        draft.add_edge(names[a], f"{_LEFT_ENDS.get(left, 'o')}-{_RIGHT_ENDS.get(right, 'o')}", names[b])
        if (left, right) != marks:
            draft.add_edge(names[a], "<->", names[b])
