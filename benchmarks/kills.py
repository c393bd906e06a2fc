"""SIGKILL for the worker or the server at random moments. Afterwards every project must open, whole."""

import argparse
import os
import random
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.sockets import Socket
from causalda_core.workspace import housekeeping, worker
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.runs.predictions import predictions_of
from causalda_core.workspace.runs.retraining import can_resume, resume
from causalda_core.workspace.runs.run import Run, runs_of
from causalda_core.workspace.server import classroom
from causalda_core.workspace.store.project import Project
from tests.browser.driver import server

SETTINGS = {"steps": 400, "random_state": 0}


def worker_of(job: jobs.Job) -> psutil.Process:
    """A process that has only just started has no command line yet."""
    for _ in range(100):
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                if str(job.folder) in child.cmdline():
                    return child
        time.sleep(0.005)
    raise RuntimeError("The worker did not start.")


def kill_a_worker(project: Project, delay: float, expected: str) -> str:
    """What became of the run. One that goes on must end with the predictions of an unbroken one."""
    run = Run(jobs.launch(jobs.create(project, "train", "gdan", SETTINGS)))
    process = worker_of(run.job)
    time.sleep(delay)
    if process.is_running():
        process.kill()
    while run.job.status().active:
        time.sleep(0.05)
    outcome = "had finished" if run.finished else "went on" if can_resume(run) else "started again"
    if not run.finished:
        assert run.job.status().state == "interrupted"
        worker.work(resume(run) if can_resume(run) else jobs.create(project, "train", "gdan", SETTINGS))
    assert predictions_of(runs_of(project)[0]).table.to_csv() == expected
    return outcome


def kill_the_server(home: Path, token: str, share: float) -> str:
    """While it copies a project for four students, which takes about four times as long as for one."""
    with server(home, "--shared") as (url, process):
        first, second, *students = (Socket(url) for _ in range(6))
        for student in (first, second, *students):
            student.query = f"copy={token}"
        first.run("train")
        length, before, drafts = second.run("train"), len(Project.recent(None)), set(home.glob("drafts/*"))
        for student in students:
            student.ask("train")
        time.sleep(share * 4 * length)
        process.kill()
    if set(home.glob("drafts/*")) - drafts:
        return "server, in the middle of a copy"
    return "server, after some copies" if len(Project.recent(None)) > before else "server, before any copy"


def require_whole(home: Path, expected: str) -> None:
    for folder in (home / "projects").iterdir():
        project = Project.open(folder.name)
        project.data()
        finished = [run for run in runs_of(project) if run.finished]
        assert finished and all(predictions_of(run).table.to_csv() == expected and run.result() for run in finished)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    kills, rng, outcomes = parser.parse_args().kills, random.Random(0), Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        home, os.environ["CAUSALDA_HOME"] = Path(folder), folder
        project, start = Project.from_demo("penguins"), time.monotonic()
        worker_of(jobs.launch(jobs.create(project, "train", "gdan", SETTINGS))).wait()
        length, expected = time.monotonic() - start, predictions_of(runs_of(project)[0]).table.to_csv()
        token = classroom.hand_out(project)
        for number in range(kills):
            if number % 2:
                outcomes[kill_the_server(home, token, rng.random())] += 1
            else:
                outcomes[
                    "worker, " + kill_a_worker(housekeeping.copied(project), rng.uniform(0, length), expected)
                ] += 1
        require_whole(home, expected)
        print(f"After {kills} kills, all {len(Project.recent(None))} projects open whole: {dict(outcomes)}")
        for kind, method, settings in (("train", "gdan", {"steps": 20_000}), ("discover", "cdnod", {"test": "kci"})):
            job = jobs.launch(jobs.create(Project.from_demo("hospitals"), kind, method, settings))
            process = worker_of(job)
            time.sleep(length)
            job.stop()
            start = time.monotonic()
            while any(home.glob("queue/*.ticket")):
                time.sleep(0.02)
            freed = time.monotonic() - start
            process.wait()
            print(
                f"A stop of {kind}: its place is free in {freed:.1f} s, and it ends in {time.monotonic() - start:.1f} s"
            )


if __name__ == "__main__":
    main()
