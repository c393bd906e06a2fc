"""The first half of PC: finding the skeleton, the pairs of variables that no conditioning set makes independent.

Start with all pairs linked. At *depth* 0, 1, 2, …, test each linked pair given each set of that many neighbours, and
unlink (*separate*) the pair as soon as a test finds it independent.

This is the order-independent ("stable") variant: a depth uses the neighbours from before it began. Its tests are
grouped by conditioning set, since the regression on that set is most of their cost.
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
"""A conditioning set: the variables that a test holds fixed."""
Plan = dict[Given, set[Pair]]
"""The pairs to test under each conditioning set."""
Question = tuple[Pair, list[int]]
"""A pair, and the candidates for its conditioning sets, the most promising first."""
Report = Callable[[float, int, int], None]
"""Receives the share of the work that is done, and the numbers of tests run and of pairs still linked."""

# The budget of one depth, counted in tests. It is enough to try every set on a dozen densely linked columns.
_BUDGET, _BUDGET_A_NODE = 2500, 80
COST_OF_A_SET = 6
"""The regression on a conditioning set costs about as much as this many tests."""
_FEW_CANDIDATES, _OVERDRAFT = 4, 2
_THINNED = 0.2
"""A depth that ran out of budget is repeated if it separated more than this share of the truncated pairs."""
_PAIRS_AT_ONCE = 300


class Search:
    """The state of one skeleton search, with a record of all its tests.

    Every test also holds the roots fixed, which are the domain and a label without causes. A root is no collider, so
    this opens no path. It reveals dependence that pooling would hide, such as a change that swaps two classes.

    A forbidden link is searched like any other, and only left out of the result. So a pair without an edge has a
    separating set only if the data gave one, and a ban cannot invent a collider.

    Attributes:
        linked: A symmetric matrix, True for the pairs that are required or not yet separated.
        tried: For each pair, the log p-value under each conditioning set.
        separations: The set that separated each pair, required pairs included.
        truncated: The pairs for which the budget allowed only the most promising sets.
    """

    def __init__(self, test: IndependenceTest, rules: Rules, settings: DiscoverySettings, report: Report) -> None:
        self.test, self.rules, self.settings, self._report = test, rules, settings, report
        self.linked = ~np.eye(len(rules.names), dtype=bool)
        self.linked[np.ix_(list(rules.roots), list(rules.roots))] = False
        self.tried: defaultdict[Pair, dict[Given, float]] = defaultdict(dict)
        self.separations: dict[Pair, Given] = {}
        self.truncated: set[Pair] = set()
        self._barred: defaultdict[Pair, set[int]] = defaultdict(set)
        self._other_tests: dict[tuple[Pair, Given], float] = {}
        self._done, self._tests, self._links = 0.0, 0, int(self.linked.sum()) // 2

    def neighbours(self, node: int) -> list[int]:
        return np.flatnonzero(self.linked[node]).tolist()

    def explore(self, nodes: Collection[int], until: float) -> None:
        """Find the neighbours of these nodes, while the reported progress rises to the share ``until``."""
        nodes = [node for node in sorted(nodes) if node != self.rules.domain]
        limit = self.settings.max_depth
        for depth in range(len(self.linked) if limit is None else limit + 1):
            depths_left = max(2, 4 - depth) if limit is None else limit + 1 - depth
            self._search_depth(nodes, depth, self._done + (until - self._done) / depths_left)
            if depth >= self.linked[nodes].sum(1).max(initial=0):
                break
        self._done = until

    def log_p(self, x: int, y: int, given: Given) -> float:
        """The log p-value of one test, from the record if it ran before. It never separates the pair."""
        pair = Pair((x, y))
        if given in self.tried.get(pair, ()):
            return self.tried[pair][given]
        if (pair, given) not in self._other_tests:
            self._other_tests[pair, given] = self._test_pairs([pair], given)[0]
        return self._other_tests[pair, given]

    def report(self, done: float) -> None:
        self._report(done, self._tests, self._links)

    def closest(self, pair: Pair) -> Given:
        """The conditioning set with the largest p-value for a pair."""
        return max(self.tried[pair], key=self.tried[pair].__getitem__)

    def separate(self, pair: Pair, given: Given) -> None:
        self.separations[pair] = given
        self._set_linked(pair, pair in self.rules.required)

    def _search_depth(self, nodes: list[int], depth: int, until: float) -> None:
        """Run all tests of a depth, or the most promising ones if all would exceed the budget.

        In the second case, the depth is planned and run again for as long as that removes many edges.
        """
        while True:
            questions = [question for x in nodes for question in self._questions(x, depth)]
            most = self._affordable(questions, depth, len(nodes))
            truncated = {pair for pair, candidates in questions if len(candidates) > most}
            before = set(self.separations)
            self._execute(self._planned(questions, depth, most), (self._done + until) / 2 if truncated else until)
            restored = self._restore_mutual(self.separations.keys() - before)
            if not restored and len(truncated & self.separations.keys()) <= _THINNED * len(truncated):
                break
        self.truncated |= truncated
        self._done = until

    def _restore_mutual(self, pairs: set[Pair]) -> bool:
        """Undo separations that contradict each other, and return whether there were any.

        Suppose that z separates y from x, and x separates y from z. Then y would lose both edges, although it depends
        on the two. One test lacked power, as happens when x and z are much alike. So the pair with the smaller p-value
        is linked again, and is never again tested given the rival node.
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
        """How many candidates of each pair the budget allows. The first few may exceed it by a fixed factor."""
        longest = max((len(candidates) for _, candidates in questions), default=0)
        if depth == 0 or self.settings.max_depth is None:
            return longest
        budget, most = max(_BUDGET, _BUDGET_A_NODE * nodes), depth
        while most < longest:
            plan = self._planned(questions, depth, most + 1)
            overdraft = _OVERDRAFT if most < max(_FEW_CANDIDATES, depth + 1) else 1
            if sum(COST_OF_A_SET + len(pairs) for pairs in plan.values()) > overdraft * budget:
                break
            most += 1
        return most

    def _planned(self, questions: list[Question], depth: int, most: int) -> Plan:
        """Plan the tests not yet run, with each set of ``depth`` among each pair's first ``most`` candidates."""
        plan: Plan = defaultdict(set)
        for pair, candidates in questions:
            held = self.rules.roots - pair
            for chosen in combinations(candidates[:most], depth):
                if (given := held.union(chosen)) not in self.tried[pair]:
                    plan[given].add(pair)
        return plan

    def _questions(self, x: int, depth: int) -> Iterator[Question]:
        """Each pair of x that is not yet separated, with the candidates for its conditioning sets.

        Two nodes without an edge are separated by the parents of one of them, so the candidates are x's possible
        parents. A root label has none, but its neighbours are still tried one at a time, which often separates a pair.
        Several at once would nearly determine the label, and hide its weak links.
        """
        rules, neighbours = self.rules, self.neighbours(x)
        possible = [z for z in neighbours if depth and z not in rules.roots]
        possible = [z for z in possible if (depth == 1 if x in rules.roots else rules.may_cause[z, x])]
        for y in neighbours:
            if (pair := Pair((x, y))) not in self.separations:
                candidates = [z for z in possible if z != y and z not in self._barred.get(pair, ())]
                if y == rules.domain:
                    candidates = [z for z in candidates if not rules.hides_change(x, z)]
                yield pair, sorted(candidates, key=partial(self._priority, x, y), reverse=True)

    def _priority(self, x: int, y: int, z: int) -> tuple[float, float]:
        """Rank a candidate z by how far it alone weakened the link of x and y, and then by its dependence on both."""
        roots, pair = self.rules.roots, Pair((x, y))
        log_p_values = (self.tried.get(Pair((end, z)), {}).get(roots - {end}, 0.0) for end in (x, y))
        return self.tried[pair].get(roots - pair | {z}, -math.inf), -max(log_p_values)

    def _execute(self, plan: Plan, until: float) -> None:
        """Run the planned tests. The sets that most pairs share go first, since they save the most later tests."""
        start, threshold = self._done, math.log(self.settings.alpha)
        for number, given in enumerate(sorted(plan, key=lambda given: (-len(plan[given]), sorted(given)))):
            pairs = sorted((pair for pair in plan[given] if pair not in self.separations), key=sorted)
            for first in range(0, len(pairs), _PAIRS_AT_ONCE):
                self._done = start + (until - start) * (number + first / len(pairs)) / len(plan)
                batch = pairs[first : first + _PAIRS_AT_ONCE]
                for pair, log_p in zip(batch, self._test_pairs(batch, given), strict=True):
                    if math.isnan(log_p):
                        # Untestable at depth 0 means no evidence of a link. At a later depth it disproves nothing.
                        if given <= self.rules.roots:
                            self.separate(pair, given)
                        continue
                    self.tried[pair][given] = log_p
                    if log_p > threshold:
                        self.separate(pair, given)
        self._done = until

    def _test_pairs(self, pairs: Sequence[Pair], given: Given) -> list[float]:
        self.report(self._done)
        self._tests += len(pairs)
        return self.test.log_p_values([(min(pair), max(pair)) for pair in pairs], sorted(given))
