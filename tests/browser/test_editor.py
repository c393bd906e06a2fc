"""The graph editor, by keyboard and through its forms."""

import pytest
from playwright.sync_api import expect

from causalda_core import CausalGraph
from causalda_core.workspace import worker
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.jobs.discoveries import Discovery, graph_to_train
from causalda_core.workspace.runs.chosen_run import chosen_run
from causalda_core.workspace.store.editor import load_editor
from causalda_core.workspace.store.project import Project
from tests.browser.driver import JOB_MS

pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture
def project(app, monkeypatch):
    """The hospitals' demo, with its graph discovered."""
    monkeypatch.setenv("CAUSALDA_HOME", str(app.home))
    project = Project.from_demo("hospitals")
    worker.work(Discovery.ask(project, "cdnod", {}).job)
    return project


def show(app, project):
    app.open(f"graph?project={project.id}")
    expect(app.page.locator(".canvas canvas")).to_be_visible()
    return load_editor(project).graph


def lines(graph):
    return {line for line in graph.to_text().splitlines() if ":" not in line}


def choose(app, first, second=None):
    for name, key in ((first, "Enter"), (second, "Shift+Enter")):
        if name:
            app.page.keyboard.type(f"/{name}")
            app.page.keyboard.press(key)


def test_twenty_quick_edits_show_at_once_and_all_arrive_in_order(app, project):
    graphs = [show(app, project)]
    app.page.locator(".canvas").focus()
    # The server cannot store anything while the lock is held, so whatever shows is the browser's own doing.
    with project.locked():
        pairs = [("age", "smoker"), ("smoker", "blood_pressure"), ("age", "fever"), ("oxygen", "heart_rate")]
        for a, b in pairs:
            choose(app, a, b)
            graphs.append(graphs[-1].add_edge(a, b))
            graphs.append(graphs[-1].add_edge(b, a))
            graphs.append(graphs[-1].add_edge(a, b, directed=False))
            graphs.append(graphs[-1].remove_edge(a, b))
            graphs.append(graphs[-1].add_edge(a, b))
            for key, graph in zip(["e", "r", "u", "Delete", "e"], graphs[-5:], strict=True):
                if graph is graphs[-1]:  # deleting an edge unselects its ends
                    choose(app, a, b)
                app.page.keyboard.press(key)
                shown = {" ".join(sorted(edge.split())) if "--" in edge else edge for edge in app.drawn_edges()}
                assert shown == {" ".join(sorted(edge.split())) if "--" in edge else edge for edge in lines(graph)}
        assert load_editor(project).graph == graphs[0]
    app.settle()
    assert len(graphs) == 21 and [version.graph for version in load_editor(project).versions] == graphs


def test_evidence_checks_text_and_files(app, project, tmp_path):
    discovery = Discovery.behind(project, load_editor(project).current)
    discovery.run_bootstrap(None, 3)
    found = show(app, project)

    app.select_edge("age", "marker")
    expect(app.text("(a collider)")).to_be_visible()
    expect(app.text("100% of 3 resamples")).to_be_visible()
    expect(app.page.locator(".js-plotly-plot .legendtext")).to_have_text(["Ashford", "Brook", "Carlow", "Dunmore"])
    app.click("Delete")
    app.tab("Check against the data")
    app.click("Add age → marker")
    assert load_editor(project).graph == found
    expect(app.text("The data reject none")).to_be_visible()

    app.tab("Text")
    box = app.page.get_by_role("textbox", name="The graph as text")
    typed = box.input_value()
    box.fill(typed + "smokr -> fever")
    app.click("Apply the text")
    expect(app.text("Is 'smokr' the column 'smoker'?")).to_be_visible()
    box.fill(typed + "smoker -> fever")
    app.click("Apply the text")
    edited = found.add_edge("smoker", "fever")
    assert load_editor(project).graph == edited and app.drawn_edges() == lines(edited)
    app.tab("Compare")
    expect(app.text("Extra: smoker → fever.")).to_be_visible()

    app.click("Blanket only")
    hidden = app.page.locator(".editor").evaluate("e => e.editor.nodes.get().filter(n => n.hidden).map(n => n.id)")
    assert sorted(hidden) == ["node:blood_pressure", "node:heart_rate"]

    app.tab("Export")
    assert CausalGraph.load(app.download_file("DAGitty")) == edited
    found.export(tmp_path / "graph.dot")
    app.tab("Import")
    app.upload(tmp_path / "graph.dot")
    expect(app.text("graph.dot")).to_be_visible()
    app.settle()
    app.click("Use as my graph")
    assert load_editor(project).graph == found


def test_an_answer_a_hidden_cause_and_an_update_that_undo_takes_back(app, project):
    settings = {"steps": 100, "preset": "quick", "random_state": 0}
    worker.work(first := jobs.create(project, "train", "cgdan", settings, graph_to_train(project)))
    found = show(app, project)
    expect(app.text("follows this graph")).to_be_visible()
    expect(app.page.locator(".legend").get_by_text("from an assumption")).to_be_visible()

    app.page.get_by_role("button", name="age causes blood_pressure").click()
    expect(app.page.locator(".legend").get_by_text("from you")).to_be_visible()
    app.page.locator(".canvas").focus()
    choose(app, "smoker", "heart_rate")
    app.click("Hidden cause")
    edited = found.add_edge("age", "blood_pressure").mark_hidden_cause("smoker", "heart_rate")
    assert load_editor(project).graph == edited and app.drawn_edges() == lines(edited)

    app.click("Update the model")
    expect(app.text("Predictions that changed")).to_be_visible(timeout=JOB_MS)
    expect(app.text("Trained again after the edit: 'age' and 'blood_pressure'")).to_be_visible()
    app.settle()
    assert chosen_run(project).model().graph_ == edited
    app.click("Undo")
    app.click("Undo")
    expect(app.text("Run 1: C-GDAN follows this graph")).to_be_visible()
    assert chosen_run(project).job == first


def test_tiers_wait_on_another_tab_and_a_matrix_can_be_flipped(app, project):
    show(app, project)
    app.tab("Knowledge")
    expect(app.page.get_by_test_id("stDataFrame").locator("canvas").first).to_be_visible()
    app.choose("Tier 1, the earliest", "smoker")
    app.page.keyboard.press("Escape")
    app.settle()
    app.tab("Import")
    app.page.get_by_role("textbox", name="Or paste its text").fill("age,fever,hospital\n0,0,0\n1,0,1\n0,0,0")
    app.page.keyboard.press("Control+Enter")
    expect(app.text("It has the arrow fever → age")).to_be_visible()
    app.text("Flip the matrix").click()
    expect(app.text("It has the arrow age → fever")).to_be_visible()
    app.click("Use as my graph")
    graph = load_editor(project).graph
    assert (graph.directed_edges, graph.changing) == ((("age", "fever"),), ("fever",))
    app.tab("Knowledge")
    app.click("Apply the rules")
    assert load_editor(project).knowledge.tiers == (("smoker",),)


def test_the_exported_page_works_offline_and_shows_names_as_typed(app, tmp_path):
    name = "</script><img src=x onerror=alert(1)>"
    CausalGraph(["y", name], [("y", name)]).export(tmp_path / "graph.html")
    app.open()
    app.page.goto((tmp_path / "graph.html").as_uri())
    spot = app.page.evaluate("name => network.canvasToDOM(network.getPosition(nodeId(name)))", name)
    app.page.mouse.click(spot["x"], spot["y"])
    expect(app.page.locator("#evidence")).to_have_text(f"{name}.")
    assert app.page.locator("img").count() == 0
