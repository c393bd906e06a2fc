import dataclasses
import json

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causalda_core import CausalGraph, InputError
from causalda_core.graph.base_graph import CycleError
from causalda_core.graph.drawing.layout import positions

# Figure 2 of the GDAN paper, with a node outside the blanket.
FIGURE = CausalGraph(
    ["y", "x1", "x2", "x3", "x4", "x5"],
    [("y", "x1"), ("x3", "x1"), ("x1", "x2"), ("y", "x2"), ("y", "x4"), ("x4", "x5")],
    changing=["x1"],
)


@st.composite
def graphs(draw):
    names = draw(st.lists(st.text(min_size=1, max_size=4), min_size=2, max_size=14, unique=True))
    pairs = [(a, b) for index, a in enumerate(names) for b in names[index + 1 :]]
    kinds = draw(st.lists(st.sampled_from("...>-"), min_size=len(pairs), max_size=len(pairs)))
    arrows, links = ([pair for pair, kind in zip(pairs, kinds, strict=True) if kind == sign] for sign in ">-")
    changing = draw(st.none() | st.sets(st.sampled_from(names)))
    return CausalGraph(draw(st.permutations(names)), arrows, links, changing, draw(st.sampled_from(names)))


def test_the_blanket_is_parents_children_and_spouses():
    assert FIGURE.markov_blanket() == ("x1", "x2", "x3", "x4")
    assert FIGURE.reverse_edge("y", "x4").markov_blanket() == ("x1", "x2", "x3", "x4")
    assert FIGURE.reverse_edge("x4", "x5").markov_blanket() == ("x1", "x2", "x3", "x4", "x5")


def test_a_possible_spouse_is_in_the_blanket():
    assert CausalGraph(["y", "a", "b"], [("y", "a")], [("a", "b")]).markov_blanket() == ("a", "b")
    assert CausalGraph(["y", "a", "b"], [], [("y", "a"), ("a", "b")]).markov_blanket() == ("a",)


def test_edits_leave_the_original_alone():
    edited = FIGURE.add_edge("x3", "x5").remove_edge("x2", "x1").mark_changing("x4").mark_changing("x1", False)
    assert set(edited.directed_edges) ^ set(FIGURE.directed_edges) == {("x3", "x5"), ("x1", "x2")}
    assert (edited.changing, FIGURE.changing) == (("x4",), ("x1",))
    with pytest.raises(dataclasses.FrozenInstanceError):
        FIGURE.label = "x1"


def test_an_edit_that_closes_a_cycle_names_it():
    with pytest.raises(CycleError, match="x5 → y → x4 → x5"):
        FIGURE.add_edge("x5", "y")
    with pytest.raises(CycleError, match="x2 → y → x1 → x2"):
        FIGURE.reverse_edge("y", "x2")


def test_marking_one_module_constant_keeps_the_unknown_others_changing():
    unknown = CausalGraph(["y", "a", "b", "c"], [], [("a", "b")])
    assert unknown.mark_changing("a", False).changing == ("c",)


def test_a_path_back_into_an_undirected_group_joins_its_module():
    graph = CausalGraph(list("ABCDE"), [("A", "B"), ("B", "C"), ("C", "D"), ("D", "E")], [("A", "D")])
    assert graph.modules() == (("A", "B", "C", "D"), ("E",))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a", "a"], []), "listed twice"),
        ((["a"], [("a", "b")]), "no node 'b'"),
        ((["a"], [("a", "a")]), "to itself"),
        ((["a", "b"], [("a", "b"), ("b", "a")]), "cycle"),
        ((["a", "b"], [("a", "b")], [("b", "a")]), "both an arrow"),
        ((["a", "b"], ["ab"]), "pair of node names"),
        ((["a"], [], (), ["z"]), "no node 'z'"),
        ((["a"], [], (), None, "z"), "no node 'z'"),
    ],
)
def test_a_malformed_graph_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        CausalGraph(*arguments)


@given(graphs())
def test_modules_cover_the_nodes_in_causal_order(graph):
    place = {node: index for index, module in enumerate(graph.modules()) for node in module}
    assert sorted(place) == sorted(graph.nodes)
    assert all(place[a] <= place[b] for a, b in graph.directed_edges)
    assert all(place[a] == place[b] for a, b in graph.undirected_edges)


@given(graphs())
def test_the_blanket_of_a_dag_separates_the_label_from_the_rest(graph):
    dag = nx.DiGraph(graph.directed_edges)
    dag.add_nodes_from(graph.nodes)
    blanket = set(CausalGraph(graph.nodes, graph.directed_edges, label=graph.label).markov_blanket())
    assert nx.is_d_separator(dag, {graph.label}, set(graph.nodes) - blanket - {graph.label}, blanket)


@given(graphs())
def test_json_round_trips_and_no_two_nodes_share_a_place(graph):
    assert CausalGraph.from_dict(json.loads(graph.to_json())) == graph
    assert len(set(positions(graph).values())) == len(graph.nodes)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-20], "damaged"),
        (lambda text: text.replace('"nodes"', '"knots"'), "damaged"),
        (lambda text: "[1, 2]", "not a causalda graph"),
        (lambda text: text.replace('"format_version": 3', '"format_version": 99'), "version 99.*Upgrade"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, damage, message):
    FIGURE.save(tmp_path / "g.json")
    assert CausalGraph.load(tmp_path / "g.json") == FIGURE
    (tmp_path / "g.json").write_text(damage(FIGURE.to_json()))
    with pytest.raises(InputError, match=rf"g\.json.*{message}"):
        CausalGraph.load(tmp_path / "g.json")


def test_differences_name_and_count_each_departure_from_the_truth():
    found = FIGURE.reverse_edge("x4", "x5").remove_edge("x3", "x1").add_edge("x3", "x2").mark_changing("x5")
    same, different = FIGURE.compare(FIGURE), found.compare(FIGURE)
    assert (same.precision, same.arrow_recall, same.shd, same.sentences) == (1, 1, 0, ())
    assert different.sentences == (
        "Missing: x3 → x1.",
        "Extra: x3 → x2.",
        "x5 → x4 in place of x4 → x5.",
        "x5 is changing in place of constant.",
    )
    edges, arrows = len(FIGURE.links()), len(FIGURE.directed_edges)
    assert (different.shd, different.recall) == (3, (edges - 1) / edges)
    assert different.arrow_precision == (arrows - 2) / arrows
    blank = CausalGraph(FIGURE.nodes).compare(FIGURE)
    assert (blank.precision, blank.recall, blank.shd) == (None, 0, edges)
