"""A project: one folder that holds a user's data, roles, graph and runs. Nothing is kept only in memory.

project.json        the manifest, with the history of the data and roles
editor.json         the graph, with its history
priors.json         what the user knows of the label in each target
tables/<id>/        each table or set of images ever uploaded, under a hash of its files
jobs/<id>/          each discovery, training run and comparison
trials/             each finished trial of any comparison

This module opens and locks the folder, and reads and writes the manifest. To change the data, see `history`.
"""

import re
import secrets
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from causalda_core import files
from causalda_core.data.dataset import prepare_domains
from causalda_core.data.images import prepare_images
from causalda_core.data.role_guessing import guess_roles
from causalda_core.data.roles import Roles, Split, split
from causalda_core.data.source_data import flattened, prepare_sources
from causalda_core.datasets.demos import DEMOS
from causalda_core.errors import InputError
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.label_role import true_role
from causalda_core.io.containers import File
from causalda_core.io.tables.reading import Table
from causalda_core.io.writing import csv_bytes
from causalda_core.settings import WIDE, Reading
from causalda_core.workspace.store import tables
from causalda_core.workspace.store.caching import cached
from causalda_core.workspace.store.file_names import named_apart
from causalda_core.workspace.store.folders import home, project_folders
from causalda_core.workspace.store.manifest import Manifest
from causalda_core.workspace.store.old_history import upgraded_manifest

_ID = re.compile(r"[0-9a-f]{32}")


@dataclass(frozen=True)
class Project:
    folder: Path

    @classmethod
    def create(
        cls, uploads: Sequence[File], made: Mapping[str, Any] | None = None, reading: Reading | None = None
    ) -> "Project":
        """Start a project from files. If they cannot be read, nothing is left behind."""
        project = cls(home() / "projects" / secrets.token_hex(16))
        table = tables.store(project.folder, named_apart(uploads, reading), made, reading)
        name = Path(uploads[0].name).stem + (f" and {len(uploads) - 1} more" if len(uploads) > 1 else "")
        project.write(Manifest(name, time.time(), table, guess_roles(project.table(table))))
        return project

    @classmethod
    def from_demo(cls, key: str) -> "Project":
        demo = DEMOS[key]
        project = cls.create([demo.file()])
        truth = demo.true_graph() if demo.true_graph else None
        project.update(
            name=demo.title, roles=demo.roles, true_graph=truth, label_roles={demo.roles.label: demo.label_role}
        )
        return project

    @classmethod
    def from_frame(cls, name: str, frame: pd.DataFrame, roles: Roles, true_graph: CausalGraph | None) -> "Project":
        project = cls.create([File("simulated.csv", csv_bytes(frame))])
        known = {roles.label: true_role(true_graph)} if true_graph else {}
        project.update(name=name, roles=roles, true_graph=true_graph, label_roles=known)
        return project

    @classmethod
    def open(cls, id: str) -> "Project":
        project = cls(home() / "projects" / id)
        if not _ID.fullmatch(id) or not (project.folder / "project.json").is_file():
            raise InputError("This link names a project that is not on this computer. Open one from Home.")
        project.manifest()  # raises if it is damaged
        return project

    @classmethod
    def recent(cls, most: int | None, owner: str | None = None) -> list["Project"]:
        """Up to ``most`` undamaged projects, the one last worked on first. Without an ``owner``, everyone's."""
        projects = []
        for folder in project_folders(owner):
            with suppress(InputError):
                projects.append(cls.open(folder.name))
            if len(projects) == most:
                break
        return projects

    @property
    def id(self) -> str:
        return self.folder.name

    def manifest(self) -> Manifest:
        path = self.folder / "project.json"
        with files.reading("project", path):
            return Manifest.from_dict(upgraded_manifest(self.folder, files.read_document(path, "project")))

    def table(self, id: str | None = None) -> Table:
        """The table with this id, or else the present one."""
        return tables.load(self.folder, id or self.manifest().table)

    @property
    def has_images(self) -> bool:
        return self.table().images is not None

    def uploads(self) -> list[File]:
        return tables.originals(self.folder, self.manifest().table)

    def data(self) -> Split:
        """The table, split by the present roles. Raises the `InputError` that training on it would raise."""
        manifest = self.manifest()
        return _checked_data(self.folder, manifest.table, manifest.roles)

    def provenance(self) -> tables.Provenance:
        return tables.provenance(self.folder, self.manifest().table)

    def update(self, **changes: Any) -> None:
        """Change some fields of the manifest, such as the name, with no entry in the history."""
        with self.locked():
            self.write(replace(self.manifest(), **changes))

    def write(self, manifest: Manifest) -> None:
        """Replace the manifest. The caller holds `locked`, unless nobody else knows the project yet."""
        files.write_bytes(self.folder / "project.json", manifest.to_bytes())

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold this while reading, changing and writing back, since tabs and workers share the folder.

        The lock lies outside the folder, because Windows would not move or delete a folder that has an open file.
        """
        with files.writing(self.folder), FileLock(home() / "locks" / f"{self.id}.lock"):
            if not self.folder.is_dir():
                raise InputError("This project has been deleted. Open another from Home.")
            yield


@cached(4)
def _checked_data(project: Path, table: str, roles: Roles) -> Split:
    data = split(tables.load(project, table), roles)
    if data.y is None and (data.images is not None or not data.can_adapt):
        raise InputError("Choose the label: the column to predict. To go without one, choose a domain column.")
    if data.images is not None and data.y is not None and data.y.isna().all():
        raise InputError(
            "No image has a label to learn from. Arrange at least one domain as domain/label/file.png. If your "
            "folders are the classes, make domains from these images under 'Make domains'."
        )
    # A wide table gets only CAE's check: it is mostly used with CAE, and the other models' check would take seconds.
    if data.can_adapt and (data.y is None or data.X.shape[1] <= WIDE):
        prepare = prepare_domains if data.images is None else prepare_images
        prepare(data.inputs, data.y, data.domain, data.task)
    else:
        prepare_sources(flattened(data.inputs), data.y, data.domain, data.task)
    return data
