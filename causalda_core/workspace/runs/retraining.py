"""Making the job that trains a run again: from its checkpoint, with a mended graph, or with a stated prior."""

from causalda_core import files
from causalda_core.models.targets.stated_prior import StatedPrior
from causalda_core.workflows.target_prior import Priors
from causalda_core.workspace.jobs.discoveries import graph_to_train
from causalda_core.workspace.jobs.job import Job, Status, create, create_from
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.store.editor import editing
from causalda_core.workspace.store.priors import load_answers, store_answers


def can_resume(run: Run) -> bool:
    """Whether training was stopped or interrupted, and left a checkpoint."""
    return run.job.checkpoint_file.exists() and not run.job.status().active


def resume(run: Run) -> Job:
    """Make the job that trains on from a run's checkpoint.

    It gets copies of the checkpoint and the losses at once, so it can be resumed even if it ends before its first step.
    """
    checkpoint, losses = files.read_bytes(run.job.checkpoint_file), run.job.status().history
    job = create_from(run.job, "train", run.settings | {"resumes": run.job.id})
    files.write_bytes(job.checkpoint_file, checkpoint)
    job.report(Status(history=losses))
    return job


def with_changes_marked(run: Run) -> Job:
    """Mark the modules that turned out to change in a target, and make the job that trains that graph."""
    project = run.job.project
    with editing(project) as editor:
        editor.mark(run.result().unmarked_changes)
    return create(project, "train", run.kind.name, run.settings, graph_to_train(project), run.job.request.target_prior)


def can_be_told(run: Run, target: str) -> bool:
    """Whether `told` can repeat the run. One that added a domain can only add that domain again."""
    return run.parent is None or (run.parent.finished and run.settings["domain"] == target)


def told(run: Run, target: str, prior: StatedPrior | None) -> Job:
    """Make the job that repeats a run with another answer for one target. On the same data, Train takes it over."""

    def changed(priors: Priors) -> Priors:
        others = {name: stated for name, stated in priors.items() if name != target}
        return others if prior is None else others | {target: prior}

    project, request = run.job.project, run.job.request
    job = create_from(run.job, "train", run.settings, target_prior=changed(request.target_prior))
    if run.parent is None and request.fingerprint == project.manifest().fingerprint:
        answers = load_answers(project)
        store_answers(project, answers.about, changed(answers.current))
    return job
