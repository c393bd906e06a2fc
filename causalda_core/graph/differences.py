"""How one graph differs from another, in sentences."""

from causalda_core.graph.causal_graph import CausalGraph


def edge_texts(graph: CausalGraph) -> dict[frozenset[str], str]:
    arrows = {frozenset(edge): " → ".join(edge) for edge in graph.directed_edges}
    return arrows | {frozenset(edge): " – ".join(edge) for edge in graph.undirected_edges}


def differences(graph: CausalGraph, truth: CausalGraph) -> list[str]:
    """Nothing, if the two agree on all the nodes that they share."""
    shared = set(graph.nodes) & set(truth.nodes)
    found, true = ({pair: text for pair, text in edge_texts(g).items() if pair <= shared} for g in (graph, truth))
    sentences = [f"Missing: {text}." for pair, text in true.items() if pair not in found]
    sentences += [f"Not in the true graph: {text}." for pair, text in found.items() if pair not in true]
    sentences += [f"{found[pair]} is truly {text}." for pair, text in true.items() if found.get(pair, text) != text]
    if graph.changing is not None and truth.changing is not None:
        for node in sorted((set(graph.changing) ^ set(truth.changing)) & shared):
            sentences.append(f"{node} is truly {'changing' if node in truth.changing else 'constant'}.")
    return sentences
