"""bnlearn's model string: each node with its parents, as in ``[rain][snow][mud|rain:snow]``."""

import re

from causalda_core.errors import InputError, quoted
from causalda_core.graph.base_graph import BaseGraph
from causalda_core.graph.io.draft import Draft

SIGNATURE = r'\s*(?:\[1\]\s+(?=")|)"?\s*(?:\[[^\[\]"{},]+\]\s*)+"?\s*\Z'
"""R prints the string after "[1]", in quotes."""


def obstacle(graph: BaseGraph) -> str | None:
    """Why the string cannot hold this graph, if it cannot."""
    if graph.undirected_edges or graph.bidirected_edges:
        return "bnlearn's string holds only arrows. Direct or remove the other edges, or use another format."
    odd = [node for node in graph.nodes if re.search(r'[\[\]|:"{},]', node)]
    return f"bnlearn's string cannot hold the signs in {quoted(odd)}. Use another format." if odd else None


def write(graph: BaseGraph) -> str:
    if reason := obstacle(graph):
        raise InputError(reason)
    parts = (f"{node}|{':'.join(graph.parents(node))}".removesuffix("|") for (node,) in graph.modules())
    return "".join(f"[{part}]" for part in parts) + "\n"


def read(text: str) -> BaseGraph:
    draft = Draft()
    for part in re.findall(r"\[([^\[\]]+)\]", re.sub(r'\A\s*\[1\]\s+"|\s*\n\s*', "", text)):
        node, _, parents = map(str.strip, part.partition("|"))
        draft.add_nodes(node)
        for parent in filter(None, map(str.strip, parents.split(":"))):
            draft.add_edge(parent, "->", node)
    return draft.graph()
