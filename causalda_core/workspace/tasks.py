"""What each kind of job does."""

from collections.abc import Callable

import causalda_core as cda
from causalda_core.progress import Progress
from causalda_core.settings import SEED
from causalda_core.workspace.editor import editing
from causalda_core.workspace.jobs import Job
from causalda_core.workspace.runs import Run

Announce = Callable[[str], None]


def discover(job: Job, progress: Progress, announce: Announce) -> None:
    request, data = job.request, job.data()
    domain = data.domain if request.method == "cdnod" else None
    graph = cda.discover(
        data.X, data.y, domain, task=data.task, random_state=SEED, progress=progress, **request.settings
    )
    with editing(job.project) as editor:
        editor.start(graph, request.fingerprint)


def train(job: Job, progress: Progress, announce: Announce) -> None:
    # Here, so that a discovery does not wait for torch.
    from causalda_core.analysis.evaluation import evaluate
    from causalda_core.models.loading import new_model

    request, data = job.request, job.data()
    model = new_model(request.method, request.graph, task=data.task, **request.settings)
    model.fit(data.inputs, data.y, data.domain, progress=progress)
    announce("Scoring beside the baselines")
    Run(job).store(model, evaluate(model, data))


TASKS = {"discover": discover, "train": train}
