import math
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.kills import worker_of
from causalda_core import InputError
from causalda_core.evaluation.score_targets import evaluate
from causalda_core.workspace import housekeeping, worker
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.jobs import queue
from causalda_core.workspace.runs.retraining import resume
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.runs.state import describe_runs, outdated_by
from causalda_core.workspace.store.editor import editing, load_editor
from causalda_core.workspace.store.project import Project


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "still waiting"
        time.sleep(0.1)


@pytest.fixture
def project():
    return Project.from_demo("penguins")


def test_a_run_trains_the_graph_it_was_given_and_goes_out_of_date_with_it(project):
    worker.work(jobs.create(project, "discover", "cdnod", {}))
    graph = load_editor(project).current.graph
    run = Run(jobs.create(project, "train", "cgdan", {"steps": 48, "random_state": 0, "preset": "quick"}, graph))
    worker.work(run.job)
    assert run.job.status().state == "done" and run.model().graph_ == graph
    assert [step for step, _ in run.job.status().history["target_mmd"]] == [24, 36, 48]
    assert run.result().comparisons["Chinstrap"].rows == 68 and outdated_by(run) is None
    with editing(project) as editor:
        editor.change(graph.remove_edge(*graph.directed_edges[0]))
    assert describe_runs([run]).state.item() == "done, but the graph changed"


def test_a_job_that_cannot_be_done_says_why(project):
    job = jobs.create(project, "discover", "cdnod", {"alpha": 7})
    worker.work(job)
    assert job.status().state == "failed" and "alpha" in job.status().error


def test_a_killed_worker_is_seen_to_be_gone_and_frees_the_project(project):
    job = jobs.launch(jobs.create(project, "train", "gdan", {"steps": 20_000, "preset": "quick"}))
    process = worker_of(job)
    try:
        wait_for(lambda: job.status().state == "running")
        with pytest.raises(InputError, match="already has a job"):
            jobs.create(project, "discover", "pc", {})
    finally:
        process.kill()
    wait_for(lambda: job.status().state == "interrupted")
    after = jobs.create(project, "discover", "pc", {})
    worker.work(after)
    assert after.status().state == "done"


def test_a_job_waits_for_its_turn_and_can_be_stopped_there(project, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {0, 1}, raising=False)
    job = jobs.create(project, "discover", "cdnod", {})
    waiting = threading.Thread(target=worker.work, args=[job])
    with queue.turn(lambda place: None):
        waiting.start()
        wait_for(lambda: job.status().state == "queued")
        assert "number 1 in the queue" in job.status().stage
        job.stop()
        waiting.join()
    assert job.status().state == "stopped" and load_editor(project).current is None


def test_a_stopped_search_gives_up_its_place_and_ends_even_within_a_long_test(project, home):
    job = jobs.launch(jobs.create(Project.from_demo("hospitals"), "discover", "cdnod", {"test": "kci"}))
    wait_for(lambda: job.status().state == "running")
    job.stop()
    wait_for(lambda: job.status().state == "stopped")
    assert not any(home.glob("queue/*.ticket"))


@pytest.mark.slow
def test_projects_open_whole_after_kills_in_the_middle_of_writing(project, home):
    """The child does what the server does for a click, over and over."""
    script = f"""
from causalda_core.workspace import housekeeping
from causalda_core.workspace.store.project import Project
from tests.projects import set_operations
project = Project.open({project.id!r})
print(flush=True)
for turn in range(10**6):
    set_operations(project, [{{"do": "ranges", "column": "year", "cuts": [turn], "name": "era"}}])
    housekeeping.delete(housekeeping.copied(project))
"""
    for delay in np.random.default_rng(0).uniform(0, 0.3, 3):
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as child:
            child.stdout.readline()
            time.sleep(delay)
            child.kill()
        assert child.returncode == -signal.SIGKILL
        assert all(len(Project.open(folder.name).data().X) == 344 for folder in (home / "projects").iterdir())


def worked_until(job, last_step, monkeypatch, ending=jobs.Job.stop):
    """Do a job in this process, and call ``ending`` on it at a step."""
    report = worker.Monitor.__call__

    def watching(monitor, step):
        if step.done == last_step:
            ending(job)
        return report(monitor, step)

    with monkeypatch.context() as patched:
        patched.setattr(worker.Monitor, "__call__", watching)
        worker.work(job)
    return Run(job)


@pytest.mark.slow
def test_the_losses_reach_back_to_the_start_after_stops_and_a_crash(project, monkeypatch):
    def crash(job):
        raise MemoryError

    def new_job():
        return jobs.create(project, "train", "gdan", {"steps": 120, "random_state": 0, "preset": "quick"})

    unbroken = worked_until(new_job(), None, monkeypatch).job.status().history
    first = worked_until(new_job(), 24, monkeypatch)
    never_began = resume(first)
    never_began.report(replace(never_began.status(), state="interrupted"))
    second = worked_until(resume(Run(never_began)), 48, monkeypatch)
    monkeypatch.setattr("causalda_core.models.tabular.generator.checkpoints._EVERY_SECONDS", math.inf)
    crashed = worked_until(resume(second), 90, monkeypatch, crash)
    assert crashed.job.status().history["likelihood"][-1][0] == 84  # past its checkpoint, which is at 48
    housekeeping.delete_run(first)
    worker.work(last := resume(crashed))
    assert last.status().history == unbroken and unbroken["likelihood"][0][0] == 12


def test_a_stopped_model_can_be_used_before_it_is_scored(project, monkeypatch):
    run, seen = Run(jobs.create(project, "train", "gdan", {"steps": 500, "random_state": 0, "preset": "quick"})), []

    def scoring(*arguments):
        seen.append((run.finished, run.result().scored, run.model().steps_, describe_runs([run]).score.item()))
        return evaluate(*arguments)

    monkeypatch.setattr("causalda_core.workflows.train.evaluate", scoring)
    worked_until(run.job, 24, monkeypatch)
    assert seen == [(True, False, 24, "being scored")]
    assert run.result().scored and run.result().stopped and run.result().comparisons["Chinstrap"].rows == 68


@pytest.mark.slow
def test_a_crash_while_scoring_keeps_the_model_and_going_on_scores_it(project, monkeypatch):
    run, seen = Run(jobs.create(project, "train", "gdan", {"steps": 24, "random_state": 0, "preset": "quick"})), []

    def scoring(*arguments):
        seen.append(run.finished)
        raise MemoryError

    with monkeypatch.context() as patched:
        patched.setattr("causalda_core.workflows.train.evaluate", scoring)
        worker.work(run.job)
    assert seen == [False] and run.finished and describe_runs([run]).score.item() == "not scored"
    worker.work(again := resume(run))
    assert Run(again).result().comparisons and Run(again).model().theta_.equals(run.model().theta_)
    assert again.status().history == run.job.status().history
