"""Thirty students on one shared server. Two train again and again in real browsers, and the rest explore.

Each follows a teacher's link to the hospitals demo with its graph and a trained C-GDAN. An explorer opens a page or a
tab every 5 to 15 seconds, and moves no slider.
The browsers and the clients run on the same cores as the server.
"""

import argparse
import os
import random
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

from benchmarks.sockets import Socket
from causalda_core.workspace import worker
from causalda_core.workspace.jobs import job
from causalda_core.workspace.server import classroom
from causalda_core.workspace.store.editor import load_editor
from causalda_core.workspace.store.project import Project
from tests.browser import chromium
from tests.browser.driver import server, visitor

EXPLORERS, TRAINERS = 28, 2
PAGES = ["", "data", "graph", "train", "explore", "explore", "evaluate"]
Timings = list[tuple[str, float]]


def prepared() -> str:
    project = Project.from_demo("hospitals")
    worker.work(job.create(project, "discover", "cdnod", {}))
    worker.work(job.create(project, "train", "cgdan", {"random_state": 0}, load_editor(project).graph))
    return classroom.hand_out(project)


def explore(url: str, token: str, seed: int, until: float) -> tuple[Timings, list[str]]:
    rng = random.Random(seed)
    time.sleep(rng.uniform(0, 30))
    socket, page = Socket(url), "data"
    socket.query = f"copy={token}"
    timings = [("the link", socket.run(page))]
    while time.monotonic() < until:
        time.sleep(rng.uniform(5, 15))
        tab = rng.choice(socket.tabs) if socket.tabs and rng.random() < 0.5 else None
        page = page if tab else rng.choice(PAGES)
        timings.append((f"{page or 'home'}: {tab[1]}" if tab else page or "home", socket.run(page, tab)))
    socket.connection.close()
    return timings, socket.errors


def train(url: str, home: Path, token: str, until: float) -> int:
    with visitor(chromium.find(), url, home) as app:
        app.open(f"train?copy={token}")
        project, runs = app.project, 0
        while time.monotonic() < until:
            app.click("Train")
            while len(job.jobs_of(project, "train")) < runs + 2 or job.active_job(project):
                app.page.wait_for_timeout(1000)
            app.await_training()
            runs += 1
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=10)
    minutes = parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as folder:
        home, os.environ["CAUSALDA_HOME"] = Path(folder), folder
        token = prepared()
        with server(home, "--shared") as (url, process), ThreadPoolExecutor(EXPLORERS + TRAINERS) as pool:
            teacher = Socket(url)
            teacher.query = f"copy={token}"
            print(f"The teacher's first look at each page: {[round(teacher.run(page), 1) for page in PAGES]} s")
            until = time.monotonic() + 60 * minutes
            explorers = [pool.submit(explore, url, token, seed, until) for seed in range(EXPLORERS)]
            trainers, memory = [pool.submit(train, url, home, token, until) for _ in range(TRAINERS)], []
            for _ in range(minutes):
                time.sleep(60)
                memory.append(round(psutil.Process(process.pid).memory_info().rss / 2**20))
            found = [explorer.result() for explorer in explorers]
            print("Runs that each trainer finished:", [trainer.result() for trainer in trainers])
        errors = [error for _, own in found for error in own]
        print(f"Errors on pages: {len(errors)} {set(errors)}")
        print("Tracebacks in the log:", (home / "server.log").read_text().count("Traceback"))
    by_page = defaultdict(list)
    for page, seconds in (pair for timings, _ in found for pair in timings):
        by_page[page].append(seconds)
    for page, own in sorted(by_page.items()):
        print(f"  {page}: {len(own)} runs, median {np.median(own):.2f} s, longest {max(own):.1f} s")
    times = np.concatenate(list(by_page.values()))
    print(f"{len(times)} page runs: {np.mean(times < 2):.1%} under 2 s (goal: 95%); median {np.median(times):.2f} s")
    print(f"The server's memory by minute, in MB: {memory}")


if __name__ == "__main__":
    main()
