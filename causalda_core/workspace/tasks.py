"""What each kind of job does."""

from collections.abc import Callable
from functools import partial
from typing import Any

from causalda_core.progress import Progress
from causalda_core.workspace import preloading
from causalda_core.workspace.jobs.comparisons import ComparisonJob
from causalda_core.workspace.jobs.discoveries import Discovery
from causalda_core.workspace.jobs.job import Job
from causalda_core.workspace.runs.run import Run, preparation_of
from causalda_core.workspace.runs.writer import RunWriter

Announce = Callable[[str], None]
"""Hears the name of a stage that reports no progress of its own."""


def discover(job: Job, progress: Progress, announce: Announce) -> None:
    Discovery(job).run(progress)


def bootstrap(job: Job, progress: Progress, announce: Announce) -> None:
    settings = job.request.settings
    Discovery(job.sibling(settings["of"])).run_bootstrap(progress, settings["rounds"])


def train(job: Job, progress: Progress, announce: Announce) -> None:
    with preloading.loading():  # here, so that a discovery does not wait for torch
        from causalda_core.workflows import train as workflow
        from causalda_core.workspace.runs import edit_effect
        from causalda_core.workspace.runs.labelling import with_labels_learned

    run, data, request = Run(job), job.data(), job.request
    plan: Any
    if earlier := request.settings.get("continues"):
        plan = Run(job.sibling(earlier)).model()
    elif run.before_edit and request.graph:
        plan = workflow.EditedGraph(run.before_edit.model(), request.graph)
    elif run.parent:
        plan = workflow.AddedDomain(run.parent.model(), run.settings["domain"], request.target_prior)
    else:
        checkpoint = job.checkpoint_file if run.kind.adapts and data.images is None else None
        plan = workflow.NewModel(run.kind.name, run.settings, request.graph, checkpoint, request.target_prior)
    if request.labels:
        plan = workflow.WithLabels(plan, partial(with_labels_learned, run))
    writer = RunWriter(run)
    workflow.train(
        plan, data, preparation_of(job), writer, progress, announce, lambda: job.stop_asked, writer.store_readers
    )
    if run.before_edit and not (earlier or job.stop_asked):
        announce("Comparing with the earlier model")
        edit_effect.measured(run.before_edit, run).store(run)
    writer.complete()


def check(job: Job, progress: Progress, announce: Announce) -> None:
    from causalda_core.workflows.train import check_deeply

    run = Run(job.sibling(job.request.settings["of"]))
    check_deeply(run.model(), job.data(), RunWriter(run), progress)


def compare(job: Job, progress: Progress, announce: Announce) -> None:
    ComparisonJob(job).run(progress)


TASKS = {"discover": discover, "bootstrap": bootstrap, "train": train, "check": check, "compare": compare}
