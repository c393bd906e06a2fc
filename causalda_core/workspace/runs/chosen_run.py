"""Which of a project's runs the pages open. The choice is stored with the project."""

from causalda_core import files
from causalda_core.workspace.runs.run import Run, runs_of
from causalda_core.workspace.store.project import Project

_FILE = "chosen_run.json"


def finished_runs(project: Project) -> list[Run]:
    """Newest first."""
    return [run for run in runs_of(project) if run.finished]


def chosen_run(project: Project) -> Run | None:
    """The run that the user chose last, or the newest if that one is deleted or another has finished since."""
    runs, path = {run.job.id: run for run in finished_runs(project)}, project.folder / _FILE
    newest = next(iter(runs.values()), None)
    if newest is None or not path.exists():
        return newest
    with files.reading("run", path):
        choice = files.read_document(path, "run")
        return runs.get(choice["run"], newest) if newest.job.id in choice["among"] else newest


def choose_run(run: Run) -> None:
    """Store the choice, with the runs that were on offer, from which `chosen_run` can tell that one is new."""
    project = run.job.project
    among = [other.job.id for other in finished_runs(project)]
    files.write_document(project.folder / _FILE, "run", {"run": run.job.id, "among": among})
