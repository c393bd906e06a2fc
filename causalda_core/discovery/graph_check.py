"""Does a graph fit the data? Each missing edge and each constant module is a claim that can be tested.

The claims are those of the local Markov property: given its parents, a node is independent of all that is not its
descendant, and of the domain too if its module is constant. Undirected edges first get directions that add no collider.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import networkx as nx

from causalda_core.discovery.columns import Columns
from causalda_core.errors import InputError, quoted
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.dag_extension import with_directions
from causalda_core.graph.evidence import PairTest
from causalda_core.settings import SEED, DiscoverySettings
from causalda_core.stats.blas import one_blas_thread
from causalda_core.stats.seeds import seed_from

_MOST_DIAGNOSED = 20
"""Reversals are looked for only for the worst findings, as each costs tests of its own."""


@dataclass(frozen=True)
class Violation:
    """A claim of the graph that the data reject, and an edit that would mend it.

    Attributes:
        nodes: Two nodes that stay dependent, or one whose module is marked constant but changes.
        edit: ("add", cause, effect), ("reverse", cause, effect) for the arrow as it should be, or ("mark", node).
    """

    nodes: tuple[str, ...]
    given: tuple[str, ...]
    p_value: float
    edit: tuple[str, ...]
    log_p: float = field(repr=False)

    @property
    def problem(self) -> str:
        trial = PairTest(self.given, self.p_value)
        if len(self.nodes) == 1:
            return f"'{self.nodes[0]}' is marked constant, but differs between the domains {trial}."
        return f"{quoted(self.nodes)} should be independent, but stay dependent {trial}."

    @property
    def suggestion(self) -> str:
        kind, *nodes = self.edit
        wording = {"add": "Add {} → {}", "reverse": "Turn to {} → {}", "mark": "Mark {} as changing"}
        return wording[kind].format(*nodes)

    def apply(self, graph: CausalGraph) -> CausalGraph:
        """The graph with the suggested edit."""
        kind, *nodes = self.edit
        return graph.mark_changing(nodes[0]) if kind == "mark" else graph.add_edge(nodes[0], nodes[1])

    def __str__(self) -> str:
        return f"{self.problem} {self.suggestion}."


def check_graph(
    graph: CausalGraph,
    X: Any,
    y: Any = None,
    domain: Any = None,
    *,
    alpha: float = DiscoverySettings.alpha,
    test: str = DiscoverySettings.test,
    domain_kind: str = DiscoverySettings.domain_kind,
    task: str = "auto",
    random_state: Any = SEED,
) -> list[Violation]:
    """The claims of a graph that the labelled rows reject, worst first. The arguments are those of `discover`.

    ``alpha`` holds for all claims together, so a true graph gets a finding about that often. One wrong edge can
    cause several: apply the first suggestion, and check again.
    """
    settings = DiscoverySettings(alpha, test=test, domain_kind=domain_kind)
    return Checker(Columns.read(X, y, domain, task, domain_kind), settings, seed_from(random_state)).check(graph)[0]


class Checker:
    """Checks graphs against one table. It remembers its tests, so the check after an edit is quick."""

    def __init__(self, columns: Columns, settings: DiscoverySettings, seed: int) -> None:
        self.columns, self.alpha = columns.select(columns.nodes), settings.alpha
        self._test = self.columns.test(settings, seed)
        self._number = {name: index for index, name in enumerate(self.columns.names)}
        self._known: dict[tuple[frozenset[str], frozenset[str]], float] = {}

    def check(self, graph: CausalGraph) -> tuple[list[Violation], int]:
        """The findings, and the number of claims tested."""
        dag, domain = self._dag(graph), self.columns.domain
        changing = {node for module in graph.changing_modules() for node in module}
        claims: dict[tuple[str, str, frozenset[str]], float] = {}
        with one_blas_thread():
            for node in dag:
                parents = frozenset(dag.predecessors(node))
                others = sorted(set(dag) - parents - nx.descendants(dag, node) - {node})
                claims |= self._ask(node, others, self._with_domain(parents))
                if domain is not None and graph.changing is not None and node not in changing:
                    claims |= self._ask(node, [domain], parents)
            count = len({(frozenset(claim[:2]), claim[2]) for claim, log_p in claims.items() if not math.isnan(log_p)})
            level = math.log(self.alpha / max(count, 1))
            rejected = defaultdict(list)
            for (node, other, given), log_p in claims.items():
                if log_p < level:
                    rejected[frozenset((node, other))].append((log_p, node, other, tuple(sorted(given))))
            worst = sorted(map(min, rejected.values()))
            return [
                self._finding(graph, dag, *claim, rank < _MOST_DIAGNOSED) for rank, claim in enumerate(worst)
            ], count

    def trial(self, graph: CausalGraph, a: str, b: str | None = None) -> PairTest | None:
        """Whether the graph needs an edge, or a changing module, given the other causes that it names."""
        dag, domain = self._dag(graph), self.columns.domain
        if b is not None and nx.has_path(dag, a, b):
            a, b = b, a
        other = domain if b is None else b
        if other is None:
            return None
        given = self._with_domain(frozenset(dag.predecessors(a))) - {other}
        with one_blas_thread():
            log_p = self._log_p(a, other, given)
        return None if math.isnan(log_p) else PairTest(tuple(sorted(given)), math.exp(log_p))

    def _dag(self, graph: CausalGraph) -> nx.DiGraph:
        if not isinstance(graph, CausalGraph):
            raise InputError("graph must be a CausalGraph. Read a graph file with CausalGraph.load.")
        if unknown := [node for node in graph.nodes if node not in self.columns.nodes]:
            raise InputError(
                f"The graph has the node {quoted(unknown)}, but the columns are "
                f"{quoted(sorted(self.columns.nodes), 12)}. Rename the nodes to match, or add the columns."
            )
        return with_directions(graph)

    def _finding(
        self,
        graph: CausalGraph,
        dag: nx.DiGraph,
        log_p: float,
        node: str,
        other: str,
        given: tuple[str, ...],
        diagnose: bool,
    ) -> Violation:
        if other == self.columns.domain:
            return Violation((node,), given, math.exp(log_p), ("mark", node), log_p)
        edit = self._reversal(graph, dag, node, other, frozenset(given)) if diagnose else None
        if edit is None:
            from_label = node == graph.label and other not in nx.ancestors(dag, node)
            edit = ("add", node, other) if from_label else ("add", other, node)
        return Violation(tuple(sorted((node, other))), given, math.exp(log_p), edit, log_p)

    def _reversal(
        self, graph: CausalGraph, dag: nx.DiGraph, node: str, other: str, given: frozenset[str]
    ) -> tuple[str, ...] | None:
        """If holding a common neighbour fixed, or letting it go, separates the pair, an arrow of it is turned."""
        for middle in sorted(set(nx.all_neighbors(dag, node)) & set(nx.all_neighbors(dag, other))):
            if self._log_p(node, other, given ^ {middle}) > math.log(self.alpha):
                if middle in given:
                    turns = [(end, middle) for end in (node, other)]
                else:
                    turns = [(middle, end) for end in (node, other)]
                for cause, effect in sorted(turns, key=lambda turn: turn[1] == graph.label):
                    if (cause, effect) not in graph.directed_edges and _can_turn(graph, cause, effect):
                        return "reverse", cause, effect
        return None

    def _with_domain(self, parents: frozenset[str]) -> frozenset[str]:
        """The domain is held fixed too, so that a wrong mark does not show as missing edges."""
        return parents if self.columns.domain is None else parents | {self.columns.domain}

    def _log_p(self, a: str, b: str, given: frozenset[str]) -> float:
        return self._ask(a, [b], given)[a, b, given]

    def _ask(
        self, node: str, others: Sequence[str], given: frozenset[str]
    ) -> dict[tuple[str, str, frozenset[str]], float]:
        keys = {other: (frozenset((node, other)), given) for other in others}
        if new := [other for other in others if keys[other] not in self._known]:
            pairs = [(self._number[node], self._number[other]) for other in new]
            answers = self._test.log_p_values(pairs, sorted(self._number[name] for name in given))
            self._known.update(zip((keys[other] for other in new), answers, strict=True))
        return {(node, other, given): self._known[key] for other, key in keys.items()}


def _can_turn(graph: CausalGraph, cause: str, effect: str) -> bool:
    return cause not in graph.remove_edge(cause, effect).descendants(effect)
