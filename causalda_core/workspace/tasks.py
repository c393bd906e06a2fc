"""What each kind of job does."""

from collections.abc import Callable
from typing import Any

import causalda_core as cda
from causalda_core.progress import Progress
from causalda_core.workspace import preloading
from causalda_core.workspace.jobs.comparisons import Comparing
from causalda_core.workspace.jobs.discoveries import Discovery
from causalda_core.workspace.jobs.job import CHECKING_TRUST, Job
from causalda_core.workspace.runs.run import Run

Announce = Callable[[str], None]


def discover(job: Job, progress: Progress, announce: Announce) -> None:
    Discovery(job).run(progress)


def bootstrap(job: Job, progress: Progress, announce: Announce) -> None:
    settings = job.request.settings
    Discovery(job.sibling(settings["of"])).run_bootstrap(progress, settings["rounds"])


def train(job: Job, progress: Progress, announce: Announce) -> None:
    with preloading.loading():  # here, so that a discovery does not wait for torch
        from causalda_core.evaluation.score_targets import baselines_ahead, evaluate
        from causalda_core.models.loading import new_model

    request, data, run = job.request, job.data(), Run(job)
    assert data.y is not None
    announce("Fitting the baselines")  # first, so that a stopped job has little left to do
    baselines = baselines_ahead(request.method, data)
    model: Any
    if run.is_cae:
        model = cda.CAE(task=data.task, **request.settings).fit(data.inputs, data.y, data.domain, progress=progress)
    elif (parent := run.parent) is not None:
        name = request.settings["domain"]
        model = parent.model().adapt(
            data.X[data.domain == name], data.y[data.domain == name], domain=name, progress=progress
        )
    else:
        model = new_model(request.method, request.graph, task=data.task, **run.settings)
        checkpoint = run.checkpoint_file if data.images is None else None
        model.fit(data.inputs, data.y, data.domain, progress=progress, checkpoint=checkpoint)
    run.store_model(model)
    announce("Scoring beside the baselines")
    run.store_scores(evaluate(model, data, baselines))
    if data.images is None and not run.is_cae and model.targets_ and not model.stopped_ and not job.stop_asked:
        announce(CHECKING_TRUST)
        run.store_trust(cda.check_trust(model, data.X, data.y, data.domain, seeds=0, leave_out=False))
    run.complete()


def check(job: Job, progress: Progress, announce: Announce) -> None:
    run, data = Run(job.sibling(job.request.settings["of"])), job.data()
    run.store_trust(cda.check_trust(run.model(), data.X, data.y, data.domain, progress=progress))


def compare(job: Job, progress: Progress, announce: Announce) -> None:
    Comparing(job).run(progress)


TASKS = {"discover": discover, "bootstrap": bootstrap, "train": train, "check": check, "compare": compare}
