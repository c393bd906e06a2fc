"""Takes the docs' screenshots by walking through the demos in a real browser: ``make screenshots``."""

import tempfile
from pathlib import Path

from tests.browser import chromium
from tests.browser.driver import App, server, visitor

IMAGES = Path(__file__).resolve().parent / "images"


def shoot(app: App, name: str, scrolled: int = 0) -> None:
    app.page.mouse.move(1270, 5)
    app.page.get_by_test_id("stMain").evaluate(f"main => main.scrollTo(0, {scrolled})")
    app.page.wait_for_timeout(1200)  # charts are drawn after the page has settled
    app.page.screenshot(path=IMAGES / f"{name}.png")


def tour(app: App) -> None:
    app.open()
    app.page.get_by_text("Turning and thickening").click()
    app.settle()
    app.click("Open as a project")
    app.draw([(0.2, 0.25), (0.75, 0.25), (0.45, 0.85)])
    shoot(app, "explore-images", scrolled=125)
    app.go("Home")
    app.click("Open this demo")
    shoot(app, "data")
    app.go("Graph")
    app.discover()
    shoot(app, "graph")
    app.go("Train")
    app.click("Train")
    app.await_training()
    shoot(app, "train", scrolled=215)
    for page in ("Explore", "Evaluate"):
        app.go(page)
        shoot(app, page.lower(), scrolled=130 * (page == "Explore"))
    app.open("learn?lesson=3.+Discovery&step=10")
    shoot(app, "learn")


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        server(Path(folder)) as (url, _),
        visitor(chromium.find(), url, Path(folder), height=800) as app,
    ):
        tour(app)


if __name__ == "__main__":
    main()
