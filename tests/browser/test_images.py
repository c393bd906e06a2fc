"""Images in the real app. What the browser draws is compared with what the model samples."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import causalda_core as cda
from causalda_core.inspection.image_sweep import Sheet
from causalda_core.inspection.interpolation import between, prior_among
from causalda_core.workspace.runs.run import runs_of
from causalda_core.workspace.views.pretrained import READY
from tests.browser.driver import assert_shows
from tests.shapes import two_domains

pytestmark = pytest.mark.xdist_group("browser")


def test_home_plays_and_the_sheet_follows_a_drag(app):
    model = cda.load(READY["rotation"].folder / "model.cda")
    sheet = Sheet(model, model.classes_, READY["rotation"].noise)
    app.page.emulate_media(reduced_motion="no-preference")
    app.open()
    before = app.canvas(".generated")
    app.click("Pause")
    assert app.canvas(".generated") != before
    app.page.emulate_media(reduced_motion="reduce")

    app.page.mouse.move(*app.on_slider("θ"))
    app.page.mouse.down()
    for at, words in ((1.4, "40% past 45°: an extrapolation"), (0.5, "50% of the way from 0° to 45°")):
        app.page.mouse.move(*app.on_slider("θ", at), steps=4)
        expect(app.text(words)).to_be_visible()
        assert_shows(app, sheet.at(between(model, "0°", "45°", at)))
    app.page.mouse.up()
    app.page.get_by_role("switch", name="cross-fade").click()
    assert_shows(app, sheet.along("0°", "45°", np.array([0, 1])).mean(0)[:2], ".compared")

    app.page.get_by_text(READY["thickness"].title).click()
    expect(app.page.locator(".pad").first).to_be_visible()
    app.settle()
    app.click("Open as a project")
    expect(app.page.locator("h1")).to_have_text("Explore")
    expect(app.button("New noise")).to_be_visible()
    app.click("New noise")
    app.page.locator(".pad").click(position={"x": 200, "y": 110})
    expect(app.text(": an extrapolation")).to_be_visible()
    app.page.locator(".pad").click(position={"x": 80, "y": 130})
    expect(app.text(": an unseen domain")).to_be_visible()
    app.page.wait_for_timeout(600)
    app.page.reload()
    expect(app.text("θ = (")).to_be_visible()
    app.settle()
    (run,) = runs_of(app.project)
    theta, noise = run.view.read()["place"], READY["thickness"].noise + 1
    assert_shows(app, Sheet(run.model(), model.classes_, noise).at(theta))
    made = np.load(app.download_file("1,000 images at this θ"))["X"]
    where = {"theta": theta, "label_prior": prior_among(run.model().theta_, theta)}
    np.testing.assert_allclose(made, run.model().sample(1000, **where, random_state=noise)[0], atol=1e-4)


def test_from_a_zip_through_the_maker_to_predictions(app, tmp_path):
    (tmp_path / "shapes.zip").write_bytes(two_domains(45))
    app.open("data")
    app.upload(tmp_path / "shapes.zip")
    expect(app.text("Read 90 images, 16×16 grey.")).to_be_visible()
    app.settle()
    app.page.get_by_role("tab", name="Make domains").click()
    app.choose("and in", "tint")
    app.page.get_by_role("textbox", name="Amounts of rotation").fill("90")
    app.page.keyboard.press("Enter")
    app.click("Make 2 domains")
    expect(app.text("Read 90 images, 16×16 colour.")).to_be_visible()

    app.go("Graph")
    expect(app.text("Pixels do not cause each other")).to_be_visible()
    app.page.get_by_role("link", name="Next: train").click()
    app.train(steps=60)
    expect(app.page.locator(".st-key-samples img")).to_have_count(2, timeout=90_000)
    app.await_training()

    app.go("Explore")
    model = runs_of(app.project)[0].model()
    app.slide("θ", 0.8)
    assert_shows(app, Sheet(model, model.classes_, 0).at(between(model, *model.domains_, 0.8)))
    assert Image.open(app.download_file("Animated GIF")).n_frames > 30
    app.go("Evaluate")
    predictions = app.download("Download predictions")
    assert (
        set(predictions.domain) == {"90°, hue 200"} and (predictions.predicted_label == predictions.label).mean() > 0.8
    )
