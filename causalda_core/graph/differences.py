"""Comparing a graph with a reference graph."""

from dataclasses import dataclass

from causalda_core.graph.base_graph import BaseGraph
from causalda_core.graph.edges import Edge, unordered


@dataclass(frozen=True)
class Differences:
    """How a graph differs from a reference, on the nodes that they share. A share of nothing is None.

    Attributes:
        precision: The share of the graph's edges that the reference has too, in any direction.
        recall: The share of the reference's edges that the graph has too, in any direction.
        arrow_precision, arrow_recall: The same for arrows, which must point the same way.
        shd: The structural Hamming distance: the number of edges that are missing, extra or directed differently.
            Hidden causes count here, and not in the shares.
        sentences: One for each of those edges, and one for each node that only one graph marks as changing.
    """

    precision: float | None
    recall: float | None
    arrow_precision: float | None
    arrow_recall: float | None
    shd: int
    sentences: tuple[str, ...]


def differences(graph: BaseGraph, reference: BaseGraph) -> Differences:
    shared = set(graph.nodes) & set(reference.nodes)
    graph, reference = graph.subgraph(shared), reference.subgraph(shared)
    ours, theirs = _edge_texts(graph), _edge_texts(reference)
    sentences = [f"Missing: {text}." for pair, text in theirs.items() if pair not in ours]
    sentences += [f"Extra: {text}." for pair, text in ours.items() if pair not in theirs]
    sentences += [f"{ours[pair]} in place of {text}." for pair, text in theirs.items() if ours.get(pair, text) != text]
    for pair in sorted(set(graph.bidirected_edges) ^ set(reference.bidirected_edges)):
        sentences.append(f"{'Extra' if pair in graph.bidirected_edges else 'Missing'}: {' ↔ '.join(pair)}.")
    shd = len(sentences)
    if graph.changing is not None and reference.changing is not None:
        for node in sorted(set(graph.changing) ^ set(reference.changing)):
            states = ("changing", "constant") if node in graph.changing else ("constant", "changing")
            sentences.append("{} is {} in place of {}.".format(node, *states))
    shared_edges = len(ours.keys() & theirs.keys())
    shared_arrows = len(set(graph.directed_edges) & set(reference.directed_edges))
    return Differences(
        precision=_share(shared_edges, len(ours)),
        recall=_share(shared_edges, len(theirs)),
        arrow_precision=_share(shared_arrows, len(graph.directed_edges)),
        arrow_recall=_share(shared_arrows, len(reference.directed_edges)),
        shd=shd,
        sentences=tuple(sentences),
    )


def _edge_texts(graph: BaseGraph) -> dict[Edge, str]:
    arrows = {unordered(*edge): " → ".join(edge) for edge in graph.directed_edges}
    return arrows | {edge: " – ".join(edge) for edge in graph.undirected_edges}


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
