"""What the user knows: it is kept, reaches every job and script, and never outlives its data."""

import json
from dataclasses import replace

import pytest

from causalda_core import Knowledge
from causalda_core.datasets.simulation import hospital_study
from causalda_core.errors import InputError
from causalda_core.workspace import housekeeping
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.jobs.discoveries import Discovery, graph_to_train
from causalda_core.workspace.reports import scripts
from causalda_core.workspace.reports.report import report
from causalda_core.workspace.runs.added_domain import add_domain
from causalda_core.workspace.runs.predictions import predictions_of
from causalda_core.workspace.runs.retraining import can_be_told, resume, told
from causalda_core.workspace.store import history, project_files
from causalda_core.workspace.store.editor import editing
from causalda_core.workspace.store.priors import load_answers, store_answers
from causalda_core.workspace.store.project import Project
from tests.workspace.test_runs import file_of, worked
from tests.workspace.test_taking_away import Page, ran  # noqa: F401

QUICK = {"steps": 60, "preset": "quick", "random_state": 0}
MOSTLY_ILL = {"west": {"ill": 0.8}}


@pytest.fixture
def project(study):
    return Project.create([file_of(study.frame)])


def answered(project, priors):
    store_answers(project, load_answers(project).about, priors)


def test_answers_travel_with_the_project_and_outlast_an_ignored_column(project):
    answered(project, MOSTLY_ILL)
    history.change_roles(project, lambda roles: replace(roles, ignored=("age",)))
    for other in (project, housekeeping.copied(project), housekeeping.imported("a", housekeeping.exported(project))):
        assert load_answers(other).current == MOSTLY_ILL


@pytest.mark.parametrize(
    ("change", "set_aside"),
    [
        ({"targets": ("south", "west")}, MOSTLY_ILL),
        ({"targets": ("south",)}, {}),
        ({"label": "age"}, {}),
        (None, MOSTLY_ILL),
    ],
)
def test_answers_do_not_count_after_the_data_change_until_that_is_undone(project, study, change, set_aside):
    answered(project, MOSTLY_ILL)
    stale = load_answers(project)
    if change:
        history.change_roles(project, lambda roles: replace(roles, **change))
    else:
        project_files.replace_all(project, [file_of(study.frame[10:])])
    store_answers(project, stale.about, {"west": "same"})  # from a tab that still shows the old data
    assert (load_answers(project).current, load_answers(project).set_aside) == ({}, set_aside)
    history.undo(project)
    assert load_answers(project).current == MOSTLY_ILL


def test_a_job_of_an_earlier_format_has_no_priors(project):
    path = jobs.create(project, "train", "gdan", QUICK).folder / "job.json"
    stored = json.loads(path.read_text()) | {"format_version": 3}
    del stored["target_prior"]
    path.write_text(json.dumps(stored))
    assert jobs.Job(path.parent).request.target_prior == {}


@pytest.mark.slow
def test_a_prior_reaches_a_resumed_run_its_script_its_report_and_an_added_domain(project, ran):  # noqa: F811
    stopped = worked(jobs.create(project, "train", "gdan", QUICK, None, MOSTLY_ILL), lambda step: step.done < 30)
    run = worked(resume(stopped))
    assert run.model().target_prior_ == MOSTLY_ILL and run.name == "GDAN, told a prior"
    found = ran(scripts.of_evaluation(run))
    assert found["predictions"].tolist() == predictions_of(run).table.predicted_disease.tolist()
    assert found["trust"] == run.trust() and "Stated before training: 80% 'ill'." in Page(report(run)).words

    new = file_of(hospital_study({"east": -1.5}, rows=120, seed=4).frame)
    with pytest.raises(InputError, match="has a label to learn from"):
        add_domain(run, new, "east", True, "same")
    added = worked(add_domain(run, new, "east", False, "same"))
    assert added.model().target_prior_ == MOSTLY_ILL | {"east": "same"}
    assert ran(scripts.of_model(added))["model"].forks_ == added.model().forks_
    assert can_be_told(added, "east") and not can_be_told(added, "west")
    again = worked(told(added, "east", {"ill": 0.1}))
    assert again.model().target_prior_ == MOSTLY_ILL | {"east": {"ill": 0.1}} and not load_answers(project).current
    assert len(predictions_of(again).table) == 370


@pytest.mark.slow
def test_c_gdan_overrules_discoverys_constant_marks_and_never_the_users(study, ran):  # noqa: F811
    project = Project.create([file_of(study.frame)])
    search = Discovery.ask(project, "cdnod", {"index": None})
    worked(search.job)
    assert not {"oxygen", "blood_pressure"} & set(search.graph.changing)
    with editing(project) as editor:
        editor.know(Knowledge(constant=["blood_pressure"]))
    graph = graph_to_train(project)
    assert all({graph.evidence.domain, graph.label} & pair for pair in graph.evidence.trials)
    assert len(graph.to_json()) < 0.7 * len(search.graph.to_json())
    with editing(project) as editor:
        editor.bring_in(search.graph, project.manifest().fingerprint)
    assert graph_to_train(project).evidence is None

    # Two modules that were constant for discovery now differ in the target.
    frame, west = study.frame, study.frame.hospital == "west"
    moved = {name: frame[name] + 3 * frame[name].std() * west for name in ("oxygen", "blood_pressure")}
    run = worked(jobs.create(Project.create([file_of(frame.assign(**moved))]), "train", "cgdan", QUICK, graph))
    assert "oxygen" in run.model().graph_.changing and run.result().unmarked_changes == ["blood_pressure"]
    assert ran(scripts.of_model(run))["model"].theta_.equals(run.model().theta_)
