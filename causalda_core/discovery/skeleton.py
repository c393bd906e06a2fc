"""The first half of PC: which pairs of variables stay dependent, whatever else is held fixed.

This is the order-independent ("stable") search: the neighbours that a test may hold fixed are those from before
its depth began. The tests of a depth are grouped by conditioning set, since fitting that is most of their cost.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import combinations, product

import numpy as np

from causalda_core.discovery.constraints import Pair, Rules
from causalda_core.discovery.independence.protocol import IndependenceTest
from causalda_core.settings import DiscoverySettings

Given = frozenset[int]
Plan = dict[Given, set[Pair]]
Question = tuple[Pair, list[int]]
Report = Callable[[float, int, int], None]
"""Receives the share of the work that is done, and the numbers of tests run and of pairs still linked."""

# The work of one depth, counted in tests. It covers every set of a dozen densely linked columns.
_BUDGET, _BUDGET_A_NODE, _COST_OF_A_SET = 2500, 80, 6
_FEW_CANDIDATES, _OVERDRAFT = 4, 2
_THINNED = 0.2
_PAIRS_AT_ONCE = 300


class Search:
    """Runs the tests of one discovery.

    Every test holds the roots fixed. That opens no path, closes all that run through them, and shows what
    pooling would hide, such as a change that swaps two classes.

    A forbidden link is searched like any other, and only left out of the result. So a pair without an edge has
    a separating set only if the data gave one, and a ban cannot invent a collider.

    Attributes:
        linked: A symmetric matrix, True for the pairs that are required or not yet separated.
        tried: For each pair, the log p-value under each conditioning set.
        separations: The set that separated a pair, required pairs included.
        hurried: The pairs for which only the most promising sets were tried.
    """

    def __init__(self, test: IndependenceTest, rules: Rules, settings: DiscoverySettings, report: Report) -> None:
        self.test, self.rules, self.settings, self._report = test, rules, settings, report
        self.linked = ~np.eye(len(rules.names), dtype=bool)
        self.linked[np.ix_(list(rules.roots), list(rules.roots))] = False
        self.tried: defaultdict[Pair, dict[Given, float]] = defaultdict(dict)
        self.separations: dict[Pair, Given] = {}
        self.hurried: set[Pair] = set()
        self._barred: defaultdict[Pair, set[int]] = defaultdict(set)
        self._aside: dict[tuple[Pair, Given], float] = {}
        self._done, self._tests, self._links = 0.0, 0, int(self.linked.sum()) // 2

    def neighbours(self, node: int) -> list[int]:
        return np.flatnonzero(self.linked[node]).tolist()

    def explore(self, nodes: Collection[int], until: float) -> None:
        """Find the neighbours of these nodes. ``until`` is the share of all work that is then done."""
        nodes = [node for node in sorted(nodes) if node != self.rules.domain]
        limit = self.settings.max_depth
        for depth in range(len(self.linked) if limit is None else limit + 1):
            left = max(2, 4 - depth) if limit is None else limit + 1 - depth
            self._search_depth(nodes, depth, self._done + (until - self._done) / left)
            if depth >= self.linked[nodes].sum(1).max(initial=0):
                break
        self._done = until

    def log_p(self, x: int, y: int, given: Given) -> float:
        """A test that is no attempt to separate the pair. None runs twice."""
        pair = Pair((x, y))
        if given in self.tried.get(pair, ()):
            return self.tried[pair][given]
        if (pair, given) not in self._aside:
            self._aside[pair, given] = self._ask([pair], given)[0]
        return self._aside[pair, given]

    def report(self, done: float) -> None:
        self._report(done, self._tests, self._links)

    def closest(self, pair: Pair) -> Given:
        """The set that came nearest to separating a pair."""
        return max(self.tried[pair], key=self.tried[pair].__getitem__)

    def separate(self, pair: Pair, given: Given) -> None:
        self.separations[pair] = given
        self._set_linked(pair, pair in self.rules.required)

    def _search_depth(self, nodes: list[int], depth: int, until: float) -> None:
        """Run all the tests of a depth or, where they are too many, the most promising.

        In that case the depth is planned again for as long as it thins the graph well.
        """
        while True:
            questions = [question for x in nodes for question in self._questions(x, depth)]
            most = self._affordable(questions, depth, len(nodes))
            hurried = {pair for pair, candidates in questions if len(candidates) > most}
            before = set(self.separations)
            self._run(self._planned(questions, depth, most), (self._done + until) / 2 if hurried else until)
            restored = self._restore_mutual(self.separations.keys() - before)
            if not restored and len(hurried & self.separations.keys()) <= _THINNED * len(hurried):
                break
        self.hurried |= hurried
        self._done = until

    def _restore_mutual(self, pairs: set[Pair]) -> bool:
        """Where z explains away y's link to x, and x its link to z, y would lose both, though it depends on them.

        One of the two tests lacked power, as happens when x and z are much alike. So the pair that looked less
        independent is linked again, and is not tested with its rival held fixed any more.
        """
        restored = False
        for pair in sorted(pairs, key=sorted):
            given = self.separations[pair]
            for y, z in product(sorted(pair), sorted(given - self.rules.roots)):
                rival, rival_given = Pair((y, z)), (given | pair) - {y, z}
                if rival_given == self.rules.roots - rival:  # x is the label, and the rival was settled at depth 0
                    mutual = self.log_p(y, z, rival_given) > math.log(self.settings.alpha)
                else:
                    mutual = self.tried.get(rival, {}).get(rival_given, -math.inf) > self.tried[pair][given]
                if mutual:
                    del self.separations[pair], self.tried[pair][given]
                    self._barred[pair].add(z)
                    self._set_linked(pair, True)
                    restored = True
                    break
        return restored

    def _set_linked(self, pair: Pair, linked: bool) -> None:
        x, y = pair
        self._links += linked - bool(self.linked[x, y])
        self.linked[x, y] = self.linked[y, x] = linked

    def _affordable(self, questions: list[Question], depth: int, nodes: int) -> int:
        """How many of each pair's candidates the budget allows. The first few may overdraw it."""
        longest = max((len(candidates) for _, candidates in questions), default=0)
        if depth == 0 or self.settings.max_depth is None:
            return longest
        budget, most = max(_BUDGET, _BUDGET_A_NODE * nodes), depth
        while most < longest:
            plan = self._planned(questions, depth, most + 1)
            overdraft = _OVERDRAFT if most < max(_FEW_CANDIDATES, depth + 1) else 1
            if sum(_COST_OF_A_SET + len(pairs) for pairs in plan.values()) > overdraft * budget:
                break
            most += 1
        return most

    def _planned(self, questions: list[Question], depth: int, most: int) -> Plan:
        plan: Plan = defaultdict(set)
        for pair, candidates in questions:
            held = self.rules.roots - pair
            for chosen in combinations(candidates[:most], depth):
                if (given := held.union(chosen)) not in self.tried[pair]:
                    plan[given].add(pair)
        return plan

    def _questions(self, x: int, depth: int) -> Iterator[Question]:
        """Each open pair of x, with what may be held fixed for it, the most promising first.

        Two nodes without an edge are separated by the parents of one, so only x's possible parents are tried.
        The label has none as a root. Its neighbours are tried one at a time all the same, as one often does. Several
        at once would give the label away, and a weak link would vanish with it.
        """
        rules, neighbours = self.rules, self.neighbours(x)
        possible = [z for z in neighbours if depth and z not in rules.roots]
        possible = [z for z in possible if (depth == 1 if x in rules.roots else rules.may_cause[z, x])]
        for y in neighbours:
            if (pair := Pair((x, y))) not in self.separations:
                candidates = [z for z in possible if z != y and z not in self._barred.get(pair, ())]
                yield pair, sorted(candidates, key=partial(self._promise, x, y), reverse=True)

    def _promise(self, x: int, y: int, z: int) -> tuple[float, float]:
        """How far z alone weakened the link of x and y; and before that is known, how closely it is tied to both."""
        roots, pair = self.rules.roots, Pair((x, y))
        ties = (self.tried.get(Pair((end, z)), {}).get(roots - {end}, 0.0) for end in (x, y))
        return self.tried[pair].get(roots - pair | {z}, -math.inf), -max(ties)

    def _run(self, plan: Plan, until: float) -> None:
        """The sets that most pairs ask for go first: they are the hubs, and spare the most later tests."""
        start, threshold = self._done, math.log(self.settings.alpha)
        for number, given in enumerate(sorted(plan, key=lambda given: (-len(plan[given]), sorted(given)))):
            pairs = sorted((pair for pair in plan[given] if pair not in self.separations), key=sorted)
            for first in range(0, len(pairs), _PAIRS_AT_ONCE):
                self._done = start + (until - start) * (number + first / len(pairs)) / len(plan)
                some = pairs[first : first + _PAIRS_AT_ONCE]
                for pair, log_p in zip(some, self._ask(some, given), strict=True):
                    if math.isnan(log_p):
                        # Without shared rows there is no evidence of a link; a set with gaps disproves none.
                        if given <= self.rules.roots:
                            self.separate(pair, given)
                        continue
                    self.tried[pair][given] = log_p
                    if log_p > threshold:
                        self.separate(pair, given)
        self._done = until

    def _ask(self, pairs: Sequence[Pair], given: Given) -> list[float]:
        self.report(self._done)
        self._tests += len(pairs)
        return self.test.log_p_values([(min(pair), max(pair)) for pair in pairs], sorted(given))
