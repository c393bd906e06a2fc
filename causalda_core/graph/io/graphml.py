"""GraphML, through networkx."""

import re
from xml.etree.ElementTree import ParseError

import networkx as nx

from causalda_core.errors import InputError
from causalda_core.graph.base_graph import BaseGraph
from causalda_core.graph.io.libraries import from_networkx, to_networkx


def write(graph: BaseGraph) -> str:
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + "\n".join(nx.generate_graphml(to_networkx(graph))) + "\n"


def read(text: str) -> BaseGraph:
    try:
        graph = nx.parse_graphml(text)
    except (ParseError, nx.NetworkXError, KeyError, ValueError) as error:
        raise InputError(f"The GraphML cannot be read ({error}). Export it again from the tool that made it.") from None
    # yEd, Gephi and igraph number the nodes, and keep the names beside them.
    for key in ("name", "label"):
        names = nx.get_node_attributes(graph, key)
        if len(set(names.values())) == len(graph) and all(re.fullmatch(r"n?\d+", node) for node in graph):
            return from_networkx(nx.relabel_nodes(graph, names))
    return from_networkx(graph)
