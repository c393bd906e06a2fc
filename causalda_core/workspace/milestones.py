"""How far a project has come."""

from causalda_core.errors import InputError
from causalda_core.workspace.runs.run import runs_of
from causalda_core.workspace.runs.state import outdated_by
from causalda_core.workspace.store.editor import load_editor
from causalda_core.workspace.store.project import Project


def milestones_of(project: Project) -> dict[str, str]:
    """The sidebar's milestones, each "done", "outdated" or "open". Images and CAE have no graph to find."""
    fingerprint, version = project.manifest().fingerprint, load_editor(project).current
    runs = [run for run in runs_of(project) if run.finished]
    milestones = {
        "Data ready": "done" if _data_ready(project) else "open",
        "Graph found": _state(version is not None, version is not None and version.fingerprint == fingerprint),
        "Model trained": _state(bool(runs), any(not outdated_by(run) for run in runs)),
    }
    if project.has_images or (version is None and runs and not any(run.kind.adapts for run in runs)):
        del milestones["Graph found"]
    return milestones


def _data_ready(project: Project) -> bool:
    try:
        project.data()
    except InputError:
        return False
    return True


def _state(exists: bool, current: bool) -> str:
    return "done" if current else "outdated" if exists else "open"
