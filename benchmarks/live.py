"""How live the app is on images: frames a second during a drag, and the wait for digits on the Train page.

The frame rate stands beside that of the same page at rest, and the digits are read by the judge.
"""

import io
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from torch import nn

from benchmarks import digits
from benchmarks.frames import RATES, start_counting
from benchmarks.walk import peak_memory
from causalda_core.workspace.views.pretrained import READY
from tests.browser import chromium
from tests.browser.driver import App, server, visitor

RECOGNISABLE = 80
"""The per cent of a sheet's digits that the judge must read rightly."""


def drag_rates(app: App, start: tuple[float, float], end: tuple[float, float], component: str = "sweep") -> str:
    start_counting(app.page, component)
    app.page.wait_for_timeout(1500)
    at_rest = app.page.evaluate(RATES)[0]
    app.page.mouse.move(*start)
    app.page.mouse.down()
    start_counting(app.page, component)
    for point in (end, start):
        app.page.mouse.move(*point, steps=150)
    fresh = app.page.evaluate(RATES)[1]
    app.page.mouse.up()
    return f"{fresh:.0f} new pictures a second, {fresh / at_rest:.2f} of the {at_rest:.0f} frames at rest"


def wait_for_digits(app: App, reader: nn.Module) -> str:
    app.go("Train")
    app.button("Train").click()
    start = time.monotonic()
    app.button("Stop").wait_for()
    while time.monotonic() - start < 120:
        urls = app.page.locator(".st-key-samples img").evaluate_all("images => images.map((image) => image.src)")
        answers = [app.page.request.get(url) for url in urls]
        if answers and all(answer.ok for answer in answers):
            sheets = [Image.open(io.BytesIO(answer.body())).convert("L").resize((280, 84)) for answer in answers]
            tiles = np.array(sheets).reshape(-1, 28, 10, 28).swapaxes(1, 2).reshape(-1, 28, 28)
            if digits.read_rightly(reader, tiles, np.arange(len(tiles)) % 10) >= RECOGNISABLE:
                break
        app.page.wait_for_timeout(250)
    seconds = time.monotonic() - start
    app.click("Stop")
    app.text("Stopped early").wait_for(timeout=120_000)
    return f"recognisable {seconds:.0f} s after the click on Train, {seconds / 20:.2f} of the 20 s budget"


def main() -> None:
    chosen = digits.options(__doc__)
    reader = digits.trained_judge(chosen.data, chosen.keep)
    with (
        tempfile.TemporaryDirectory() as home,
        server(Path(home)) as (url, process),
        peak_memory(process.pid) as peak,
        visitor(chromium.find(), url, Path(home)) as app,
    ):
        app.open()
        app.page.get_by_text(READY["thickness"].title).click()
        app.settle()
        box = app.page.locator(".pad").bounding_box()
        assert box is not None
        print("The pad:", drag_rates(app, (box["x"] + 20, box["y"] + 40), (box["x"] + 200, box["y"] + 180)))
        app.page.get_by_text(READY["rotation"].title).click()
        app.settle()
        app.click("Open as a project")
        app.button("New noise").wait_for()
        app.settle()
        print("The slider:", drag_rates(app, app.on_slider("θ", -0.4), app.on_slider("θ", 1.4)))
        app.page.get_by_role("switch").click()
        print("With the cross-fade:", drag_rates(app, app.on_slider("θ", -0.4), app.on_slider("θ", 1.4)))
        print("The demo's 5,000 digits:", wait_for_digits(app, reader))
        app.open("data")
        app.upload(chosen.data / "mnist.npz")
        app.text("Read 70,000 images").wait_for()
        app.settle()
        print("All of MNIST:", wait_for_digits(app, reader))
        app.go("Explore")
    print(f"The server and its workers took at most {peak[0] / 1e9:.2f} GB, {peak[0] / 3e9:.2f} of the 3 GB budget.")


if __name__ == "__main__":
    main()
