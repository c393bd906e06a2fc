"""GraphML and GML, through networkx."""

import re
from collections.abc import Callable
from xml.etree.ElementTree import ParseError

import networkx as nx

from causalda_core.errors import InputError
from causalda_core.graph.base_graph import BaseGraph
from causalda_core.graph.io.libraries import from_networkx, to_networkx


def write_graphml(graph: BaseGraph) -> str:
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + "\n".join(nx.generate_graphml(to_networkx(graph))) + "\n"


def write_gml(graph: BaseGraph) -> str:
    return "\n".join(nx.generate_gml(to_networkx(graph))) + "\n"


def read_graphml(text: str) -> BaseGraph:
    return _read("GraphML", lambda: nx.parse_graphml(text))


def read_gml(text: str) -> BaseGraph:
    return _read("GML", lambda: nx.parse_gml(text.splitlines(), label="id"))


def _read(title: str, parse: Callable[[], nx.Graph]) -> BaseGraph:
    try:
        graph = parse()
    except (ParseError, nx.NetworkXError, KeyError, ValueError) as error:
        raise InputError(f"The {title} cannot be read ({error}). Export it again from the tool that made it.") from None
    # GML, yEd, Gephi and igraph number the nodes, and keep the names beside them.
    for key in ("name", "label"):
        names = nx.get_node_attributes(graph, key)
        if len(set(map(str, names.values()))) == len(graph) and all(re.fullmatch(r"n?\d+", str(n)) for n in graph):
            return from_networkx(nx.relabel_nodes(graph, {node: str(name) for node, name in names.items()}))
    return from_networkx(graph)
