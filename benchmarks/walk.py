"""The whole walk through the app on the three WiFi periods: how long does the user wait, and in how much memory?

Run it as ``python -m benchmarks.walk``. The clock runs from the first visit to the last download, so it
includes the mouse's own time. Memory is the resident total of the server and its workers.
"""

import argparse
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from playwright.sync_api import expect

from benchmarks.tasks import DATA
from causalda_core.data.roles import Roles
from causalda_core.workspace.store.editor import load_editor
from tests.browser import chromium
from tests.browser.driver import App, server, visitor

BUDGET_SECONDS = 180
BUDGET_BYTES = 2e9


@contextmanager
def peak_memory(pid: int) -> Iterator[list[int]]:
    peak, finished = [0], threading.Event()

    def watch() -> None:
        root = psutil.Process(pid)
        while not finished.wait(0.25):
            with suppress(psutil.NoSuchProcess):
                peak[0] = max(peak[0], sum(part.memory_info().rss for part in (root, *root.children(recursive=True))))

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield peak
    finally:
        finished.set()
        thread.join()


def walk(app: App, file: Path) -> Iterator[str]:
    """Do each step, and yield its name once it is done."""
    app.open("data")
    app.upload(file)
    expect(app.text("Next: find the causal graph")).to_be_attached()
    app.settle()
    assert app.project.manifest().roles == Roles("position", "period", ("t3",))
    yield "upload"
    app.go("Graph")
    app.discover()
    yield "discover"
    version = load_editor(app.project).current
    assert version is not None
    graph, blanket = version.graph, version.graph.markov_blanket()
    joined = {frozenset(edge) for edge in (*graph.directed_edges, *graph.undirected_edges)}
    leaves = [node for node in blanket if not graph.children(node)]
    app.draw_edge(*next((a, b) for b in leaves for a in blanket if a != b and {a, b} not in joined))
    edge = next(
        (a, b)
        for a, b in graph.directed_edges
        if b in blanket and a in blanket and set(graph.parents(b)) <= {a, graph.label}
    )
    app.select_edge(*edge)
    app.click("Reverse")
    assert load_editor(app.project).cursor == 2
    yield "edit"
    app.go("Train")
    app.click("Train")
    app.await_training()
    yield "train"
    app.go("Explore")
    app.slide("θ, all changing modules", 0.8)
    yield "explore"
    app.go("Evaluate")
    predictions = app.download("Download predictions")
    print(app.text("Adapting").inner_text().replace("\u2060", ""))
    print(f"Within 3 m: {((predictions.predicted_position - predictions.position).abs() <= 3).mean():.1%}")
    yield "evaluate"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA / "wifi", help="the folder of the WiFi files")
    parser.add_argument("--screenshots", type=Path, help="a folder for a picture of each step")
    parser.add_argument("--dark", action="store_true")
    options = parser.parse_args()
    seconds = {}
    with (
        tempfile.TemporaryDirectory() as home,
        server(Path(home)) as (url, process),
        peak_memory(process.pid) as peak,
        visitor(chromium.find(), url, Path(home), "dark" if options.dark else "light", height=1150) as app,
    ):
        start = time.monotonic()
        for step in walk(app, options.data / "periods.csv"):
            seconds[step] = time.monotonic() - start
            if options.screenshots:
                app.page.wait_for_timeout(1000)
                app.page.screenshot(path=options.screenshots / f"{step}.png")
            start = time.monotonic()
    total = sum(seconds.values())
    for step, taken in seconds.items():
        print(f"{step:<10}{taken:6.1f} s{taken / total:6.0%}")
    print(f"In all {total:.0f} s, {total / BUDGET_SECONDS:.2f} of the 3-minute budget.")
    print(f"At most {peak[0] / 1e9:.2f} GB, {peak[0] / BUDGET_BYTES:.2f} of the 2 GB budget.")


if __name__ == "__main__":
    main()
