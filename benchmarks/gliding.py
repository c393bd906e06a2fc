"""How smoothly do real rows glide with the slider? ``python -m benchmarks.gliding``, in headless Chromium."""

import os
import tempfile
from pathlib import Path

from benchmarks.frames import RATES, start_counting
from causalda_core.workspace import worker
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.store.project import Project
from tests.browser import chromium
from tests.browser.driver import server, visitor


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ["CAUSALDA_HOME"] = home
        project = Project.from_demo("hospitals")
        worker.work(jobs.create(project, "train", "gdan", {"random_state": 0}))
        with server(Path(home)) as (url, _), visitor(chromium.find(), url, Path(home)) as app:
            app.open(f"explore?project={project.id}")
            app.tab("Two columns together")
            start_counting(app.page, "glide")
            app.page.wait_for_timeout(1500)
            at_rest = app.page.evaluate(RATES)[0]
            app.page.mouse.move(*app.on_slider("θ"))
            app.page.mouse.down()
            ends = [app.on_slider("θ", at) for at in (1.4, -0.4, 1.4)]
            start_counting(app.page, "glide")
            for end in ends:
                app.page.mouse.move(*end, steps=60)
            frames, fresh = app.page.evaluate(RATES)
            print(f"During a drag: {fresh:.0f} new pictures in {frames:.0f} frames a second. At rest: {at_rest:.0f}.")


if __name__ == "__main__":
    main()
