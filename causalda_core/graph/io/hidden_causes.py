"""Hidden causes as other tools write them, as *latent* nodes, and as this package does, as edges a ↔ b."""

from collections.abc import Collection
from dataclasses import replace
from itertools import combinations

import networkx as nx

from causalda_core.errors import InputError, quoted
from causalda_core.graph.base_graph import BaseGraph, arrows_of
from causalda_core.graph.edges import Edge


def projected(graph: BaseGraph, latent: Collection[str]) -> BaseGraph:
    """Take the latent nodes out (Verma's latent projection).

    A path of arrows through latent nodes alone becomes an arrow. Two nodes that such paths reach from one latent node,
    or from the two ends of a bidirected edge, get a bidirected edge.
    """
    for edge in (edge for edge in graph.undirected_edges if any(end in latent for end in edge)):
        raise InputError(f"The edge {' – '.join(edge)} has a latent end, and no direction. Give it one.")
    arrows = arrows_of(graph)
    through_latent = nx.subgraph_view(arrows, filter_edge=lambda cause, _: cause in latent)

    def observed(node: str) -> set[str]:
        return {other for other in {node, *nx.descendants(through_latent, node)} if other not in latent}

    directed = [(a, end) for a, b in graph.directed_edges if a not in latent for end in observed(b)]
    bidirected = [pair for node in latent for pair in combinations(observed(node), 2)]
    bidirected += [(x, y) for a, b in graph.bidirected_edges for x in observed(a) for y in observed(b) if x != y]
    measured = graph.subgraph(set(graph.nodes) - set(latent))
    return replace(measured, directed_edges=tuple(directed), bidirected_edges=tuple(bidirected))


def note_on_latent(latent: Collection[str]) -> str:
    return f"Left out, being latent: {quoted(sorted(latent))}. Columns with such a cause in common are joined by ↔."


def latent_names(graph: BaseGraph) -> dict[str, Edge]:
    """A name for each hidden cause, for formats that can only write it as a node."""
    stem = "hidden"
    while any(node.startswith(stem) for node in graph.nodes):
        stem = f"_{stem}"
    return {f"{stem}{number}": pair for number, pair in enumerate(graph.bidirected_edges, start=1)}
