"""What the user knows before the data are asked. Discovery works around it, and says where the data disagree."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import networkx as nx

from causalda_core.errors import InputError, quoted
from causalda_core.graph.base_graph import BaseGraph, Edge, as_edge, as_names, may_change, unordered

AnyGraph = TypeVar("AnyGraph", bound=BaseGraph)


@dataclass(frozen=True, init=False)
class Knowledge:
    """Background knowledge for `discover`. Rules that contradict each other are refused.

    >>> Knowledge(required=[("age", "marker")], tiers=[["age", "smoker"], ["fever"]]).forbids("fever", "age")
    True

    Args:
        required: Arrows (cause, effect) that the graph must have.
        forbidden: Arrows that it must not have. The opposite arrow is still allowed.
        forbidden_links: Pairs that get no edge at all.
        tiers: Groups of columns, earliest first. Nothing causes a column of an earlier tier.
        undirected: Pairs that get an edge without a direction.
        changing, constant: Nodes whose module is known to change between domains, or not to.
        label_has_causes: By default the label has only those causes that the other rules call for.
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
        groups = (*self.required, *self.forbidden, *self.forbidden_links, *self.undirected, *self.tiers)
        return {node for group in (*groups, self.changing, self.constant) for node in group}

    def forbids(self, cause: str, effect: str) -> bool:
        later = cause in self._tier and effect in self._tier and self._tier[cause] > self._tier[effect]
        return later or (cause, effect) in self._banned

    def allows(self, cause: str, effect: str, label: str | None) -> bool:
        """Like not `forbids`, but with the label a root unless a rule on this very pair says otherwise."""
        if effect == label and not self.label_has_causes:
            spoken_of = self.forbids(effect, cause) or unordered(cause, effect) in self.undirected
            return spoken_of and not self.forbids(cause, effect)
        return not self.forbids(cause, effect)

    def after_edit(self, before: BaseGraph, after: BaseGraph) -> "Knowledge":
        """With each difference between two graphs as a rule, in place of the rules that it overturns."""
        arrows = set(after.directed_edges) - set(before.directed_edges)
        links = set(after.undirected_edges) - set(before.undirected_edges)
        gone = before.links() - after.links()
        edited = {unordered(*edge) for edge in arrows} | links | gone
        changing, constant = _marks(before, after)
        return replace(
            self,
            required=(*(edge for edge in self.required if unordered(*edge) not in edited), *arrows),
            forbidden=tuple(edge for edge in self.forbidden if edge not in arrows and unordered(*edge) not in links),
            forbidden_links=tuple(set(self.forbidden_links) - edited | gone),
            undirected=tuple(set(self.undirected) - edited | links),
            changing=tuple(set(self.changing) - constant | changing),
            constant=tuple(set(self.constant) - changing | constant),
        )

    def imposed_on(self, graph: AnyGraph) -> AnyGraph:
        """The graph with as few changes as the rules demand. A forbidden arrow turns round if it may."""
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
            known = set() if changing is None and not rules.constant else may_change(graph)
            changing = tuple(known - set(rules.constant) | set(rules.changing))
        return replace(graph, directed_edges=tuple(arrows.edges), undirected_edges=tuple(links), changing=changing)

    def agreeing_with(self, graph: BaseGraph) -> "Knowledge":
        """Only the rules that a graph keeps to. Tiers go as a whole if one arrow breaks them."""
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
        """Only the rules on these nodes."""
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
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def _tier(self) -> dict[str, int]:
        return {node: number for number, tier in enumerate(self.tiers) for node in tier}

    @cached_property
    def _banned(self) -> set[Edge]:
        both_ways = (way for a, b in self.forbidden_links for way in ((a, b), (b, a)))
        return {*self.forbidden, *both_ways, *((b, a) for a, b in self.required)}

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


def _marks(before: BaseGraph, after: BaseGraph) -> tuple[set[str], set[str]]:
    """The nodes that an edit marked as changing, and as constant. The first mark implies the rest, which are none."""
    if after.changing is None:
        return set(), set()
    now, was = set(after.changing), may_change(before)
    if before.changing is None and len(now) <= len(was - now):
        return now, set()
    return now - was, was - now
