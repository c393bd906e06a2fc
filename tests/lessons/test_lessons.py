"""Each lesson's experiment shows what its answer claims."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causalda_core import CausalGraph, InputError
from causalda_core.lessons import blanket, sandbox, search_steps
from causalda_core.lessons.catalogue import LESSONS
from causalda_core.lessons.lesson import Choice
from causalda_core.workspace.store.project import Project

pytestmark = pytest.mark.xdist_group("lessons")  # the fits are cached, and the app's tests use them too


def defaults(lesson):
    choices = {control.name: control.options[0] for control in lesson.controls if isinstance(control, Choice)}
    return {control.name: getattr(control, "default", 1) for control in lesson.controls} | choices


def measured(number, **changes):
    """At the settings of 'Show me'."""
    lesson = list(LESSONS.values())[number - 1]
    return lesson.experiment(**defaults(lesson) | lesson.question.shown_by | changes).measured


@pytest.mark.parametrize("shift", ["Conditional", "Label", "Covariate"])
def test_each_shift_moves_the_best_boundary(shift):
    still, moved = measured(1, shift=shift, amount=0.0), measured(1, shift=shift)
    assert still["possible"] - still["away"] < 0.02 and moved["possible"] - moved["away"] > 0.08


@pytest.mark.parametrize(("differs", "changes"), [("Patients", 1), ("Thermometers", 1), ("Both", 2)])
def test_the_backward_story_needs_two_changes_for_one(differs, changes):
    assert measured(2, differs=differs) == {"causal": changes, "backward": 2}
    assert measured(2, differs=differs, size=0.0) == {"causal": 0, "backward": 0}


def test_the_steps_end_at_the_truth_and_cd_nod_directs_what_pc_cannot():
    pc, cdnod = (search_steps.moments(method, "All") for method in ("PC", "CD-NOD"))
    assert len(pc[0].graph.undirected_edges) == 10 and pc[-1].graph.undirected_edges == (("fever", "infection"),)
    assert set(cdnod[-1].graph.directed_edges) == {*search_steps.TRUTH.directed_edges, ("hospital", "fever")}
    assert not cdnod[-1].graph.undirected_edges and search_steps.moments("PC", "Some")[-1] == pc[-1]
    collider = measured(3)["moment"]
    assert set(collider.pair) == {"infection", "smoking"} and collider.held == ("oxygen",)


def test_only_a_kernel_of_a_fitting_width_learns_the_ring():
    assert min(measured(4, width=0.5).values()) > 0.85
    assert measured(4)["on the shape"] < 0.5 and measured(4, width=0.01)["on the shape"] < 0.5


@pytest.mark.slow
def test_theta_is_found_unless_domains_are_too_few_or_the_shift_is_hidden():
    shifted, two, three = (measured(5, case=case) for case in ("In line", "Off the line", "With a third"))
    assert shifted["miss"] < 0.5 and shifted["adapted"] > 0.9 and shifted["source only"] < 0.8
    assert three["miss"] < 0.5 and two["miss"] > 2.5
    assert measured(5)["miss"] < 0.5 and measured(5)["adapted"] < 0.1


def test_the_blanket_keeps_the_spurious_column_and_a_second_source_exposes_it():
    one, two = measured(6), measured(6, sources="Two")
    assert set(one["blanket"]) == {"wait", "fever", "oxygen", "smoking"} and not one["unstable"]
    assert (one["scores"]["at home"] > 0.9).all() and (one["scores"]["elsewhere"] < 0.5).all()
    assert two["unstable"] == ["wait"] and two["scores"]["elsewhere"][blanket.CAREFUL_CAE] > 0.8


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=lambda lesson: lesson.title)
def test_a_lesson_opens_as_a_project_with_the_same_rows(lesson):
    data = lesson.experiment(**defaults(lesson)).data
    opened = Project.from_frame(lesson.title, data.frame, data.roles, data.true_graph).data()
    assert opened.can_adapt and opened.X.to_numpy() == pytest.approx(data.frame[opened.X.columns].to_numpy())
    assert opened.all_labels.tolist() == data.frame[data.roles.label].tolist()


@pytest.mark.slow
def test_the_sandbox_finds_what_was_drawn():
    world = sandbox.World(sandbox.START, (("A", 1.6),), sources=3, rows=250)
    found = sandbox.trained(world)
    assert sandbox.discovered(world) == sandbox.START and found.scores["C-GDAN"].outcome == "better"
    assert abs(found.theta["A"].corr(world.shifts["A"])) > 0.98
    with pytest.raises(InputError, match="needs a direction"):
        replace(world, graph=sandbox.START.add_edge("A", "B", directed=False))


@given(order=st.permutations(sandbox.START.nodes), chosen=st.randoms(use_true_random=False), curved=st.booleans())
@settings(max_examples=15)
def test_any_drawn_graph_travels_in_a_link_and_can_be_searched(order, chosen, curved):
    arrows = [(a, b) for index, a in enumerate(order) for b in order[index + 1 :] if chosen.random() < 0.5]
    changing = [node for node in order if chosen.random() < 0.3]
    graph = CausalGraph(sandbox.START.nodes, arrows, (), changing, sandbox.LABEL)
    assert sandbox.from_link(sandbox.as_link(graph)) == graph
    world = sandbox.World(graph, tuple((node, 3.0) for node in changing), 2, 30, curved)
    assert sandbox.discovered(world).nodes == graph.nodes


def test_each_reading_is_right_for_one_of_two_targets_that_look_alike():
    japanese, mismeasured = measured(7), measured(7, fleet="Mismeasured cars")
    assert japanese["Other instruments"] > 2.5 * japanese["Other cars"]
    assert mismeasured["Other cars"] > 2.5 * mismeasured["Other instruments"]
    assert all(errors["I don't know"] < 1.1 * errors["Other cars"] for errors in (japanese, mismeasured))


def test_the_first_five_labels_bring_most_of_the_gain():
    none, five, twenty = (measured(8, labels=count)["GDAN"] for count in (0, 5, 20))
    assert twenty < none / 3 and none - five > 0.8 * (none - twenty)
    japanese = measured(8, target="Japanese cars")
    assert 0.6 * japanese["Source only"] < japanese["GDAN"] < japanese["Source only"]
