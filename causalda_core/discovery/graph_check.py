"""Checking a graph against data, by testing the independences that it claims.

The claims are those of the local Markov property. Given its parents, a node is independent of all nodes but its
descendants. If its module is constant, it is independent of the domain too. Undirected edges are first given directions
that add no collider. A claim that a hidden cause lifts is left out.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import networkx as nx

from causalda_core.discovery.table.columns import Columns
from causalda_core.errors import quoted
from causalda_core.graph.base_graph import arrows_of
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.dag_extension import with_directions
from causalda_core.graph.evidence import PairTest
from causalda_core.graph.io.hidden_causes import latent_names
from causalda_core.graph.knowledge import Knowledge
from causalda_core.settings import SEED, DiscoverySettings
from causalda_core.stats.blas import one_blas_thread
from causalda_core.stats.seeds import seed_from

_MOST_DIAGNOSED = 20
"""Only this many of the worst violations are checked for a reversed arrow, since that takes further tests."""


@dataclass(frozen=True)
class Violation:
    """A claim of the graph that the data reject, and an edit that would mend it.

    Attributes:
        nodes: Two nodes that should be independent and are not, or one node that is marked constant and changes.
        given: The variables that the test held fixed.
        p_value: The test's p-value, not corrected for the number of claims.
        edit: ("add", cause, effect), ("reverse", cause, effect) for the arrow as it should be, or ("mark", node).
            Where the knowledge allows no arrow, it is ("confound", a, b), which adds a hidden cause.
        log_p: The logarithm of ``p_value``, which still ranks violations where that rounds to 0.
    """

    nodes: tuple[str, ...]
    given: tuple[str, ...]
    p_value: float
    edit: tuple[str, ...]
    log_p: float = field(repr=False)

    @property
    def problem(self) -> str:
        """A sentence on what the data reject."""
        test = PairTest(self.given, self.p_value)
        if len(self.nodes) == 1:
            return f"'{self.nodes[0]}' is marked constant, but differs between the domains {test}."
        return f"{quoted(self.nodes)} should be independent, but stay dependent {test}."

    @property
    def suggestion(self) -> str:
        """The edit in words, such as "Add a → b"."""
        kind, *nodes = self.edit
        wording = {"add": "Add {} → {}", "reverse": "Turn to {} → {}", "mark": "Mark {} as changing"}
        wording["confound"] = "Add a hidden cause, {} ↔ {}"
        return wording[kind].format(*nodes)

    def apply(self, graph: CausalGraph) -> CausalGraph:
        """Make the suggested edit.

        Args:
            graph: The graph that was checked.

        Returns:
            The edited graph.
        """
        kind, *nodes = self.edit
        if kind == "confound":
            return graph.mark_hidden_cause(nodes[0], nodes[1])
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
    time: Any = None,
    group: Any = None,
    knowledge: Knowledge | None = None,
    task: str = "auto",
    random_state: Any = SEED,
) -> list[Violation]:
    """Find the claims of a graph that the labelled rows reject.

    Each missing edge claims an independence, and each constant module claims that the domains agree. One wrong edge can
    break several claims, so apply the first suggestion and check again.

    Args:
        graph: The graph, whose nodes are named like the columns.
        X: The features, as a DataFrame or a 2-D array.
        y: The label, or None. Rows without one are left out.
        domain: One name for each row. Without it, constant modules are not checked.
        alpha: The level for all claims together. A true graph gets a violation about this often.
        knowledge: Rules that the suggested edits must keep to.
        test, domain_kind, time, group, task, random_state: As in `discover`.

    Returns:
        The violations, worst first. The list is empty if the graph fits.

    Example:
        >>> import causalda_core as cda
        >>> import numpy as np, pandas as pd
        >>> y, noise = np.random.default_rng(0).normal(size=(2, 300))
        >>> X = pd.DataFrame({"fever": y + noise})
        >>> blank = cda.CausalGraph(["y", "fever"])
        >>> violation = cda.check_graph(blank, X, y)[0]
        >>> violation.suggestion
        'Add y → fever'
        >>> cda.check_graph(violation.apply(blank), X, y)
        []
    """
    settings = DiscoverySettings(alpha, test=test, domain_kind=domain_kind)
    columns = Columns.read(X, y, domain, task, domain_kind, time, group)
    return Checker(columns, settings, seed_from(random_state)).check(graph, knowledge)[0]


class Checker:
    """Checks graphs against one table. It remembers its tests, so the check after an edit is quick."""

    def __init__(self, columns: Columns, settings: DiscoverySettings, seed: int) -> None:
        self.columns, self.alpha = columns.select(columns.nodes), settings.alpha
        self._test = self.columns.test(settings, seed)
        self._number = {name: index for index, name in enumerate(self.columns.names)}
        self._cache: dict[tuple[frozenset[str], frozenset[str]], float] = {}

    def check(self, graph: CausalGraph, knowledge: Knowledge | None = None) -> tuple[list[Violation], int]:
        """Test all claims, with Bonferroni's correction. Returns the violations and the number of claims."""
        dag, domain = self._dag(graph), self.columns.domain
        changing = {node for module in graph.changing_modules() for node in module}
        claims: dict[tuple[str, str, frozenset[str]], float] = {}
        whole, knowledge = _with_hidden_causes(graph, dag, domain, changing), knowledge or Knowledge()
        with one_blas_thread():
            for node in dag:
                parents = frozenset(dag.predecessors(node))
                others = sorted(set(dag) - parents - nx.descendants(dag, node) - {node})
                questions = [(others, self._with_domain(parents))]
                if domain is not None and graph.changing is not None and node not in changing:
                    questions.append(([domain], parents))
                for others, given in questions:
                    if any(node in pair for pair in graph.bidirected_edges):
                        others = [other for other in others if nx.is_d_separator(whole, node, other, set(given))]
                    claims |= self._test_claims(node, others, given)
            count = len({(frozenset(claim[:2]), claim[2]) for claim, log_p in claims.items() if not math.isnan(log_p)})
            level = math.log(self.alpha / max(count, 1))
            rejected = defaultdict(list)
            for (node, other, given), log_p in claims.items():
                if log_p < level:
                    rejected[frozenset((node, other))].append((log_p, node, other, tuple(sorted(given))))
            worst = sorted(map(min, rejected.values()))
            violations = [
                self._violation(graph, dag, knowledge, *claim, i < _MOST_DIAGNOSED) for i, claim in enumerate(worst)
            ]
        return violations, count

    def trial(self, graph: CausalGraph, a: str, b: str | None = None) -> PairTest | None:
        """Test whether the edge a – b is needed, given the other parents of whichever is the effect.

        Without ``b``, test whether the module of ``a`` changes. Returns None if the test is impossible.
        """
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
        self.columns.require_nodes(graph)
        return with_directions(graph)

    def _violation(
        self,
        graph: CausalGraph,
        dag: nx.DiGraph,
        knowledge: Knowledge,
        log_p: float,
        node: str,
        other: str,
        given: tuple[str, ...],
        diagnose: bool,
    ) -> Violation:
        if other == self.columns.domain:
            return Violation((node,), given, math.exp(log_p), ("mark", node), log_p)
        edit = self._reversal(graph, dag, knowledge, node, other, frozenset(given)) if diagnose else None
        if edit is None:
            from_label = node == graph.label and other not in nx.ancestors(dag, node)
            ways = [(node, other), (other, node)][:: 1 if from_label else -1]
            # An edge that the user took out may come back, since that is what the data ask for.
            rules = replace(knowledge, forbidden_links=(), bidirected=())
            allowed = (("add", *way) for way in ways if rules.admits(arrows_of(graph), *way, graph.label))
            edit = next(allowed, ("confound", *sorted((node, other))))
        return Violation(tuple(sorted((node, other))), given, math.exp(log_p), edit, log_p)

    def _reversal(
        self, graph: CausalGraph, dag: nx.DiGraph, knowledge: Knowledge, node: str, other: str, given: frozenset[str]
    ) -> tuple[str, ...] | None:
        """Look for a reversed arrow that would explain why two nodes are dependent.

        If adding a common neighbour to ``given``, or dropping it, separates the two, then the graph is wrong on whether
        that neighbour is a collider. The edit reverses one of its two edges.
        """
        for middle in sorted(set(nx.all_neighbors(dag, node)) & set(nx.all_neighbors(dag, other))):
            if self._log_p(node, other, given ^ {middle}) > math.log(self.alpha):
                if middle in given:
                    turns = [(end, middle) for end in (node, other)]
                else:
                    turns = [(middle, end) for end in (node, other)]
                for cause, effect in sorted(turns, key=lambda turn: turn[1] == graph.label):
                    if (cause, effect) not in graph.directed_edges and _can_turn(graph, cause, effect, knowledge):
                        return "reverse", cause, effect
        return None

    def _with_domain(self, parents: frozenset[str]) -> frozenset[str]:
        """Add the domain to a conditioning set, so that a module wrongly marked constant causes no false edges."""
        return parents if self.columns.domain is None else parents | {self.columns.domain}

    def _log_p(self, a: str, b: str, given: frozenset[str]) -> float:
        return self._test_claims(a, [b], given)[a, b, given]

    def _test_claims(
        self, node: str, others: Sequence[str], given: frozenset[str]
    ) -> dict[tuple[str, str, frozenset[str]], float]:
        """The log p-value of ``node`` against each of ``others``, keyed by (node, other, given)."""
        keys = {other: (frozenset((node, other)), given) for other in others}
        if new := [other for other in others if keys[other] not in self._cache]:
            pairs = [(self._number[node], self._number[other]) for other in new]
            answers = self._test.log_p_values(pairs, sorted(self._number[name] for name in given))
            self._cache.update(zip((keys[other] for other in new), answers, strict=True))
        return {(node, other, given): self._cache[key] for other, key in keys.items()}


def _can_turn(graph: CausalGraph, cause: str, effect: str, knowledge: Knowledge) -> bool:
    """Whether the edge may point from ``cause`` to ``effect``. An earlier edit of that very edge is no obstacle."""
    rules = replace(knowledge, required=tuple(set(knowledge.required) - {(effect, cause)}))
    return rules.admits(arrows_of(graph.remove_edge(cause, effect)), cause, effect, graph.label)


def _with_hidden_causes(graph: CausalGraph, dag: nx.DiGraph, domain: str | None, changing: set[str]) -> nx.DiGraph:
    """The DAG with a node for each hidden cause, and one for the domain."""
    whole = nx.DiGraph(dag)
    whole.add_edges_from(((name,), end) for name, pair in latent_names(graph).items() for end in pair)
    if domain is not None:
        whole.add_node(domain)
        whole.add_edges_from((domain, node) for node in changing)
    return whole
