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
    assert ("apart", "x") in graph.directed_edges and "no direct link for 'apart – x'" in graph.notes[0]
    assert "you required it" in graph.explain("x", "apart")


def test_a_forbidden_link_makes_no_collider_whether_or_not_the_data_agree(chain):
    banned = Knowledge(forbidden_links=[("x", "z")])
    agreeing = cda.discover(chain, knowledge=banned)
    disagreeing = cda.discover(chain.assign(z=chain.z - 3 * chain.x), knowledge=banned)
    for graph in (agreeing, disagreeing):
        assert (graph.directed_edges, graph.undirected_edges) == ((), (("m", "x"), ("m", "z")))
    assert agreeing.notes == () and "direct link for 'x – z'" in disagreeing.notes[0]


def test_a_forbidden_direction_is_no_forbidden_link(chain):
    graph = cda.discover(chain, knowledge=Knowledge(forbidden=[("m", "x")]))
    assert graph.directed_edges == (("m", "z"), ("x", "m"))


def test_the_label_has_causes_only_where_that_is_allowed(chain):
    X, y = chain[["x", "apart"]], (chain.m + chain.apart).rename("y")
    assert cda.discover(X, y).parents("y") == ()
    assert cda.discover(X, y, knowledge=Knowledge(label_has_causes=True)).parents("y") == ("apart", "x")
    for knowledge in (Knowledge(tiers=[["x"], ["y"]]), Knowledge([("x", "y")]), Knowledge(forbidden=[("y", "x")])):
        assert cda.discover(X, y, knowledge=knowledge).parents("y") == ("x",)


def test_marks_and_rules_on_screened_columns_are_kept(data):
    X = data.X.assign(same=1, twin=data.X.fever * 2)
    knowledge = Knowledge([("same", "age"), ("twin", "fever")], changing=["oxygen"], constant=["marker"])
    graph = cda.discover(X, data.y, data.domain, knowledge=knowledge)
    assert graph.changing == ("fever", "oxygen") and set(knowledge.required) <= set(graph.directed_edges)
    assert all(words in " ".join(graph.notes) for words in ("no change in 'oxygen'", "a change in 'marker'"))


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
