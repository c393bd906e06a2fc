"""The exported page, opened from disk. What it draws is compared with what the model samples."""

import numpy as np
import pytest
from playwright.sync_api import expect

import causalda_core as cda
from causalda_core.datasets import domain_maker
from causalda_core.inspection.image_sweep import Sheet
from causalda_core.inspection.interpolation import between
from causalda_core.workflows.live.sliders import Positions, part_sliders
from causalda_core.workspace.runs.run import runs_of
from tests.browser.driver import assert_shows, visitor

pytestmark = pytest.mark.xdist_group("browser")
ODD = "</script><img src=x onerror=alert(1)> {{ 7 * 7 }}"


def test_a_table_shared_from_the_app_follows_its_sliders_with_no_server(app, tmp_path):
    app.open()
    app.click("Explore it, trained")
    expect(app.page.locator("h1")).to_have_text("Explore")
    model = runs_of(app.project)[0].model()
    app.click("Share as a web page")
    app.page.get_by_role("textbox", name="Title").fill(ODD)
    app.page.get_by_role("textbox", name="Caption").fill("Typed, and not yet sent")
    (page := tmp_path / "demo.html").write_bytes(app.download_file("Download the page").read_bytes())
    app.page.keyboard.press("Escape")
    app.go("Evaluate")
    (report := tmp_path / "report.html").write_bytes(app.download_file("Download the report").read_bytes())

    app.hosts.clear()
    app.page.set_viewport_size({"width": 360, "height": 740})
    app.page.goto(page.as_uri())
    expect(app.page.locator("h1")).to_have_text(ODD)
    expect(app.text("Typed, and not yet sent")).to_be_visible()
    assert app.page.evaluate("document.documentElement.scrollWidth") == 360
    position = Positions(model, "Adelie", "Chinstrap")
    sliders = {f"θ of {' + '.join(nodes)}": key for key, nodes in part_sliders(position).items() if key != "label"}
    moves = [
        ("θ, all changing modules", "whole", 0.9),
        *((*pair, 0.1 + 0.6 * (i % 2)) for i, pair in enumerate(sliders.items())),
    ]
    assert len(moves) > 2
    for title, key, at in moves:
        app.page.get_by_role("slider", name=title, exact=True).fill(f"{at:g}")
        rows = (position := position.sliding(key, at)).rows(6000)
        for panel in app.page.locator(".panel[data-median]").all():
            column = rows[panel.locator("figcaption").inner_text()]
            assert float(panel.get_attribute("data-median")) == pytest.approx(column.median(), abs=0.15 * column.std())
    expect(app.page.locator(".graph [data-node]")).to_have_count(len(model.graph_.nodes))

    app.page.goto(report.as_uri())
    expect(app.page.frame_locator("iframe").get_by_text("50% of the way from Adelie to Chinstrap")).to_be_visible()
    assert app.hosts <= {None}
    app.open()


def test_tinted_images_in_a_page_of_their_own_agree_with_the_model(executable, tmp_path):
    amounts = {"rotation": (0, 45), "tint": (30, 200)}
    table = cda.read_images(domain_maker.make_domains(domain_maker.bundled("digits"), amounts))
    model = cda.GDAN(steps=40, random_state=0).fit(table.images, table.frame.label, table.frame.domain)
    cda.live_page(model).save(page := tmp_path / "demo.html")
    sheet, ends = Sheet(model, model.classes_, 0), (model.domains_[0], model.domains_[-1])
    assert sheet.tint_lines[1] is not None
    with visitor(executable, "", tmp_path) as app:
        app.page.goto(page.as_uri())
        expect(app.page.locator('.sweep[aria-busy="false"] .pad')).to_be_visible()
        for at in (0.25, 0.5):
            app.page.get_by_role("slider", name="θ").fill(str(at))
            assert_shows(app, sheet.at(between(model, *ends, at)), within=0.25)
        assert_shows(app, np.stack([sheet.at(model.theta_of(name))[0] for name in ends]), ".compared", within=0.25)
        app.button("Play").click()
        expect(app.text("50% of the way")).to_have_count(0)
        assert app.hosts <= {None} and app.script_errors == []
