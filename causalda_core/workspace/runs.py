"""A run: a training job, and what it leaves in its folder."""

from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import causalda_core as cda
from causalda_core import files
from causalda_core.analysis.scores import Comparison
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.settings import MODEL_TITLES
from causalda_core.workspace.jobs import Job, jobs_of
from causalda_core.workspace.project import Project

if TYPE_CHECKING:
    from causalda_core.models.estimator import DomainModel


@dataclass(frozen=True)
class Result:
    comparisons: dict[str, Comparison]
    notes: list[str]
    unmarked_changes: list[str]
    stopped: bool


@dataclass(frozen=True)
class Run:
    job: Job

    @property
    def title(self) -> str:
        return f"Run {self.job.request.number}: {MODEL_TITLES[self.job.request.method]}"

    @property
    def model_file(self) -> Path:
        return self.job.folder / "model.cda"

    @property
    def finished(self) -> bool:
        return (self.job.folder / "run.json").exists()

    def store(self, model: "DomainModel", comparisons: dict[str, Comparison]) -> None:
        """The result is written last, so a run that has one is whole."""
        model.save(self.model_file)
        result = Result(comparisons, model.notes_, list(getattr(model, "unmarked_changes_", ())), model.stopped_)
        files.write_document(self.job.folder / "run.json", "run", asdict(result))

    def result(self) -> Result:
        path = self.job.folder / "run.json"
        with files.reading("run", path):
            stored = files.read_document(path, "run")
            comparisons = {target: Comparison(**found) for target, found in stored["comparisons"].items()}
            return Result(**stored | {"comparisons": comparisons})

    def model(self) -> "DomainModel":
        return _load(self.model_file)

    def outdated_by(self, fingerprint: str, graph: CausalGraph | None) -> str | None:
        """What has changed since this run: "data", "graph", or None."""
        request = self.job.request
        if request.fingerprint != fingerprint:
            return "data"
        return "graph" if request.graph is not None and request.graph != graph else None

    def view(self) -> dict[str, Any]:
        """Where the user left the Explore page's controls."""
        path = self.job.folder / "view.json"
        return files.read_document(path, "run") if path.exists() else {}

    def update_view(self, changes: dict[str, Any]) -> None:
        files.write_document(self.job.folder / "view.json", "run", self.view() | changes)


def runs_of(project: Project) -> list[Run]:
    """Newest first."""
    return [Run(job) for job in reversed(jobs_of(project, "train"))]


@lru_cache(maxsize=4)
def _load(path: Path) -> "DomainModel":
    return cda.load(path)
