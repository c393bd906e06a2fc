"""The exported page, the drawing board and the tints: ``python -m benchmarks.exported [PART...]``"""

import colorsys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

import causalda_core as cda
from benchmarks.live import drag_rates
from benchmarks.tasks import data_folder, run_parts
from causalda_core.datasets import domain_maker
from causalda_core.datasets.image_factors import FACTORS
from causalda_core.datasets.simulation import hospital_study
from causalda_core.inspection.curves import Axis
from causalda_core.inspection.image_sweep import Sheet
from causalda_core.inspection.interpolation import between
from causalda_core.plots.sheets import tiled
from causalda_core.workflows.live.sliders import WHOLE, Positions
from causalda_core.workspace.views.pretrained import READY, READY_TABLE
from tests.browser import chromium
from tests.browser.driver import App, server, visitor

_SETTINGS, _ROWS = 12, 6000
_MIDDLE = slice(7, -7)
"""The quantiles from 5% to 95%."""
_SHOWN = "({ curves }) => curves.data.now"
_TIME_THE_PEN = """board => board.addEventListener('pointerup', async ({ timeStamp }) => {
    const readings = [...board.getRootNode().querySelectorAll('.reading b')];
    window.read = (async () => {
        do await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
        while (readings.some((reading) => reading.textContent === '–'));
        return performance.now() - timeStamp;
    })();
})"""
_DIGITS = {
    "1": [(0.5, 0.15), (0.5, 0.85)],
    "2": [(0.27, 0.3), (0.4, 0.17), (0.62, 0.18), (0.68, 0.38), (0.28, 0.82), (0.76, 0.82)],
    "4": [(0.35, 0.15), (0.25, 0.55), (0.75, 0.55), (0.63, 0.55), (0.65, 0.18), (0.6, 0.88)],
    "7": [(0.2, 0.25), (0.75, 0.25), (0.45, 0.85)],
}


@contextmanager
def opened(model: Any, title: str, **settings: Any) -> Iterator[App]:
    with tempfile.TemporaryDirectory() as folder, visitor(chromium.find(), "", Path(folder)) as app:
        cda.live_page(model, **settings).save(path := Path(folder) / "demo.html")
        app.page.goto(path.as_uri())
        app.page.wait_for_timeout(1000)
        yield app
        print(f"  {title}: {path.stat().st_size / 1e6:.2f} MB; hosts asked: {len(app.hosts - {None})}")


def images(data: Path, seeds: int) -> None:
    """The error is the mean difference in a pixel, at half size and from 0 to 1, at random places on the slider."""
    for demo in READY.values():
        model, errors = cda.load(demo.folder / "model.cda"), []
        ends = model.domains_[0], model.domains_[-1]
        with opened(model, demo.title, between=ends) as app:
            for at in np.random.default_rng(0).uniform(-0.5, 1.5, _SETTINGS).round(2):
                app.page.get_by_role("slider", name="θ").fill(f"{at:g}")
                wanted = tiled(Sheet(model, model.classes_, 0).at(between(model, *ends, at))).convert("RGB")
                size = wanted.width // 2, wanted.height // 2
                pair = [
                    np.asarray(p.resize(size, Image.Resampling.BOX)) / 255 for p in (app.canvas(".generated"), wanted)
                ]
                errors.append(np.abs(pair[0] - pair[1]).mean())
            print(f"Pixels off by {np.mean(errors):.3f}, and at most {max(errors):.3f}.", end=" ")
            print(drag_rates(app, app.on_slider("θ", -0.4), app.on_slider("θ", 1.4)))


def _table_models(data: Path) -> Iterator[tuple[str, Any]]:
    yield "penguins", cda.load(READY_TABLE.folder / "model.cda")
    frame = hospital_study().frame.rename(columns={"disease": "label", "hospital": "domain"})
    tables = {"hospitals": frame} | {
        name: pd.read_csv(data_folder(data, "shifts") / f"{name}.csv") for name in ("wine", "wifi")
    }
    for name, table in tables.items():
        y = table.label.mask(table.domain == table.domain.iloc[-1])
        yield name, cda.CGDAN(random_state=0).fit(table.drop(columns=["label", "domain"]), y, table.domain)


def tables(data: Path, seeds: int) -> None:
    """A curve's error is its quantiles' mean distance from those of `sample`, in the column's standard deviations."""
    rng = np.random.default_rng(0)
    for name, model in _table_models(data):
        with opened(model, name) as app:
            layout = app.page.evaluate("JSON.parse(document.getElementById('scene').textContent).sliders")
            titles = {WHOLE: layout["title"]} | {part["key"]: part["title"] for part in layout["sliders"]}
            start = Positions(model, layout["first"], layout["second"])
            errors: dict[str, list[float]] = {"main slider": [], "all sliders": []}
            for turn in range(2 * _SETTINGS):
                position, kind = start, list(errors)[turn % 2]
                for key in list(titles)[: None if turn % 2 else 1]:
                    at = round(rng.uniform(0.03, 0.97), 2)
                    app.page.get_by_role("slider", name=titles[key], exact=True).fill(f"{at:g}")
                    position = position.sliding(key, at)
                rows = position.rows(_ROWS)
                for column, shown in app.page.locator(".curves").evaluate(_SHOWN).items():
                    if len(shown) > 20:
                        off = np.subtract(shown, Axis(column).summary(rows[column]))[_MIDDLE]
                        errors[kind].append(np.abs(off).mean() / rows[column].std())
            print(*(f"{kind}: {np.mean(own):.3f}, at most {max(own):.3f}." for kind, own in errors.items()), end=" ")
            ends = [app.on_slider(titles[WHOLE], at) for at in (-0.4, 1.4)]
            print(f"{len(titles)} sliders:", drag_rates(app, ends[0], ends[1], "curves"))


def drawing(data: Path, seeds: int) -> None:
    """From lifting the pen to the frame that shows both readings. The first drawing also fetches the networks."""
    with (
        tempfile.TemporaryDirectory() as home,
        server(Path(home)) as (url, _),
        visitor(chromium.find(), url, Path(home)) as app,
    ):
        app.open()
        app.page.locator(".board").evaluate(_TIME_THE_PEN)
        for digit, stroke in _DIGITS.items():
            app.slide("θ", 0)
            app.draw(stroke)
            seconds, said = app.page.evaluate("window.read") / 1000, []
            for at in (0, 1, 1.5):
                app.slide("θ", at)
                said.append("/".join(app.page.locator(".reading b").all_inner_texts()))
            print(f"A {digit}: {seconds:.2f} s. Adapted/source only at 0°, 45° and 68°: {', '.join(said)}")
            app.click("Clear")


def tint(data: Path, seeds: int) -> None:
    """The saturation of the mean generated colour, between the domain maker's default tints of MNIST's digits."""
    table = cda.read_images(domain_maker.make_domains(domain_maker.bundled("mnist"), {"tint": FACTORS["tint"].usual}))
    y = table.frame.label.mask(table.frame.domain == table.frame.domain.iloc[-1])
    model, found = cda.GDAN(random_state=0).fit(table.images, y, table.frame.domain), []
    for at in (0, 0.5, 1):
        made = model.sample(1000, theta=between(model, model.domains_[0], model.domains_[1], at), random_state=0)[0]
        found.append(colorsys.rgb_to_hsv(*made.mean((0, 1, 2))))
    hue, saturation, _ = np.array(found).T
    print(
        f"Hues {(360 * hue).round()}. Half way, {saturation[1] / saturation[::2].mean():.2f} of the ends' saturation."
    )


if __name__ == "__main__":
    run_parts(__doc__, images, tables, drawing, tint, seeds=1)
