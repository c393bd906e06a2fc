import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from causalda_core import Knowledge


@pytest.fixture(scope="module")
def chain():
    """x → m → z, and a column apart."""
    x, e, f, apart = np.random.default_rng(0).normal(size=(4, 500))
    return pd.DataFrame({"x": x, "m": x + e, "z": x + e + f, "apart": apart})


def test_a_required_edge_stays_and_the_data_disagree_in_a_note(chain):
    graph = cda.discover(chain, knowledge=Knowledge(required=[("apart", "x")]))
    assert ("apart", "x") in graph.directed_edges and "'apart – x': The data show no direct link" in graph.notes[0]
    assert "you required it" in graph.explain("x", "apart")


def test_a_forbidden_link_makes_no_collider_whether_or_not_the_data_agree(chain):
    banned = Knowledge(forbidden_links=[("x", "z")])
    agreeing = cda.discover(chain, knowledge=banned)
    disagreeing = cda.discover(chain.assign(z=chain.z - 3 * chain.x), knowledge=banned)
    for graph in (agreeing, disagreeing):
        assert (graph.directed_edges, graph.undirected_edges) == ((), (("m", "x"), ("m", "z")))
    assert agreeing.notes == () and "'x – z': The data show a direct link" in disagreeing.notes[0]


def test_a_forbidden_direction_is_no_forbidden_link(chain):
    graph = cda.discover(chain, knowledge=Knowledge(forbidden=[("m", "x")]))
    assert graph.directed_edges == (("m", "z"), ("x", "m"))


def test_the_label_has_causes_unless_that_is_ruled_out(chain):
    X, y = chain[["x", "apart"]], (chain.m + chain.apart).rename("y")
    free, root = cda.discover(X, y), cda.discover(X, y, knowledge=Knowledge(label_has_causes=False))
    assert free.evidence.origins == {("apart", "y"): "data", ("x", "y"): "data"}
    assert root.parents("y") == () and root.evidence.origins["y", "x"] == "assumption"
    for rule in ({"tiers": [["x"], ["y"]]}, {"required": [("x", "y")]}, {"forbidden": [("y", "x")]}):
        graph = cda.discover(X, y, knowledge=Knowledge(**rule, label_has_causes=False))
        assert graph.parents("y") == ("x",) and graph.evidence.origins["x", "y"] == "user"


def test_a_root_or_a_label_without_effects_directs_its_edges_and_those_that_follow(chain):
    assert cda.discover(chain).directed_edges == ()
    assert cda.discover(chain, knowledge=Knowledge(roots=["x"])).directed_edges == (("m", "z"), ("x", "m"))
    sink = cda.discover(chain.drop(columns="z"), chain.z, knowledge=Knowledge(label_has_effects=False))
    assert (sink.directed_edges, sink.undirected_edges) == ((("m", "z"),), (("m", "x"),))


def test_no_path_leads_back_to_an_earlier_tier_through_a_column_in_none(chain):
    graph = cda.discover(chain, knowledge=Knowledge(required=[("z", "m")], tiers=[["x"], ["z"]]))
    assert graph.directed_edges == (("x", "m"), ("z", "m"))


def test_a_known_hidden_cause_takes_the_place_of_its_edge(chain):
    graph = cda.discover(chain, knowledge=Knowledge(bidirected=[("m", "x")]))
    assert graph.bidirected_edges == (("m", "x"),) and graph.links() == {("m", "z")} and not graph.notes


def test_marks_and_rules_on_screened_columns_are_kept(data):
    X = data.X.assign(same=1, twin=data.X.fever * 2)
    knowledge = Knowledge([("same", "age"), ("twin", "fever")], changing=["oxygen"], constant=["marker"])
    graph = cda.discover(X, data.y, data.domain, knowledge=knowledge)
    assert graph.changing == ("fever", "oxygen") and set(knowledge.required) <= set(graph.directed_edges)
    assert all(words in " ".join(graph.notes) for words in ("'oxygen': The data show no", "'marker': The data show a"))


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"required": [("x", "m"), ("m", "z"), ("z", "x")]}, "cycle"),
        ({"required": [("x", "m")], "forbidden_links": [("m", "x")]}, "both required and forbidden"),
        ({"required": [("z", "x")], "tiers": [["x"], ["z"]]}, "against the tiers"),
        ({"tiers": [["x"], ["x"]]}, "two tiers"),
        ({"required": ("x", "m")}, "pair of node names"),
        ({"forbidden": [("x", "Z")]}, "names 'Z'"),
    ],
)
def test_rules_that_cannot_hold_are_refused(chain, rules, message):
    with pytest.raises(cda.InputError, match=message):
        cda.discover(chain, knowledge=Knowledge(**rules))
