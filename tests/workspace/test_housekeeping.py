import errno
import io
import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from causalda_core import InputError, load
from causalda_core.io.containers import File
from causalda_core.io.writing import csv_bytes
from causalda_core.workspace import housekeeping, worker
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.runs.added_domain import add_domain
from causalda_core.workspace.runs.predictions import predictions_of
from causalda_core.workspace.runs.retraining import can_resume, resume
from causalda_core.workspace.runs.run import Run, runs_of
from causalda_core.workspace.server import access, classroom
from causalda_core.workspace.store import project_files
from causalda_core.workspace.store.project import Project
from tests.projects import set_operations
from tests.shapes import zipped

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def project(home):
    shutil.copytree(STORED / "v4" / "project", home / "projects" / ("a" * 32))
    return Project.open("a" * 32)


def members(project):
    archive = zipfile.ZipFile(io.BytesIO(housekeeping.exported(project)))
    return {name: archive.read(name) for name in archive.namelist()}


def test_a_copy_and_an_import_are_whole_and_outlive_the_original(project, home):
    expected = [predictions_of(run, with_sources=True).table.to_csv() for run in runs_of(project)]
    others = [housekeeping.copied(project), housekeeping.imported("p.causalda", housekeeping.exported(project))]
    housekeeping.delete(project)
    for other in others:
        assert [predictions_of(run, with_sources=True).table.to_csv() for run in runs_of(other)] == expected
        assert can_resume(runs_of(other)[0]) and other.uploads()[0].name == "study.csv"
    with pytest.raises(InputError, match="has been deleted"):
        project.update(name="back")
    assert set(Project.recent(None)) == set(others) and not project.folder.exists() and not any(home.glob("drafts/*"))


def test_runs_are_renamed_copied_and_deleted_and_one_built_on_them_stays(project):
    _, added, first = runs_of(project)
    first.view.update({"name": "Best so far"})
    copy = housekeeping.copy_run(first)
    housekeeping.delete_run(first)
    assert copy.title == "Run 4: Best so far" and copy.trust() and first not in runs_of(project)
    assert len(predictions_of(added).table) and added.title.startswith("Run 2")
    jobs.create(project, "discover", "pc", {})
    with pytest.raises(InputError, match="job running"):
        housekeeping.delete(project)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda found: found | {"../../out.json": b""}, "leads out"),
        (lambda found: found | {"jobs/a/run.py": b""}, "no part of a project"),
        (lambda found: {"a.csv": b""}, "not a causalda project"),
        (lambda found: {n: c for n, c in found.items() if not n.endswith("parquet")}, "no file 'tables/.*rows.parquet"),
        (lambda found: found | {"project.json": found["project.json"][:40]}, "'project.json' is damaged"),
        (lambda found: with_fields(found, format_version=99), "Upgrade causalda"),
        (lambda found: with_fields(found, table=f"../../{'a' * 32}/tables/d47bf09e523312b8"), "refers to '../"),
    ],
)
def test_a_bad_archive_is_refused_by_name_and_leaves_nothing(project, home, change, words):
    with pytest.raises(InputError, match=words) as error:
        housekeeping.imported("p.causalda", zipped(change(members(project))))
    assert "p.causalda" in str(error.value) and Project.recent(None) == [project] and not any(home.glob("drafts/*"))


def with_fields(found, **fields):
    return found | {"project.json": json.dumps(json.loads(found["project.json"]) | fields)}


@given(st.integers(0, 10**6), st.floats(0, 1), st.binary(max_size=2))
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_any_mutation_of_a_project_opens_or_is_refused(project, which, share, noise):
    found = members(project)
    name = sorted(found)[which % len(found)]
    at = int(share * len(found[name]))
    try:
        other = housekeeping.imported("p", zipped(found | {name: found[name][:at] + noise + found[name][at + 1 :]}))
        assert all(run.model().label_ == "disease" for run in runs_of(other))
    except InputError as error:
        assert "'" in str(error)


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_disk_gives_a_message_and_changes_nothing(project, monkeypatch, code):
    def fail(_):
        raise OSError(code, os.strerror(code))

    before, run = members(project), runs_of(project)[0]
    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", fail)
        for change in (
            lambda: housekeeping.copied(project),
            lambda: housekeeping.copy_run(run),
            lambda: project_files.replace_all(project, [File("b.csv", b"a,b\n1,2\n")]),
            lambda: resume(run),
        ):
            with pytest.raises(InputError, match=os.strerror(code)):
                change()
    assert members(project) == before and Project.recent(None) == [project]


def test_each_student_gets_one_copy_that_nobody_else_opens(project):
    classroom.claim(project, "teacher")
    token = classroom.hand_out(project)
    project.update(name="changed since")
    mine, theirs = classroom.own_copy(token, "ann"), classroom.own_copy(token, "ben")
    assert classroom.own_copy(token, "ann") == mine != theirs and Project.recent(None, "ann") == [mine]
    assert mine.manifest().name == "study" and len(runs_of(mine)) == 3 and classroom.handout_of(mine) is None
    for other in (theirs, project, Project.from_demo("penguins")):
        with pytest.raises(InputError, match="not one of yours"):
            access.open_project(other.id, access.Viewer("ann"))
    assert classroom.hand_out(project) == token and classroom.own_copy(token, "ann").manifest().name == "changed since"
    assert mine.folder.exists() and len(Project.recent(None, "ann")) == 2
    classroom.withdraw(project)
    assert classroom.own_copy(token, "ben") == theirs
    for wrong in (token, "*", "../x"):
        with pytest.raises(InputError, match="withdrawn"):
            classroom.own_copy(wrong, "cy")


def test_a_visitor_has_one_job_at_a_time_a_time_limit_and_a_disk_quota(project, monkeypatch):
    classroom.claim(project, "ann")
    second = housekeeping.copied(project)
    job = jobs.create(project, "train", "gdan", {"steps": 20_000, "preset": "quick"})
    with pytest.raises(InputError, match="still running"):
        classroom.hand_out(project)
    with pytest.raises(InputError, match="You have a job running in 'study'"):
        jobs.create(second, "discover", "pc", {})
    monkeypatch.setenv("CAUSALDA_JOB_MINUTES", "0")
    worker.work(job)
    assert runs_of(project)[0].result().stopped and "this server's limit" in job.status().error
    monkeypatch.setenv("CAUSALDA_QUOTA_MB", "0")
    for change in (lambda: classroom.claim(Project.from_demo("penguins"), "ann"), lambda: set_operations(second, [])):
        with pytest.raises(InputError, match="does not fit"):
            change()
    assert len(Project.recent(None)) == 2


def test_a_run_of_an_earlier_release_gets_its_tables_preparation(home):
    shutil.copytree(STORED / "v5" / "project", home / "projects" / ("b" * 32))
    (run,) = runs_of(Project.open("b" * 32))
    assert not load(run.model_file).preparation_.gaps and run.model().preparation_.gaps == ["-1"]


def test_a_domain_added_to_a_run_gets_its_codes_for_gaps(project):
    set_operations(project, [{"do": "gaps", "column": "fever", "value": -999}])
    run = Run(jobs.create(project, "train", "gdan", {"steps": 30, "random_state": 0, "preset": "quick"}))
    worker.work(run.job)
    assert load(run.model_file).preparation_.operations[0]["value"] == -999
    rows = project.data().X[:30].assign(fever=[-999, 37.0, 38.0] * 10)
    data = add_domain(run, File("more.csv", csv_bytes(rows)), "more", use_labels=False).data()
    assert data.X.fever[data.domain == "more"].isna().sum() == 10
