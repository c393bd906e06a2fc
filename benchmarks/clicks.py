"""How soon the app answers: the imports, Home's slider, ordinary clicks, the lessons, and pages at a million rows.

A click's time runs in the browser, from the click until the server has finished and the next frame is drawn.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import Locator

from benchmarks.classroom import prepared
from benchmarks.sockets import Socket
from causalda_core.datasets.simulation import hospital_study
from causalda_core.io.containers import File
from causalda_core.lessons.catalogue import LESSONS
from causalda_core.lessons.lesson import Choice
from causalda_core.workspace import worker
from causalda_core.workspace.jobs import job
from causalda_core.workspace.store.project import Project
from tests.browser import chromium
from tests.browser.driver import App, server, visitor

TABS = {
    "Data": ["Columns", "How it was read", "Make domains or classes", "Rows"],
    "Graph": ["Check against the data", "Compare", "Edge table", "Text", "Knowledge", "Export"],
    "Train": [],
    "Explore": ["Two columns together", "Map of the domains", "Intervene", "What changed?", "Each column"],
    "Evaluate": ["Can I trust it?", "Stress test", "Add a domain", "Compare methods", "Score"],
    "Predict": [],
}
_STOPWATCH = """() => {
    window.answer = new Promise((resolve) => document.addEventListener('pointerdown', ({ timeStamp }) => {
        const app = document.querySelector('[data-test-script-state]');
        const watcher = new MutationObserver(() => {
            if (app.dataset.testScriptState !== 'notRunning') return;
            watcher.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
        });
        watcher.observe(app, { attributeFilter: ['data-test-script-state'] });
        // After a very quick run the state may never show. Then the page's last change counts.
        let changed = timeStamp;
        new MutationObserver(() => (changed = performance.now())).observe(app, { childList: true, subtree: true });
        setTimeout(() => app.dataset.testScriptState === 'notRunning' && resolve(changed - timeStamp), 8000);
    }, { once: true, capture: true }));
}"""


def imports() -> None:
    commands = {
        "import pandas": [sys.executable, "-c", "import pandas"],
        "import causalda_core": [sys.executable, "-c", "import causalda_core"],
        "causalda --help": [str(Path(sys.executable).with_name("causalda")), "--help"],
    }

    def seconds(command: list[str]) -> float:
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start

    medians = np.median([list(map(seconds, commands.values())) for _ in range(7)], axis=0)
    for name, median in zip(commands, medians, strict=True):
        print(f"{name}: {median:.2f} s, {median / medians[0]:.2f} of pandas (goal: under 1.5)")


def timed(app: App, target: Locator) -> float:
    app.page.evaluate(_STOPWATCH)
    target.click()
    seconds = app.page.evaluate("window.answer") / 1000
    app.settle()
    assert seconds > 0, f"Nothing came of a click on {target}."
    return float(seconds)


def home_slider(app: App) -> float:
    """In a browser that has nothing cached."""
    browser = app.page.context.browser
    assert browser is not None
    page, start = browser.new_page(), time.perf_counter()
    page.goto(app.url, wait_until="commit")
    page.locator(".sweep .rail input").wait_for()
    seconds = time.perf_counter() - start
    page.close()
    return seconds


def clicks(app: App) -> dict[str, float]:
    """Every page of a trained project, and its tabs."""
    found = {}
    for title, tabs in TABS.items():
        found[title] = timed(app, app.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title))
        found |= {f"{title}: {tab}": timed(app, app.page.get_by_role("tab", name=tab, exact=True)) for tab in tabs}
    return found


def lessons(app: App) -> dict[str, float]:
    """Each lesson, and each of its choices, for the first time."""
    app.open("learn?lesson=Glossary")
    time.sleep(5)  # a teacher's first sentence
    found = {}
    for tab, lesson in LESSONS.items():
        found[tab] = timed(app, app.page.get_by_role("tab", name=tab))
        for option in (o for choice in lesson.controls if isinstance(choice, Choice) for o in choice.options[1:]):
            found[f"{tab}: {option}"] = timed(
                app, app.page.get_by_test_id("stButtonGroup").get_by_text(option, exact=True)
            )
    return found


def show(title: str, seconds: dict[str, float]) -> None:
    slowest = sorted(seconds, key=seconds.__getitem__)[:-6:-1]
    print(f"{title}: median {np.median(list(seconds.values())):.2f} s of {len(seconds)}.", end=" ")
    print("Slowest:", "; ".join(f"{name} {seconds[name]:.2f}" for name in slowest))


def a_million_rows(url: str) -> None:
    project = Project.create([File("large.csv", hospital_study(rows=250_000).frame.to_csv(index=False).encode())])
    worker.work(job.create(project, "train", "gdan", {"steps": 30, "random_state": 0}))
    socket = Socket(url)
    socket.query = f"project={project.id}"
    for visit in ("first", "second"):
        show(f"A million rows, {visit} visit", {page: socket.run(page.lower()) for page in list(TABS)[:-1]})
    assert not socket.errors, socket.errors


def main() -> None:
    imports()
    with tempfile.TemporaryDirectory() as folder:
        home, os.environ["CAUSALDA_HOME"] = Path(folder), folder
        token = prepared()
        with server(home) as (url, _):
            with visitor(chromium.find(), url, home) as app:
                app.open(f"predict?copy={token}")
                show("Clicks, the first time", clicks(app))
                show("Clicks, again (goal: a median of 0.3)", clicks(app))
                show("Lessons (goal: about 2)", lessons(app))
                app.page.goto("about:blank")
                show("Home's slider (goal: 3)", {f"visit {number + 1}": home_slider(app) for number in range(5)})
            a_million_rows(url)


if __name__ == "__main__":
    main()
