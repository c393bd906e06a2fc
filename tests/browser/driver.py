"""The real server in a real browser, driven with the mouse. Tests and the walk benchmark share this."""

import base64
import io
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlparse

import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import Locator, Page, expect, sync_playwright

from causalda_core.plots.sheets import tiled
from causalda_core.workspace.store.project import Project

JOB_MS = 240_000
_COMMAND = (sys.executable, "-m", "causalda_core.cli")
_TO_THE_MIDDLE = "element => element.scrollIntoView({ block: 'center' })"  # clear of the page's header
expect.set_options(timeout=30_000)


@contextmanager
def server(home: Path, *flags: str, command: Sequence[str] = _COMMAND) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    """Start ``causalda app`` from a folder outside the checkout, and give its address."""
    port = free_port()
    home.mkdir(parents=True, exist_ok=True)
    with (home / "server.log").open("ab") as log:
        process = subprocess.Popen(
            [*command, "app", "--port", str(port), *flags],
            cwd=home,
            env=os.environ | {"CAUSALDA_HOME": str(home), "STREAMLIT_SERVER_HEADLESS": "true"},
            stdout=log,
            stderr=log,
        )
    try:
        await_port(port, process, home / "server.log")
        yield f"http://localhost:{port}", process
    finally:
        process.terminate()
        process.wait()


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def await_port(port: int, process: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + 60
    while not _listens(port):
        assert process.poll() is None and time.monotonic() < deadline, log.read_text()
        time.sleep(0.2)


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def visitor(chromium: str | None, url: str, home: Path, scheme: str = "light", height: int = 900) -> Iterator["App"]:
    """A browser for which no host but this machine exists."""
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost", "--no-proxy-server", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[*offline, "--disable-gpu"])
        dark = scheme == "dark"
        page = browser.new_page(viewport={"width": 1280, "height": height}, color_scheme="dark" if dark else "light")
        page.emulate_media(reduced_motion="reduce")  # or Home would play, and take a core
        yield App(page, url, home)
        browser.close()


class App:
    def __init__(self, page: Page, url: str, home: Path) -> None:
        self.page, self.url, self.home = page, url, home
        self.hosts: set[str | None] = set()
        self.script_errors: list[str] = []
        page.on("request", lambda request: self.hosts.add(urlparse(request.url).hostname))
        page.on("pageerror", lambda error: self.script_errors.append(str(error)))

    @property
    def project(self) -> Project:
        return Project(self.home / "projects" / parse_qs(urlparse(self.page.url).query)["project"][0])

    def settle(self) -> None:
        """Wait until the server has answered everything, and check that the page shows no exception."""
        for _ in range(2):
            self.page.wait_for_timeout(150)
            expect(self.page.locator('[data-test-script-state="notRunning"]')).to_be_attached()
            expect(
                self.page.locator('.editor[aria-busy="true"], .sliders[aria-busy="true"], .sweep[aria-busy="true"]')
            ).to_have_count(0)
        expect(self.page.get_by_test_id("stException")).to_have_count(0)

    def text(self, words: str) -> Locator:
        return self.page.get_by_text(words).filter(visible=True).first

    def open(self, path: str = "") -> None:
        self.page.goto(f"{self.url}/{path}")
        expect(self.page.locator("h1")).to_be_visible()
        self.settle()

    def go(self, title: str) -> None:
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
        expect(self.page.locator("h1")).to_have_text("Predict where you have no labels" if title == "Home" else title)
        self.settle()

    def click(self, name: str) -> None:
        self.button(name).click()
        self.settle()

    def button(self, name: str) -> Locator:
        label = self.page.get_by_text(name, exact=True)
        ours = self.page.get_by_role("button").and_(self.page.locator(':not([data-testid="stBaseButton-header"])'))
        return ours.filter(has=label, visible=True).first

    def upload(self, *paths: Path) -> None:
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_test_id("stFileUploaderDropzone").locator("button").filter(visible=True).first.click()
        chooser.value.set_files(list(paths))

    def choose(self, label: str, option: str) -> None:
        box = self.page.get_by_role("combobox", name=label)
        box.evaluate(_TO_THE_MIDDLE)
        self.settle()  # a scroll that ends after the click would close the list again
        box.click()
        self.page.get_by_role("option", name=option, exact=True).click()
        self.settle()

    def download(self, name: str) -> pd.DataFrame:
        return pd.read_csv(self.download_file(name))

    def download_file(self, name: str) -> Path:
        with self.page.expect_download() as download:
            self.button(name).click()
        return download.value.path()

    def discover(self) -> None:
        self.click("Discover the graph")
        expect(self.page.locator(".canvas canvas")).to_be_visible(timeout=JOB_MS)
        expect(self.button("Discover again")).to_be_enabled()
        self.settle()

    def train(self, steps: int) -> None:
        self.click("Expert settings")
        self.page.get_by_role("spinbutton", name="Steps").fill(str(steps))
        self.page.keyboard.press("Enter")
        self.settle()
        self.page.keyboard.press("Escape")
        self.click("Train")

    def await_training(self) -> None:
        expect(self.text("Training finished.")).to_be_visible(timeout=JOB_MS)
        self.settle()

    # The canvas. The page is only asked where things are; the mouse does the rest.

    def spot(self, node: str) -> tuple[float, float]:
        return self._on_screen("network.getPosition(`node:${names[0]}`)", node)

    def _on_screen(self, point: str, *names: str) -> tuple[float, float]:
        self.page.locator(".editor").evaluate(_TO_THE_MIDDLE)
        x, y = self.page.locator(".editor").evaluate(
            f"""({{ editor: {{ network, canvas }} }}, names) => {{
                const {{ x, y }} = network.canvasToDOM({point});
                const box = canvas.getBoundingClientRect();
                return [box.left + x, box.top + y];
            }}""",
            list(names),
        )
        return x, y

    def drawn_edges(self) -> set[str]:
        """What the canvas shows at this moment, as "a -> b", "a -- b" or "a <-> b"."""
        sign = "e.arrows.from ? '<->' : e.arrows.to.enabled ? '->' : '--'"
        script = f"e => [e.from.slice(5), {sign}, e.to.slice(5)].join(' ')"
        return set(self.page.locator(".editor").evaluate(f"({{ editor }}) => editor.edges.map({script})"))

    def tab(self, title: str) -> None:
        self.page.get_by_role("tab", name=title).click()
        self.settle()

    def drag(self, start: tuple[float, float], end: tuple[float, float]) -> None:
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=12)
        self.page.mouse.up()
        self.settle()

    def draw_edge(self, cause: str, effect: str) -> None:
        self.click("Draw an edge")
        self.drag(self.spot(cause), self.spot(effect))

    def select_edge(self, a: str, b: str) -> None:
        """Click along the edge until it is the one selected, since others may cross it."""
        for share in (0.5, 0.4, 0.6, 0.3, 0.7, 0.45, 0.55):
            ends = "network.body.edges[JSON.stringify(names.sort())].edgeType"
            self.page.mouse.click(*self._on_screen(f"{ends}.getPoint({share})", a, b))
            said = self.page.locator(".message").inner_text()
            if any(said.startswith(f"{x} {sign} {y}:") for x, y in ((a, b), (b, a)) for sign in "→–"):
                return
        raise AssertionError(f"No click selected the edge between {a} and {b}.")

    def slide(self, title: str, at: float) -> None:
        self.drag(self.on_slider(title), self.on_slider(title, at))

    def on_slider(self, title: str, at: float | None = None) -> tuple[float, float]:
        """Where a position is on the screen; by default the thumb's."""
        slider = self.page.get_by_role("slider", name=title, exact=True)
        slider.evaluate(_TO_THE_MIDDLE)
        box = slider.bounding_box()
        assert box is not None
        low, high, now = slider.evaluate("input => [+input.min, +input.max, +input.value]")
        share = ((now if at is None else at) - low) / (high - low)
        return box["x"] + 12 + (box["width"] - 24) * share, box["y"] + box["height"] / 2

    def click_on_the_map(self, domain: int) -> None:
        point = self.page.locator(".scatterlayer .trace").nth(2).locator(".point").nth(domain)
        point.evaluate(_TO_THE_MIDDLE)
        box = point.bounding_box()
        assert box is not None
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
        self.page.wait_for_timeout(200)
        self.page.mouse.down()
        self.page.mouse.up()
        expect(self.text("set on the map")).to_be_visible()
        self.settle()

    def canvas(self, selector: str) -> Image.Image:
        url = self.page.locator(selector).evaluate("canvas => canvas.toDataURL()")
        return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).convert("RGB")

    def draw(self, points: Sequence[tuple[float, float]]) -> None:
        """One stroke on the drawing board, through these shares of its width and height."""
        board = self.page.locator(".board")
        board.evaluate(_TO_THE_MIDDLE)
        box = board.bounding_box()
        assert box is not None
        for index, (x, y) in enumerate(points):
            self.page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=4)
            if not index:
                self.page.mouse.down()
        self.page.mouse.up()


def assert_shows(app: App, tiles: np.ndarray, selector: str = ".generated", within: float = 0.15) -> None:
    """The canvas is drawn larger than the images are, so both are compared a little smaller."""
    expected = tiled(tiles).convert("RGB")
    size = expected.width // 2, expected.height // 2
    shown, wanted = (
        np.asarray(image.resize(size, Image.Resampling.BOX)) / 255 for image in (app.canvas(selector), expected)
    )
    assert np.abs(shown - wanted).mean() < within * wanted.std()
