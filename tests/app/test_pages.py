from dataclasses import replace

import pytest
from streamlit.testing.v1 import AppTest

from causalda_core import Knowledge
from causalda_core.files import app_folder
from causalda_core.io.containers import File
from causalda_core.io.writing import csv_bytes
from causalda_core.workspace import housekeeping, worker
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.store import history, project_files
from causalda_core.workspace.store.editor import editing, load_editor
from causalda_core.workspace.store.project import Project


def page(name, project=None):
    app = AppTest.from_file(str(app_folder() / "app.py"), default_timeout=60)
    if project:
        app.query_params["project"] = project if isinstance(project, str) else project.id
        app.run()
    app.switch_page(f"pages/{name}.py").run()
    assert not app.exception
    return app


def said(elements):
    return " ".join(element.value for element in elements).replace("\\", "").replace("\u2060", "")


@pytest.mark.parametrize("name", ["graph", "train", "explore", "evaluate"])
def test_a_page_reached_too_early_says_what_is_missing(name):
    assert "no data yet" in said(page(name).info)
    project = Project.from_demo("penguins")
    history.change_roles(project, lambda roles: replace(roles, label=None, domain=None, targets=()))
    assert ("Choose the label" if name in ("graph", "train") else "needs a trained model") in said(
        page(name, project).info
    )


def test_a_demo_opens_with_one_click():
    app = page("home").button(key="demo-penguins").click().run()
    assert app.title[0].value == "Data" and app.selectbox(key="role-label").value == "sex"


def test_a_link_to_an_unknown_project_gives_a_message():
    app = AppTest.from_file(str(app_folder() / "app.py"))
    app.query_params["project"] = "f" * 32
    assert "not on this computer" in said(app.run().error)


def test_a_choice_of_role_is_stored_at_once():
    project = Project.from_demo("penguins")
    page("data", project).multiselect(key="role-targets").set_value(["Adelie"]).run()
    assert page("data", project).multiselect(key="role-targets").value == ["Adelie"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda frame: [frame.assign(disease="ill")], "only one class"),
        (lambda frame: [frame.assign(disease=None)], "has no values"),
        (lambda frame: [frame, frame.drop(columns="fever")], "'fever' is missing"),
        (lambda frame: [frame, frame.rename(columns={"fever": "heat"})], "other columns"),
    ],
)
def test_unusable_data_give_a_message_and_the_graph_is_kept(study, spoil, cause):
    project = Project.create([File("first.csv", csv_bytes(study.frame))])
    with editing(project) as editor:
        editor.start(study.graph, project.manifest().fingerprint)
    project_files.replace_all(
        project, [File(f"{index}.csv", csv_bytes(frame)) for index, frame in enumerate(spoil(study.frame))]
    )
    assert cause in said(page("data", project).error)
    assert load_editor(project).current.graph == study.graph


def test_a_duplicate_column_is_named_before_the_search_and_can_be_ignored(study):
    project = Project.create([File("study.csv", csv_bytes(study.frame.assign(twice=2 * study.frame.fever)))])
    app = page("graph", project)
    assert "'twice' follows exactly from 'fever'" in said(app.markdown)
    app.button(key="ignore-twice").click().run()
    assert project.manifest().roles.ignored == ("twice",)


def test_a_blank_graph_takes_tiers_and_marks_from_the_forms():
    project = Project.from_demo("hospitals")
    app = page("graph", project)

    def press(label, tab):
        app.session_state["graph_tab"] = tab
        next(button for button in app.button if button.label == label).click().run()
        assert not app.exception

    press("Start from a blank graph", "Knowledge")
    app.multiselect[0].set_value(["age"])
    app.multiselect[1].set_value(["fever", "marker"])
    press("Apply the rules", "Knowledge")
    app.session_state["graph_tab"] = "Edge table"
    app.run().multiselect[0].set_value(["fever"])
    press("Apply the table", "Edge table")
    editor = load_editor(project)
    assert editor.graph.links() == set() and editor.graph.changing == ("fever",)
    assert editor.knowledge == Knowledge(
        tiers=[["age"], ["fever", "marker"]], changing=["fever"], label_has_causes=False, label_has_effects=True
    )


@pytest.mark.slow
def test_a_run_whose_data_changed_is_marked_and_kept(study):
    unlabelled = study.frame.assign(disease=study.frame.disease.mask(study.frame.hospital == "west"))
    project = Project.create([File("study.csv", csv_bytes(unlabelled))])
    worker.work(jobs.create(project, "train", "gdan", {"steps": 30, "preset": "quick", "random_state": 0}))
    assert "There is no score" in said(page("evaluate", project).info)
    project_files.replace_all(project, [File("other.csv", b"a,b\n1,2\n")])
    app = page("evaluate", project)
    assert "Out of date: the data changed" in said(app.warning)
    assert app.dataframe[-1].value.hospital.tolist() == ["west"] * 250
    for name, tabs in {
        "explore": ["Follow one row", "Map of the domains", "Intervene", "What changed?"],
        "evaluate": ["Can I trust it?", "Stress test"],
    }.items():
        app = page(name, project)
        for tab in tabs:
            app.session_state[f"{name}-tab"] = tab
            assert app.run().get("plotly_chart") and not app.exception and not app.error, tab


@pytest.mark.slow
def test_the_train_page_offers_to_mark_a_module_that_changed_in_the_target(study, monkeypatch):
    project = Project.create([File("study.csv", csv_bytes(study.frame))])
    graph = study.graph.mark_changing("fever", False)
    with editing(project) as editor:
        editor.start(graph, project.manifest().fingerprint)
    worker.work(jobs.create(project, "train", "cgdan", {"steps": 200, "preset": "quick", "random_state": 0}, graph))
    monkeypatch.setattr(jobs, "launch", lambda job: job)
    next(button for button in page("train", project).button if "as changing" in button.label).click().run()
    marked = load_editor(project).current.graph
    assert "fever" in marked.changing and jobs.jobs_of(project)[-1].request.graph == marked


def test_a_stale_tab_does_not_overwrite_another_tabs_choice():
    project = Project.from_demo("penguins")
    stale = page("data", project)
    page("data", project).multiselect(key="role-ignored").select("body_mass_g").run()
    stale.multiselect(key="role-ignored").select("bill_depth_mm").run()
    assert "another tab" in said(stale.warning) and project.manifest().roles.ignored[2:] == ("body_mass_g",)


def undo_button(app):
    return next(button for button in app.button if "undo" in button.label.lower())


def test_undo_says_what_it_undoes_and_the_widgets_show_what_it_restored(study):
    project = Project.create([File("study.csv", csv_bytes(study.frame.assign(unit="mg")))])
    app = page("data", project)
    assert undo_button(app).disabled
    app.multiselect(key="role-targets").set_value(["north"]).run()
    next(button for button in app.button if button.label == "Ignore it").click().run()
    assert undo_button(app).label.replace("\\", "") == "Undo: ignore 'unit'"
    undo_button(app).click().run()
    assert app.multiselect(key="role-ignored").value == [] and app.multiselect(key="role-targets").value == ["north"]
    stale = page("data", project)
    undo_button(app).click().run()
    assert app.multiselect(key="role-targets").value == ["west"]
    app.selectbox(key="role-label").select("age").run()
    undo_button(stale).click().run()
    assert "Nothing was undone" in said(stale.warning) and project.manifest().roles.label == "age"


def test_an_exported_project_in_the_upload_box_opens_as_a_project():
    project, penguins = Project.from_demo("hospitals"), Project.from_demo("penguins")
    before, app = project.manifest(), page("data", project)
    app.file_uploader[0].upload("penguins.causalda", housekeeping.exported(penguins)).run()
    assert app.session_state["project"].manifest().table == penguins.manifest().table and project.manifest() == before


def test_domains_are_made_from_a_date_and_the_audit_mends_a_code():
    rows = "".join(
        f"{1 + row % 28}/{1 + row % 12}/{2020 + row % 2};{-999 if row < 3 else row % 13},5;{row % 3}\n"
        for row in range(90)
    )
    project = Project.create([File("a.csv", f"when;dose;outcome\n{rows}".replace("-999,5", "-999").encode())])
    app = page("data", project)
    next(button for button in app.button if button.label == "Read it as a gap").click().run()
    app.session_state["data-tab"] = "Make domains or classes"
    next(box for box in app.run().selectbox if box.label == "From the column").select("when")
    app.session_state["data-tab"] = "Make domains or classes"
    next(button for button in app.run().button if button.label == "Make it the domain").click()
    app.session_state["data-tab"] = "Make domains or classes"
    assert not app.run().exception
    data = project.data()
    assert set(data.domain) == {"2020", "2021"} and list(data.X) == ["dose"] and data.X.dose.isna().sum() == 3
