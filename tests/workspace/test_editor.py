from dataclasses import replace

import pytest

from causalda_core import CausalGraph, InputError, Knowledge
from causalda_core.graph import edge_tables
from causalda_core.graph.drawing.scene import drawing
from causalda_core.graph.evidence import Evidence
from causalda_core.graph.origins import origins_of
from causalda_core.graph.questions import open_questions
from causalda_core.workspace import worker
from causalda_core.workspace.jobs.discoveries import Discovery, index_candidates
from causalda_core.workspace.store import history
from causalda_core.workspace.store.editor import Editor, editing, load_editor
from causalda_core.workspace.store.project import Project
from causalda_core.workspace.views.graph_checks import inspector

CHAIN = CausalGraph(["y", "a", "b"], [("y", "a"), ("a", "b")], changing=[])


def numbered(*operations):
    return [operation | {"number": number} for number, operation in enumerate(operations, start=1)]


def test_operations_that_are_sent_again_apply_once_and_in_order():
    editor = Editor()
    editor.start(CHAIN, "")
    operations = numbered(
        {"kind": "reverse", "from": "a", "to": "b"},
        {"kind": "mark", "node": "a", "changing": True},
        {"kind": "undo"},
        {"kind": "add", "from": "y", "to": "b"},
    )
    for sent in (1, 3, 3, 4):
        assert editor.receive("tab", operations[:sent]) is None
    assert editor.current.graph == CHAIN.reverse_edge("a", "b").add_edge("y", "b")
    assert not editor.can_redo


def test_a_cycle_is_refused_and_shown():
    editor = Editor()
    editor.start(CHAIN, "")
    refusal = editor.receive("tab", numbered({"kind": "add", "from": "b", "to": "y"}))
    assert refusal.cycle == ("b", "y", "a", "b") and editor.current.graph == CHAIN and not editor.can_undo


def test_a_move_outlasts_undo():
    editor = Editor()
    editor.start(CHAIN, "")
    editor.receive(
        "tab",
        numbered(
            {"kind": "delete", "from": "a", "to": "b"}, {"kind": "move", "places": {"a": [5, 6]}}, {"kind": "undo"}
        ),
    )
    assert editor.current.graph == CHAIN and editor.current.places["a"] == (5, 6)


def test_a_moved_node_stays_through_layouts_and_discoveries_until_tidy():
    editor = Editor()
    editor.start(CHAIN, "")
    automatic = editor.current.places
    editor.apply({"kind": "move", "places": {"a": automatic["b"]}})
    for layout in ("free", "layered"):
        editor.apply({"kind": "layout", "layout": layout})
        assert editor.current.places["a"] == automatic["b"] != editor.current.places["b"]
    editor.start(CHAIN.add_edge("y", "b"), "")
    assert editor.current.places["a"] == automatic["b"]
    editor.start(CHAIN, "")
    editor.apply({"kind": "tidy"})
    assert editor.current.places == automatic


def test_edits_become_rules_and_undo_takes_them_back():
    editor = Editor()
    editor.start(CHAIN, "")
    editor.apply({"kind": "delete", "from": "y", "to": "a"})
    editor.apply({"kind": "reverse", "from": "a", "to": "b"})
    editor.apply({"kind": "mark", "node": "b", "changing": True})
    assert editor.knowledge == Knowledge([("b", "a")], forbidden_links=[("y", "a")], changing=["b"])
    editor.apply({"kind": "undo"})
    editor.apply({"kind": "add", "from": "a", "to": "y"})
    editor.apply({"kind": "undirect", "from": "b", "to": "a"})
    assert editor.knowledge == Knowledge([("a", "y")], undirected=[("a", "b")])


def test_rules_bring_the_graph_into_line_and_an_import_overrules_them():
    editor = Editor()
    editor.start(CHAIN, "")
    editor.know(Knowledge([("y", "b")], tiers=[["b"], ["a"]]))
    assert editor.graph.directed_edges == (("b", "a"), ("y", "a"), ("y", "b"))
    assert "against the tiers" in editor.receive("tab", numbered({"kind": "reverse", "from": "b", "to": "a"})).message
    editor.bring_in(CHAIN, "")
    assert (editor.graph, editor.knowledge) == (CHAIN, Knowledge(CHAIN.directed_edges, tiers=[["b"]]))


def test_an_import_that_breaks_one_tier_keeps_the_others_and_outlasts_the_next_search():
    editor, blank = Editor(), CausalGraph([*"yabcd"], changing=[])
    editor.start(blank, "")
    editor.know(Knowledge(tiers=[["c"], ["d", "b"], ["a"]]))
    editor.bring_in(imported := blank.add_edge("a", "b").mark_changing("d").mark_hidden_cause("y", "c"), "")
    assert editor.knowledge.forbids("d", "c") and editor.knowledge.nodes >= {"c", "d"}
    editor.start(blank, "")
    assert editor.graph == imported


def test_an_edge_that_the_tiers_direct_cannot_be_undirected():
    editor = Editor()
    editor.start(CHAIN.add_edge("a", "b", directed=False), "")
    editor.know(Knowledge(tiers=[["a"], ["b"]]))
    refusal = editor.receive("tab", numbered({"kind": "undirect", "from": "a", "to": "b"}))
    assert editor.graph == CHAIN and "only one way" in refusal.message


def test_an_edge_that_was_drawn_comes_back_after_a_search_of_the_blanket():
    editor = Editor()
    editor.bring_in(CausalGraph([*"abcy"], [("b", "c")]), "")
    editor.start(CausalGraph(["a", "y"], [("y", "a")], changing=[]), "", columns=[*"abcdy"])
    assert editor.graph.directed_edges == (("b", "c"), ("y", "a")) and editor.untested == {"b", "c"}


@pytest.mark.parametrize("changing", [True, False])
def test_one_mark_says_nothing_of_the_modules_that_were_never_tested(changing):
    editor, found = Editor(), replace(CHAIN, changing=None, evidence=Evidence(0.01, None, {}, {}))
    editor.start(found, "")
    editor.apply({"kind": "mark", "node": "a", "changing": changing})
    for _ in range(2):
        nodes = drawing(editor.graph, editor.current.places, None, None, editor.current.untested)["nodes"]
        assert [node["state"] for node in nodes[1:]] == ["changing" if changing else "constant", "unknown"]
        assert ("b",) in editor.graph.changing_modules()
        editor.start(editor.knowledge.imposed_on(found), "")


def test_an_answer_directs_what_follows_and_only_itself_becomes_a_rule():
    editor, chains = Editor(), [("a", "b", "c"), ("b", "c", "d")]
    editor.start(CausalGraph.from_text("a -- b -- c -- d\ny -- e"), "")
    asked = {question.edge: question.settles for question in open_questions(editor.graph, Knowledge(), chains, 3)}
    assert ("e", "y") not in asked and asked["a", "b"] == {("a", "b"): 2, ("b", "a"): 0}
    editor.answer(("a", "b"), chains)
    assert editor.graph.undirected_edges == (("e", "y"),) and editor.knowledge == Knowledge([("a", "b")])
    editor.apply({"kind": "undo"})
    editor.know(Knowledge(roots=["d"]), chains)
    assert editor.graph.directed_edges == (("b", "a"), ("c", "b"), ("d", "c"))


def test_the_labels_role_is_an_assumption_that_can_be_taken_back_and_holds_for_that_label_only():
    editor = Editor(label_roles={"y": "effect"})
    editor.start(CausalGraph.from_text("a -- y -- b\nlabel: y"), "")
    assert origins_of(editor.graph, editor.knowledge, None) == {("a", "y"): "assumption", ("b", "y"): "assumption"}
    editor.apply({"kind": "reverse", "from": "b", "to": "y"})
    editor.set_label_role("unknown", None)
    assert origins_of(editor.graph, editor.knowledge, None) == {("y", "b"): "user"}
    editor.set_label_role("cause", None)
    assert editor.graph.parents("y") == () and editor.knowledge_for("a").label_has_causes is None


def test_a_note_goes_with_its_edge():
    editor, notes = Editor(), ["'a – b': Kept, as you required.", "Only one domain has labels."]
    editor.start(replace(CHAIN, notes=notes), "")
    editor.rewrite(CausalGraph.from_text("y -> a"), ["a", "b", "y"])
    assert editor.graph.notes == (notes[1],)


def test_the_table_and_the_text_make_the_same_edits_as_the_mouse():
    wanted = CHAIN.add_edge("a", "b", directed=False).remove_edge("y", "a").add_edge("b", "y").mark_changing("a")
    rows = [("a", "– is linked to", "b"), (None, None, float("nan")), ("y", "← is caused by", "b")]
    rows.append(("y", "× has no edge with", "a"))
    for typed in (edge_tables.graph_of(rows, ["a"]), CausalGraph.from_text("A -- b -> y\nchanging: A")):
        editor = Editor()
        editor.start(CHAIN, "")
        editor.rewrite(typed, ["a", "b", "spare", "y"])
        assert editor.graph == wanted
        assert edge_tables.knowledge_of(edge_tables.rule_rows(editor.knowledge), [], Knowledge()) == editor.knowledge
    editor.rewrite(CausalGraph.from_text("spare -> a"), ["a", "b", "spare", "y"])
    assert editor.graph.nodes == ("y", "a", "b", "spare") and "spare" in editor.current.places
    with pytest.raises(InputError, match="Row 2 needs a node"):
        edge_tables.graph_of([rows[0], ("a", None, None)], None)


def test_discovery_runs_again_around_the_edits_and_a_bootstrap_leaves_them_alone():
    project = Project.from_demo("penguins")
    worker.work(Discovery.ask(project, "cdnod", {}).job)
    found = load_editor(project).graph
    second = Discovery.ask(project, "cdnod", {})
    with editing(project) as editor:  # while the second is on its way
        editor.change(found.remove_edge("sex", "body_mass_g"))
    worker.work(second.job)
    assert ("body_mass_g", "sex") not in load_editor(project).graph.links()
    worker.work(Discovery.ask(project, "cdnod", {}).job)
    version = load_editor(project).current
    assert "Left out, as you forbade it" in " ".join(version.graph.notes)
    discovery = Discovery.behind(project, version)
    worker.work(discovery.ask_bootstrap(5))
    assert discovery.graph.support.rounds == 5 and load_editor(project).current == version


def test_a_column_can_stand_for_a_continuous_domain():
    project = Project.from_demo("penguins")
    history.change_roles(project, lambda roles: replace(roles, ignored=("island",)))
    assert index_candidates(project.table().frame, project.data()) == ["year"]
    discovery = Discovery.ask(project, "cdnod", {"index": "year", "max_depth": 0})
    worker.work(discovery.job)
    assert discovery.graph.evidence.domain == "year"
    with_year = replace(discovery.graph, nodes=("year", *discovery.graph.nodes))
    assert inspector(project, discovery, with_year).check(with_year, Knowledge())[1] > 0
