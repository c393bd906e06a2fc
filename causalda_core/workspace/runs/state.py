"""How runs stand: in progress or done, and up to date or not."""

import time
from collections.abc import Sequence

import pandas as pd

from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.store.editor import load_editor


def outdated_by(run: Run) -> str | None:
    """What has changed in the project since a run: "data", "graph", or None."""
    request, project = run.job.request, run.job.project
    if request.fingerprint != project.manifest().fingerprint:
        return "data"
    version = load_editor(project).current if request.graph else None
    return "graph" if version and version.graph != request.graph else None


def describe_runs(runs: Sequence[Run]) -> pd.DataFrame:
    """A row for each run, with its title, start, state and scores."""
    return pd.DataFrame(map(_summary, runs))


def _summary(run: Run) -> dict[str, str]:
    status = run.job.status()
    state, scores = "in progress" if status.active else status.state, ""
    if run.finished:
        result = run.result()
        state = "stopped early" if result.stopped else "done"
        if changed := outdated_by(run):
            state += f", but the {changed} changed"
        if result.scored:
            scores = "; ".join(f"{target}: {score.summary()}" for target, score in result.comparisons.items())
        else:
            scores = "being scored" if status.active else "not scored"
    started = time.strftime("%d %b, %H:%M", time.localtime(run.job.request.created))
    return {"run": run.title, "started": started, "state": state, "score": scores}
