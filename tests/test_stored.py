"""What each release stored must still open, and give the answers that it gave then."""

import io
import json
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import causalda_core as cda
from causalda_core.io.containers import File
from causalda_core.models.loading import from_bytes
from causalda_core.settings import Reading
from causalda_core.workflows.predict import NewRows
from causalda_core.workspace import tasks
from causalda_core.workspace.jobs import previews
from causalda_core.workspace.jobs.comparisons import comparisons_of
from causalda_core.workspace.jobs.discoveries import Discovery
from causalda_core.workspace.jobs.job import jobs_of
from causalda_core.workspace.runs.chosen_run import chosen_run
from causalda_core.workspace.runs.labelling import Labelling
from causalda_core.workspace.runs.predictions import predictions_of
from causalda_core.workspace.runs.retraining import resume
from causalda_core.workspace.runs.run import runs_of
from causalda_core.workspace.runs.state import outdated_by
from causalda_core.workspace.runs.updating import EditEffect
from causalda_core.workspace.store import history, made_domains
from causalda_core.workspace.store.editor import load_editor
from causalda_core.workspace.store.priors import load_answers
from causalda_core.workspace.store.project import Project
from causalda_core.workspace.views.images import readers_of

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("version", ["v1"])
def test_a_stored_project_opens_whole(version, home):
    shutil.copytree(STORED / version / "project", home / "projects" / ("a" * 32))
    project, answers = Project.open("a" * 32), json.loads((STORED / version / "answers.json").read_text())
    data, editor = project.data(), load_editor(project)
    assert data.targets == ("new",) and project.uploads()[0].name == "study.csv"
    assert editor.can_undo and editor.current.graph == cda.CausalGraph.load(STORED / version / "graph.json")
    assert [run.title for run in runs_of(project)] == list(answers)
    for run in runs_of(project):
        expected, model = answers[run.title], run.model()
        assert run.job.status().state == "done" and outdated_by(run) is None and run.view.read()["at"] == 0.25
        assert run.result().comparisons["new"].verdict() == expected["verdict"]
        np.testing.assert_allclose(model.predict_proba(data.X[-10:])[:, 1], expected["probabilities"], atol=1e-6)
        generated = model.sample(10, random_state=0)[0].astype(float)
        np.testing.assert_allclose(generated, expected["generated"], atol=1e-3)


def test_a_stored_project_keeps_its_checks_added_domain_and_checkpoint(home):
    shutil.copytree(STORED / "v4" / "project", home / "projects" / ("a" * 32))
    project, answers = Project.open("a" * 32), json.loads((STORED / "v4" / "answers.json").read_text())
    X, runs = project.data().X[-10:], runs_of(project)
    assert [run.title for run in runs] == list(answers)
    for run in runs:
        expected, model, target = answers[run.title], run.model(), run.pair[1]
        assert [trust.summary for trust in run.trust().values()] == expected["trust"]
        np.testing.assert_allclose(model.predict_proba(X, target)[:, 1], expected["probabilities"], atol=1e-6)
        np.testing.assert_allclose(model.predict_proba(X, adapted=False)[:, 1], expected["source only"], atol=1e-6)
        generated = model.sample(10, domain=target, random_state=0)[0].astype(float)
        np.testing.assert_allclose(generated, expected["generated"], atol=1e-3)
    steps = []
    tasks.train(resume(runs[0]), lambda step: steps.append(step.done) or False, lambda stage: None)
    assert steps == [21]


def test_a_model_from_before_the_committees_answers_the_new_questions():
    model = cda.load(next((STORED / "v1").glob("project/jobs/*/model.cda")))
    X = model.sample(100, random_state=0)[0]
    assert cda.what_changed(model, "old", rounds=2).table.index[0] == "fever"
    assert model.adapt(X, domain="third").theta_.shape[0] == 3
    with pytest.raises(cda.InputError, match="earlier release"):
        model.predict(X, adapted=False)


def test_a_stored_project_keeps_its_rules_and_evidence(home):
    shutil.copytree(STORED / "v3" / "project", home / "projects" / ("a" * 32))
    project, answers = Project.open("a" * 32), json.loads((STORED / "v3" / "answers.json").read_text())
    editor = load_editor(project)
    assert editor.graph.to_text() == answers["edited"] and editor.knowledge.required == (("fever", "oxygen"),)
    assert (editor.layout, editor.pinned) == ("free", {"fever": (5, 6)})
    assert [job.status().state for job in jobs_of(project)] == ["done", "done"]
    found = Discovery.behind(project, editor.current).graph
    assert (
        found.support.rounds == 4 and found.evidence.trials[frozenset(("disease", "fever"))].count == answers["tests"]
    )


def test_a_stored_project_of_images_opens_whole(home):
    shutil.copytree(STORED / "v2" / "project", home / "projects" / ("a" * 32))
    project, answers = Project.open("a" * 32), json.loads((STORED / "v2" / "answers.json").read_text())
    images = project.data().images
    assert images.shape == (48, 8, 8, 3) and made_domains.how_made(project)["amounts"] == {
        "rotation": [0, 60],
        "tint": [30],
    }
    assert made_domains.base_images(project, made_domains.own_images_key(project)).pixels.shape == (48, 8, 8, 1)
    assert [run.title for run in runs_of(project)] == list(answers)
    for run in runs_of(project):
        expected, model = answers[run.title], run.model()
        assert outdated_by(run) is None and run.view.read()["noise"] == 2 and len(previews.read(run.job)) == 2
        assert run.result().comparisons["60°, hue 30"].verdict() == expected["verdict"]
        np.testing.assert_allclose(model.predict_proba(images[-4:]), expected["probabilities"], atol=1e-4)
        np.testing.assert_allclose(model.sample(2, theta=[0.3], random_state=0)[0], expected["generated"], atol=1e-3)


def test_a_stored_project_keeps_its_cae_and_its_comparison(home):
    shutil.copytree(STORED / "v5" / "project", home / "projects" / ("a" * 32))
    project, answers = Project.open("a" * 32), json.loads((STORED / "v5" / "answers.json").read_text())
    model, X = runs_of(project)[0].model(), project.data().X[-10:]
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], answers["probabilities"], atol=1e-6)
    np.testing.assert_allclose(model.inverse_transform(model.transform(X)).fever, answers["decoded"], atol=1e-6)
    assert project.provenance().reading.gaps == ("-1",) and project.provenance().operations[0]["name"] == "old age"
    assert project.uploads()[0].name == "study.csv" and outdated_by(runs_of(project)[0]) is None
    assert list(model.blanket_) == answers["blanket"]
    assert comparisons_of(project)[0].results().table().to_dict() == answers["table"]


def test_a_stored_model_reads_new_rows_as_its_own_were_read():
    answers, content = json.loads((STORED / "v6/answers.json").read_text()), (STORED / "v6/model.cda").read_bytes()
    new = NewRows.read(from_bytes("model.cda", content), [File("new.csv", answers["file"].encode())], Reading())
    rows = new.predictions().table
    read = new.inputs
    assert read.fever.isna().tolist() == [True, False] and read.marker.isna().tolist() == [False, True]
    assert read["old age"].tolist() == ["up to 60", "over 60"]
    np.testing.assert_allclose(rows.probability_ill, answers["probabilities"], atol=2e-4)
    raw = pd.read_csv(io.StringIO(answers["file"]))
    np.testing.assert_allclose(new.model.predict_proba(raw)[:, 1], answers["probabilities"], atol=2e-4)


def test_a_stored_project_keeps_its_history_its_files_options_and_its_models_ranges(home):
    shutil.copytree(STORED / "v7" / "project", home / "projects" / ("a" * 32))
    project, answers = Project.open("a" * 32), json.loads((STORED / "v7" / "answers.json").read_text())
    run = chosen_run(project)
    assert outdated_by(run) is None and run.trust()["Dunmore"].summary == answers["trust"]
    assert run.result().comparisons["Dunmore"].verdict() == answers["verdict"]
    table = predictions_of(run).table
    np.testing.assert_allclose(table.probability_ill.fillna(-1), answers["probabilities"], atol=2e-4)
    np.testing.assert_allclose(run.model().sample(5, random_state=0)[0].fever, answers["generated"], atol=0.011)
    assert list(table.index[table.no_prediction_because.notna()]) == [15]
    while project.manifest().last_change:
        history.undo(project)
    assert [upload.name for upload in project.uploads()] == ["north.csv"]


def test_a_stored_project_keeps_its_typed_labels_and_what_they_taught(home):
    shutil.copytree(STORED / "v9" / "project", home / "projects" / ("a" * 32))
    (run,), answers = runs_of(Project.open("a" * 32)), json.loads((STORED / "v9" / "answers.json").read_text())
    labelling, model = Labelling(run, "new"), run.model()
    assert len(labelling.learned) == 55 and len(labelling.draft().labels) == 58
    assert labelling.draft().known == labelling.learned and str(labelling.estimate()) == answers["estimate"]
    y = labelling.y(model, labelling.learned)
    assert str(cda.estimate_score(model, labelling.inputs, y)) == answers["estimate"]
    np.testing.assert_allclose(model.predict_interval(labelling.inputs[::15]), answers["bounds"], atol=1e-4)
    assert model.sample(200, domain="new", random_state=0)[1].mean() == pytest.approx(answers["mean"], abs=0.01)


def test_a_stored_project_keeps_its_stated_prior_its_fork_and_its_caes_voters(home):
    shutil.copytree(STORED / "v8" / "project", home / "projects" / ("a" * 32))
    project, answers = Project.open("a" * 32), json.loads((STORED / "v8" / "answers.json").read_text())
    data, runs = project.data(), {run.title: run for run in runs_of(project)}
    assert list(runs) == list(answers) and load_answers(project).current == {"west": {"ill": 0.6}}
    for title, expected in answers.items():
        model = runs[title].model()
        probabilities = model.predict_proba(data.X[::20], data.domain[::20])[:, 1]
        np.testing.assert_allclose(probabilities, expected["probabilities"], atol=1e-6)
        if "fork" in expected:
            trust = runs[title].trust()["west"]
            assert trust.summary == expected["trust"] and trust.fork == model.forks_["west"] and trust.fork.told
            assert model.target_prior_ == {"west": {"ill": 0.6}}


@pytest.mark.parametrize("version", ["v4", "v7"])
def test_an_earlier_model_takes_a_new_domain_and_a_prior_and_keeps_its_answers(version):
    model = cda.load(min((STORED / version).glob("project/jobs/*/model.cda")))
    X, old = model.sample(80, domain=model.targets_[0], random_state=0)[0], model.targets_[0]
    newer = model.adapt(X, domain="later", target_prior={"later": {"ill": 0.3}})
    newer = from_bytes("model.cda", newer.to_bytes())
    np.testing.assert_array_equal(*(one.predict_proba(X, old, unreadable="guess") for one in (model, newer)))
    assert newer.forks_["later"].followed["ill"] == pytest.approx(0.3, abs=0.046)


@given(
    st.sampled_from(sorted(STORED.glob("v[135]/**/graph.json")) + sorted(STORED.glob("v[145]/**/model.cda"))), st.data()
)
def test_any_mutation_of_a_graph_or_model_file_loads_or_is_refused_by_name(tmp_path_factory, source, data):
    content, path = source.read_bytes(), tmp_path_factory.getbasetemp() / f"mutated{source.suffix}"
    at, length = data.draw(st.integers(0, len(content))), data.draw(st.sampled_from([0, 1, 9, 10**9]))
    path.write_bytes(
        content[:at] + data.draw(st.sampled_from([b"", b"7", b'"', b"null", b"\xff"])) + content[at + length :]
    )
    try:
        loaded = cda.load(path).label_ if source.suffix == ".cda" else cda.CausalGraph.load(path).nodes
    except cda.InputError as error:
        assert path.name in str(error)
    else:
        assert loaded


@pytest.mark.parametrize("release", ["v1", "v2", "v4", "v7"])
def test_a_model_of_an_earlier_release_learns_labels(release):
    models = map(cda.load, sorted((STORED / release).glob("project/jobs/*/model.cda")))
    for model in [model for model in models if model.kind != "cae"] or pytest.fail("No stored model."):
        target = model.targets_[0]
        X, y = model.sample(120, domain=target, random_state=0)
        y = y.where(y.index.isin(model.suggest_labels(X, n=20, domain=target)))
        newer = from_bytes("m", model.adapt(X, y, domain=target).to_bytes())
        assert newer.labels_learned_[target] == cda.estimate_score(newer, X, y, domain=target).labels == 20
        assert newer.answer_with_coverage(X, target, 0.9).region.any()


def test_a_stored_project_keeps_its_periods_its_hidden_cause_its_calibration_and_its_update(home):
    shutil.copytree(STORED / "v10" / "project", home / "projects" / ("a" * 32))
    project, answers = Project.open("a" * 32), json.loads((STORED / "v10" / "answers.json").read_text())
    data, run, editor = project.data(), chosen_run(project), load_editor(project)
    assert data.periods == ("0", "1", "2") and editor.knowledge.label_has_causes is False
    assert editor.graph == run.model().graph_ and editor.graph.bidirected_edges == (("alarm", "steady"),)
    assert Discovery.behind(project, editor.current).graph.evidence.origins["y", "sensor"] == "assumption"
    assert asdict(EditEffect.of(run)) == answers["effect"] and outdated_by(run) is None
    model, rows = run.model(), data.X[::100]
    np.testing.assert_allclose(
        model.sample(5, theta=model.theta_.mean(), random_state=0)[0], answers["rows"], atol=0.011
    )
    np.testing.assert_allclose(model.translate(rows, domain=data.domain[::100], to="2"), answers["moved"], atol=1e-3)


def test_a_stored_project_keeps_its_tints_and_the_readers_of_a_drawing(home):
    shutil.copytree(STORED / "v11" / "project", home / "projects" / ("a" * 32))
    (run,), answers = runs_of(Project.open("a" * 32)), json.loads((STORED / "v11" / "answers.json").read_text())
    middle = run.model().sample(3, theta=run.model().theta_.mean(), random_state=0)[0]
    np.testing.assert_allclose(middle.mean((1, 2)), answers["colours"], atol=1e-4)
    assert [readers_of(run)[name][-1]["bias"] for name in ("adapted", "sourceOnly")] == answers["biases"]
