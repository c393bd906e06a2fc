"""What Explore shows of a run on images."""

from typing import Any

from causalda_core import files
from causalda_core.inspection.image_sweep import COLUMNS
from causalda_core.settings import SEED
from causalda_core.workflows.live.readers import readers
from causalda_core.workflows.live.sweep import Sweep
from causalda_core.workspace.runs.run import READERS_FILE, Run
from causalda_core.workspace.store import tables
from causalda_core.workspace.store.caching import cached


def sweep_of(run: Run, first: str, second: str, classes: tuple[Any, ...] = ()) -> Sweep:
    """The sweep with the run's present noise. Without ``classes``, it shows the first few."""
    model, made = run.model(), tables.how_made(run.job.project.folder, run.job.request.table)
    amounts = tuple((name, tuple(values)) for name, values in made["amounts"].items()) if made else ()
    classes = classes or tuple(model.schema_.label.categories[:COLUMNS])
    return Sweep(model, run.job.data(), first, second, classes, run.view.get("noise", SEED), amounts)


@cached(4)
def scene_of(sweep: Sweep) -> dict[str, Any]:
    return sweep.for_the_browser()


@cached(2)
def readers_of(run: Run) -> dict[str, Any]:
    """The predictors that read a drawing. A run from an early release, or one that was cut short, has only its own."""
    path = run.job.folder / READERS_FILE
    return files.read_document(path, "readers") if path.exists() else readers(run.model(), None)
