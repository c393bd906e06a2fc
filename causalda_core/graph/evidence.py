"""Why discovery drew the graph that it drew, and how sure it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from causalda_core.errors import counted, quoted

Pair = frozenset[str]


@dataclass(frozen=True)
class PairTest:
    """One test of a pair. A small p-value says that the two stay dependent with ``given`` held fixed."""

    given: tuple[str, ...]
    p_value: float

    def __str__(self) -> str:
        return f"{held_text(self.given)} ({p_text(self.p_value)})"


@dataclass(frozen=True)
class PairTests:
    """All tests of a pair. ``closest`` came nearest to separating it, or did, the best first."""

    count: int
    closest: tuple[PairTest, ...]
    separated: bool


@dataclass(frozen=True)
class Support:
    """The share of the bootstrap's rounds in which each part came back. What never did is left out."""

    rounds: int
    edges: Mapping[tuple[str, str], float]
    """In any direction or none, by the two names in sorted order."""
    arrows: Mapping[tuple[str, str], float]
    changing: Mapping[str, float]

    def of_edge(self, a: str, b: str) -> float:
        return self.edges.get((min(a, b), max(a, b)), 0.0)


@dataclass(frozen=True)
class Evidence:
    """Tests of a module's change stand under the pair of its node and ``domain``."""

    alpha: float
    domain: str | None
    trials: Mapping[Pair, PairTests] = field(repr=False)
    reasons: Mapping[Pair, str] = field(repr=False)
    """For a pair, what directed its edge. For a single node, why it was not searched."""
    support: Support | None = None

    def of_edge(self, a: str, b: str) -> list[str]:
        sentences, trials = [], self.trials.get(Pair((a, b)))
        if trials is None:
            sentences.append("Discovery did not test this pair.")
            sentences += [self.reasons[Pair([node])] for node in (a, b) if Pair([node]) in self.reasons]
        elif trials.separated:
            sentences.append(f"The data show no direct link: the two look independent {trials.closest[0]}.")
        else:
            tests = "" if trials.count == 1 else f" in {trials.count:,} tests, most narrowly"
            sentences.append(f"The data show a direct link: the two stayed dependent{tests} {trials.closest[0]}.")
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
        sentences = [self.reasons[Pair([node])]] if Pair([node]) in self.reasons else []
        if self.domain is None:
            return [*sentences, "Discovery did not compare domains, so it cannot tell whether this module changes."]
        if trials := self.trials.get(Pair((node, self.domain))):
            sentences.append(
                f"The data show no clear change: it looks alike in all domains {trials.closest[0]}."
                if trials.separated
                else f"The data show a change: it differs between the domains {trials.closest[0]}."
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
        trials = [
            [sorted(pair), found.count, [[list(t.given), t.p_value] for t in found.closest], found.separated]
            for pair, found in self.trials.items()
        ]
        reasons = [[sorted(pair), reason] for pair, reason in self.reasons.items()]
        return {"alpha": self.alpha, "domain": self.domain, "trials": trials, "reasons": reasons, "support": support}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Evidence":
        trials = {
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
        return cls(stored["alpha"], stored["domain"], trials, reasons, support)


def held_text(given: Sequence[str]) -> str:
    return f"when {quoted(given, 8) if given else 'nothing'} {'are' if len(given) > 1 else 'is'} held fixed"


def p_text(p_value: float) -> str:
    return "p < 1e-12" if p_value < 1e-12 else f"p = {p_value:.2g}"
