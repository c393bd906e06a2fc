"""Background knowledge: rules that a discovered graph must keep to."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import networkx as nx

from causalda_core.errors import InputError, quoted
from causalda_core.graph.base_graph import BaseGraph, arrows_of, may_change
from causalda_core.graph.edges import Edge, as_edge, as_names, as_pairs, both_ways, unordered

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
        tiers: Groups of columns, earliest first. Nothing causes a column of an earlier tier, even indirectly.
        undirected: Pairs that get an edge, without a direction unless another rule gives one.
        bidirected: Pairs with a hidden common cause. They get no other edge, unless a rule calls for one.
        roots: Columns that no other causes, such as age or the hour.
        changing, constant: Nodes whose module is known to change between domains, or not to.
        label_has_causes: Whether features cause the label, or None if that is unknown. With False, which the paper
            assumes, it has only the causes that other rules call for.
        label_has_effects: Likewise, whether the label causes features.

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
    bidirected: tuple[Edge, ...]
    roots: tuple[str, ...]
    changing: tuple[str, ...]
    constant: tuple[str, ...]
    label_has_causes: bool | None
    label_has_effects: bool | None

    def __init__(
        self,
        required: Iterable[Iterable[str]] = (),
        forbidden: Iterable[Iterable[str]] = (),
        forbidden_links: Iterable[Iterable[str]] = (),
        tiers: Iterable[Iterable[str]] = (),
        *,
        undirected: Iterable[Iterable[str]] = (),
        bidirected: Iterable[Iterable[str]] = (),
        roots: Iterable[str] = (),
        changing: Iterable[str] = (),
        constant: Iterable[str] = (),
        label_has_causes: bool | None = None,
        label_has_effects: bool | None = None,
    ) -> None:
        parts = {
            "required": tuple(sorted(set(map(as_edge, required)))),
            "forbidden": tuple(sorted(set(map(as_edge, forbidden)))),
            "forbidden_links": as_pairs(forbidden_links),
            "tiers": tuple(filter(None, (tuple(dict.fromkeys(as_names(tier))) for tier in _listed(tiers)))),
            "undirected": as_pairs(undirected),
            "bidirected": as_pairs(bidirected),
            "roots": tuple(sorted(set(as_names(roots)))),
            "changing": tuple(sorted(set(as_names(changing)))),
            "constant": tuple(sorted(set(as_names(constant)))),
            "label_has_causes": None if label_has_causes is None else bool(label_has_causes),
            "label_has_effects": None if label_has_effects is None else bool(label_has_effects),
        }
        for name, value in parts.items():
            object.__setattr__(self, name, value)
        self._validate()

    @property
    def nodes(self) -> set[str]:
        """All the nodes that a rule names."""
        groups = (
            *self.required,
            *self.forbidden,
            *self.forbidden_links,
            *self.undirected,
            *self.bidirected,
            *self.tiers,
        )
        return {node for group in (*groups, self.roots, self.changing, self.constant) for node in group}

    def forbids(self, cause: str, effect: str) -> bool:
        """Ask whether a rule excludes an arrow.

        Args:
            cause, effect: The nodes where the arrow would start and end.

        Returns:
            True if it is forbidden, runs against the tiers, ends at a root, or is the reverse of a required arrow.
        """
        return self._is_later(cause, effect) or effect in self.roots or (cause, effect) in self._banned

    def allows(self, cause: str, effect: str, label: str | None) -> bool:
        """Ask whether discovery may draw an arrow.

        Args:
            cause, effect: The nodes where the arrow would start and end.
            label: The graph's label. If it is taken to have no causes, or no effects, such an arrow needs a rule on
                that very pair.

        Returns:
            True if no rule excludes the arrow, and it is not such an arrow.
        """
        if (effect == label and self.label_has_causes is False) or (cause == label and self.label_has_effects is False):
            has_rule = self.forbids(effect, cause) or unordered(cause, effect) in self.undirected
            return has_rule and not self.forbids(cause, effect)
        return not self.forbids(cause, effect)

    def path_back(self, arrows: nx.DiGraph, cause: str, effect: str) -> Edge | None:
        """Ask whether one more arrow would complete a path from a tier to an earlier one.

        Args:
            arrows: The arrows so far.
            cause, effect: The nodes where the new one would start and end.

        Returns:
            The two ends of such a path, or None.
        """
        if len(self.tiers) < 2:
            return None
        starts = [node for node in (cause, *sorted(nx.ancestors(arrows, cause))) if node in self._tier]
        ends = [node for node in (effect, *sorted(nx.descendants(arrows, effect))) if node in self._tier]
        return next(((start, end) for start in starts for end in ends if self._is_later(start, end)), None)

    def admits(self, arrows: nx.DiGraph, cause: str, effect: str, label: str | None) -> bool:
        """Ask whether an arrow may be added to others.

        Args:
            arrows: The arrows so far.
            cause, effect, label: As in `allows`.

        Returns:
            True if it is allowed, and completes neither a cycle nor a path against the tiers.
        """
        allowed = self.allows(cause, effect, label) and not nx.has_path(arrows, effect, cause)
        return allowed and self.path_back(arrows, cause, effect) is None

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
        hidden = set(after.bidirected_edges) - set(before.bidirected_edges)
        # A new hidden cause would replace its pair's edge at the next search, so an edge that was kept becomes a rule.
        arrows |= {edge for edge in after.directed_edges if unordered(*edge) in hidden}
        links |= hidden.intersection(after.undirected_edges)
        return replace(
            self,
            bidirected=tuple(
                set(self.bidirected) - (set(before.bidirected_edges) - set(after.bidirected_edges)) | hidden
            ),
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
            The graph with as few changes as the rules demand. An edge that they allow only one way points that way.
        """
        rules = self.among(graph.nodes)
        arrows, links = rules._directions(graph)
        changing = graph.changing
        if rules.changing or rules.constant:
            marked = set() if changing is None and not rules.constant else may_change(graph)
            changing = tuple(marked - set(rules.constant) | set(rules.changing))
        evidence = graph.evidence and graph.evidence.with_marks(rules.constant, constant=True)
        graph = replace(graph, directed_edges=tuple(arrows.edges), undirected_edges=tuple(links), changing=changing)
        return replace(graph, bidirected_edges=(*graph.bidirected_edges, *rules.bidirected), evidence=evidence)

    def agreeing_with(self, graph: BaseGraph) -> "Knowledge":
        """Drop the rules that a graph breaks.

        Args:
            graph: The graph to agree with.

        Returns:
            The remaining rules. Where the arrows run against the tiers, as few columns as possible leave theirs.
        """
        arrows, links, changing = set(graph.directed_edges), graph.links(), graph.changing or ()
        paths = nx.transitive_closure_dag(arrows_of(graph)).edges
        against, untiered = [path for path in paths if self._is_later(*path)], set()
        while against:
            untiered.add(node := Counter(end for path in against for end in path).most_common(1)[0][0])
            against = [path for path in against if node not in path]
        return Knowledge(
            arrows.intersection(self.required),
            set(self.forbidden) - arrows,
            set(self.forbidden_links) - links,
            [[node for node in tier if node not in untiered] for tier in self.tiers],
            undirected=set(graph.undirected_edges).intersection(self.undirected),
            bidirected=set(graph.bidirected_edges).intersection(self.bidirected),
            roots=set(self.roots) - {effect for _, effect in arrows},
            changing=set(self.changing).intersection(changing),
            constant=set(self.constant) - may_change(graph),
            label_has_causes=self.label_has_causes,
            label_has_effects=self.label_has_effects,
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
        parts: dict[str, Any] = {
            name: [edge for edge in getattr(self, name) if kept.issuperset(edge)]
            for name in ("required", "forbidden", "forbidden_links", "undirected", "bidirected")
        }
        parts |= {name: kept.intersection(getattr(self, name)) for name in ("roots", "changing", "constant")}
        return replace(self, **parts, tiers=tuple(tuple(node for node in tier if node in kept) for tier in self.tiers))

    def to_dict(self) -> dict[str, Any]:
        """Convert the knowledge for storing.

        Returns:
            The constructor's arguments, by name.
        """
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def _tier(self) -> dict[str, int]:
        return {node: number for number, tier in enumerate(self.tiers) for node in tier}

    def _is_later(self, a: str, b: str) -> bool:
        return a in self._tier and b in self._tier and self._tier[a] > self._tier[b]

    @cached_property
    def _banned(self) -> set[Edge]:
        only_hidden = set(self.bidirected) - {unordered(*edge) for edge in (*self.required, *self.undirected)}
        return {*self.forbidden, *both_ways([*self.forbidden_links, *only_hidden]), *((b, a) for a, b in self.required)}

    def _directions(self, graph: BaseGraph) -> tuple[nx.DiGraph, list[Edge]]:
        """The graph's arrows and undirected edges under the rules, which name only its nodes."""
        arrows, label = nx.DiGraph(self.required), graph.label
        arrows.add_nodes_from(graph.nodes)
        pairs = sorted((graph.links() | set(self.undirected)) - {unordered(*edge) for edge in self.required})
        ways = {pair: [way for way in (pair, pair[::-1]) if self.allows(*way, label)] for pair in pairs}
        forced = [allowed[0] for allowed in ways.values() if len(allowed) == 1]
        kept = [a for a in graph.directed_edges if len(ways.get(unordered(*a), ())) == 2]
        for cause, effect in (*forced, *(arrow for arrow in kept if unordered(*arrow) not in self.undirected)):
            if self.admits(arrows, cause, effect, label):
                arrows.add_edge(cause, effect)
        left = [(a, b) for a, b in pairs if ways[a, b] and not (arrows.has_edge(a, b) or arrows.has_edge(b, a))]
        while way := next(
            ((a, b) for a, b in both_ways(left) if self.path_back(arrows, b, a) and self.admits(arrows, a, b, label)),
            None,
        ):
            arrows.add_edge(*way)
            left.remove(unordered(*way))
        return arrows, left

    def _validate(self) -> None:
        if twice := [node for node, count in Counter(n for tier in self.tiers for n in tier).items() if count > 1]:
            raise InputError(f"{quoted(twice)} stands in two tiers. Keep it in one.")
        if both := sorted(set(self.changing) & set(self.constant)):
            raise InputError(f"{quoted(both)} is marked both as changing and as constant. Keep one mark.")
        if self.label_has_causes is False and self.label_has_effects is False:
            raise InputError("A label without causes or effects cannot be predicted. Allow one of the two.")
        arrows = arrows_of(BaseGraph(sorted(self.nodes), self.required, self.undirected, label=None))  # refuses a cycle
        for a, b in self.required:
            if (a, b) in self._banned:
                raise InputError(f"The arrow {a} → {b} is both required and forbidden. Remove one of the two rules.")
            if b in self.roots:
                raise InputError(
                    f"The arrow {a} → {b} breaks the rule that nothing causes '{b}'. Remove one of the two."
                )
            if path := self.path_back(arrows, a, b):
                raise InputError(
                    f"The arrow {a} → {b} {'runs' if path == (a, b) else 'completes a path'} against the tiers, where "
                    f"'{path[1]}' comes before '{path[0]}'. Reverse it, or change the tiers."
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
