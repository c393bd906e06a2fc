"""The first half of PC: which pairs of variables stay dependent, whatever else is held fixed.

causal-learn's order-independent search goes through the depths and removes the edges. It gets our own
test object, which groups the tests for speed, remembers the separating sets and reports progress.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Protocol

import networkx as nx
import numpy as np
from causallearn.utils.PCUtils.SkeletonDiscovery import skeleton_discovery

from causalda_core.progress import Progress, Step, Stopped, goes_on
from causalda_core.settings import DiscoverySettings

Pair = frozenset[int]
_TOTAL = 1000
_PAIRS_AT_ONCE = 300


class IndependenceTest(Protocol):
    def p_values(self, pairs: Sequence[tuple[int, int]], given: Sequence[int]) -> list[float]:
        """The p-value of x ⟂ y | given for each pair, or NaN where it cannot be tested."""


@dataclass(frozen=True)
class Separation:
    """The best attempt to separate a pair: the conditioning set with the highest p-value so far."""

    given: frozenset[int]
    p_value: float


class Search:
    """Runs the tests of one discovery.

    ``roots`` are variables without causes: the label and the domain. They are never adjacent, and a test
    about one holds the other fixed. That opens no path, and it shows what pooling would hide, such as a
    change that swaps two classes.
    """

    method = "causalda"  # causal-learn asks each test for its name

    def __init__(
        self,
        test: IndependenceTest,
        variables: int,
        roots: Sequence[int],
        settings: DiscoverySettings,
        progress: Progress | None = None,
    ) -> None:
        self.test, self.roots, self.settings, self.progress = test, frozenset(roots), settings, progress
        self.skeleton = nx.complete_graph(variables)
        self.best: dict[Pair, Separation] = {}
        self._p_values: dict[tuple[Pair, frozenset[int]], float] = {}
        self._last_depth = max(0, variables - 2) if settings.max_depth is None else settings.max_depth
        self._depth, self._done = -1, 0
        if len(self.roots) == 2:
            self.separate(min(roots), max(roots), Separation(frozenset(), 1.0))

    def run(self) -> None:
        no_data = np.empty((0, len(self.skeleton)))  # only its width is read
        found = skeleton_discovery(no_data, self.settings.alpha, self, show_progress=False, max_k=self._last_depth)
        self.skeleton = nx.from_numpy_array(found.G.graph != 0)

    def __call__(self, x: int, y: int, given: Sequence[int]) -> float:
        """causal-learn's question. Its first at each depth has all the tests of that depth run ahead."""
        while self._depth < len(given):
            self._depth += 1
            self._test_depth()
        return self.best[Pair((int(x), int(y)))].p_value

    def p_values(self, pairs: Sequence[tuple[int, int]], given: frozenset[int]) -> list[float]:
        """Test pairs under one conditioning set. No test runs twice."""
        if new := [pair for pair in pairs if (Pair(pair), given) not in self._p_values]:
            self.report("Testing which columns are linked")
            answers = self.test.p_values(new, sorted(given))
            self._p_values |= {(Pair(pair), given): p for pair, p in zip(new, answers, strict=True)}
        return [self._p_values[Pair(pair), given] for pair in pairs]

    def separate(self, x: int, y: int, separation: Separation) -> None:
        self.best[Pair((x, y))] = separation
        self.skeleton.remove_edge(x, y)

    def report(self, stage: str, finished: bool = False) -> None:
        figures = {"tests": len(self._p_values), "edges": self.skeleton.number_of_edges()}
        if not goes_on(self.progress, Step(stage, _TOTAL if finished else self._done, _TOTAL, figures)):
            raise Stopped("Discovery was stopped.")

    def _test_depth(self) -> None:
        """Run PC's tests of one depth, grouped by conditioning set so that each regression is fitted once."""
        plan: defaultdict[frozenset[int], set[tuple[int, int]]] = defaultdict(set)
        for x, neighbours in self.skeleton.adjacency():
            for given in combinations(neighbours, self._depth):
                for y in neighbours.keys() - given:
                    plan[self._held(x, y, frozenset(given))].add((min(x, y), max(x, y)))
        # How long later depths will take is unknown, so each gets twice the share of the one before.
        start, depths = self._done, min(self._last_depth - self._depth + 1, 6)
        share = (0.97 * _TOTAL - start) / (2**depths - 1)
        for number, held in enumerate(sorted(plan, key=lambda held: (len(held), sorted(held))), start=1):
            pairs = [pair for pair in sorted(plan[held]) if self.skeleton.has_edge(*pair)]
            for first in range(0, len(pairs), _PAIRS_AT_ONCE):
                some = pairs[first : first + _PAIRS_AT_ONCE]
                for pair, p_value in zip(some, self.p_values(some, held), strict=True):
                    self._record(*pair, held, p_value)
            self._done = start + int(share * number / len(plan))

    def _record(self, x: int, y: int, held: frozenset[int], p_value: float) -> None:
        if np.isnan(p_value):
            # Without shared rows there is no evidence of a link; a conditioning set with gaps disproves none.
            p_value = 0.0 if self._depth else 1.0
        if p_value > self.settings.alpha:
            self.separate(x, y, Separation(held, p_value))
        elif Pair((x, y)) not in self.best or p_value > self.best[Pair((x, y))].p_value:
            self.best[Pair((x, y))] = Separation(held, p_value)

    def _held(self, x: int, y: int, given: frozenset[int]) -> frozenset[int]:
        return given | (self.roots - {x, y}) if self.roots & {x, y} else given
