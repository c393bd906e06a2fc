"""A graph's edges and the user's rules as rows of a table, for editing without a mouse."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from causalda_core.errors import InputError
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.io.draft import Draft
from causalda_core.graph.knowledge import Knowledge

Row = tuple[Any, Any, Any]
"""A node, a kind of edge or rule, and a second node. Any cell that holds no text counts as empty."""

SIGNS = {
    "→ causes": "->",
    "← is caused by": "<-",
    "– is linked to": "--",
    "↔ shares a hidden cause with": "<->",
    "× has no edge with": "",
}
PAIR_RULES = {
    "must cause": "required",
    "must not cause": "forbidden",
    "must have no edge with": "forbidden_links",
    "must have an undirected edge with": "undirected",
    "shares a hidden cause with": "bidirected",
}
NODE_RULES = {"is changing": "changing", "is constant": "constant", "has no causes": "roots"}


def edge_rows(graph: CausalGraph) -> list[Row]:
    arrow, _, link, hidden, _ = SIGNS
    kinds = {arrow: graph.directed_edges, link: graph.undirected_edges, hidden: graph.bidirected_edges}
    return [(a, sign, b) for sign, edges in kinds.items() for a, b in edges]


def graph_of(rows: Iterable[Row], changing: Sequence[str] | None) -> CausalGraph:
    """Build a graph from the rows of the edge table, and the nodes marked as changing."""
    draft = Draft(changing=None if changing is None else list(changing))
    draft.add_nodes(*(changing or ()))
    for number, (a, sign, b) in _filled(rows):
        if not _are_text(a, b):
            raise InputError(f"Row {number} needs a node at each end. Fill it in, or delete the row.")
        if kind := SIGNS.get(sign, "->"):
            draft.add_edge(a, kind, b)
    return CausalGraph.of(draft.graph())


def rule_rows(knowledge: Knowledge) -> list[Row]:
    rows: list[Row] = [(a, rule, b) for rule, kind in PAIR_RULES.items() for a, b in getattr(knowledge, kind)]
    return rows + [(node, rule, None) for rule, kind in NODE_RULES.items() for node in getattr(knowledge, kind)]


def knowledge_of(rows: Iterable[Row], tiers: Iterable[Iterable[str]], known: Knowledge) -> Knowledge:
    """Replace the rules of the ``known`` knowledge by the rows of the rule table and the tiers."""
    rules: dict[str, Any] = {kind: [] for kind in (*PAIR_RULES.values(), *NODE_RULES.values())}
    for number, (a, rule, b) in _filled(rows):
        if _are_text(a, rule) and rule in NODE_RULES:
            rules[NODE_RULES[rule]].append(a)
        elif _are_text(a, rule, b):
            rules[PAIR_RULES[rule]].append((a, b))
        else:
            raise InputError(f"Row {number} is not complete. Fill it in, or delete the row.")
    return replace(known, **rules, tiers=tuple(map(tuple, tiers)))


def _filled(rows: Iterable[Row]) -> list[tuple[int, Row]]:
    """The rows that name a node, each with its number as the user counts."""
    return [(number, row) for number, row in enumerate(rows, start=1) if _are_text(row[0]) or _are_text(row[2])]


def _are_text(*cells: Any) -> bool:
    return all(isinstance(cell, str) and cell for cell in cells)
