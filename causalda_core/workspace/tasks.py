"""What each kind of job does."""

from collections.abc import Callable

from causalda_core.progress import Progress
from causalda_core.workspace.discoveries import Discovery
from causalda_core.workspace.jobs import Job
from causalda_core.workspace.runs import Run

Announce = Callable[[str], None]


def discover(job: Job, progress: Progress, announce: Announce) -> None:
    Discovery(job).run(progress)


def bootstrap(job: Job, progress: Progress, announce: Announce) -> None:
    settings = job.request.settings
    Discovery(Job(job.folder.parent / settings["of"])).run_bootstrap(progress, settings["rounds"])


def train(job: Job, progress: Progress, announce: Announce) -> None:
    # Here, so that a discovery does not wait for torch.
    from causalda_core.analysis.evaluation import evaluate
    from causalda_core.models.loading import new_model

    request, data = job.request, job.data()
    model = new_model(request.method, request.graph, task=data.task, **request.settings)
    model.fit(data.inputs, data.y, data.domain, progress=progress)
    announce("Scoring beside the baselines")
    Run(job).store(model, evaluate(model, data))


TASKS = {"discover": discover, "bootstrap": bootstrap, "train": train}
