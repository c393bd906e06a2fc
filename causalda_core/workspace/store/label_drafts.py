"""The labels that the user has typed for a target. They belong to its table, and so outlast any run."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from causalda_core import files
from causalda_core.data.roles import Roles
from causalda_core.workflows.label_sheets import Labels
from causalda_core.workspace.store.project import Project


@dataclass(frozen=True)
class Draft:
    """``revision`` rises when anything but typing changes the labels, so that the table on screen starts again."""

    labels: Labels = field(default_factory=dict)
    revision: int = 0

    @property
    def known(self) -> Labels:
        return {row: label for row, label in self.labels.items() if label is not None}


@dataclass(frozen=True)
class DraftFile:
    project: Project
    path: Path

    @classmethod
    def of(cls, project: Project, table: str, roles: Roles, target: str) -> "DraftFile":
        about = hashlib.sha256(repr((table, roles.label, roles.domain, target)).encode()).hexdigest()[:16]
        return cls(project, project.folder / "labels" / f"{about}.json")

    def read(self) -> Draft | None:
        return _read(self.path) if self.path.exists() else None

    def change(self, change: Callable[[Labels], Labels], typed: bool = False) -> Draft:
        """Apply a change to the labels as they stand on disk, which another tab may have added to."""
        with self.project.locked():
            old = self.read() or Draft()
            new = replace(old, labels=change(old.labels), revision=old.revision + (not typed))
            files.make_folder(self.path.parent)
            files.write_document(self.path, "labels", {"labels": list(new.labels.items()), "revision": new.revision})
        return new


def all_drafts(project: Project) -> list[Draft]:
    return [_read(path) for path in sorted(project.folder.glob("labels/*.json"))]


def _read(path: Path) -> Draft:
    with files.reading("labels", path):
        stored = files.read_document(path, "labels")
        return Draft({int(row): label for row, label in stored["labels"]}, int(stored["revision"]))
