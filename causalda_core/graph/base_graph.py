"""The structure and the edits of a causal graph, without its file formats and pictures.

The formats, the drawing and the comparison work on `BaseGraph`. `CausalGraph` builds on all of them, and is the class
that users and the rest of the package hold.
"""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import networkx as nx

from causalda_core import files
from causalda_core.errors import InputError, quoted
from causalda_core.graph.edges import Edge, as_edge, as_names, as_pairs, both_ways, notes_without, unordered
from causalda_core.graph.evidence import Evidence, Support


class CycleError(InputError):
    """The arrows would form a cycle. ``cycle`` lists its nodes, with the first repeated at the end."""

    def __init__(self, cycle: Iterable[str]) -> None:
        self.cycle = tuple(cycle)
        super().__init__(self.cycle)

    def __str__(self) -> str:
        return (
            f"That would close a cycle: {' → '.join(self.cycle)}. "
            "Nothing can cause itself, so delete or reverse one of those arrows first."
        )


@dataclass(frozen=True, init=False)
class BaseGraph:
    """An immutable, partly directed graph without directed cycles. `CausalGraph` describes its fields."""

    nodes: tuple[str, ...]
    directed_edges: tuple[Edge, ...]
    undirected_edges: tuple[Edge, ...]
    changing: tuple[str, ...] | None
    label: str | None
    bidirected_edges: tuple[Edge, ...]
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
        bidirected_edges: Iterable[Iterable[str]] = (),
        notes: Iterable[str] = (),
        evidence: Evidence | None = None,
    ) -> None:
        names = as_names(nodes)
        no_label = label is None or (label == "y" and label not in names)
        parts = {
            "nodes": names,
            "directed_edges": tuple(sorted({as_edge(edge) for edge in directed_edges})),
            "undirected_edges": as_pairs(undirected_edges),
            "changing": None if changing is None else tuple(sorted(set(as_names(changing)))),
            "label": None if no_label else str(label),
            "bidirected_edges": as_pairs(bidirected_edges),
            "notes": tuple(map(str, notes)),
            "evidence": evidence,
        }
        for name, value in parts.items():
            object.__setattr__(self, name, value)
        self._validate()

    # Structure

    def parents(self, node: str) -> tuple[str, ...]:
        """List the direct causes of a node.

        Args:
            node: The node's name.

        Returns:
            The nodes with an arrow into it, sorted.
        """
        (node,) = self._require([node])
        return tuple(a for a, b in self.directed_edges if b == node)

    def children(self, node: str) -> tuple[str, ...]:
        """List the direct effects of a node.

        Args:
            node: The node's name.

        Returns:
            The nodes with an arrow from it, sorted.
        """
        (node,) = self._require([node])
        return tuple(b for a, b in self.directed_edges if a == node)

    def descendants(self, node: str) -> tuple[str, ...]:
        """List the direct and indirect effects of a node.

        Args:
            node: The node's name.

        Returns:
            The nodes that a path of arrows from it reaches, in the order of ``nodes``.
        """
        (node,) = self._require([node])
        reached = nx.descendants(arrows_of(self), node)
        return tuple(other for other in self.nodes if other in reached)

    def links(self) -> set[Edge]:
        """List the adjacent nodes, ignoring directions.

        Returns:
            The pairs that have an arrow or an undirected edge, each in sorted order.
        """
        return {unordered(*edge) for edge in self.directed_edges} | set(self.undirected_edges)

    def markov_blanket(self) -> tuple[str, ...]:
        """Find the label's Markov blanket: the nodes given which the label is independent of all others.

        An undirected edge counts as an arrow wherever that could add a node. Two undirected edges in a row are not read
        as a collider (a → b ← c).

        Returns:
            The label's parents, children and spouses (its children's other parents), in the order of ``nodes``. So are
            the nodes that hidden causes tie to the label or a child, and their parents.
        """
        if self.label is None:
            raise InputError("This graph has no label, so it has no blanket. Give it one with label=.")
        children, linked = self.children(self.label), self._undirected_neighbours(self.label)
        blanket = {*self.parents(self.label), *children, *linked}
        blanket.update(spouse for node in (*children, *linked) for spouse in self.parents(node))
        blanket.update(spouse for node in children for spouse in self._undirected_neighbours(node))
        for district in nx.connected_components(nx.Graph(self.bidirected_edges)):
            if not district.isdisjoint({self.label, *children, *linked}):
                blanket.update(district, *map(self.parents, district), *map(self._undirected_neighbours, district))
        return tuple(node for node in self.nodes if node in blanket and node != self.label)

    def modules(self) -> tuple[tuple[str, ...], ...]:
        """Group the nodes into modules, which form a DAG.

        Nodes joined by undirected edges share a module. So do the nodes on a path of arrows that leaves such a group
        and comes back to it. Every other node is a module of its own.

        Returns:
            The nodes of each module, with causes before their effects.
        """
        arrows = arrows_of(self)
        arrows.add_edges_from(both_ways(self.undirected_edges))
        dag = nx.condensation(arrows)
        position = {node: index for index, node in enumerate(self.nodes)}
        members = {part: tuple(sorted(dag.nodes[part]["members"], key=position.__getitem__)) for part in dag}
        order = nx.lexicographical_topological_sort(dag, key=lambda part: position[members[part][0]])
        return tuple(members[part] for part in order)

    def changing_modules(self) -> tuple[tuple[str, ...], ...]:
        """List the modules that differ between domains.

        Returns:
            The modules with a changing node. If ``changing`` is None, every node but the label counts as changing.
        """
        changing = may_change(self)
        return tuple(module for module in self.modules() if changing.intersection(module))

    # Evidence

    @property
    def support(self) -> Support | None:
        """How often each edge, arrow and changing module came back, if discovery ran a bootstrap."""
        return None if self.evidence is None else self.evidence.support

    def explain(self, a: str, b: str | None = None) -> str:
        """Explain a decision of `discover`: why two nodes have an edge or none, or why a module changes or not.

        Args:
            a: A node.
            b: A second node, to ask about the pair. None asks about the module of ``a``.

        Returns:
            A few sentences on the tests and rules behind the decision.
        """
        a, *second = self._require([a] if b is None else as_edge((a, b)))
        if self.evidence is None:
            return "This graph carries no evidence from a discovery."
        return " ".join(self.evidence.of_edge(a, *second) if second else self.evidence.of_node(a))

    # Edits

    def add_edge(self, cause: str, effect: str, *, directed: bool = True) -> Self:
        """Join two nodes, replacing any direct edge. An arrow that closes a cycle raises an `InputError`.

        Args:
            cause, effect: The nodes where the arrow starts and ends.
            directed: False adds an undirected edge.

        Returns:
            The edited graph.
        """
        cause, effect = self._require([cause, effect])
        graph = self._without(cause, effect)
        if not directed:
            return replace(graph, undirected_edges=(*graph.undirected_edges, (cause, effect)))
        arrows = arrows_of(graph)
        if cause != effect and nx.has_path(arrows, effect, cause):
            raise CycleError([cause, *nx.shortest_path(arrows, effect, cause)])
        return replace(graph, directed_edges=(*graph.directed_edges, (cause, effect)))

    def remove_edge(self, a: str, b: str) -> Self:
        """Delete the edge between two nodes, whichever way it points. If they have none, their hidden cause goes.

        Args:
            a, b: The two nodes, in any order.

        Returns:
            The edited graph.
        """
        graph = self._without(*self._require([a, b]))
        if graph == self and (graph := self.mark_hidden_cause(a, b, False)) == self:
            raise InputError(f"There is no edge between '{a}' and '{b}' to delete.")
        return graph

    def reverse_edge(self, cause: str, effect: str) -> Self:
        """Turn an arrow round.

        Args:
            cause, effect: The nodes where the arrow starts and ends before the edit.

        Returns:
            The edited graph.
        """
        if (str(cause), str(effect)) not in self.directed_edges:
            raise InputError(f"There is no arrow from '{cause}' to '{effect}' to reverse.")
        return self.add_edge(effect, cause)

    def mark_hidden_cause(self, a: str, b: str, hidden: bool = True) -> Self:
        """Say that two nodes have a common cause that was not measured: a ↔ b. An arrow between them stays.

        Args:
            a, b: The two nodes, in any order.
            hidden: False takes that back.

        Returns:
            The edited graph.
        """
        pair, pairs = {unordered(*self._require(as_edge((a, b))))}, set(self.bidirected_edges)
        return replace(self, bidirected_edges=tuple(pairs | pair if hidden else pairs - pair))

    def mark_changing(self, node: str, changing: bool = True) -> Self:
        """Mark a node's module as changing or constant.

        If no marks were known, marking one module as changing makes the others constant. Marking one as constant makes
        the other features changing.

        Args:
            node: A node of the module.
            changing: False marks the module as constant.

        Returns:
            The edited graph.
        """
        (node,) = self._require([node])
        module = next(module for module in self.modules() if node in module)
        evidence = self.evidence and self.evidence.with_marks(module, constant=not changing)
        marked = (*(self.changing or ()), node) if changing else tuple(may_change(self) - set(module))
        return replace(self, changing=marked, evidence=evidence, notes=notes_without(self.notes, nodes=module))

    def rename_node(self, old: str, new: str) -> Self:
        """Rename a node.

        Args:
            old, new: Its present name and its new one.

        Returns:
            The edited graph. It has no evidence, since that uses the old name.
        """
        (old,), new = self._require([old]), str(new)
        if old == new:
            return self

        def renamed(names: Iterable[str]) -> list[str]:
            return [new if name == old else name for name in names]

        return type(self)(
            renamed(self.nodes),
            map(renamed, self.directed_edges),
            map(renamed, self.undirected_edges),
            None if self.changing is None else renamed(self.changing),
            new if self.label == old else self.label,
            bidirected_edges=map(renamed, self.bidirected_edges),
            notes=self.notes,
        )

    def subgraph(self, nodes: Iterable[str]) -> Self:
        """Keep only some nodes.

        Args:
            nodes: The nodes to keep. Without the label among them, the result has no label.

        Returns:
            The graph of these nodes and the edges among them.
        """
        kept = set(as_names(nodes))
        self._require(kept)
        return replace(
            self,
            nodes=tuple(node for node in self.nodes if node in kept),
            directed_edges=tuple(edge for edge in self.directed_edges if kept.issuperset(edge)),
            undirected_edges=tuple(edge for edge in self.undirected_edges if kept.issuperset(edge)),
            bidirected_edges=tuple(edge for edge in self.bidirected_edges if kept.issuperset(edge)),
            changing=None if self.changing is None else tuple(kept.intersection(self.changing)),
            label=self.label if self.label in kept else None,
        )

    # The stored form

    def to_dict(self) -> dict[str, Any]:
        """Convert the graph to plain lists and dictionaries.

        Returns:
            The content of its JSON file, with the format version.
        """
        return files.stamped(
            "graph",
            {
                "nodes": list(self.nodes),
                "directed_edges": [list(edge) for edge in self.directed_edges],
                "undirected_edges": [list(edge) for edge in self.undirected_edges],
                "bidirected_edges": [list(edge) for edge in self.bidirected_edges],
                "changing": None if self.changing is None else list(self.changing),
                "label": self.label,
                "notes": list(self.notes),
                "evidence": self.evidence and self.evidence.to_dict(),
            },
        )

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> Self:
        """Rebuild a graph from plain lists and dictionaries.

        Args:
            document: What `to_dict` returned, in this release or an earlier one.

        Returns:
            The graph, with its notes and evidence.
        """
        with files.reading("graph", "the graph"):
            stored = _upgraded(files.checked("graph", document, "the graph"))
            evidence = stored.pop("evidence")
            return cls(**stored, evidence=evidence and Evidence.from_dict(evidence))

    def to_json(self) -> str:
        """Write the graph as JSON.

        Returns:
            The text of `to_dict`.
        """
        return json.dumps(self.to_dict(), indent=1, ensure_ascii=False)

    def _undirected_neighbours(self, node: str) -> list[str]:
        return [b if a == node else a for a, b in self.undirected_edges if node in (a, b)]

    def _without(self, a: str, b: str) -> Self:
        return replace(
            self,
            notes=notes_without(self.notes, pairs=[(a, b)]),
            directed_edges=tuple(edge for edge in self.directed_edges if set(edge) != {a, b}),
            undirected_edges=tuple(edge for edge in self.undirected_edges if set(edge) != {a, b}),
        )

    def _require(self, names: Iterable[str]) -> tuple[str, ...]:
        """The names as the graph spells them, since a column's name may be a number."""
        names = tuple(map(str, names))
        if unknown := sorted(set(names) - set(self.nodes), key=str):
            raise InputError(f"The graph has no node {quoted(unknown)}. Its nodes are {quoted(self.nodes)}.")
        return names

    def _validate(self) -> None:
        if repeated := [node for node, count in Counter(self.nodes).items() if count > 1]:
            raise InputError(f"The node {quoted(repeated)} is listed twice. Give each node its own name.")
        ends = [
            node for edge in (*self.directed_edges, *self.undirected_edges, *self.bidirected_edges) for node in edge
        ]
        self._require([*ends, *(self.changing or ()), *([] if self.label is None else [self.label])])
        if both := set(self.undirected_edges) & {unordered(*edge) for edge in self.directed_edges}:
            raise InputError(f"{quoted(min(both))} have both an arrow and an undirected edge. Keep one.")
        arrows = arrows_of(self)
        if not nx.is_directed_acyclic_graph(arrows):
            cycle = [cause for cause, _ in nx.find_cycle(arrows)]
            raise CycleError([*cycle, cycle[0]])


def arrows_of(graph: BaseGraph) -> nx.DiGraph:
    """All the nodes, with the arrows alone."""
    arrows = nx.DiGraph()
    arrows.add_nodes_from(graph.nodes)
    arrows.add_edges_from(graph.directed_edges)
    return arrows


def may_change(graph: BaseGraph) -> set[str]:
    """The nodes marked as changing. If the marks are unknown, all nodes but the label."""
    if graph.changing is None:
        return {node for node in graph.nodes if node != graph.label}
    return set(graph.changing)


def _upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    """Bring a stored graph of any format version up to date. Version 1 had no evidence, and 2 no hidden causes."""
    return {"evidence": None} | stored
