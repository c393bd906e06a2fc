"""A mutable graph, which a format's reader fills piece by piece."""

from dataclasses import dataclass, field

from causalda_core.errors import InputError
from causalda_core.graph.base_graph import BaseGraph, Edge, unordered


@dataclass
class Draft:
    nodes: dict[str, None] = field(default_factory=dict)
    arrows: set[Edge] = field(default_factory=set)
    undirected: set[Edge] = field(default_factory=set)
    changing: list[str] | None = None
    label: str | None = None

    def add_nodes(self, *names: str) -> None:
        self.nodes.update(dict.fromkeys(names))

    def add_edge(self, a: str, sign: str, b: str) -> None:
        """Add an edge with the sign "->", "<-" or "--". Other signs allow for a hidden cause, and are refused."""
        if sign not in ("->", "<-", "--"):
            raise InputError(
                f"The edge '{a} {sign} {b}' allows for a hidden common cause, which these graphs cannot hold. "
                "Make it an arrow or an undirected edge, or remove it."
            )
        self.add_nodes(a, b)
        edges = self.undirected if sign == "--" else self.arrows
        edges.add((b, a) if sign == "<-" else (a, b))

    def add_marked_node(self, name: str, is_label: bool, changing: object) -> None:
        """Add a node with its attributes. ``changing`` is a yes or no in any spelling, or None if the file has none."""
        self.add_nodes(name)
        if is_label:
            self.label = name
        if changing is not None:
            self.changing = self.changing or []
            if is_yes(changing):
                self.changing.append(name)

    def graph(self, both_ways_is_undirected: bool = False) -> BaseGraph:
        """Check and freeze the draft. Some formats write an undirected edge as two opposite arrows."""
        both = {(a, b) for a, b in self.arrows if both_ways_is_undirected and (b, a) in self.arrows}
        undirected = {unordered(*edge) for edge in self.undirected | both}
        return BaseGraph(self.nodes, self.arrows - both, undirected, self.changing, self.label)


def is_yes(value: object) -> bool:
    return str(value).lower() in ("1", "true", "yes")
