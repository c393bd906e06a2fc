"""What a reader gathers before it knows the whole graph."""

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
        """``sign`` is "->", "<-" or "--". Any other stands for a hidden cause, or for doubt about one."""
        if sign not in ("->", "<-", "--"):
            raise InputError(
                f"The edge '{a} {sign} {b}' allows for a hidden common cause, which these graphs cannot hold. "
                "Make it an arrow or an undirected edge, or remove it."
            )
        self.add_nodes(a, b)
        (self.undirected if sign == "--" else self.arrows).add((b, a) if sign == "<-" else (a, b))

    def mark(self, node: str, changing: bool) -> None:
        self.changing = [*(self.changing or ()), *([node] if changing else [])]

    def graph(self, both_ways_is_undirected: bool = False) -> BaseGraph:
        both = {(a, b) for a, b in self.arrows if both_ways_is_undirected and (b, a) in self.arrows}
        undirected = {unordered(*edge) for edge in self.undirected | both}
        return BaseGraph(self.nodes, self.arrows - both, undirected, self.changing, self.label)


def is_yes(value: object) -> bool:
    return str(value).lower() in ("1", "true", "yes")
