"""The second half of PC: turning the skeleton's edges into arrows.

In order: edges leave the roots; colliders, strongest evidence first; then Meek's four rules, which add
what is needed to avoid a cycle or a new collider. An arrow is never overturned and never closes a cycle.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import combinations, permutations

import networkx as nx

_CLEARLY_STRONGER = 2.0


@dataclass(frozen=True)
class Orientation:
    arrows: set[tuple[int, int]]
    disputed: set[frozenset[int]]
    """Edges left undirected because colliders of about equal evidence pull both ways."""


Evidence = Callable[[int, int, int], float | None]
"""For x – middle – y with x and y apart: how strongly it is a collider (> 0), None if it is none, 0 if unclear."""


def orient(skeleton: nx.Graph, roots: Iterable[int], evidence: Evidence) -> Orientation:
    graph = _PartlyDirected(skeleton)
    for root in roots:
        for neighbour in skeleton[root]:
            graph.point(root, neighbour)

    votes: dict[tuple[int, int], float] = {}
    for middle in skeleton:
        for x, y in combinations(sorted(skeleton[middle]), 2):
            if skeleton.has_edge(x, y) or graph.points(middle, x) or graph.points(middle, y):
                continue
            if graph.points(x, middle) and graph.points(y, middle):
                continue
            strength = evidence(x, middle, y)
            if strength is None:
                continue
            graph.may_collide.add((frozenset((x, y)), middle))
            for end in (x, y) if strength > 0 else ():
                votes[end, middle] = max(votes.get((end, middle), 0.0), strength)

    for (a, b), strength in sorted(votes.items(), key=lambda vote: (-vote[1], vote[0])):
        if strength >= _CLEARLY_STRONGER * votes.get((b, a), 0.0):
            graph.point(a, b)
        elif graph.is_open(a, b):
            graph.disputed.add(frozenset((a, b)))
    graph.close_under_meek_rules()
    return Orientation(set(graph.arrows.edges), graph.disputed)


class _PartlyDirected:
    def __init__(self, skeleton: nx.Graph) -> None:
        self.skeleton = skeleton
        self.arrows = nx.DiGraph()
        self.arrows.add_nodes_from(skeleton)
        self.disputed: set[frozenset[int]] = set()
        self.may_collide: set[tuple[frozenset[int], int]] = set()

    def points(self, a: int, b: int) -> bool:
        return bool(self.arrows.has_edge(a, b))

    def is_open(self, a: int, b: int) -> bool:
        return self.skeleton.has_edge(a, b) and not (self.points(a, b) or self.points(b, a))

    def point(self, a: int, b: int) -> bool:
        allowed = self.is_open(a, b) and frozenset((a, b)) not in self.disputed
        if not allowed or nx.has_path(self.arrows, b, a):
            return False
        self.arrows.add_edge(a, b)
        return True

    def close_under_meek_rules(self) -> None:
        edges = sorted(edge for a, b in self.skeleton.edges for edge in ((a, b), (b, a)))
        while sum(self.is_open(a, b) and self._is_implied(a, b) and self.point(a, b) for a, b in edges):
            pass

    def _no_collider(self, x: int, middle: int, y: int) -> bool:
        return not self.skeleton.has_edge(x, y) and (frozenset((x, y)), middle) not in self.may_collide

    def _is_implied(self, a: int, b: int) -> bool:
        into_a, into_b = list(self.arrows.predecessors(a)), list(self.arrows.predecessors(b))
        beside_a = [c for c in into_b if self.skeleton.has_edge(a, c)]
        return (
            any(self._no_collider(c, a, b) for c in into_a)  # 1: c → a – b
            or nx.has_path(self.arrows, a, b)  # 2: a → … → b
            or any(self._no_collider(c, a, d) for c, d in permutations(beside_a, 2))  # 3: a – c → b ← d – a
            or any(  # 4: a – d → c → b
                self.skeleton.has_edge(a, d) and self._no_collider(d, a, b)
                for c in beside_a
                for d in self.arrows.predecessors(c)
                if d != a
            )
        )
