"""Rounds of labels in a project, on the page and in the command."""

import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from causalda_core.workspace import housekeeping
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.reports import scripts
from causalda_core.workspace.reports.report import report
from causalda_core.workspace.runs.labelling import Labelling
from causalda_core.workspace.runs.predictions import predictions_of
from causalda_core.workspace.runs.retraining import told
from causalda_core.workspace.runs.run import runs_of
from tests.app.test_pages import page, said
from tests.app.test_priors import named, project_of
from tests.labelling.planted import QUICK, doses, swapped
from tests.test_cli import run  # noqa: F401
from tests.workspace.test_runs import file_of, worked
from tests.workspace.test_taking_away import Page, ran  # noqa: F401


def trained(frame):
    project = project_of(frame, label="outcome", domain="site", targets=("new",))
    return worked(jobs.create(project, "train", "gdan", QUICK))


@pytest.mark.slow
def test_a_round_is_scored_without_its_rows_reproduced_reported_and_exported(ran):  # noqa: F811
    study, first = doses(), trained(doses().frame)
    labelling = Labelling(first, "new")
    rows = list(labelling.draft().labels)
    assert len(rows) == 20 and labelling.sheet().outcome.isna().all() and labelling.estimate().labels == 0
    labelling.type_in({rows[0]: " 24.5 ", rows[1]: "2450", rows[2]: ""})
    assert f"row {rows[1] + 1}" in str(*labelling.odd_labels())
    assert labelling.take_sheet(file_of(labelling.sheet()[1:2].assign(outcome=25))) == 1 and not labelling.odd_labels()
    labelling.reveal()
    assert labelling.draft().known == {**study.frame.outcome[rows], rows[0]: "24.5", rows[1]: 25}

    second = worked(labelling.next_round())
    score, done = second.result().comparisons["new"], Labelling(second, "new").last_round()
    error = score.scores["GDAN"][score.metric]
    assert second.name == "GDAN, 20 labels" and score.rows == done.rows == done.changed == 380 and error < 0.8
    assert done.estimate.labels == 20 and "20 labels" in second.trust()["new"].summary
    table, names = predictions_of(second, coverage=0.9).table, ran(scripts.of_evaluation(second, coverage=0.9))
    np.testing.assert_allclose(table[["lower_90_outcome", "upper_90_outcome"]], names["bounds"])
    assert names["scores"]["new"].scores == score.scores
    assert all(words in Page(report(second)).words for words in (str(done.estimate), done.advice, "intervals are"))
    assert worked(told(second, "new", 24.0)).model().labels_learned_["new"] == 20

    housekeeping.delete_run(first)
    copy = runs_of(housekeeping.imported("p.zip", housekeeping.exported(second.job.project)))[-1]
    assert Labelling(copy, "new").draft().known == labelling.draft().known
    Labelling(copy, "new").ask_for_more(20)
    assert len(Labelling(copy, "new").draft().labels) == 40 and Labelling(copy, "new").last_round() == done


@pytest.mark.slow
def test_the_page_names_a_mistyped_class_before_it_is_learned(monkeypatch):
    monkeypatch.setattr(jobs, "launch", worked)
    first = trained(swapped().frame)
    labelling = Labelling(first, "new")
    labelling.type_in({(row := next(iter(labelling.draft().labels))): "helthy"})

    def on_the_tab(app):
        app.session_state["evaluate-tab"] = "Label a few rows"
        assert not app.run().exception
        return app

    app = on_the_tab(page("evaluate", first.job.project))
    assert "looks like 'healthy' mistyped" in said(app.warning) and named(app.button, "Learn from 1 label").disabled
    labelling.type_in({row: ""})
    named(app.button, "Reveal these rows").click()
    named(on_the_tab(app).button, "Learn from 20 labels").click()
    on_the_tab(on_the_tab(app))
    assert named(app.metric, "Estimated accuracy") and named(app.metric, "this round changed").value.endswith("of 380")
    assert "More labels are" in said(app.info) and named(app.button, "Learn from 20 labels").disabled


@pytest.mark.slow
def test_the_command_asks_learns_and_gives_sets(run):  # noqa: F811
    study = swapped()
    study.model.save("m.cda")
    study.frame.to_csv("sites.csv", index=False)
    assert "Wrote 20 rows of 'new'" in run("suggest m.cda sites.csv")[1]
    assert "exists already" in run("suggest m.cda sites.csv")[2]
    sheet = pd.read_csv("to_label.csv")
    assert sheet.outcome.isna().all() and set(sheet.site) == {"new"}
    sheet["outcome"] = study.frame.outcome[sheet.row_number - 1].to_numpy()
    sheet.replace({"healthy": "helthy"}).to_csv("typo.csv", index=False)
    assert "--learn-odd" in run("adapt m.cda sites.csv --labels typo.csv")[2]
    sheet.to_csv("filled.csv", index=False)
    status, output, _ = run("adapt m.cda sites.csv --labels filled.csv -o a.cda")
    assert status == 0 and "Learned 20 labels" in output and "90% interval" in output
    assert np.array_equal(cda.load("a.cda").predict(study.X_new), study.adapted.predict(study.X_new))

    assert run("suggest a.cda sites.csv -n 5 --labels filled.csv -o more.xlsx")[0] == 0
    assert pd.read_excel("more.xlsx").outcome.notna().tolist() == [True] * 20 + [False] * 5
    assert run("predict a.cda sites.csv --coverage 0.9 -o p.csv")[0] == 0
    table = pd.read_csv("p.csv")
    assert (table.set_90_outcome.str.split(" | ", regex=False).str[0] == table.predicted_outcome).all()
    assert "such as 0.9" in run("predict a.cda sites.csv --coverage 90")[2]
    study.X_new.assign(outcome=study.twenty).to_csv("east.csv", index=False)
    assert "added as a new domain" in run("adapt m.cda east.csv --domain east")[1]
    assert cda.load("adapted.cda").labels_learned_["east"] == 20
