"""Real rows on Explore, in a project of periods without a label."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.periods import drifting
from causalda_core.data.roles import Roles
from causalda_core.workspace import worker
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.jobs.discoveries import Discovery, graph_to_train
from causalda_core.workspace.runs.chosen_run import chosen_run
from causalda_core.workspace.store.project import Project

pytestmark = pytest.mark.xdist_group("browser")


def test_rows_glide_periods_play_and_the_harmonised_table_is_the_librarys(app, monkeypatch):
    monkeypatch.setenv("CAUSALDA_HOME", str(app.home))
    X, _, period = drifting([0, 0, 0, 2], np.random.default_rng(0))
    frame = X.round(2).assign(id=[f"p{n}" for n in range(len(X))], week=[f"week {n + 8}" for n in period])
    project = Project.from_frame("weeks", frame, Roles(None, "week", ignored=("id",), ordered=True), None)
    worker.work(Discovery.ask(project, "cdnod", {}).job)
    worker.work(jobs.create(project, "train", "cgdan", {"steps": 120, "random_state": 0}, graph_to_train(project)))
    model = chosen_run(project).model()

    app.open(f"explore?project={project.id}")
    app.tab("Two columns together")
    expect(app.page.locator(".glide canvas")).to_be_visible()
    app.slide("θ, all changing modules", 1.0)
    expect(app.text("at week 11")).to_be_visible()
    name, drawn = app.page.locator(".glide").evaluate("({ glide }) => [glide.data.axes[0].name, glide.points[0]]")
    moved = model.translate(frame, domain=frame.week, to="week 11")
    np.testing.assert_allclose(drawn, moved[name][period == 0], atol=1e-3)
    assert name == "sensor" and np.mean(drawn) == pytest.approx(3, abs=0.25)

    app.tab("Follow one row")
    expect(app.page.locator(".js-plotly-plot .annotation-text").first).to_have_text("sensor")
    app.tab("Over time")
    expect(app.text("on entering 'week 11'")).to_be_visible()
    app.page.get_by_role("button", name="Play").click()
    expect(app.page.locator(".timeline output")).to_contain_text("the next period")

    app.click("Move my table to one domain")
    pd.testing.assert_frame_equal(app.download("Download the harmonised table"), moved, atol=1e-4)
    app.page.keyboard.press("Escape")
    app.go("Evaluate")
    expect(app.text("This run has no label")).to_be_visible()
