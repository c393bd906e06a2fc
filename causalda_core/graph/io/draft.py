"""A mutable graph, which a format's reader fills piece by piece."""

from collections.abc import Collection
from dataclasses import dataclass, field

from causalda_core.errors import counted
from causalda_core.graph.base_graph import BaseGraph
from causalda_core.graph.edges import Edge, unordered
from causalda_core.graph.io.hidden_causes import note_on_latent, projected

_OPEN_ENDS = (
    "{} had an open end. 'a o-> b' was read as both a → b and a ↔ b, since the file allows either, and 'a o-o b' as an "
    "undirected edge."
)


@dataclass
class Draft:
    nodes: dict[str, None] = field(default_factory=dict)
    arrows: set[Edge] = field(default_factory=set)
    undirected: set[Edge] = field(default_factory=set)
    bidirected: set[Edge] = field(default_factory=set)
    latent: set[str] = field(default_factory=set)
    changing: list[str] | None = None
    label: str | None = None
    notes: list[str] = field(default_factory=list)
    open_ends: int = 0

    def add_nodes(self, *names: str) -> None:
        self.nodes.update(dict.fromkeys(names))

    def add_edge(self, a: str, sign: str, b: str) -> None:
        """Add an edge with the sign "->", "<-", "--" or "<->". An end may be "o" or "@", as in FCI's graphs.

        Such an end is open: "a o-> b" is read as an arrow that may also have a hidden cause, and "a o-o b" as an
        undirected edge.
        """
        self.add_nodes(a, b)
        self.open_ends += "o" in sign or "@" in sign
        heads = sign.startswith("<"), sign.endswith(">")
        if all(heads) or not any(heads):
            (self.bidirected if all(heads) else self.undirected).add((a, b))
            return
        self.arrows.add((b, a) if heads[0] else (a, b))
        if "o" in sign or "@" in sign:
            self.bidirected.add((a, b))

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
        notes = self.notes + [_OPEN_ENDS.format(counted(self.open_ends, "edge"))] * bool(self.open_ends)
        parts = self.nodes, self.arrows - both, undirected, self.changing, self.label
        graph = BaseGraph(*parts, bidirected_edges=self.bidirected, notes=notes)
        return projected(graph, self.latent) if self.latent else graph

    def add_latent(self, names: Collection[str]) -> None:
        """Mark a file's own nodes as not measured, with a note that says what becomes of them."""
        self.latent.update(names)
        self.notes += [note_on_latent(names)] * bool(names)


def is_yes(value: object) -> bool:
    return str(value).lower() in ("1", "true", "yes")
