"""How one graph differs from another, in sentences and in figures."""

from dataclasses import dataclass

from causalda_core.graph.base_graph import BaseGraph, Edge, unordered


@dataclass(frozen=True)
class Differences:
    """A graph against a reference, on the nodes that they share. A share with nothing to count is None.

    Attributes:
        precision, recall: The shares of the graph's edges that the reference has, and the reverse, in any direction.
        arrow_precision, arrow_recall: The same for arrows, which must point the same way.
        shd: The structural Hamming distance: the pairs whose edge is missing, extra or otherwise directed.
        sentences: One for each of those pairs, and for each module that is marked differently.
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
    shd = len(sentences)
    if graph.changing is not None and reference.changing is not None:
        for node in sorted(set(graph.changing) ^ set(reference.changing)):
            states = ("changing", "constant") if node in graph.changing else ("constant", "changing")
            sentences.append("{} is {} in place of {}.".format(node, *states))
    links, arrows = len(ours.keys() & theirs.keys()), len(set(graph.directed_edges) & set(reference.directed_edges))
    return Differences(
        precision=_share(links, len(ours)),
        recall=_share(links, len(theirs)),
        arrow_precision=_share(arrows, len(graph.directed_edges)),
        arrow_recall=_share(arrows, len(reference.directed_edges)),
        shd=shd,
        sentences=tuple(sentences),
    )


def _edge_texts(graph: BaseGraph) -> dict[Edge, str]:
    arrows = {unordered(*edge): " → ".join(edge) for edge in graph.directed_edges}
    return arrows | {edge: " – ".join(edge) for edge in graph.undirected_edges}


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
