"""Matching the node names of an imported graph to a table's columns."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

from causalda_core.errors import InputError, quoted
from causalda_core.graph.base_graph import BaseGraph
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.edges import loose


def matched(graph: BaseGraph, columns: Sequence[str], label: str | None) -> CausalGraph:
    """Return the graph with its nodes spelled and ordered like the columns, and with ``label`` as its label.

    Names that differ only in case, spaces or separators match, if only one column fits. The graph's notes list each
    such match. A node that matches no column raises an `InputError`.
    """
    by_key: dict[str, list[str]] = {}
    for column in columns:
        if column not in graph.nodes:
            by_key.setdefault(loose(column), []).append(column)
    notes, unknown = [], []
    for node in [node for node in graph.nodes if node not in columns]:
        if len(by_key.get(loose(node), ())) == 1:
            (column,) = by_key.pop(loose(node))
            graph = graph.rename_node(node, column)
            notes.append(f"'{node}' was read as the column '{column}'.")
        else:
            unknown.append(node)
    if unknown:
        hints = [
            f"Is '{node}' the column '{close[0]}'? "
            for node in unknown[:3]
            if (close := get_close_matches(node, columns, 1))
        ]
        absent = [column for column in columns if column not in graph.nodes]
        raise InputError(
            f"No feature or label is named {quoted(unknown, 12)}. {''.join(hints)}"
            + (f"The columns not yet named are {quoted(absent, 12)}. " if absent else "")
            + "Correct the names, or remove those nodes. DAGitty and Tetrad can mark a node as latent."
        )
    nodes = [column for column in columns if column in graph.nodes or column == label]
    parts = graph.directed_edges, graph.undirected_edges, graph.changing
    return CausalGraph(
        nodes,
        *parts,
        label,
        bidirected_edges=graph.bidirected_edges,
        notes=[*graph.notes, *notes],
        evidence=graph.evidence,
    )


def domain_node(graph: BaseGraph, columns: Sequence[str], domain: str | None) -> str | None:
    """A node that stands for the domain, as in a graph from another tool's CD-NOD."""
    keys = {"domain", loose(domain or "domain")} - set(map(loose, columns))
    return next((node for node in graph.nodes if loose(node) in keys), None)


def without_domain_node(graph: BaseGraph, node: str) -> BaseGraph:
    """Leave the domain's node out, and mark the nodes that it causes or is linked to as changing."""
    linked = {end for edge in graph.undirected_edges if node in edge for end in edge} - {node}
    changing = (*(graph.changing or ()), *graph.children(node), *linked)
    note = f"'{node}' stands for the domain, so it was left out, and its effects are marked as changing."
    return replace(graph, changing=changing, notes=(*graph.notes, note)).subgraph(set(graph.nodes) - {node})
