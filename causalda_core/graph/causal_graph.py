"""A causal graph over the columns of a table.

An arrow a → b says that a is a direct cause of b. An undirected edge says that one causes the other,
and that the data cannot tell which. A *module* is the mechanism that makes a node from its parents;
it is *changing* if it differs between domains. The domain itself is no node.
"""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any

import networkx as nx

from causalda_core import files
from causalda_core.errors import InputError, quoted
from causalda_core.graph.differences import Differences, differences
from causalda_core.graph.evidence import Evidence, Support

Edge = tuple[str, str]


class CycleError(InputError):
    """The arrows would run in a circle. ``cycle`` lists its nodes, and ends on the first one again."""

    def __init__(self, cycle: Iterable[str]) -> None:
        self.cycle = tuple(cycle)
        super().__init__(self.cycle)

    def __str__(self) -> str:
        return (
            f"That would close a cycle: {' → '.join(self.cycle)}. "
            "Nothing can cause itself, so delete or reverse one of those arrows first."
        )


@dataclass(frozen=True, init=False)
class CausalGraph:
    """An immutable graph without directed cycles. Every edit returns a new graph.

    >>> graph = CausalGraph(["y", "a", "b"], [("y", "a")]).add_edge("b", "a").mark_changing("a")
    >>> graph.markov_blanket(), graph.changing
    (('a', 'b'), ('a',))

    ``changing`` is None where it is unknown. ``label`` is None for a graph without one. ``notes`` are
    discovery's remarks and ``evidence`` its tests. Edits keep both, and they play no part in equality.
    """

    nodes: tuple[str, ...]
    directed_edges: tuple[Edge, ...]
    undirected_edges: tuple[Edge, ...]
    changing: tuple[str, ...] | None
    label: str | None
    notes: tuple[str, ...] = field(compare=False, repr=False)
    evidence: Evidence | None = field(compare=False, repr=False)

    def __init__(
        self,
        nodes: Iterable[str],
        directed_edges: Iterable[Iterable[str]] = (),
        undirected_edges: Iterable[Iterable[str]] = (),
        changing: Iterable[str] | None = None,
        label: str | None = "y",
        *,
        notes: Iterable[str] = (),
        evidence: Evidence | None = None,
    ) -> None:
        names = as_names(nodes)
        no_label = label is None or (label == "y" and label not in names)
        parts = {
            "nodes": names,
            "directed_edges": tuple(sorted({as_edge(edge) for edge in directed_edges})),
            "undirected_edges": tuple(sorted({unordered(*as_edge(edge)) for edge in undirected_edges})),
            "changing": None if changing is None else tuple(sorted(set(as_names(changing)))),
            "label": None if no_label else str(label),
            "notes": tuple(map(str, notes)),
            "evidence": evidence,
        }
        for name, value in parts.items():
            object.__setattr__(self, name, value)
        self._validate()

    # Structure

    def parents(self, node: str) -> tuple[str, ...]:
        self._require([node])
        return tuple(a for a, b in self.directed_edges if b == node)

    def children(self, node: str) -> tuple[str, ...]:
        self._require([node])
        return tuple(b for a, b in self.directed_edges if a == node)

    def descendants(self, node: str) -> tuple[str, ...]:
        """The nodes that a path of arrows from this one reaches."""
        self._require([node])
        return tuple(filter(nx.descendants(self._arrows(), node).__contains__, self.nodes))

    def links(self) -> set[Edge]:
        """The pairs that have an edge of any kind, each in sorted order."""
        return {unordered(*edge) for edge in self.directed_edges} | set(self.undirected_edges)

    def markov_blanket(self) -> tuple[str, ...]:
        """The nodes that carry all that the graph knows of the label: parents, children and spouses.

        An undirected edge counts as an arrow where that could add a node, but two of them in a row are
        taken for no collider.
        """
        if self.label is None:
            raise InputError("This graph has no label, so it has no blanket. Give it one with label=.")
        children, linked = self.children(self.label), self._linked(self.label)
        blanket = {*self.parents(self.label), *children, *linked}
        blanket.update(spouse for node in (*children, *linked) for spouse in self.parents(node))
        blanket.update(spouse for node in children for spouse in self._linked(node))
        return tuple(node for node in self.nodes if node in blanket and node != self.label)

    def modules(self) -> tuple[tuple[str, ...], ...]:
        """The nodes of each module, causes before effects.

        Nodes joined by undirected edges form one module, and so does any path of arrows that leaves such
        a group and comes back to it. The modules then form a DAG.
        """
        both_ways = self._arrows()
        both_ways.add_edges_from(edge for a, b in self.undirected_edges for edge in ((a, b), (b, a)))
        dag = nx.condensation(both_ways)
        place = {node: index for index, node in enumerate(self.nodes)}
        members = {part: tuple(sorted(dag.nodes[part]["members"], key=place.__getitem__)) for part in dag}
        order = nx.lexicographical_topological_sort(dag, key=lambda part: place[members[part][0]])
        return tuple(members[part] for part in order)

    def changing_modules(self) -> tuple[tuple[str, ...], ...]:
        """The modules with a changing node, or all of them where that is unknown."""
        changing = may_change(self)
        return tuple(module for module in self.modules() if changing.intersection(module))

    # Evidence

    @property
    def support(self) -> Support | None:
        """How often each edge, arrow and changing module came back, if discovery ran a bootstrap."""
        return None if self.evidence is None else self.evidence.support

    def explain(self, a: str, b: str | None = None) -> str:
        """Why discovery joined two nodes or kept them apart; or, for one node, why it calls it changing or constant."""
        self._require([a] if b is None else as_edge((a, b)))
        if self.evidence is None:
            return "This graph carries no evidence from a discovery."
        return " ".join(self.evidence.of_node(a) if b is None else self.evidence.of_edge(a, b))

    # Edits

    def add_edge(self, cause: str, effect: str, *, directed: bool = True) -> "CausalGraph":
        """Join two nodes, in place of any edge between them. An arrow that closes a cycle is refused."""
        graph = self._without(cause, effect)
        if not directed:
            return replace(graph, undirected_edges=(*graph.undirected_edges, (cause, effect)))
        arrows = graph._arrows()
        if cause != effect and nx.has_path(arrows, effect, cause):
            raise CycleError([cause, *nx.shortest_path(arrows, effect, cause)])
        return replace(graph, directed_edges=(*graph.directed_edges, (cause, effect)))

    def remove_edge(self, a: str, b: str) -> "CausalGraph":
        """Delete the edge between two nodes, whichever way it points."""
        graph = self._without(a, b)
        if graph == self:
            raise InputError(f"There is no edge between '{a}' and '{b}' to delete.")
        return graph

    def reverse_edge(self, cause: str, effect: str) -> "CausalGraph":
        if (cause, effect) not in self.directed_edges:
            raise InputError(f"There is no arrow from '{cause}' to '{effect}' to reverse.")
        return self.add_edge(effect, cause)

    def mark_changing(self, node: str, changing: bool = True) -> "CausalGraph":
        """Mark a node's module as changing or constant.

        Where nothing was known, marking one as changing makes the others constant, and the reverse.
        """
        self._require([node])
        module = next(module for module in self.modules() if node in module)
        if changing:
            return replace(self, changing=(*(self.changing or ()), node))
        return replace(self, changing=tuple(may_change(self) - set(module)))

    def rename_node(self, old: str, new: str) -> "CausalGraph":
        self._require([old])
        if old == new:
            return self

        def renamed(names: Iterable[str]) -> list[str]:
            return [new if name == old else name for name in names]

        return CausalGraph(
            renamed(self.nodes),
            map(renamed, self.directed_edges),
            map(renamed, self.undirected_edges),
            None if self.changing is None else renamed(self.changing),
            new if self.label == old else self.label,
            notes=self.notes,
        )

    def subgraph(self, nodes: Iterable[str]) -> "CausalGraph":
        """These nodes, with the edges among them."""
        kept = set(as_names(nodes))
        self._require(kept)
        return replace(
            self,
            nodes=tuple(node for node in self.nodes if node in kept),
            directed_edges=tuple(edge for edge in self.directed_edges if kept.issuperset(edge)),
            undirected_edges=tuple(edge for edge in self.undirected_edges if kept.issuperset(edge)),
            changing=None if self.changing is None else tuple(kept.intersection(self.changing)),
            label=self.label if self.label in kept else None,
        )

    # Files and other libraries

    def to_dict(self) -> dict[str, Any]:
        """The content of the graph's JSON file, with its format version."""
        return files.stamped(
            "graph",
            {
                "nodes": list(self.nodes),
                "directed_edges": [list(edge) for edge in self.directed_edges],
                "undirected_edges": [list(edge) for edge in self.undirected_edges],
                "changing": None if self.changing is None else list(self.changing),
                "label": self.label,
                "notes": list(self.notes),
                "evidence": self.evidence and self.evidence.to_dict(),
            },
        )

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> "CausalGraph":
        with files.reading("graph", "the graph"):
            stored = files.checked("graph", document, "the graph")
            evidence = stored.pop("evidence", None)  # version 1 has none
            return cls(**stored, evidence=evidence and Evidence.from_dict(evidence))

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=1, ensure_ascii=False)

    def save(self, path: files.PathLike) -> None:
        """Write the graph with its evidence as JSON. A name such as "graph.dot" gets its own format, as in `export`."""
        self.export(path, _exchange().format_to_save(path))

    @classmethod
    def load(cls, path: files.PathLike) -> "CausalGraph":
        """Read any format that `to_text` writes. The content tells which it is."""
        return _exchange().from_file(path, files.read_bytes(path))

    def export(self, path: files.PathLike, format: str | None = None) -> None:
        """Write a format of `to_text`, or "png", "svg" or "html". By default the file's ending chooses."""
        files.write_bytes(path, _exchange().to_bytes(self, format or _exchange().format_of(path)))

    def to_text(self, format: str = "text") -> str:
        """The graph as "text" (``a -> b``), "json", "dagitty", "dot", "graphml", "tetrad" or an adjacency "csv"."""
        return _exchange().to_text(self, format)

    @classmethod
    def from_text(cls, text: str, format: str | None = None) -> "CausalGraph":
        return _exchange().from_text(text, format)

    def to_networkx(self) -> nx.DiGraph:
        """An undirected edge becomes two arrows. Nodes carry ``is_label`` and, if it is known, ``changing``."""
        return _libraries().to_networkx(self)

    @classmethod
    def from_networkx(cls, graph: nx.Graph) -> "CausalGraph":
        return _libraries().from_networkx(graph)

    def to_causal_learn(self) -> Any:
        """A ``GeneralGraph``."""
        return _libraries().to_causal_learn(self)

    @classmethod
    def from_causal_learn(cls, graph: Any, names: Sequence[str] | None = None) -> "CausalGraph":
        """From a ``GeneralGraph`` or the result of ``pc``. ``names`` replace its X1, X2, …"""
        return _libraries().from_causal_learn(graph, names)

    def compare(self, reference: "CausalGraph") -> Differences:
        """Precision, recall, the structural Hamming distance and each difference, against another graph."""
        return differences(self, reference)

    def _linked(self, node: str) -> list[str]:
        return [b if a == node else a for a, b in self.undirected_edges if node in (a, b)]

    def _arrows(self) -> nx.DiGraph:
        arrows = nx.DiGraph()
        arrows.add_nodes_from(self.nodes)
        arrows.add_edges_from(self.directed_edges)
        return arrows

    def _without(self, a: str, b: str) -> "CausalGraph":
        self._require([a, b])
        return replace(
            self,
            directed_edges=tuple(edge for edge in self.directed_edges if set(edge) != {a, b}),
            undirected_edges=tuple(edge for edge in self.undirected_edges if set(edge) != {a, b}),
        )

    def _require(self, names: Iterable[str]) -> None:
        if unknown := sorted(set(names) - set(self.nodes), key=str):
            raise InputError(f"The graph has no node {quoted(unknown)}. Its nodes are {quoted(self.nodes)}.")

    def _validate(self) -> None:
        if repeated := [node for node, count in Counter(self.nodes).items() if count > 1]:
            raise InputError(f"The node {quoted(repeated)} is listed twice. Give each node its own name.")
        ends = [node for edge in (*self.directed_edges, *self.undirected_edges) for node in edge]
        self._require([*ends, *(self.changing or ()), *([] if self.label is None else [self.label])])
        if both := set(self.undirected_edges) & {unordered(*edge) for edge in self.directed_edges}:
            raise InputError(f"{quoted(min(both))} have both an arrow and an undirected edge. Keep one.")
        arrows = self._arrows()
        if not nx.is_directed_acyclic_graph(arrows):
            cycle = [cause for cause, _ in nx.find_cycle(arrows)]
            raise CycleError([*cycle, cycle[0]])


def may_change(graph: CausalGraph) -> set[str]:
    """The changing nodes or, where those are unknown, all but the label."""
    if graph.changing is None:
        return {node for node in graph.nodes if node != graph.label}
    return set(graph.changing)


def _exchange() -> Any:
    """The formats build graphs, so they import this module, and are loaded on first use."""
    return import_module("causalda_core.graph.io.files")


def _libraries() -> Any:
    return import_module("causalda_core.graph.io.libraries")


def as_names(names: Iterable[str]) -> tuple[str, ...]:
    return (str(names),) if isinstance(names, str) or not isinstance(names, Iterable) else tuple(map(str, names))


def as_edge(pair: Iterable[str]) -> Edge:
    ends = as_names(pair)
    if len(ends) != 2:
        raise InputError(f"An edge is a pair of node names, such as ('a', 'b'), but one is {pair!r}.")
    if ends[0] == ends[1]:
        raise InputError(f"An edge cannot join '{ends[0]}' to itself. Choose two different nodes.")
    return ends[0], ends[1]


def unordered(a: str, b: str) -> Edge:
    return min(a, b), max(a, b)
