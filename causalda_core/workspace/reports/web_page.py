"""A run as a page on which θ slides. With ``real``, it also shows the two domains' real data."""

from dataclasses import replace

from causalda_core.models.protocols import ImageGenerator
from causalda_core.names import spelling
from causalda_core.workflows.live import page
from causalda_core.workflows.live.table_scene import TableScene
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.views.explore import real_rows
from causalda_core.workspace.views.images import sweep_of


def of_run(run: Run, first: str, second: str, title: str = "", caption: str = "", real: bool = False) -> page.LivePage:
    if isinstance(run.model(), ImageGenerator):
        chosen = run.view.get("classes", ())
        classes = tuple(name for name in run.model().schema_.label.categories if spelling(name) in chosen)
        sweep = sweep_of(run, first, second, classes)
        return page.of_images(sweep if real else replace(sweep, data=None), title, caption)
    rows = [real_rows(run)[run.job.data().domain == name] for name in (first, second)] if real else None
    return page.of_a_table(TableScene(run.model(), first, second, rows), title, caption)
