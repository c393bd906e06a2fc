"""The second half of PC: turning the skeleton's edges into arrows, where the evidence for a direction is firm.

1. Orient the edges that the user's knowledge allows in only one direction.
2. Orient the colliders (x → z ← y, with no edge between x and y), strongest evidence first.
3. Apply Meek's four rules, which add the arrows needed to avoid a cycle or a new collider.
4. Orient edges by each further kind of evidence in turn, with Meek's rules again after each arrow.

An arrow is never overturned, never breaks the knowledge and never closes a cycle. The reason for each is recorded.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise, permutations

import networkx as nx

from causalda_core.discovery.constraints import Pair, Rules
from causalda_core.graph.evidence import ASSUMPTION, DATA, USER

_CLEARLY_STRONGER = 2.0
FIRM_COLLIDER, FIRM_CHAIN = 4.0, 8.0
"""In log p-values: how far holding the middle node fixed must link its neighbours, or part them."""

Collider = Callable[[int, int, int], float]
"""Takes x – middle – y, where x and y have no edge. Returns the evidence for a collider, and below 0 against one."""


@dataclass(frozen=True)
class Asymmetry:
    """Evidence on the direction of a single edge.

    Attributes:
        weigh: Takes two nodes and the parents of each. Returns over 0 for a → b, under 0 for b → a, and 0 if unclear.
        why: The reason for such an arrow, in which {0} and {1} stand for its ends.
        of_changes: Whether it applies only between two changing modules.
    """

    weigh: Callable[[int, int, set[int], set[int]], float]
    why: str
    of_changes: bool = False


def orient(
    skeleton: nx.Graph, rules: Rules, collider: Collider, asymmetries: Sequence[Asymmetry] = ()
) -> "Orientation":
    graph = Orientation(skeleton, rules)
    graph.follow_rules()
    graph.add_colliders(collider)
    graph.close_under_meek_rules()
    for asymmetry in asymmetries:
        graph.follow(asymmetry)
    return graph


class Orientation:
    """A partly directed graph.

    Attributes:
        disputed: Edges left undirected because colliders of about equal evidence pull both ways.
        reasons: A sentence for each edge that has a direction, or that must not have one.
        origins: For each arrow, whether it rests on the data, the user's knowledge or an assumption.
        chains: The triples (ends, middle) that are firmly no collider.
    """

    def __init__(self, skeleton: nx.Graph, rules: Rules) -> None:
        self.skeleton, self.rules = skeleton, rules
        self.arrows = nx.DiGraph()
        self.arrows.add_nodes_from(skeleton)
        self.disputed: set[Pair] = set()
        self.reasons: dict[Pair, str] = dict.fromkeys(rules.undirected, "You asked for an edge without a direction.")
        self.origins: dict[tuple[int, int], str] = {}
        self.chains: set[tuple[Pair, int]] = set()
        self._voted_for: set[tuple[int, int]] = set()
        self._named = nx.DiGraph()
        self._named.add_nodes_from(rules.names)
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
                self._point(a, b, "you required it", origin=USER)
            elif knowledge.forbids(names[b], names[a]):
                self._point(a, b, "your knowledge rules out the other direction", origin=USER)
            else:
                lacks = "causes" if a == self.rules.label else "effects"
                self._point(a, b, f"the label is taken to have no {lacks}", origin=ASSUMPTION)

    def add_colliders(self, evidence: Collider) -> None:
        """Let each collider vote for its two arrows. A firm one is drawn if it clearly outvotes its reverse."""
        votes: dict[tuple[int, int], tuple[float, int]] = {}
        for middle in sorted(self.skeleton):
            for x, y in combinations(sorted(self.skeleton[middle]), 2):
                if self.skeleton.has_edge(x, y) or (self.points(x, middle) and self.points(y, middle)):
                    continue
                ruled_out = self.points(middle, x) or self.points(middle, y)
                strength = -FIRM_CHAIN if ruled_out else evidence(x, middle, y)
                if strength <= -FIRM_CHAIN:
                    self.chains.add((Pair((x, y)), middle))
                elif strength > 0:
                    for end, other in ((x, y), (y, x)):
                        votes[end, middle] = max(votes.get((end, middle), (0.0, other)), (strength, other))

        self._voted_for = set(votes)
        for (a, b), (strength, other) in sorted(votes.items(), key=lambda vote: (-vote[1][0], vote[0])):
            if strength < FIRM_COLLIDER:
                break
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

    def follow(self, asymmetry: Asymmetry) -> None:
        """Orient by one kind of evidence. The clearest edge goes first, since its arrow may help to settle others."""
        nodes = set(self.skeleton) - {self.rules.domain}
        if asymmetry.of_changes:
            nodes = set() if self.rules.domain is None else set(self.skeleton[self.rules.domain])
        ways = [(a, b) for a, b in self._ways if a < b and {a, b} <= nodes]
        while ways := [way for way in ways if self.is_open(*way) and Pair(way) not in self.reasons]:
            evidence = {
                (a, b): asymmetry.weigh(a, b, self._other_causes(a, b), self._other_causes(b, a)) for a, b in ways
            }
            clearest = max(ways, key=lambda way: abs(evidence[way]))
            if not evidence[clearest]:
                return
            ways.remove(clearest)
            self._point(*(clearest if evidence[clearest] > 0 else clearest[::-1]), asymmetry.why)
            self.close_under_meek_rules()

    def _other_causes(self, node: int, partner: int) -> set[int]:
        """The known parents, and the neighbours that may be causes of both."""
        shared = {z for z in self.skeleton[node] if self.is_open(z, node) and self.skeleton.has_edge(z, partner)}
        return (set(self.arrows.predecessors(node)) | shared) - {self.rules.domain}

    def _point(self, a: int, b: int, why: str, *others: int, origin: str = DATA) -> bool:
        """Draw a → b if that is allowed, and return whether it was.

        In the reason ``why``, {0} and {1} stand for a and b, and higher numbers for ``others``.
        """
        allowed = self.is_open(a, b) and Pair((a, b)) not in self.reasons and self.rules.may_cause[a, b]
        if not allowed or nx.has_path(self.arrows, b, a) or self._runs_against_tiers(a, b):
            return False
        names = [self.rules.names[node] for node in (a, b, *others)]
        self.arrows.add_edge(a, b)
        self._named.add_edge(*names[:2])
        self.origins[a, b] = origin
        self.reasons[Pair((a, b))] = ("Discovery drew {0} → {1} because " + why + ".").format(*names)
        return True

    def _runs_against_tiers(self, a: int, b: int) -> bool:
        return self.rules.knowledge.path_back(self._named, self.rules.names[a], self.rules.names[b]) is not None

    def _resting_on(self, premises: Iterable[tuple[int, int]]) -> str:
        """The origin of an arrow that follows from others. What follows from an assumption is no finding."""
        return ASSUMPTION if any(self.origins[arrow] == ASSUMPTION for arrow in premises) else DATA

    def _no_collider(self, x: int, middle: int, y: int) -> bool:
        return (Pair((x, y)), middle) in self.chains

    def _apply_meek_rules(self, a: int, b: int) -> bool:
        if self._runs_against_tiers(b, a):
            return self._point(a, b, "the reverse would complete a path against your tiers", origin=USER)
        # c → a – b. On real data this rule errs most, so all such c must agree, and no collider may speak against it.
        # The domain alone is not enough: where the domains were chosen by a, it gives the same tests for b → a.
        apart = [c for c in sorted(self.arrows.predecessors(a)) if not self.skeleton.has_edge(c, b)]
        nodes = [c for c in apart if c != self.rules.domain]
        if nodes and all(self._no_collider(c, a, b) for c in apart) and (b, a) not in self._voted_for:
            c = min(nodes, key=lambda c: self._resting_on([(c, a)]) != DATA)
            why = "the reverse would make {2} and {1} two causes of {0}, which the tests deny (Meek's rule 1)"
            return self._point(a, b, why, c, origin=self._resting_on([(c, a)]))
        if nx.has_path(self.arrows, a, b):  # a → … → b
            origin = self._resting_on(pairwise(nx.shortest_path(self.arrows, a, b)))
            return self._point(a, b, "the reverse would close a cycle (Meek's rule 2)", origin=origin)
        either = "the reverse would force a cycle, or make {2} and {3} two causes of {0}, which the tests deny"
        shared_parents = [c for c in sorted(self.arrows.predecessors(b)) if self.skeleton.has_edge(a, c)]
        for c, d in permutations(shared_parents, 2):  # a – c → b ← d – a
            if self._no_collider(c, a, d):
                return self._point(a, b, either + " (Meek's rule 3)", c, d, origin=self._resting_on([(c, b), (d, b)]))
        for d, c in sorted((d, z) for z in shared_parents for d in self.arrows.predecessors(z)):  # a – d → c → b
            if self._no_collider(d, a, b):
                return self._point(a, b, either + " (Meek's rule 4)", d, b, origin=self._resting_on([(d, c), (c, b)]))
        return False
