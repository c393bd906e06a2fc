"""Making the job that trains a run again: from its checkpoint, or with a mended graph."""

from causalda_core import files
from causalda_core.workspace.jobs.job import Job, Status, create, create_from
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.store.editor import editing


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
    with editing(run.job.project) as editor:
        graph = editor.mark_changing(run.result().unmarked_changes)
    return create(run.job.project, "train", run.kind.name, run.settings, graph)
