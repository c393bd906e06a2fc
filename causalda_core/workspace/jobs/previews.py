"""A training job's sample sheets, one PNG for each domain. The worker writes them, and pages read them."""

import numpy as np

from causalda_core import files
from causalda_core.workspace.jobs.job import Job


def write(job: Job, samples: np.ndarray) -> None:
    """``samples`` has the shape (domains, classes, styles, h, w, c)."""
    # Here, so that a worker that waits in the queue stays small.
    from causalda_core.plots import sheets

    for index, tiles in enumerate(samples.swapaxes(1, 2)):
        files.write_bytes(job.folder / f"preview-{index}.png", sheets.png(sheets.tiled(tiles, 56)))


def read(job: Job) -> dict[str, bytes]:
    """Each domain's latest sheet. Empty until the first is there."""
    domain = job.data().domain
    assert domain is not None
    paths = {name: job.folder / f"preview-{index}.png" for index, name in enumerate(domain.unique())}
    return {name: files.read_bytes(path) for name, path in paths.items() if path.exists()}
