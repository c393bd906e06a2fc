"""Tetrad's text. It splits at spaces and semicolons, so those are written as in a URL: ``heart%20rate``."""

import re
from urllib.parse import quote, unquote

from causalda_core.errors import InputError
from causalda_core.graph.base_graph import BaseGraph
from causalda_core.graph.io.draft import Draft

_EDGE = re.compile(r"(?:\d+\.\s+)?(.+?)\s+([-<o]-[->o])\s+(.+)")
_LATENT = r"(?:^|(?<=[;,]))\s*\(([^();,]+)\)(?=\s*(?:[;,]|$))"
"""A latent node's name stands in brackets."""


def write(graph: BaseGraph) -> str:
    edges = [f"{_escaped(a)} --> {_escaped(b)}" for a, b in graph.directed_edges]
    edges += [f"{_escaped(a)} --- {_escaped(b)}" for a, b in graph.undirected_edges]
    edges += [f"{_escaped(a)} <-> {_escaped(b)}" for a, b in graph.bidirected_edges]
    attributes = [] if graph.label is None else [f"label: {_escaped(graph.label)}"]
    attributes += [] if graph.changing is None else [f"changing: {';'.join(map(_escaped, graph.changing))}"]
    lines = ["Graph Nodes:", ";".join(map(_escaped, graph.nodes)), "", "Graph Edges:"]
    lines += [f"{number}. {edge}" for number, edge in enumerate(edges, start=1)]
    return "\n".join([*lines, *(["", "Graph Attributes:", *attributes] if attributes else []), ""])


def read(text: str) -> BaseGraph:
    draft, section = Draft(), ""
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        if heading := re.fullmatch(r"(Graph [\w ]+|[\w ]+ triples.*):", line):
            section = heading[1]
        elif line and section == "Graph Nodes":
            draft.add_nodes(*_names(re.sub(_LATENT, r"\1", line)))
            draft.add_latent([unquote(name) for name in re.findall(_LATENT, line)])
        elif line and section == "Graph Edges":
            edge = _EDGE.fullmatch(line)
            if edge is None:
                raise InputError(f"Line {number}, '{line}', is no edge such as '1. a --> b'. Correct or remove it.")
            # Tetrad may write properties after the second name.
            second = unquote(edge[3]) if unquote(edge[3]) in draft.nodes else unquote(edge[3].split()[0])
            draft.add_edge(unquote(edge[1]), edge[2], second)
        elif section == "Graph Attributes":
            key, _, value = line.partition(":")
            if key == "label":
                draft.label = unquote(value.strip())
            elif key == "changing":
                draft.changing = _names(value)
    return draft.graph()


def _escaped(name: str) -> str:
    return re.sub(r"[\s;,%()]", lambda match: quote(match[0]), name)


def _names(line: str) -> list[str]:
    return [unquote(name.strip()) for name in line.split(";" if ";" in line else ",") if name.strip()]
