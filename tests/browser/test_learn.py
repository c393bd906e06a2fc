import pytest
from PIL import Image
from playwright.sync_api import expect

pytestmark = pytest.mark.xdist_group("browser")


def test_the_lessons_by_keyboard_through_a_link_and_into_a_project(app):
    app.page.set_viewport_size({"width": 1280, "height": 720})
    app.open("learn?lesson=3.+Discovery&step=3")
    app.button("Next").focus()
    app.page.keyboard.press("Enter")
    expect(app.text("smoking and fever look independent")).to_be_in_viewport()
    app.page.reload()
    expect(app.text("smoking and fever look independent")).to_be_visible()
    expect(app.page.locator(".js-plotly-plot .scatterlayer").first).to_be_attached()
    picture = Image.open(app.download_file("↓ PNG"))
    assert picture.width > 1500 and picture.convert("RGB").getpixel((2, 2)) == (255, 255, 255)
    assert ">infection</text>" in app.download_file("↓ SVG").read_text()

    app.tab("4. MMD")
    step, loss = app.page.locator(".player .step"), app.page.locator(".player output")
    expect(step).to_have_text("step 0")
    first = float(loss.inner_text())
    app.button("Play").click()
    expect(step).not_to_have_text("step 0")
    app.page.get_by_role("slider", name="Training step").press("End")
    app.page.get_by_role("button", name="One step back").click()
    app.page.wait_for_url("**frame=79*")
    app.page.reload()
    expect(step).to_have_text("step 395")
    assert float(loss.inner_text()) < first / 20

    app.tab("Sandbox")
    app.draw_edge("C", "A")
    app.page.reload()
    expect(app.text("CD-NOD finds every arrow")).to_be_visible()
    app.click("Open these data as a project")
    expect(app.page.locator("h1")).to_have_text("Data")
    assert ("C", "A") in app.project.manifest().true_graph.directed_edges
