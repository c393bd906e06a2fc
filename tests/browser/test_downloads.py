"""Each download is what the library gives for the controls on screen, with no Enter pressed and no wait first."""

import io
import re
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from causalda_core.inspection.interpolation import domain_positions, sample_arguments
from causalda_core.io.writing import csv_bytes
from causalda_core.workflows.export import generated_rows
from causalda_core.workspace import housekeeping
from causalda_core.workspace.jobs import job
from causalda_core.workspace.runs.run import runs_of
from causalda_core.workspace.store import history
from causalda_core.workspace.store.project import Project
from causalda_core.workspace.views.pretrained import READY
from tests.seasons import CONSTANT, MEAN_SALES, seasons
from tests.workspace.test_runs import file_of, worked

pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture
def opened(app, monkeypatch):
    """Train a run in the server's home, and open a page of its project."""
    monkeypatch.setenv("CAUSALDA_HOME", str(app.home))

    def open_page(page, graph=None, targets=()):
        project = Project.create([file_of(seasons())])
        history.change_roles(project, lambda roles: replace(roles, label="sales", domain="season", targets=targets))
        run = worked(
            job.create(
                project,
                "train",
                "cgdan" if graph else "gdan",
                {"steps": 40, "preset": "quick", "random_state": 0},
                graph,
            )
        )
        app.open(f"{page}?project={project.id}")
        return run

    return open_page


def assert_rows(app, model, count, **where):
    rows = app.download("Download generated rows")
    expected = pd.read_csv(io.BytesIO(csv_bytes(generated_rows(model, count, **where, random_state=0))))
    pd.testing.assert_frame_equal(rows, expected)
    return rows


def script(app):
    return zipfile.ZipFile(app.download_file("Download it with its data")).read("reproduce.py").decode()


def type_in(app, name, value):
    app.page.get_by_role("spinbutton", name=name, exact=True).fill(str(value))


def test_a_number_typed_just_before_the_click_counts(app, opened):
    model = opened("explore").model()
    middle = sample_arguments(model, "winter", "summer", 0.5)
    for count in (37, 1234, 250):
        type_in(app, "Rows to generate", count)
        assert_rows(app, model, count, **middle)

    app.tab("Intervene")
    for value in (33.3, 41):
        type_in(app, "at", value)
        assert_rows(app, model, 250, **middle, do={"sales": value})
    svg = app.page.get_by_role("button", name="Download as SVG")
    type_in(app, "at", 12)
    with app.page.expect_download() as just_typed:
        svg.click()
    app.settle()
    with app.page.expect_download() as settled:
        svg.click()
    assert curves_in(just_typed.value.path()) == curves_in(settled.value.path()) != []

    app.page.get_by_text("Python that reproduces this").click()
    app.settle()
    type_in(app, "Rows to generate", 77)
    type_in(app, "at", 25.5)
    call = "".join(script(app).split())
    assert "sample(77,theta=theta,label_prior={'winter':0.5,'summer':0.5},do={'sales':25.5}" in call

    type_in(app, "Rows to generate", 3)  # too few, so the page has not taken it
    app.button("Download generated rows").click()
    expect(app.text("First correct the value")).to_be_visible()
    type_in(app, "Rows to generate", 30)
    assert_rows(app, model, 30, **middle, do={"sales": 25.5})


def curves_in(svg):
    return re.findall(r'class="js-line" d="([^"]+)"', svg.read_text())


def test_the_labels_follow_the_slider_the_map_and_their_own_slider(app, opened):
    run = opened("explore")
    model = run.model()
    app.slide("θ", 0)
    rows = assert_rows(app, model, 1000, domain="winter")
    assert rows.sales.mean() == pytest.approx(MEAN_SALES["winter"], abs=1.5)
    median = app.page.locator(".panel", has_text="sales").get_attribute("data-median")
    assert float(median) == pytest.approx(MEAN_SALES["winter"], abs=1.5)

    app.slide("Distribution of sales", 0.5)
    assert_rows(app, model, 1000, domain="winter", label_prior={"winter": 0.5, "summer": 0.5})
    app.page.get_by_role("combobox", name="Origin of Distribution of sales").select_option("spring")
    assert_rows(app, model, 1000, domain="winter", label_prior="spring")

    app.slide("θ", 0.9)
    for _ in range(3):  # quicker than the server answers
        app.page.keyboard.press("ArrowLeft")
    assert_rows(app, model, 1000, **sample_arguments(model, "winter", "summer", 0.87))

    app.tab("Map of the domains")
    app.click_on_the_map(model.domains_.index("winter"))
    assert_rows(app, model, 1000, domain="winter")

    first, third, second = model.theta_.theta_1.sort_values().index
    run.view.update({"first": first, "second": second})
    app.page.reload()
    app.settle()
    app.slide("θ", domain_positions(model, first, second)[third])
    expect(app.page.locator(".whole output")).to_have_text(f"at {third}")
    assert_rows(app, model, 1000, domain=third)


def test_the_labels_move_when_no_module_changes(app, opened):
    model = opened("explore", CONSTANT).model()
    app.slide("Domain", 1)
    assert_rows(app, model, 1000, domain="summer")
    app.slide("Distribution of sales", 0)
    assert_rows(app, model, 1000, domain="winter")


def test_the_predictions_and_their_script_follow_the_toggles(app, opened):
    run = opened("evaluate", targets=("summer",))
    app.page.get_by_text("Python that reproduces this").click()
    app.settle()
    toggles = app.page.get_by_test_id("stCheckbox")
    for toggle, rows, beside in (
        ("Add the source-only prediction", "X[rows], domain[rows]", True),
        ("Include the sources' rows", "X, domain", True),
        ("Add the source-only prediction", "X, domain", False),
    ):
        toggles.get_by_text(toggle).click()
        code = script(app)
        assert f"predictions = model.predict({rows})" in code
        assert (f"source_only = model.predict({rows}, adapted=False)" in code) == beside
    toggles.get_by_text("Add the source-only prediction").click()
    frame, table = seasons(), app.download("Download predictions")
    np.testing.assert_allclose(table.predicted_sales, run.model().predict(frame, frame.season), rtol=1e-5)
    np.testing.assert_allclose(table.source_only_sales, run.model().predict(frame, adapted=False), rtol=1e-5)


def test_a_click_during_play_stops_it_and_saves_that_position(app, monkeypatch):
    monkeypatch.setenv("CAUSALDA_HOME", str(app.home))
    project = READY["rotation"].open()
    model, seed = runs_of(project)[0].model(), READY["rotation"].noise
    app.open(f"explore?project={project.id}")
    app.page.get_by_text("Python that reproduces this").click()
    app.settle()

    def playing(download):
        app.slide("θ", 0.1)
        app.button("Play").click()
        app.page.wait_for_function("input => input.valueAsNumber > 0.15", arg=slider.element_handle())
        content = download()
        expect(app.button("Play")).to_be_visible()
        at = float(slider.input_value())
        return content, sample_arguments(model, "0°", "45°", round(at) if app.text("a real domain").count() else at)

    slider = app.page.get_by_role("slider", name="θ")
    made, where = playing(lambda: np.load(app.download_file("1,000 images at this θ")))
    images, labels = model.sample(1000, **where, random_state=seed)
    np.testing.assert_allclose(made["X"], images, atol=1e-4)
    assert made["y"].tolist() == labels.tolist()
    code, where = playing(lambda: script(app))
    assert float(re.search(r"'theta_1': (\S+)}", code)[1]) == pytest.approx(where["theta"].iloc[0])


def test_the_chosen_run_outlasts_a_reload_a_page_switch_and_a_rename(app, opened):
    first = opened("explore")
    second = housekeeping.copy_run(first)
    box = app.page.get_by_role("combobox", name="Run")
    app.open(f"explore?project={first.job.project.id}")
    expect(box).to_have_value(second.title)
    app.choose("Run", first.title)
    app.go("Evaluate")
    expect(box).to_have_value(first.title)
    first.view.update({"name": "the good one"})
    app.page.reload()
    expect(box).to_have_value("Run 1: the good one")
    housekeeping.delete_run(second)
    third = housekeeping.copy_run(first)
    app.go("Explore")
    expect(box).to_have_value(third.title)
