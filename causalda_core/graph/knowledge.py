"""Background knowledge: rules that a discovered graph must keep to."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import networkx as nx

from causalda_core.errors import InputError, quoted
from causalda_core.graph.base_graph import BaseGraph, Edge, as_edge, as_names, both_ways, may_change, unordered

AnyGraph = TypeVar("AnyGraph", bound=BaseGraph)


@dataclass(frozen=True, init=False)
class Knowledge:
    """What is known of a graph beforehand, for `discover`.

    Where the data disagree with a rule, the rule wins and the graph's notes say so. Rules that contradict each other
    raise an `InputError`.

    Args:
        required: Arrows (cause, effect) that the graph must have.
        forbidden: Arrows that it must not have. The opposite arrow is still allowed.
        forbidden_links: Pairs that get no edge at all.
        tiers: Groups of columns, earliest first. Nothing causes a column of an earlier tier.
        undirected: Pairs that get an edge without a direction.
        changing, constant: Nodes whose module is known to change between domains, or not to.
        label_has_causes: Whether features may cause the label. By default it has only the causes that other rules call
            for.

    Example:
        >>> import causalda_core as cda
        >>> knowledge = cda.Knowledge(required=[("age", "marker")], tiers=[["age", "smoker"], ["fever"]])
        >>> knowledge.forbids("fever", "age"), knowledge.forbids("age", "fever")
        (True, False)
    """

    required: tuple[Edge, ...]
    forbidden: tuple[Edge, ...]
    forbidden_links: tuple[Edge, ...]
    tiers: tuple[tuple[str, ...], ...]
    undirected: tuple[Edge, ...]
    changing: tuple[str, ...]
    constant: tuple[str, ...]
    label_has_causes: bool

    def __init__(
        self,
        required: Iterable[Iterable[str]] = (),
        forbidden: Iterable[Iterable[str]] = (),
        forbidden_links: Iterable[Iterable[str]] = (),
        tiers: Iterable[Iterable[str]] = (),
        *,
        undirected: Iterable[Iterable[str]] = (),
        changing: Iterable[str] = (),
        constant: Iterable[str] = (),
        label_has_causes: bool = False,
    ) -> None:
        parts = {
            "required": tuple(sorted(set(map(as_edge, required)))),
            "forbidden": tuple(sorted(set(map(as_edge, forbidden)))),
            "forbidden_links": tuple(sorted({unordered(*as_edge(pair)) for pair in forbidden_links})),
            "tiers": tuple(filter(None, (tuple(dict.fromkeys(as_names(tier))) for tier in _listed(tiers)))),
            "undirected": tuple(sorted({unordered(*as_edge(pair)) for pair in undirected})),
            "changing": tuple(sorted(set(as_names(changing)))),
            "constant": tuple(sorted(set(as_names(constant)))),
            "label_has_causes": bool(label_has_causes),
        }
        for name, value in parts.items():
            object.__setattr__(self, name, value)
        self._validate()

    @property
    def nodes(self) -> set[str]:
        """All the nodes that a rule names."""
        groups = (*self.required, *self.forbidden, *self.forbidden_links, *self.undirected, *self.tiers)
        return {node for group in (*groups, self.changing, self.constant) for node in group}

    def forbids(self, cause: str, effect: str) -> bool:
        """Ask whether a rule excludes an arrow.

        Args:
            cause, effect: The nodes where the arrow would start and end.

        Returns:
            True if it is forbidden, runs against the tiers, or is the reverse of a required arrow.
        """
        later = cause in self._tier and effect in self._tier and self._tier[cause] > self._tier[effect]
        return later or (cause, effect) in self._banned

    def allows(self, cause: str, effect: str, label: str | None) -> bool:
        """Ask whether discovery may draw an arrow.

        Args:
            cause, effect: The nodes where the arrow would start and end.
            label: The graph's label. Without ``label_has_causes``, an arrow into it needs a rule on that very pair.

        Returns:
            True if no rule excludes the arrow, and it is not such an arrow into the label.
        """
        if effect == label and not self.label_has_causes:
            has_rule = self.forbids(effect, cause) or unordered(cause, effect) in self.undirected
            return has_rule and not self.forbids(cause, effect)
        return not self.forbids(cause, effect)

    def after_edit(self, before: BaseGraph, after: BaseGraph) -> "Knowledge":
        """Turn an edit of a graph into rules, so that the next discovery keeps it.

        Args:
            before, after: The graph before and after the edit.

        Returns:
            The knowledge with a rule for each difference, and without the rules that those overturn.
        """
        arrows = set(after.directed_edges) - set(before.directed_edges)
        links = set(after.undirected_edges) - set(before.undirected_edges)
        removed = before.links() - after.links()
        edited = {unordered(*edge) for edge in arrows} | links | removed
        changing, constant = _edited_marks(before, after)
        return replace(
            self,
            required=(*(edge for edge in self.required if unordered(*edge) not in edited), *arrows),
            forbidden=tuple(edge for edge in self.forbidden if edge not in arrows and unordered(*edge) not in links),
            forbidden_links=tuple(set(self.forbidden_links) - edited | removed),
            undirected=tuple(set(self.undirected) - edited | links),
            changing=tuple(set(self.changing) - constant | changing),
            constant=tuple(set(self.constant) - changing | constant),
        )

    def imposed_on(self, graph: AnyGraph) -> AnyGraph:
        """Make a graph keep to the rules.

        Args:
            graph: Any graph. Rules on nodes that it lacks are ignored.

        Returns:
            The graph with as few changes as the rules demand. A forbidden arrow is reversed if that is allowed.
        """
        rules = self.among(graph.nodes)
        decided = {unordered(*edge) for edge in (*rules.required, *rules.undirected)}
        arrows, links = nx.DiGraph(rules.required), list(rules.undirected)
        arrows.add_nodes_from(graph.nodes)
        edges = [(edge, True) for edge in sorted(graph.directed_edges, key=lambda edge: rules.forbids(*edge))]
        for (a, b), directed in [*edges, *((edge, False) for edge in graph.undirected_edges)]:
            ways = [way for way in ((a, b), (b, a)) if not rules.forbids(*way)]
            if unordered(a, b) in decided or not ways:
                continue
            if (directed or len(ways) == 1) and not nx.has_path(arrows, ways[0][1], ways[0][0]):
                arrows.add_edge(*ways[0])
            else:
                links.append((a, b))
        changing = graph.changing
        if rules.changing or rules.constant:
            marked = set() if changing is None and not rules.constant else may_change(graph)
            changing = tuple(marked - set(rules.constant) | set(rules.changing))
        evidence = graph.evidence and graph.evidence.with_marks(rules.constant, constant=True)
        graph = replace(graph, directed_edges=tuple(arrows.edges), undirected_edges=tuple(links), changing=changing)
        return replace(graph, evidence=evidence)

    def agreeing_with(self, graph: BaseGraph) -> "Knowledge":
        """Drop the rules that a graph breaks.

        Args:
            graph: The graph to agree with.

        Returns:
            The remaining rules. If one arrow runs against the tiers, all tiers are dropped.
        """
        arrows, links, changing = set(graph.directed_edges), graph.links(), graph.changing or ()
        in_order = Knowledge(tiers=self.tiers)
        return Knowledge(
            arrows.intersection(self.required),
            set(self.forbidden) - arrows,
            set(self.forbidden_links) - links,
            () if any(in_order.forbids(*arrow) for arrow in arrows) else self.tiers,
            undirected=set(graph.undirected_edges).intersection(self.undirected),
            changing=set(self.changing).intersection(changing),
            constant=set(self.constant) - may_change(graph),
            label_has_causes=self.label_has_causes,
        )

    def among(self, nodes: Iterable[str]) -> "Knowledge":
        """Restrict the rules to some nodes.

        Args:
            nodes: The nodes to keep.

        Returns:
            The knowledge without any mention of other nodes.
        """
        kept = set(nodes)
        if self.nodes <= kept:
            return self
        edges: dict[str, Any] = {
            name: [edge for edge in getattr(self, name) if kept.issuperset(edge)]
            for name in ("required", "forbidden", "forbidden_links", "undirected")
        }
        return Knowledge(
            **edges,
            tiers=[[node for node in tier if node in kept] for tier in self.tiers],
            changing=kept.intersection(self.changing),
            constant=kept.intersection(self.constant),
            label_has_causes=self.label_has_causes,
        )

    def to_dict(self) -> dict[str, Any]:
        """Convert the knowledge for storing.

        Returns:
            The constructor's arguments, by name.
        """
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def _tier(self) -> dict[str, int]:
        return {node: number for number, tier in enumerate(self.tiers) for node in tier}

    @cached_property
    def _banned(self) -> set[Edge]:
        return {*self.forbidden, *both_ways(self.forbidden_links), *((b, a) for a, b in self.required)}

    def _validate(self) -> None:
        if twice := [node for node, count in Counter(n for tier in self.tiers for n in tier).items() if count > 1]:
            raise InputError(f"{quoted(twice)} stands in two tiers. Keep it in one.")
        if both := sorted(set(self.changing) & set(self.constant)):
            raise InputError(f"{quoted(both)} is marked both as changing and as constant. Keep one mark.")
        BaseGraph(sorted(self.nodes), self.required, self.undirected, label=None)  # refuses a cycle
        for a, b in self.required:
            if (a, b) in self._banned:
                raise InputError(f"The arrow {a} → {b} is both required and forbidden. Remove one of the two rules.")
            if self.forbids(a, b):
                raise InputError(
                    f"The arrow {a} → {b} runs against the tiers, where '{b}' comes before '{a}'. "
                    "Reverse it, or change the tiers."
                )
        for a, b in self.undirected:
            if self.forbids(a, b) and self.forbids(b, a):
                raise InputError(f"The edge {a} – {b} is both required and forbidden. Remove one of the two rules.")


def _listed(tiers: Any) -> Iterable[Iterable[str]]:
    if isinstance(tiers, str | dict) or not isinstance(tiers, Iterable):
        raise InputError("tiers must list groups of columns, earliest first, such as [['age'], ['fever', 'marker']].")
    return tiers


def _edited_marks(before: BaseGraph, after: BaseGraph) -> tuple[set[str], set[str]]:
    """The nodes that an edit marked as changing, and those that it marked as constant.

    The first mark on a graph without any also settles all other nodes. Those were not the user's choice, and are left
    out.
    """
    if after.changing is None:
        return set(), set()
    now, was = set(after.changing), may_change(before)
    if before.changing is None and len(now) <= len(was - now):
        return now, set()
    return now - was, was - now
