"""Hidden causes, in the graph and in the files of other tools."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from causallearn.search.ConstraintBased.FCI import fci
from hypothesis import given
from hypothesis import strategies as st

from causalda_core import CausalGraph, InputError, Knowledge, check_graph
from causalda_core.graph.io import files
from causalda_core.graph.matching import domain_node, without_domain_node


@pytest.mark.parametrize(
    "text",
    [
        "dag { U [latent]; U -> a; U -> b; x -> V -> a; V [unobserved] }",
        "Graph Nodes:\nx;a;b;(U)\n\nGraph Edges:\n1. U --> a\n2. U --> b\n3. x --> a",
        "digraph { x -> a; a -> b [dir=both] }",
        "x -> a <-> b",
    ],
)
def test_a_latent_node_becomes_a_hidden_cause_and_a_path_through_one_an_arrow(text):
    graph = CausalGraph.from_text(text)
    assert (set(graph.nodes), graph.directed_edges) == ({"x", "a", "b"}, (("x", "a"),))
    assert graph.bidirected_edges == (("a", "b"),)


@given(st.integers(0, 10**6))
def test_given_the_blanket_the_label_is_independent_of_every_other_node(seed):
    rng = np.random.default_rng(seed)
    arrows, hidden = (
        [(str(a), str(b)) for a, b in np.argwhere(np.triu(rng.random((8, 8)) < p, 1))] for p in (0.2, 0.1)
    )
    graph = CausalGraph(list("01234567"), arrows, label=str(rng.integers(8)), bidirected_edges=hidden)
    whole = nx.DiGraph([*arrows, *((pair, end) for pair in hidden for end in pair)])
    whole.add_nodes_from(graph.nodes)
    blanket = set(graph.markov_blanket())
    assert nx.is_d_separator(whole, graph.label, set(graph.nodes) - blanket - {graph.label}, blanket)
    assert not any(nx.is_d_separator(whole, graph.label, node, blanket - {node}) for node in blanket)


def test_the_check_accepts_a_dependence_that_a_hidden_cause_explains_and_offers_one_where_no_arrow_may_go():
    hidden, a, b = np.random.default_rng(0).normal(size=(3, 500))
    X, blank = pd.DataFrame({"a": hidden + a, "b": hidden + b}), CausalGraph(["a", "b"])
    (violation,) = check_graph(blank, X, knowledge=Knowledge(roots=["a", "b"]))
    assert violation.apply(blank).bidirected_edges == (("a", "b"),) and check_graph(violation.apply(blank), X) == []
    for first, second in ("ab", "ba"):
        (violation,) = check_graph(blank, X, knowledge=Knowledge(tiers=[[first], [second]]))
        assert violation.edit == ("add", first, second)


def test_the_matrix_of_an_fci_result_keeps_its_heads():
    x, w, hidden, e, f = np.random.default_rng(0).normal(size=(5, 3000))
    found = fci(np.column_stack([x, x + hidden + e, w + hidden + f, w]), show_progress=False)[0]
    graph = CausalGraph.from_text(pd.DataFrame(found.graph, columns=list("xabw")).to_csv(index=False))
    assert graph.directed_edges == (("w", "b"), ("x", "a")) and ("a", "b") in graph.bidirected_edges
    assert "causal-learn's marks" in graph.notes[0]


def test_a_matrix_says_how_it_was_read_and_can_be_flipped(tmp_path):
    (path := tmp_path / "lingam.csv").write_text("rain,mud\n0,0\n0.8,0\n")
    plain, flipped = CausalGraph.load(path), CausalGraph.load(path, flip=True)
    assert (plain.directed_edges, flipped.directed_edges) == ((("mud", "rain"),), (("rain", "mud"),))
    assert "the row causes the column" in plain.notes[0] and "that the column causes the row" in flipped.notes[0]
    with pytest.raises(InputError, match="no matrix"):
        files.from_text("a -> b", flip=True)


def test_a_node_for_the_domain_becomes_marks():
    graph = CausalGraph.from_text("Domain -> a -> b")
    assert domain_node(graph, ["a", "b", "domain"], "site") is None
    without = without_domain_node(graph, domain_node(graph, ["a", "b"], "site"))
    assert (without.nodes, without.changing) == (("a", "b"), ("a",))
