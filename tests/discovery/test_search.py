from itertools import combinations, permutations, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from causalda_core.discovery.orientation import orient
from causalda_core.discovery.search import find_arrows
from causalda_core.discovery.skeleton import Search
from causalda_core.settings import DiscoverySettings


class Oracle:
    def __init__(self, dag):
        self.dag = dag

    def p_values(self, pairs, given):
        return [float(nx.is_d_separator(self.dag, {x}, {y}, set(given))) for x, y in pairs]


def colliders(dag):
    return {(a, z, b) for z in dag for a, b in permutations(dag.predecessors(z), 2) if b not in dag.to_undirected()[a]}


def compelled(dag, roots):
    """By brute force: the arrows that all equivalent DAGs with the same roots share."""
    shared, wanted = set(dag.edges), colliders(dag)
    free = [edge for edge in dag.edges if edge[0] not in roots]
    for flips in product([1, -1], repeat=len(free)):
        other = nx.DiGraph(
            [*(set(dag.edges) - set(free)), *(edge[::flip] for edge, flip in zip(free, flips, strict=True))]
        )
        if nx.is_directed_acyclic_graph(other) and colliders(other) == wanted:
            shared &= set(other.edges)
    return shared


@pytest.mark.parametrize("seed", range(45))
def test_with_an_oracle_the_result_is_the_true_equivalence_class(seed):
    rng = np.random.default_rng(seed)
    order = rng.permutation(6).tolist()
    roots = order[: seed % 3]
    pairs = [pair for pair in combinations(order, 2) if pair[1] not in roots]
    dag = nx.DiGraph([pairs[index] for index in rng.permutation(len(pairs))[: rng.integers(4, 9)]])
    dag.add_nodes_from(order)
    search = Search(Oracle(dag), 6, roots, DiscoverySettings(max_depth=None))
    found = find_arrows(search, roots[1] if len(roots) == 2 else None)
    assert set(map(frozenset, search.skeleton.edges)) == set(map(frozenset, dag.edges))
    assert found.arrows == compelled(dag, roots)


@pytest.mark.parametrize("seed", range(20))
def test_no_evidence_however_wrong_gives_a_cycle(seed):
    rng = np.random.default_rng(seed)
    found = orient(nx.gnp_random_graph(9, 0.4, seed), [0], lambda *_: rng.choice([None, 0.0, 1.0, 5.0, 50.0]))
    assert nx.is_directed_acyclic_graph(nx.DiGraph(list(found.arrows)))


def test_colliders_that_contradict_each_other_leave_the_edge_open():
    found = orient(nx.path_graph(4), [], lambda *_: 10.0)
    assert (found.arrows, found.disputed) == ({(0, 1), (3, 2)}, {frozenset((1, 2))})


def test_pc_finds_the_same_edges_but_not_what_changes(study, data):
    north = data.domain == "north"
    graph = cda.discover(data.X[north], data.y[north])
    assert graph.changing is None and graph.label == "disease"
    assert set(graph.children("disease")) == set(study.graph.children("disease"))
    assert cda.discover(data.X[north].to_numpy(dtype=float)).label is None


def test_columns_rows_and_domain_names_in_another_order_change_nothing(data):
    graph = cda.discover(data.X, data.y, data.domain)
    rows = np.random.default_rng(0).permutation(len(data.X))
    renamed = data.domain.map({"north": 9, "south": 2, "west": 5})
    other = cda.discover(data.X.iloc[rows, ::-1], data.y.iloc[rows], renamed.iloc[rows])
    assert graph.changing == other.changing == ("fever", "marker")
    assert (graph.directed_edges, graph.undirected_edges) == (other.directed_edges, other.undirected_edges)


def test_a_change_that_swaps_the_classes_is_found():
    rng = np.random.default_rng(0)
    y, site = rng.integers(2, size=(2, 600))
    graph = cda.discover(pd.DataFrame({"x": 2.0 * (y ^ site) + rng.normal(size=600)}), y, site)
    assert (graph.directed_edges, graph.changing) == ((("y", "x"),), ("x",))


def test_label_shift_is_told_from_a_change_in_the_features():
    rng = np.random.default_rng(0)
    site = rng.integers(2, size=800)
    y = rng.random(800) < 0.2 + 0.6 * site
    assert cda.discover(pd.DataFrame({"x": 2 * y + rng.normal(size=800)}), y, site).changing == ("y",)


def test_copies_sums_and_constants_are_named_and_cost_no_edge(data):
    X = data.X.assign(twin=data.X.fever * 1.8 + 32, total=data.X.marker + data.X.age, same=1)
    graph, plain = cda.discover(X, data.y, data.domain), cda.discover(data.X, data.y, data.domain)
    assert set(graph.directed_edges) - set(plain.directed_edges) == {
        ("fever", "twin"),
        ("marker", "total"),
        ("age", "total"),
    }
    assert set(plain.directed_edges) <= set(graph.directed_edges)
    assert all(any(f"'{name}'" in note for note in graph.notes) for name in ("twin", "total", "same"))


def test_gaps_that_differ_by_domain_are_no_change(data):
    lost = np.random.default_rng(0).random(len(data.X)) < np.where(data.domain == "north", 0.4, 0.02)
    graph = cda.discover(data.X.assign(oxygen=data.X.oxygen.mask(lost)), data.y, data.domain)
    assert graph.changing == ("fever", "marker") and "oxygen" in graph.children("disease")
    assert any("gaps in 'oxygen'" in note for note in graph.notes)


def test_the_limits_of_the_data_are_stated(data):
    few = data.X.index[:255]
    assert "'south' has only 5 rows" in cda.discover(data.X.loc[few], data.y[few], data.domain[few]).notes[0]
    one = cda.discover(data.X, data.y.where(data.domain == "north"), data.domain)
    assert one.changing is None and "Only one domain has labels" in one.notes[0]
    assert "determines the label" in cda.discover(data.X, data.domain.rename("y"), data.domain).notes[0]


def test_progress_rises_to_its_total_and_can_stop_the_search(data):
    steps = []
    cda.discover(data.X, data.y, data.domain, progress=steps.append)
    assert [step.done for step in steps] == sorted(step.done for step in steps)
    assert steps[-1].done == steps[-1].total and len(steps) > 5
    with pytest.raises(cda.Stopped):
        cda.discover(data.X, data.y, data.domain, progress=lambda step: False)


@pytest.mark.parametrize("setting", [{"alpha": 5}, {"max_depth": -1}, {"random_state": "x"}, {"task": "guess"}])
def test_a_bad_setting_is_named(data, setting):
    with pytest.raises(cda.InputError, match=next(iter(setting))):
        cda.discover(data.X, data.y, **setting)
