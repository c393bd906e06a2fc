"""The second half of PC: turning the skeleton's edges into arrows.

1. Orient the edges that the user's knowledge allows in only one direction.
2. Orient the colliders (x → z ← y, with no edge between x and y), strongest evidence first.
3. Apply Meek's four rules, which add the arrows needed to avoid a cycle or a new collider.
4. Orient edges between changing modules by independent changes, with Meek's rules again after each.

An arrow is never overturned, never breaks the knowledge and never closes a cycle. The reason for each is recorded.
"""

from collections.abc import Callable
from itertools import combinations, permutations

import networkx as nx

from causalda_core.discovery.constraints import Pair, Rules

_CLEARLY_STRONGER = 2.0

Collider = Callable[[int, int, int], float | None]
"""Takes x – middle – y, where x and y have no edge. Returns the evidence for a collider, 0 if unclear, or None."""
Changes = Callable[[int, int, set[int], set[int]], float]
"""Takes two changing nodes and the parents of each. Returns over 0 for a → b, under 0 for b → a, and 0 if unclear."""


def orient(skeleton: nx.Graph, rules: Rules, collider: Collider, changes: Changes | None = None) -> "Orientation":
    graph = Orientation(skeleton, rules)
    graph.follow_rules()
    graph.add_colliders(collider)
    graph.close_under_meek_rules()
    if changes is not None:
        graph.follow_changes(changes)
    return graph


class Orientation:
    """A partly directed graph.

    Attributes:
        disputed: Edges left undirected because colliders of about equal evidence pull both ways.
        reasons: A sentence for each edge that has a direction, or that must not have one.
    """

    def __init__(self, skeleton: nx.Graph, rules: Rules) -> None:
        self.skeleton, self.rules = skeleton, rules
        self.arrows = nx.DiGraph()
        self.arrows.add_nodes_from(skeleton)
        self.disputed: set[Pair] = set()
        self.reasons: dict[Pair, str] = dict.fromkeys(rules.undirected, "You asked for an edge without a direction.")
        self._may_collide: set[tuple[Pair, int]] = set()
        self._ways = sorted(way for a, b in skeleton.edges for way in ((a, b), (b, a)))

    def points(self, a: int, b: int) -> bool:
        return bool(self.arrows.has_edge(a, b))

    def is_open(self, a: int, b: int) -> bool:
        """Whether a and b have an edge that is still undirected."""
        return self.skeleton.has_edge(a, b) and not (self.points(a, b) or self.points(b, a))

    def follow_rules(self) -> None:
        names, knowledge = self.rules.names, self.rules.knowledge
        for a, b in sorted(self._ways, key=lambda way: Pair(way) not in self.rules.required):
            if self.rules.may_cause[b, a]:
                continue
            if (names[a], names[b]) in knowledge.required:
                self._point(a, b, "you required it")
            elif knowledge.forbids(names[b], names[a]):
                self._point(a, b, "your knowledge rules out the other direction")
            else:
                self._point(a, b, "the label is taken to have no causes")

    def add_colliders(self, evidence: Collider) -> None:
        """Let each collider vote for its two arrows. An arrow is drawn if it clearly outvotes its reverse."""
        votes: dict[tuple[int, int], tuple[float, int]] = {}
        for middle in sorted(self.skeleton):
            for x, y in combinations(sorted(self.skeleton[middle]), 2):
                if self.skeleton.has_edge(x, y) or self.points(middle, x) or self.points(middle, y):
                    continue
                settled = self.points(x, middle) and self.points(y, middle)
                strength = 0.0 if settled else evidence(x, middle, y)
                if strength is None:
                    continue
                self._may_collide.add((Pair((x, y)), middle))
                if strength > 0:
                    for end, other in ((x, y), (y, x)):
                        votes[end, middle] = max(votes.get((end, middle), (0.0, other)), (strength, other))

        for (a, b), (strength, other) in sorted(votes.items(), key=lambda vote: (-vote[1][0], vote[0])):
            if strength >= _CLEARLY_STRONGER * votes.get((b, a), (0.0,))[0]:
                why = (
                    "{0} and {2} are independent until {1} is held fixed, as two causes of one effect are (a collider)"
                )
                self._point(a, b, why, other)
            elif self.is_open(a, b) and Pair((a, b)) not in self.reasons:
                self.disputed.add(Pair((a, b)))
                self.reasons[Pair((a, b))] = "It has no direction, since about equally strong tests point both ways."

    def close_under_meek_rules(self) -> None:
        while sum(self._apply_meek_rules(a, b) for a, b in self._ways if self.is_open(a, b)):
            pass

    def follow_changes(self, changes: Changes) -> None:
        """Orient by independent changes. The clearest edge goes first, since its arrow may help to settle others."""
        if self.rules.domain is None:
            return
        changing = set(self.skeleton[self.rules.domain])
        ways = [(a, b) for a, b in self._ways if a < b and {a, b} <= changing]
        while ways := [way for way in ways if self.is_open(*way) and Pair(way) not in self.reasons]:
            evidence = {(a, b): changes(a, b, self._other_causes(a, b), self._other_causes(b, a)) for a, b in ways}
            clearest = max(ways, key=lambda way: abs(evidence[way]))
            if not evidence[clearest]:
                return
            ways.remove(clearest)
            why = "this way round, the two modules change independently across the domains, and the other way together"
            self._point(*(clearest if evidence[clearest] > 0 else clearest[::-1]), why)
            self.close_under_meek_rules()

    def _other_causes(self, node: int, partner: int) -> set[int]:
        """The known parents, and the neighbours that may be causes of both."""
        shared = {z for z in self.skeleton[node] if self.is_open(z, node) and self.skeleton.has_edge(z, partner)}
        return (set(self.arrows.predecessors(node)) | shared) - {self.rules.domain}

    def _point(self, a: int, b: int, why: str, *others: int) -> bool:
        """Draw a → b if that is allowed, and return whether it was.

        In the reason ``why``, {0} and {1} stand for a and b, and higher numbers for ``others``.
        """
        allowed = self.is_open(a, b) and Pair((a, b)) not in self.reasons and self.rules.may_cause[a, b]
        if not allowed or nx.has_path(self.arrows, b, a):
            return False
        self.arrows.add_edge(a, b)
        names = [self.rules.names[node] for node in (a, b, *others)]
        self.reasons[Pair((a, b))] = ("Discovery drew {0} → {1} because " + why + ".").format(*names)
        return True

    def _no_collider(self, x: int, middle: int, y: int) -> bool:
        return not self.skeleton.has_edge(x, y) and (Pair((x, y)), middle) not in self._may_collide

    def _apply_meek_rules(self, a: int, b: int) -> bool:
        for c in sorted(self.arrows.predecessors(a)):  # c → a – b
            if self._no_collider(c, a, b):
                why = "the reverse would make {2} and {1} two causes of {0}, which the tests deny (Meek's rule 1)"
                if c == self.rules.domain:
                    why = "{0} changes and {1} does not, and {1} stays the same only given {0} (Meek's rule 1)"
                return self._point(a, b, why, c)
        if nx.has_path(self.arrows, a, b):  # a → … → b
            return self._point(a, b, "the reverse would close a cycle (Meek's rule 2)")
        either = "the reverse would force a cycle, or make {2} and {3} two causes of {0}, which the tests deny"
        shared_parents = [c for c in sorted(self.arrows.predecessors(b)) if self.skeleton.has_edge(a, c)]
        for c, d in permutations(shared_parents, 2):  # a – c → b ← d – a
            if self._no_collider(c, a, d):
                return self._point(a, b, either + " (Meek's rule 3)", c, d)
        for d in sorted({d for c in shared_parents for d in self.arrows.predecessors(c)} - {a}):  # a – d → c → b
            if self.skeleton.has_edge(a, d) and self._no_collider(d, a, b):
                return self._point(a, b, either + " (Meek's rule 4)", d, b)
        return False
