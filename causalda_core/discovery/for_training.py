"""The discovery that `CGDAN` runs when it is given no graph: `discover`, at a cost that has a bound.

A full search can take far longer than the training that it serves. So four limits apply, and a note names each one
that was reached. A small table reaches none, and gets the graph that `discover` finds.

1. Only the features that depend most on the label are searched. The others form one group under the label.
2. The more pairs of columns there are to test, the fewer rows are used.
3. The tests share an allowance of work. When it is spent, the edges that are still there stay.
4. A generator runs the depths of a graph one after another. So the arrows at the end of a very long chain lose their
   direction, which makes those nodes one module.

The limits count columns, rows, tests and depths, and never seconds, so a seed gives the same graph on any computer.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from causalda_core.discovery.result import notes_on_data, with_screened
from causalda_core.discovery.search import reporter, search_graph
from causalda_core.discovery.skeleton import COST_OF_A_SET
from causalda_core.discovery.table.column_screening import screen
from causalda_core.discovery.table.columns import Columns
from causalda_core.errors import counted, quoted
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.edges import Edge
from causalda_core.graph.evidence import ASSUMPTION
from causalda_core.graph.knowledge import Knowledge
from causalda_core.progress import Progress
from causalda_core.settings import DiscoverySettings
from causalda_core.stats.blas import one_blas_thread

MOST_FEATURES, MOST_DEPTHS = 13, 7
MOST_ROWS, _MOST_ROWS_TIMES_PAIRS = 5000, 90_000
ALLOWANCE = 6_000_000
"""The work of all tests, counted in rows read. It costs less than training a generator with one module."""
_OVERHEAD = 300
"""What a test costs whatever its size, in rows."""
_SETTINGS = DiscoverySettings()


def graph_for_training(columns: Columns, seed: int, progress: Progress | None, knowledge: Knowledge) -> CausalGraph:
    """Find a graph over all the columns, with its evidence and notes."""
    screening = screen(columns)
    rows = _sampled(columns.select(screening.kept), seed)
    grouped = _by_dependence_on_label(rows, seed)[MOST_FEATURES:] if len(rows.nodes) > MOST_FEATURES + 1 else []
    searched = rows.select([node for node in rows.nodes if node not in grouped]) if grouped else rows
    test = _RationedTest(searched, seed)
    graph = search_graph(searched, test, _SETTINGS, seed, knowledge, reporter(progress))
    graph = _with_group(with_screened(graph, columns, screening, knowledge, _SETTINGS), grouped)
    deep = _deepest_arrows(graph)
    notes = [*screening.notes, *notes_on_data(columns, _SETTINGS), *graph.notes]
    if limits := _limits_reached(columns, searched, grouped, test.ran_out, deep):
        notes.append(f"To keep the fit short, discovery {'. It '.join(limits)}. Run it on its own for a full search.")
    return replace(_undirected(graph, deep), notes=tuple(notes))


class _RationedTest:
    """The default test, until the allowance is spent. After that it answers NaN, which disproves no link.

    Tests that hold only the label and the domain fixed always run, since there NaN could remove the edge.
    """

    def __init__(self, columns: Columns, seed: int) -> None:
        self._test = columns.test(_SETTINGS, seed)
        self._roots = {columns.number(columns.domain), columns.number(columns.label)}
        self._tests_left = ALLOWANCE / (len(columns.values) + _OVERHEAD)
        self._last_given: Sequence[int] | None = None
        self.ran_out = False

    def log_p_values(self, pairs: Sequence[tuple[int, int]], given: Sequence[int]) -> list[float]:
        if self._tests_left <= 0 and not self._roots.issuperset(given):
            self.ran_out = True
            return [math.nan] * len(pairs)
        self._tests_left -= len(pairs) + (COST_OF_A_SET if given != self._last_given else 0)
        self._last_given = given
        return self._test.log_p_values(pairs, given)


def _sampled(columns: Columns, seed: int) -> Columns:
    """As many rows as the pairs to search allow. The domains take turns, so the small ones keep all theirs."""
    pairs = math.comb(min(len(columns.nodes), MOST_FEATURES + 1), 2)
    count, most = len(columns.values), min(MOST_ROWS, _MOST_ROWS_TIMES_PAIRS // max(pairs, 1))
    if count <= most:
        return columns
    domain = np.zeros(count) if columns.domain is None else columns.values[:, -1]
    rng, turns = np.random.default_rng(seed), np.empty(count)
    for code in pd.unique(domain):
        turns[domain == code] = rng.permutation(np.count_nonzero(domain == code))
    return columns.rows(np.sort(turns.argsort(kind="stable")[:most]))


def _by_dependence_on_label(columns: Columns, seed: int) -> list[str]:
    """The features, beginning with the one that most clearly depends on the label within the domains.

    Without a label, the one that most clearly differs between the domains comes first.
    """
    label, domain = columns.number(columns.label), columns.number(columns.domain)
    features = [node for node in range(len(columns.nodes)) if node != label]
    label, domain = (domain, None) if columns.label is None else (label, domain)
    if label is None:  # it is constant, and was set aside
        return columns.nodes
    with one_blas_thread():
        test = columns.test(_SETTINGS, seed)
        log_p = test.log_p_values([(node, label) for node in features], [] if domain is None else [domain])
    return [columns.names[features[place]] for place in np.argsort(log_p, kind="stable")]


def _with_group(graph: CausalGraph, grouped: list[str]) -> CausalGraph:
    """Make these nodes one changing module with the label as its parent, as GDAN does with all the features.

    A chain of undirected edges is enough to join them, since a module's noise is correlated between all its columns.
    """
    if not grouped:
        return graph
    assert graph.evidence is not None
    assumed = {(graph.label, node): ASSUMPTION for node in grouped if graph.label is not None}
    reasons = {
        frozenset([node]): f"'{node}' was not searched. It is assumed to depend on the label and on the other columns "
        "that were not searched, and to be able to change."
        for node in grouped
    }
    return replace(
        graph,
        directed_edges=(*graph.directed_edges, *assumed),
        undirected_edges=(*graph.undirected_edges, *pairwise(grouped)),
        changing=None if graph.changing is None else (*graph.changing, *grouped),
        evidence=replace(
            graph.evidence, reasons={**graph.evidence.reasons, **reasons}, origins={**graph.evidence.origins, **assumed}
        ),
    )


def _deepest_arrows(graph: CausalGraph) -> list[Edge]:
    """The arrows between modules at the last depth allowed or beyond it. The label adds no depth."""
    depth: dict[str, int] = {}
    for module in graph.modules():
        parents = {parent for node in module for parent in graph.parents(node)} - {*module, graph.label}
        depth |= dict.fromkeys(module, 1 + max((depth[parent] for parent in parents), default=0))
    return [(cause, effect) for cause, effect in graph.directed_edges if depth[effect] > depth[cause] >= MOST_DEPTHS]


def _undirected(graph: CausalGraph, arrows: list[Edge]) -> CausalGraph:
    assert graph.evidence is not None
    reasons = {
        frozenset((cause, effect)): f"Discovery drew {cause} → {effect}. That direction was left out, since the edge "
        "is at the end of a long chain, which would be slow to train."
        for cause, effect in arrows
    }
    return replace(
        graph,
        directed_edges=tuple(set(graph.directed_edges) - set(arrows)),
        undirected_edges=(*graph.undirected_edges, *arrows),
        evidence=replace(graph.evidence, reasons={**graph.evidence.reasons, **reasons}),
    )


def _limits_reached(
    columns: Columns, searched: Columns, grouped: list[str], ran_out: bool, deep: list[Edge]
) -> list[str]:
    limits = []
    if grouped and columns.label is None:
        limits.append(
            f"searched only the {MOST_FEATURES} columns that change most, and made one group of {quoted(grouped)}"
        )
    elif grouped:
        limits.append(
            f"searched only the {MOST_FEATURES} features that depend most on the label, and put "
            f"{counted(len(grouped), 'other')} in one group under the label, with edges that are assumed and not "
            f"tested: {quoted(grouped)}"
        )
    if len(searched.values) < len(columns.values):
        limits.append(f"used {len(searched.values):,} of the {len(columns.values):,} labelled rows")
    if ran_out:
        limits.append("left some tests out, so some edges may be indirect or lack a direction")
    if deep:
        limits.append(f"left out the direction of {counted(len(deep), 'edge')} at the end of a long chain")
    return limits
