"""A run as a page on which θ slides. With ``real``, it also shows the two domains' real data."""

from dataclasses import replace

from causalda_core.models.protocols import ImageGenerator
from causalda_core.workflows.live import page
from causalda_core.workflows.live.sweep import Sweep
from causalda_core.workflows.live.table_scene import TableScene
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.views.explore import real_rows
from causalda_core.workspace.views.images import sweep_of


def of_run(run: Run, first: str, second: str, title: str = "", caption: str = "", real: bool = False) -> page.LivePage:
    if isinstance(run.model(), ImageGenerator):
        return of_sweep(sweep_of(run, first, second), title, caption, real)
    rows = [real_rows(run)[run.job.data().domain == name] for name in (first, second)] if real else None
    return page.of_a_table(TableScene(run.model(), first, second, rows), title, caption)


def of_sweep(sweep: Sweep, title: str, caption: str, real: bool) -> page.LivePage:
    return page.of_images(sweep if real else replace(sweep, data=None), title, caption)
