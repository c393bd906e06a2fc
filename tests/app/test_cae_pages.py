from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from causalda_core.io.containers import File
from causalda_core.io.writing import csv_bytes
from causalda_core.workspace import worker
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.jobs.comparisons import comparisons_of
from causalda_core.workspace.runs.run import runs_of
from causalda_core.workspace.store import history
from causalda_core.workspace.store.project import Project
from causalda_core.workspace.views import queries
from tests.app.test_pages import page, said
from tests.shapes import two_domains

QUICK = {"steps": 8, "random_state": 0}


def explored(project):
    app = page("explore", project)
    for tab in ("Rows among the codes", "What a code stands for"):
        app.session_state["codes-tab"] = tab
        assert not app.run().exception
    return app


@pytest.mark.parametrize("label", ["disease", "fever"])
@pytest.mark.slow
def test_a_table_without_domains_goes_from_upload_to_predictions(study, label):
    project = Project.create([File("one.csv", csv_bytes(study.frame.drop(columns="hospital")[:200]))])
    history.change_roles(project, lambda roles: replace(roles, label=label, domain=None, targets=()))
    assert "enough for CAE" in said(page("data", project).info) and not page("graph", project).error
    train = page("train", project)
    assert train.radio[0].value == "cae" and "two domains" in said(train.radio[0].set_value("gdan").run().info)
    worker.work(job := jobs.create(project, "train", "cae", QUICK))
    assert [point[0] for point in job.status().history["blanket"]] == list(range(1, 11))
    assert "Real" in explored(project).dataframe[0].value
    assert f"predicted_{label}" in page("evaluate", project).dataframe[0].value


def test_images_and_flattened_ones_are_decoded_as_pictures():
    project = Project.create([File("shapes.zip", two_domains())])
    worker.work(jobs.create(project, "train", "cae", QUICK | {"n_codes": 6}))
    run = runs_of(project)[0]
    assert "Linear model" in run.result().comparisons["upright"].scores
    assert page("train", project).radio[0].value == "cae"
    assert "pixels that rise and fall" in said(explored(project).caption)
    view = queries.code_view(run)
    flat = view.X.reshape(len(view.X), -1)
    for columns, shape in ((flat, view.X.shape[1:]), (flat[:, (np.arange(flat.shape[1]) * 37) % flat.shape[1]], None)):
        model = cda.CAE(4, rounds=1, steps=1).fit(frame := pd.DataFrame(columns).add_prefix("x"), view.y.to_numpy())
        assert replace(view, model=model, X=frame).image_shape == shape


def test_a_comparison_needs_no_run_survives_a_stop_and_goes_out_of_date():
    project = Project.from_demo("penguins")
    assert "Compare" in [button.label for button in page("evaluate", project).button]
    job = jobs.create(project, "compare", "methods", {"methods": ["linear", "coral"], "tasks": "pairs", "seeds": 1})
    comparisons_of(project)[0].run(lambda step: step.done < 5)
    job.report(jobs.Status("done"))
    assert "7 runs to go" in said(page("evaluate", project).info)
    worker.work(comparisons_of(project)[0].resume())
    means = comparisons_of(project)[0].results().means
    assert means.Mean["CORAL"] > 85 > means.Mean["Linear model"] and "Adelie → Chinstrap" in means
    history.change_roles(project, lambda roles: replace(roles, targets=("Gentoo",)))
    assert not page("evaluate", project).warning
    history.change_roles(project, lambda roles: replace(roles, ignored=("island",)))
    assert "Out of date" in said(page("evaluate", project).warning)
