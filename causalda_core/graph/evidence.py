"""The record of a discovery: its tests, its reasons for each direction, and the bootstrap's results."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import permutations
from typing import Any

from causalda_core.errors import counted, quoted

Pair = frozenset[str]
DATA, USER, ASSUMPTION = "data", "user", "assumption"
_MARKED = "It is constant because you marked it so."
_CLEARLY = 0.01
"""A change is beyond doubt if its p-value is this share of the level."""


@dataclass(frozen=True)
class PairTest:
    """One independence test of two nodes. A small p-value says that they are dependent with ``given`` held fixed."""

    given: tuple[str, ...]
    p_value: float

    def __str__(self) -> str:
        given = quoted(self.given, 8) if self.given else "nothing"
        p_value = "p < 1e-12" if self.p_value < 1e-12 else f"p = {self.p_value:.2g}"
        return f"when {given} {'are' if len(self.given) > 1 else 'is'} held fixed ({p_value})"


@dataclass(frozen=True)
class PairTests:
    """A summary of all independence tests of two nodes.

    Attributes:
        count: The number of tests.
        closest: The few tests with the largest p-values, the largest first.
        separated: Whether a test found the two independent.
    """

    count: int
    closest: tuple[PairTest, ...]
    separated: bool


@dataclass(frozen=True)
class Support:
    """How often each part of a graph came back when discovery was repeated on resamples of the rows.

    Each value is a share of the resamples. Parts that never came back are not listed.

    Attributes:
        rounds: The number of resamples.
        edges: For each pair of names in sorted order, how often it had an edge of any kind.
        arrows: For each pair (cause, effect), how often it had that arrow.
        changing: For each node, how often its module was changing.
    """

    rounds: int
    edges: Mapping[tuple[str, str], float]
    arrows: Mapping[tuple[str, str], float]
    changing: Mapping[str, float]

    def of_edge(self, a: str, b: str) -> float:
        """Look up an edge's support.

        Args:
            a, b: Its two nodes, in any order.

        Returns:
            The share of the resamples that joined them, in any direction.
        """
        return self.edges.get((min(a, b), max(a, b)), 0.0)

    def as_drawn(self, a: str, b: str, directed: bool) -> float:
        """Look up the support of an edge as a graph has it.

        Args:
            a, b: Its two nodes.
            directed: Whether it is the arrow a → b.

        Returns:
            The share of the resamples with that very arrow, or for an undirected edge with any edge.
        """
        return self.arrows.get((a, b), 0.0) if directed else self.of_edge(a, b)


@dataclass(frozen=True)
class Evidence:
    """What `CausalGraph.explain` needs to know of a discovery.

    Attributes:
        alpha: The level of the tests.
        domain: The name of the domain variable, or None if no domains were compared.
        trials: The tests of each pair. A module's tests for change are under the pair of its node and ``domain``.
        reasons: For a pair, why its edge has its direction. For a single node, why it was not searched.
        support: The bootstrap's results, if there was one.
        origins: For each arrow that discovery drew, whether it comes from the "data", the "user" or an "assumption".
        chains: Triples (a, middle, b) in which the middle node is firmly no effect of both ends.
        changes: For each node and each domain, how far its module is from the other domains', as in `module_changes`.
    """

    alpha: float
    domain: str | None
    trials: Mapping[Pair, PairTests] = field(repr=False)
    reasons: Mapping[Pair, str] = field(repr=False)
    support: Support | None = None
    origins: Mapping[tuple[str, str], str] = field(default_factory=dict, repr=False)
    chains: tuple[tuple[str, str, str], ...] = field(default=(), repr=False)
    changes: Mapping[str, Mapping[str, float]] = field(default_factory=dict, repr=False)

    def with_marks(self, nodes: Iterable[str], constant: bool) -> "Evidence":
        """Record that the user has marked these nodes as constant, or take that back."""
        keys = {Pair([node]) for node in nodes}
        kept = {key: reason for key, reason in self.reasons.items() if not (key in keys and reason == _MARKED)}
        return replace(self, reasons=kept | dict.fromkeys(keys if constant else (), _MARKED))

    def found_constant(self, node: str) -> bool:
        """For a node that the graph calls constant: whether that is discovery's finding, and not the user's word."""
        if self.domain is None or self.reasons.get(Pair([node])) == _MARKED:
            return False
        tests = self.trials.get(Pair((node, self.domain)))
        return tests is None or tests.separated or tests.closest[0].p_value > _CLEARLY * self.alpha

    def found_linked(self, a: str, b: str) -> bool:
        """Whether two nodes stayed dependent in every test, so that only a user would take their edge out."""
        tests = self.trials.get(Pair((a, b)))
        return tests is not None and not tests.separated

    def on_modules(self, label: str | None) -> "Evidence":
        """Only the tests against the domain and the label, which C-GDAN reads. The rest can be very large."""
        trials = {pair: tests for pair, tests in self.trials.items() if self.domain in pair or label in pair}
        reasons = {pair: reason for pair, reason in self.reasons.items() if len(pair) == 1}
        return replace(self, trials=trials, reasons=reasons, support=None, chains=(), changes={})

    def with_node_renamed(self, old: str, new: str) -> "Evidence":
        """The tests under a node's new name. The reasons for directions are dropped, since they spell out the old."""
        if old == new:
            return self
        slim = self.on_modules(old)
        trials = {Pair(new if node == old else node for node in pair): tests for pair, tests in slim.trials.items()}
        origins = {(new if a == old else a, new if b == old else b): by for (a, b), by in self.origins.items()}
        return replace(slim, trials=trials, origins=origins)

    def of_edge(self, a: str, b: str) -> list[str]:
        """Sentences on why two nodes have an edge or none, and on its direction."""
        sentences = []
        tests = self.trials.get(Pair((a, b)))
        if tests is None:
            sentences.append("No test of this pair is on record.")
            sentences += [self.reasons[Pair([node])] for node in (a, b) if Pair([node]) in self.reasons]
        elif tests.separated:
            sentences.append(f"The data show no direct link: the two look independent {tests.closest[0]}.")
        else:
            how_often = "" if tests.count == 1 else f" in {tests.count:,} tests, most narrowly"
            sentences.append(f"The data show a direct link: the two stayed dependent{how_often} {tests.closest[0]}.")
        if reason := self.reasons.get(Pair((a, b))):
            sentences.append(reason)
        if support := self.support:
            ways = [f"{x} → {y} in {support.arrows[x, y]:.0%}" for x, y in ((a, b), (b, a)) if (x, y) in support.arrows]
            sentences.append(
                f"An edge came back in {support.of_edge(a, b):.0%} of {counted(support.rounds, 'resample')}"
                + (f": {' and '.join(ways)}." if ways else ".")
            )
        return sentences

    def of_node(self, node: str) -> list[str]:
        """Sentences on why a node's module is changing or constant."""
        sentences = [self.reasons[Pair([node])]] if Pair([node]) in self.reasons else []
        if self.domain is None:
            return [*sentences, "Discovery did not compare domains, so it cannot tell whether this module changes."]
        if tests := self.trials.get(Pair((node, self.domain))):
            sentences.append(
                f"The data show no clear change: it looks alike in all domains {tests.closest[0]}."
                if tests.separated
                else f"The data show a change: it differs between the domains {tests.closest[0]}."
            )
        if (sizes := self.changes.get(node)) and tests and not tests.separated:
            furthest = max(sorted(sizes), key=sizes.__getitem__)
            sentences.append(
                f"It differs most in '{furthest}', by {sizes[furthest]:.1f} times the spread of its noise."
            )
        if support := self.support:
            share = support.changing.get(node, 0.0)
            sentences.append(f"It came back as changing in {share:.0%} of {counted(support.rounds, 'resample')}.")
        return sentences

    def to_dict(self) -> dict[str, Any]:
        support = self.support and {
            "rounds": self.support.rounds,
            "edges": [[*edge, share] for edge, share in self.support.edges.items()],
            "arrows": [[*edge, share] for edge, share in self.support.arrows.items()],
            "changing": dict(self.support.changing),
        }
        tests = [
            [
                sorted(pair),
                pair_tests.count,
                [[list(t.given), t.p_value] for t in pair_tests.closest],
                pair_tests.separated,
            ]
            for pair, pair_tests in self.trials.items()
        ]
        reasons = [[sorted(pair), reason] for pair, reason in self.reasons.items()]
        return {"alpha": self.alpha, "domain": self.domain, "trials": tests, "reasons": reasons, "support": support} | {
            "origins": [[*arrow, origin] for arrow, origin in self.origins.items()],
            "chains": [list(chain) for chain in self.chains],
            "changes": {node: dict(sizes) for node, sizes in self.changes.items()},
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Evidence":
        tests = {
            Pair(pair): PairTests(count, tuple(PairTest(tuple(given), float(p)) for given, p in closest), separated)
            for pair, count, closest, separated in stored["trials"]
        }
        support = stored["support"] and Support(
            stored["support"]["rounds"],
            {(a, b): share for a, b, share in stored["support"]["edges"]},
            {(a, b): share for a, b, share in stored["support"]["arrows"]},
            stored["support"]["changing"],
        )
        reasons = {Pair(pair): reason for pair, reason in stored["reasons"]}
        origins = {(a, b): by for a, b, by in stored["origins"]} if "origins" in stored else _origins_of(reasons)
        chains = tuple((a, middle, b) for a, middle, b in stored.get("chains", ()))
        return cls(
            stored["alpha"], stored["domain"], tests, reasons, support, origins, chains, stored.get("changes", {})
        )


def _origins_of(reasons: Mapping[Pair, str]) -> dict[tuple[str, str], str]:
    """Version 2 of the graph's format had the arrows' origins only in the words of their reasons."""
    origins = {}
    for pair, reason in reasons.items():
        for a, b in permutations(pair, 2):
            if (why := reason.removeprefix(f"Discovery drew {a} → {b} because ")) != reason:
                assumed = why == "the label is taken to have no causes."
                origins[a, b] = ASSUMPTION if assumed else USER if why.startswith(("you ", "your ")) else DATA
    return origins
