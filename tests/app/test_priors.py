"""The question of what the user knows, and how verdicts and forks are shown."""

import shutil
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest

from causalda_core import files
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.reports.report import report
from causalda_core.workspace.runs.run import TRUST_FILE, runs_of
from causalda_core.workspace.store import history
from causalda_core.workspace.store.priors import load_answers
from causalda_core.workspace.store.project import Project
from tests.app.test_pages import page, said
from tests.test_stored import STORED
from tests.workspace.test_priors import QUICK
from tests.workspace.test_runs import file_of, worked
from tests.workspace.test_taking_away import Page


def project_of(frame, **roles):
    project = Project.create([file_of(frame)])
    history.change_roles(project, lambda old: replace(old, **roles))
    return project


def cars():
    """Lighter cars in the target, which could as well be another pair of scales."""
    rng, origin = np.random.default_rng(0), np.repeat(["old", "*new*"], 200)
    weight = rng.normal(np.where(origin == "old", 3, 2), 0.5)
    mpg = 45 - 8 * weight + rng.normal(size=400)
    return pd.DataFrame({"weight": weight.round(2), "mpg": mpg.round(1), "origin": origin})


def named(widgets, words):
    return next(widget for widget in widgets if words in widget.label.replace("\\", ""))


@pytest.fixture(autouse=True)
def no_worker(monkeypatch):
    monkeypatch.setattr(jobs, "launch", lambda job: job)


def test_an_answer_is_checked_kept_and_given_to_the_job(study):
    project = Project.create([file_of(study.frame)])
    app = page("train", project)
    assert named(app.radio, "What do you know of 'disease' in 'west'?").value == "I don't know"
    named(app.radio, "What do you know").set_value("I know the shares roughly").run()
    named(app.number_input, "'ill'").set_value(120).run()
    assert "from 0 to 100%" in said(app.error) and named(app.button, "Train").disabled
    named(app.number_input, "'ill'").set_value(80).run()
    assert "makes it 20% 'healthy', 80% 'ill'" in said(app.caption)

    other = page("train", project)
    assert named(other.number_input, "'ill'").value == 80
    named(other.number_input, "'ill'").set_value(70).run()
    assert named(app.run().number_input, "'ill'").value == 70  # the first tab follows, and does not overwrite
    named(app.button, "Train").click().run()
    assert jobs.jobs_of(project)[-1].request.target_prior == {"west": {"ill": 0.7}}


def test_cae_is_neither_asked_nor_told(study):
    project = Project.create([file_of(study.frame)])
    app = page("train", project)
    named(app.radio, "What do you know").set_value("The same as in the labelled data").run()
    assert len(app.radio[0].set_value("cae").run().radio) == 1
    named(app.button, "Train").click().run()
    assert jobs.jobs_of(project)[-1].request.target_prior == {}


def test_many_targets_and_classes_need_few_widgets_and_old_answers_wait_to_be_confirmed():
    rng, sites = np.random.default_rng(0), [f"site {number}" for number in range(20)]
    frame = pd.DataFrame({"x": rng.normal(size=1200), "kind": list("abcdefghijkl") * 100, "site": np.repeat(sites, 60)})
    project = project_of(frame, label="kind", domain="site", targets=tuple(sites[2:]))
    app = page("train", project)
    named(app.radio, "'site 2'").set_value("I know the shares roughly").run()
    named(app.multiselect, "classes").select("c").run()
    named(app.number_input, "'c'").set_value(50).run()
    named(app.button, "every target").click().run()
    named(app.selectbox, "Each target").select("site 7").run()
    assert named(app.number_input, "'c'").value == 50 and len(app.radio) == 2
    named(app.radio, "'site 7'").set_value("I don't know").run()
    expected = {site: {"c": 0.5} for site in sites[2:] if site != "site 7"}
    assert load_answers(project).current == expected

    history.change_roles(project, lambda roles: replace(roles, targets=tuple(sites[1:])))
    assert "set aside" in said(app.run().caption) and not load_answers(project).current
    named(app.button, "It still holds").click().run()
    assert load_answers(project).current == expected


@pytest.mark.slow
def test_evaluate_shows_the_fork_and_trains_again_with_the_answer():
    project = project_of(cars(), label="mpg", domain="origin", targets=("*new*",))
    run = worked(jobs.create(project, "train", "gdan", QUICK))
    fork, app = run.model().forks_["*new*"], page("evaluate", project)
    figures = [fork.figure(level) for level in (fork.if_instruments, fork.if_cases, fork.followed)]
    assert [metric.value for metric in app.metric] == figures and fork.choice in said(app.markdown)
    assert "For *new*: cannot tell." in said(app.info) and "cannot tell" in said(page("train", project).info)
    assert fork.choice in Page(report(run)).words

    assert "Give another one first" in said(named(app.button, "Train again").click().run().info)
    named(app.radio, "What do you know").set_value("I know the mean roughly").run()
    named(app.number_input, "Mean of 'mpg'").set_value(29).run()
    named(app.button, "Train again").click().run()
    again = worked(jobs.jobs_of(project)[-1])
    assert again.settings == run.settings and again.model().target_prior_ == {"*new*": 29}
    assert load_answers(project).current == {"*new*": 29}
    app = page("evaluate", project)
    assert app.dataframe[-1].value.predicted_mpg.mean() == pytest.approx(29, abs=1)
    assert named(app.number_input, "Mean of").value == 29


def test_an_earlier_releases_verdict_against_adapting_says_to_train_again(home):
    shutil.copytree(STORED / "v7" / "project", home / "projects" / ("a" * 32))
    project = Project.open("a" * 32)
    for run in runs_of(project):
        targets = [asdict(replace(found, verdict="against")) for found in run.trust().values()]
        files.write_document(run.job.folder / TRUST_FILE, "trust", {"targets": targets})
    app = page("evaluate", project)
    assert "adapts all the same. Train it again" in said(app.warning) and not app.metric
    assert "source_only_state" in app.dataframe[-1].value
