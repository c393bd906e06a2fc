"""The search itself, with d-separation in place of a test that can err."""

from itertools import combinations, permutations, product

import networkx as nx
import numpy as np
import pytest

from causalda_core import CausalGraph, Knowledge
from causalda_core.discovery.cdnod import find
from causalda_core.discovery.constraints import Rules
from causalda_core.discovery.directions.orientation import Asymmetry, orient
from causalda_core.discovery.result import graph_of
from causalda_core.discovery.skeleton import Search
from causalda_core.settings import DiscoverySettings


class Oracle:
    def __init__(self, dag):
        self.dag = dag

    def log_p_values(self, pairs, given):
        return [0.0 if nx.is_d_separator(self.dag, {x}, {y}, set(given)) else -99.0 for x, y in pairs]


def rules_for(nodes, label=None, domain=None, **known):
    return Rules([str(node) for node in range(nodes)], label, domain, Knowledge(**known))


def search_on(dag, rules, **settings):
    return Search(Oracle(dag), rules, DiscoverySettings(**{"max_depth": None} | settings), lambda *_: None)


def random_dag(rng, nodes, edges, roots=0):
    """And its first nodes in causal order, which have no causes."""
    order = rng.permutation(nodes).tolist()
    pairs = [pair for pair in combinations(order, 2) if pair[1] not in order[:roots]]
    dag = nx.DiGraph([pairs[index] for index in rng.permutation(len(pairs))[:edges]])
    dag.add_nodes_from(order)
    return dag, order[:roots]


def colliders(dag):
    pairs = ((a, z, b) for z in dag for a, b in permutations(dag.predecessors(z), 2))
    return {(a, z, b) for a, z, b in pairs if not (dag.has_edge(a, b) or dag.has_edge(b, a))}


def compelled(dag, known):
    """By brute force: the arrows that all equivalent DAGs with the known arrows share."""
    shared, wanted = set(dag.edges), colliders(dag)
    free = sorted(shared - set(known) - {(a, z) for a, z, _ in wanted})
    for flips in product([1, -1], repeat=len(free)):
        other = nx.DiGraph([*(set(dag.edges) - set(free)), *(e[::flip] for e, flip in zip(free, flips, strict=True))])
        if nx.is_directed_acyclic_graph(other) and colliders(other) == wanted:
            shared &= set(other.edges)
    return shared


@pytest.mark.parametrize("roots", range(3))
@pytest.mark.parametrize("required", [0, 2])
def test_the_result_is_the_true_equivalence_class(roots, required):
    rng = np.random.default_rng(roots)
    for _ in range(25):
        dag, first = random_dag(rng, 7, rng.integers(4, 12), roots)
        known = [edge for edge in dag.edges if edge[0] not in first][:required]
        found = find(search_on(dag, rules_for(7, *first, required=known, label_has_causes=False)))
        assert set(map(frozenset, found.skeleton.edges)) == set(map(frozenset, dag.edges))
        most = least = compelled(dag, [*known, *dag.out_edges(first)])
        if roots == 2:  # an arrow from the domain directs no further edge on its own
            without = dag.subgraph(set(dag) - {first[1]})
            least = compelled(without, [*known, *without.out_edges(first[0])]) | set(dag.out_edges(first))
        assert least <= set(found.arrows.edges) <= most


def test_tiers_are_honoured_and_spare_tests():
    rng = np.random.default_rng(0)
    for _ in range(10):
        dag, _ = random_dag(rng, 8, 12)
        order = list(nx.topological_sort(dag))
        plain, tiered = search_on(dag, rules_for(8)), search_on(dag, rules_for(8, tiers=[order[:4], order[4:]]))
        across = [(a, b) for a, b in dag.edges if a in order[:4] and b in order[4:]]
        assert set(find(tiered).arrows.edges) == compelled(dag, across) >= set(find(plain).arrows.edges)
        assert sum(map(len, tiered.tried.values())) < sum(map(len, plain.tried.values()))


@pytest.mark.parametrize(
    ("edges", "known", "arrow", "rule"),
    [
        ([(0, 1), (1, 2)], [(0, 1)], (1, 2), 1),
        ([(0, 1), (1, 2), (0, 2)], [(0, 1), (1, 2)], (0, 2), 2),
        ([(0, 1), (0, 2), (0, 3), (1, 3), (2, 3)], [], (0, 3), 3),
        ([(0, 1), (0, 2), (0, 3), (1, 2), (2, 3)], [(1, 2), (2, 3)], (0, 3), 4),
    ],
)
def test_each_of_meeks_rules_directs_its_own_edge(edges, known, arrow, rule):
    dag = nx.DiGraph(edges)
    found = find(search_on(dag, rules_for(len(dag), required=known)))
    assert found.points(*arrow) and f"Meek's rule {rule}" in found.reasons[frozenset(arrow)]


@pytest.mark.parametrize("has_causes", [False, True])
def test_a_local_search_finds_the_true_blanket(has_causes):
    rng = np.random.default_rng(0)
    for _ in range(20):
        dag, first = random_dag(rng, 11, 15, roots=0 if has_causes else 1)
        label = 0 if has_causes else first[0]
        search = search_on(dag, rules_for(11, label, label_has_causes=has_causes), local=True)
        found = graph_of(search, find(search))
        assert set(found.markov_blanket()) == set(CausalGraph(dag, dag.edges, label=str(label)).markov_blanket())


def test_a_dense_graph_is_searched_within_a_budget_and_loses_no_edge():
    search = search_on(nx.complete_graph(16, nx.DiGraph), rules_for(16), max_depth=3)
    search.test.log_p_values = lambda pairs, given: [-99.0] * len(pairs)
    found = graph_of(search, find(search))
    assert len(found.links()) == 120 and "only the most promising" in found.notes[0]
    assert sum(map(len, search.tried.values())) < 120 * (1 + 14 + 91 + 364) / 5


def test_no_evidence_however_wrong_gives_a_cycle():
    rng = np.random.default_rng(0)
    for seed in range(40):
        skeleton, rules = nx.gnp_random_graph(9, 0.5, seed), rules_for(9, 0, 8, forbidden=[(1, 2), (2, 3), (3, 1)])
        skeleton.remove_edges_from([(0, 8)])
        at_random = [Asymmetry(lambda *_: rng.normal(), "of chance")]
        found = orient(skeleton, rules, lambda *_: rng.choice([-50.0, 0.0, 1.0, 5.0, 50.0]), at_random)
        assert nx.is_directed_acyclic_graph(found.arrows)
        assert all(rules.may_cause[arrow] for arrow in found.arrows.edges)


def test_colliders_that_contradict_each_other_leave_the_edge_open():
    found = orient(nx.path_graph(4), rules_for(4), lambda *_: 10.0)
    assert (set(found.arrows.edges), found.disputed) == ({(0, 1), (3, 2)}, {frozenset((1, 2))})
