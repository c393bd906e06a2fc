"""The θ sliders alone on a page, with long names at several widths."""

from itertools import combinations

import pytest
from playwright.sync_api import expect

from causalda_core.workflows.live.components import asset
from tests.browser.driver import visitor

pytestmark = pytest.mark.xdist_group("browser")

PLACES = {"Ashford": -0.5, "Brook": 0, "Carlow": 0.3, "Dunmore": 0.45, "Elm": 1, "Fen": 1.5}


def apart(a, b):
    return any(a[at] + a[size] <= b[at] or b[at] + b[size] <= a[at] for at, size in (("x", "width"), ("y", "height")))


def test_long_names_stay_apart_and_inside_the_card(executable, tmp_path):
    names = {f"University Teaching Hospital and Trauma Centre of {town}": at for town, at in PLACES.items()}
    marks = [{"name": name, "at": at, "colour": "red"} for name, at in names.items()]
    ends = {"first": marks[1]["name"], "second": marks[4]["name"], "low": -0.5, "high": 1.5}
    data = ends | {"title": "θ", "marks": marks, "sliders": [], "view": {"at": 0.4, "modules": {}}}
    script = "".join(asset(f"{name}.js") for name in ("track_names", "courier", "sliders"))
    script = script.replace("export default function", "function draw")
    with visitor(executable, "", tmp_path) as app:
        page = app.page
        page.set_content(
            f"<style>{asset('sliders.css')} .sliders {{ line-height: 18px }}</style>{asset('sliders.html')}"
        )
        page.add_script_tag(content=script)
        page.evaluate("data => draw({ data, parentElement: document.body })", data)
        labels = page.locator(".mark span")
        expect(labels).to_contain_text(list(PLACES))
        for width in (1280, 480):
            page.set_viewport_size({"width": width, "height": 400})
            page.evaluate("() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
            card = page.locator(".sliders").bounding_box()
            boxes = [part.bounding_box() for part in (*labels.all(), page.locator("output"))]
            assert all(apart(*pair) for pair in combinations(boxes, 2))
            assert all(card["x"] <= box["x"] <= card["x"] + card["width"] - box["width"] for box in boxes)
            assert all(box["y"] + box["height"] <= card["y"] + card["height"] for box in boxes)
        assert app.script_errors == []
