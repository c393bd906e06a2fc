"""A comparison job. Its finished trials are kept with the project, so that any later one can use them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import causalda_core as cda
from causalda_core.evaluation.comparison.results import Results
from causalda_core.progress import Progress
from causalda_core.workspace.jobs.job import Job, create_from, jobs_of
from causalda_core.workspace.store.caching import cached
from causalda_core.workspace.store.project import Project


@dataclass(frozen=True)
class ComparisonJob:
    job: Job

    @property
    def title(self) -> str:
        return f"Comparison {self.job.request.number}"

    @property
    def settings(self) -> dict[str, Any]:
        """Arguments for `compare`. Only these are taken, so that an imported job cannot choose a scheduler."""
        order = {"ordered": list(self.job.data().periods)} if self.job.request.roles.ordered else {}
        return {name: self.job.request.settings[name] for name in ("methods", "tasks", "seeds")} | order

    @property
    def outdated(self) -> bool:
        """Whether the data have changed since. The choice of targets plays no part, as each domain has its turn."""
        old, new = self.job.request, self.job.project.manifest()
        return old.table != new.table or replace(old.roles, targets=()) != replace(new.roles, targets=())

    def run(self, progress: Progress) -> None:
        data, folder = self.job.data(), self.job.project.folder / "trials"
        options: dict[str, Any] = {"task": data.task, "folder": folder, "progress": progress}
        cda.compare(data.inputs, data.all_labels, data.domain, **options, **self.settings).store(self._file)

    def results(self) -> Results | None:
        return _stored(self._file) if self._file.exists() else None

    def resume(self) -> Job:
        """Make the job that does the trials that this one left undone."""
        return create_from(self.job, "compare", self.job.request.settings)

    @property
    def _file(self) -> Path:
        return self.job.folder / "comparison.json"


def comparisons_of(project: Project) -> list[ComparisonJob]:
    """Newest first."""
    return [ComparisonJob(job) for job in reversed(jobs_of(project, "compare"))]


@cached(4)
def _stored(path: Path) -> Results:
    return Results.stored(path)
