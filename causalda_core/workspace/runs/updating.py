"""Updating a run to the edited graph, and what the edit did. The result is a run of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass

from causalda_core import files
from causalda_core.workspace.jobs.discoveries import graph_to_train
from causalda_core.workspace.jobs.job import Job, create_from
from causalda_core.workspace.runs.chosen_run import choose_run, chosen_run, finished_runs
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.store.editor import Editor, editing
from causalda_core.workspace.store.project import Project

_FILE = "edit.json"


@dataclass(frozen=True)
class EditEffect:
    """What an update did. A run stores it, so the fields' names are part of its format.

    Attributes:
        earlier: The number of the run that was updated.
        separability: Before and after, how well generated rows can be told from real ones. None for tiny domains.
        changed: How many of the targets' ``rows`` got another prediction.
        scores: For each target with held-out labels, the earlier run's score as it was shown.
    """

    earlier: int
    separability: list[float] | None
    changed: int
    rows: int
    scores: dict[str, str]

    def store(self, run: Run) -> None:
        files.write_document(run.job.folder / _FILE, "edit", asdict(self))

    @classmethod
    def of(cls, run: Run) -> "EditEffect | None":
        with files.reading("edit", path := run.job.folder / _FILE):
            return cls(**files.read_document(path, "edit")) if path.exists() else None


def run_to_update(project: Project) -> Run | None:
    """Among the runs that follow a graph on the present data: the chosen one, or else the newest."""
    runs, chosen = _runs_with_graphs(project), chosen_run(project)
    return chosen if chosen in runs else next(iter(runs), None)


def updated(run: Run) -> Job:
    """Make the job that updates a run to the project's graph. It keeps the run's stated priors and typed labels."""
    return create_from(run.job, "train", run.settings | {"updates": run.job.id}, graph=graph_to_train(run.job.project))


@contextmanager
def editing_with_runs(project: Project) -> Iterator[Editor]:
    """`editing`, after which a graph that was trained before, as after Undo, gets its own run back."""
    with editing(project) as editor:
        before = editor.current
        yield editor
    if editor.current is None or (before and before.graph == editor.graph):
        return
    runs, chosen = _runs_with_graphs(project), chosen_run(project)
    fitting = [run for run in runs if run.job.request.graph == editor.graph]
    if fitting and chosen in runs and chosen not in fitting:
        choose_run(fitting[0])


def _runs_with_graphs(project: Project) -> list[Run]:
    fingerprint = project.manifest().fingerprint
    return [
        run
        for run in finished_runs(project)
        if run.job.request.graph and run.job.request.fingerprint == fingerprint and run.parent is None
    ]
