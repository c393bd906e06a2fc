"""Jobs and housekeeping under the refusals of Windows, which are simulated."""

import os
import threading
from collections import Counter
from pathlib import Path

import psutil
import pytest

from causalda_core import InputError, files
from causalda_core.workspace import housekeeping, worker
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.jobs import queue
from causalda_core.workspace.runs.run import Run, runs_of
from causalda_core.workspace.server import classroom
from causalda_core.workspace.store.editor import load_editor
from causalda_core.workspace.store.project import Project


@pytest.fixture(autouse=True)
def refusals(home, monkeypatch):
    """Refuse to move or delete whatever is open. As if another process had it, refuse each first try as well."""
    tries = Counter()

    def guard(owner, name, needs_it_closed):
        allowed = getattr(owner, name)

        def guarded(*paths, **options):
            if (path := Path(paths[-1])).is_relative_to(home):
                held = [Path(file.path) for file in psutil.Process().open_files()] if needs_it_closed else []
                tries[key := (name, path, threading.get_ident())] += 1
                if tries[key] % 2 or any(file.is_relative_to(given) for file in held for given in paths):
                    raise PermissionError(13, "The file is being used by another process")
            return allowed(*paths, **options)

        monkeypatch.setattr(owner, name, guarded)

    for name in ("replace", "rename", "unlink"):
        guard(os, name, needs_it_closed=True)
    guard(Path, "read_bytes", needs_it_closed=False)
    yield
    assert tries


def test_a_search_and_a_run_finish_and_show_as_done():
    project = Project.from_demo("penguins")
    worker.work(search := jobs.create(project, "discover", "cdnod", {}))
    assert search.status().state == "done" and load_editor(project).current.graph.nodes
    worker.work(training := jobs.create(project, "train", "gdan", {"steps": 20, "preset": "quick"}))
    assert training.status().state == "done" and Run(training).result().comparisons["Chinstrap"].rows == 68
    housekeeping.delete_run(housekeeping.copy_run(Run(training)))
    assert runs_of(project) == [Run(training)]


def test_a_project_is_copied_handed_out_and_deleted():
    project = Project.from_demo("penguins")
    copy = housekeeping.copied(project)
    pupils = classroom.own_copy(classroom.hand_out(project), "ann")
    classroom.withdraw(project)
    assert classroom.handout_of(project) is None
    housekeeping.delete(project)
    assert not project.folder.exists() and set(Project.recent(None)) == {copy, pupils}
    assert len(copy.data().X) == len(pupils.data().X) == 344


def test_a_place_in_the_queue_is_given_up_while_the_clock_stands_still(monkeypatch):
    monkeypatch.setattr(queue, "capacity", lambda: 1)
    monkeypatch.setattr(queue.time, "time_ns", lambda: 1)
    with queue.turn(pytest.fail) as leave:
        leave()
        with queue.turn(pytest.fail):
            Project.from_demo("penguins")


def test_a_file_that_stays_open_is_kept_and_the_message_says_why(home, monkeypatch):
    monkeypatch.setattr(files, "_PATIENCE_SECONDS", 0.1)
    files.make_folder(home)
    files.write_bytes(path := home / "predictions.csv", b"old")
    with path.open(), pytest.raises(InputError, match="no other program has it open"):
        files.write_bytes(path, b"new")
    assert files.read_bytes(path) == b"old"
