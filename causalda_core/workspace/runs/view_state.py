"""What the user has set for a run: its name, and where they left the controls of Explore and Evaluate."""

from dataclasses import dataclass
from typing import Any

from causalda_core import files
from causalda_core.workspace.jobs.job import Job

_FILE = "view.json"


@dataclass(frozen=True)
class ViewState:
    """Values by name, kept on disk so that they outlast a reload."""

    job: Job

    def read(self) -> dict[str, Any]:
        path = self.job.folder / _FILE
        return files.read_document(path, "run") if path.exists() else {}

    def get(self, name: str, default: Any = None) -> Any:
        return self.read().get(name, default)

    def update(self, changes: dict[str, Any]) -> None:
        with self.job.project.locked():
            files.write_document(self.job.folder / _FILE, "run", self.read() | changes)
