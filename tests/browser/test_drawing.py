"""A user's own drawing on Home, and the sliders that are named after factors."""

import numpy as np
import pytest
import torch
from PIL import Image, ImageOps
from playwright.sync_api import expect

import causalda_core as cda
from causalda_core.datasets.domain_maker import bundled
from causalda_core.inspection.image_sweep import Sheet
from causalda_core.workspace.views.pretrained import READY
from tests.browser.driver import assert_shows

pytestmark = pytest.mark.xdist_group("browser")
SEVEN = [(0.2, 0.25), (0.75, 0.25), (0.45, 0.85)]


def readings(app):
    app.settle()
    return [app.page.locator(f".{name} b").inner_text() for name in ("adapted", "sourceOnly")]


def test_a_drawn_digit_turns_with_theta_and_only_the_adapted_predictor_holds(app):
    model = cda.load(READY["rotation"].folder / "model.cda")
    app.open()
    app.draw(SEVEN)
    assert readings(app) == ["7", "7"]
    upright = np.asarray(app.canvas(".moved").convert("L"))
    app.slide("θ", 1)
    adapted, source_only = readings(app)
    assert adapted == "7" != source_only
    turned = np.asarray(app.canvas(".moved").convert("L"))
    expected = model.translate(upright[None], domain="0°", to="45°")[0]
    assert np.corrcoef(turned.ravel(), expected.ravel())[0, 1] > 0.97
    sure = float(app.page.locator(".adapted meter").get_attribute("value"))
    smoothed = model.image_networks_.predictor(turned[None, :, :, None], torch.tensor([model.schema_.index_of("45°")]))
    assert sure == pytest.approx(float(smoothed.max()), abs=0.02)
    app.click("Clear")
    assert readings(app) == ["–", "–"]


def test_a_photo_of_dark_ink_on_wide_paper_is_read_and_another_file_is_refused(app, tmp_path):
    digits = bundled("mnist")
    three = Image.fromarray(digits.pixels[digits.labels == 3][0, :, :, 0]).resize((280, 280))
    paper = Image.new("L", (900, 500))
    paper.paste(three, (500, 60))
    ImageOps.colorize(paper, "#d8d2c0", "#203070").save(tmp_path / "three.jpg")
    (tmp_path / "three.txt").write_text("3")
    app.open()
    app.page.locator(".drawing input").set_input_files(tmp_path / "three.txt")
    expect(app.text("no picture that this browser can read")).to_be_visible()
    app.page.locator(".drawing input").set_input_files(tmp_path / "three.jpg")
    assert readings(app) == ["3", "3"]


def test_each_factor_has_a_slider_and_the_drawing_thickens_with_its_own(app):
    demo = READY["thickness"]
    model = cda.load(demo.folder / "model.cda")
    app.open()
    app.page.get_by_text(demo.title).click()
    expect(app.page.get_by_role("slider", name="Thickness")).to_be_visible()
    app.settle()
    app.draw(SEVEN)
    thin = np.mean(app.canvas(".moved"))
    app.slide("Thickness", 1)
    assert_shows(app, Sheet(model, model.classes_, demo.noise).at(model.theta_of("0°, +1.5 px")), within=0.3)
    assert np.mean(app.canvas(".moved")) > 1.3 * thin and readings(app)[0] == "7"
    app.slide("Rotation", 1)
    assert_shows(app, Sheet(model, model.classes_, demo.noise).at(model.theta_of("45°, +1.5 px")), within=0.3)
