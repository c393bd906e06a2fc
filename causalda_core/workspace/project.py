"""A project: one folder that holds a user's data, roles, graph and runs. The disk is the truth.

project.json        the manifest
editor.json         the graph, with its history
tables/<id>/        each table or set of images ever uploaded, under a hash of its files
jobs/<id>/          each discovery, training run and comparison
trials/             each finished run of any comparison
"""

import hashlib
import json
import re
import secrets
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from causalda_core import files
from causalda_core.data.dataset import prepare_domains
from causalda_core.data.demos import DEMOS
from causalda_core.data.domain_maker import BUNDLED, Amounts, Stock, bundled, make_domains
from causalda_core.data.guessing import guess_roles
from causalda_core.data.images import prepare_images
from causalda_core.data.reading import File, Table
from causalda_core.data.roles import Roles, Split, carried_over, split
from causalda_core.data.sources import flattened, prepare_sources
from causalda_core.data.steps import Step
from causalda_core.data.writing import csv_bytes
from causalda_core.errors import InputError
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.settings import WIDE, Reading
from causalda_core.workspace import quotas, tables
from causalda_core.workspace.caching import cached
from causalda_core.workspace.folders import home, project_folders

_ID = re.compile(r"[0-9a-f]{32}")


@dataclass(frozen=True)
class Manifest:
    name: str
    created: float
    table: str
    roles: Roles
    true_graph: CausalGraph | None = None
    owner: str | None = None
    """On a shared server, its visitor."""
    handout: str | None = None
    """The token of the teacher's link that it is a copy from, and when that was last updated."""

    def to_bytes(self) -> bytes:
        return files.document_bytes(
            "project", asdict(self) | {"true_graph": self.true_graph and self.true_graph.to_dict()}
        )

    @property
    def fingerprint(self) -> str:
        """Stands for the data as discovery and training see them. A result with another is out of date."""
        roles = asdict(self.roles) | {"targets": sorted(self.roles.targets), "ignored": sorted(self.roles.ignored)}
        if not self.roles.merge:  # as before there was a choice
            del roles["merge"]
        return hashlib.sha256(json.dumps([self.table, roles], sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Project:
    folder: Path

    @classmethod
    def create(
        cls, uploads: Sequence[File], made: Mapping[str, Any] | None = None, reading: Reading | None = None
    ) -> "Project":
        """Start a project from files. If they cannot be read, nothing is left behind."""
        project = cls(home() / "projects" / secrets.token_hex(16))
        table = tables.store(project.folder, uploads, made, reading)
        name = Path(uploads[0].name).stem + (f" and {len(uploads) - 1} more" if len(uploads) > 1 else "")
        project._write(Manifest(name, time.time(), table, guess_roles(project.table(table))))
        return project

    @classmethod
    def from_demo(cls, key: str) -> "Project":
        demo = DEMOS[key]
        project = cls.create([demo.file()])
        truth = demo.true_graph() if demo.true_graph else None
        project._write(replace(project.manifest(), name=demo.title, roles=demo.roles, true_graph=truth))
        return project

    @classmethod
    def from_frame(cls, name: str, frame: pd.DataFrame, roles: Roles, true_graph: CausalGraph | None) -> "Project":
        project = cls.create([File("simulated.csv", csv_bytes(frame))])
        project.update(name=name, roles=roles, true_graph=true_graph)
        return project

    @classmethod
    def from_maker(cls, stock: str, amounts: Amounts, name: str | None = None) -> "Project":
        """Start a project with domains made from bundled images."""
        project = cls.create([make_domains(bundled(stock), amounts)], {"stock": stock, "amounts": amounts})
        if name:
            project._write(replace(project.manifest(), name=name))
        return project

    @classmethod
    def open(cls, id: str, owner: str | None = None) -> "Project":
        """With an ``owner``, anyone else's project is as if it were not there."""
        project = cls(home() / "projects" / id)
        there = _ID.fullmatch(id) and (project.folder / "project.json").is_file()
        if not there or owner not in (None, project.manifest().owner):
            whose = "on this computer" if owner is None else "one of yours"
            raise InputError(f"This link names a project that is not {whose}. Open one from Home.")
        return project

    @classmethod
    def recent(cls, most: int | None, owner: str | None = None) -> list["Project"]:
        """The projects that open, the one last worked on first."""
        found = []
        for folder in project_folders(owner):
            with suppress(InputError):
                found.append(cls.open(folder.name, owner))
            if len(found) == most:
                break
        return found

    @property
    def id(self) -> str:
        return self.folder.name

    def manifest(self) -> Manifest:
        path = self.folder / "project.json"
        with files.reading("project", path):
            stored = files.read_document(path, "project")
            truth = stored["true_graph"] and CausalGraph.from_dict(stored["true_graph"])
            stored |= {"roles": Roles.from_dict(stored["roles"]), "true_graph": truth}
            stored |= {"name": str(stored["name"]), "created": float(stored["created"])}
            return Manifest(**stored)

    def table(self, id: str | None = None) -> Table:
        return tables.load(self.folder, id or self.manifest().table)

    @property
    def has_images(self) -> bool:
        return self.table().images is not None

    def how_made(self) -> dict[str, Any] | None:
        return tables.how_made(self.folder, self.manifest().table)

    def own_stock(self) -> str | None:
        """The id of the user's own images, as they were before the domain maker changed them."""
        made = self.how_made()
        stock = made["stock"] if made else self.manifest().table if self.has_images else None
        return None if stock in BUNDLED else stock

    def stock(self, key: str) -> Stock:
        return bundled(key) if key in BUNDLED else Stock.of(self.table(key))

    def make_domains(self, stock: str, amounts: Amounts) -> None:
        """Replace the data by domains made from bundled images, or from `own_stock`."""
        self.set_uploads([make_domains(self.stock(stock), amounts)], made={"stock": stock, "amounts": amounts})

    def uploads(self) -> list[File]:
        return tables.originals(self.folder, self.manifest().table)

    def data(self) -> Split:
        """The data under the present roles. Whatever would make training refuse them is raised here."""
        manifest = self.manifest()
        return _checked_data(self.folder, manifest.table, manifest.roles)

    def recipe(self) -> tables.Recipe:
        return tables.recipe(self.folder, self.manifest().table)

    def update(self, **changes: Any) -> None:
        """Change some fields of the manifest, and leave the others as they are on the disk."""
        with self.locked():
            self._write(replace(self.manifest(), **changes))

    def set_roles(self, roles: Roles) -> None:
        self.update(roles=roles)

    def change_roles(self, change: Callable[[Roles], Roles]) -> None:
        with self.locked():
            manifest = self.manifest()
            self._write(replace(manifest, roles=change(manifest.roles)))

    def set_true_graph(self, graph: CausalGraph) -> None:
        self.update(true_graph=replace(graph, evidence=None))

    def set_uploads(
        self,
        uploads: Sequence[File],
        adding: bool = False,
        made: Mapping[str, Any] | None = None,
        reading: Reading | None = None,
    ) -> None:
        """Take other files, or more. Roles stay where they still fit, and earlier runs keep their table.

        Added files are read and changed as the earlier ones were, unless ``reading`` says otherwise.
        """
        before, recipe = self.manifest(), self.recipe() if adding else None
        if adding:  # a file of the same name is a corrected one
            uploads = list({upload.name: upload for upload in (*self.uploads(), *uploads)}.values())
        quotas.require_disk(before.owner, 2 * sum(len(upload.content) for upload in uploads))
        base = tables.store(self.folder, uploads, made, reading or (recipe.reading if recipe else None))
        id = tables.store_changed(self.folder, base, recipe.steps if recipe else [])
        self._take(id, before.table, guess_roles, true_graph=None)

    def set_steps(self, steps: Sequence[Step]) -> None:
        before = self.manifest()
        quotas.require_disk(before.owner)
        self._take(tables.store_changed(self.folder, self.recipe().base, steps), before.table, carried_over)

    def _take(self, id: str, before: str, roles_for: Callable[[Table, Roles], Roles], **changes: Any) -> None:
        with self.locked():
            manifest = self.manifest()
            if manifest.table != before:
                raise InputError("The data were just changed in another tab. Look at them, and try again.")
            if id != before:
                self._write(replace(manifest, table=id, roles=roles_for(self.table(id), manifest.roles), **changes))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold this while reading, changing and writing back, since tabs and workers share the folder."""
        if not self.folder.is_dir():  # the lock would make it again
            raise InputError("This project has been deleted. Open another from Home.")
        with files.writing(self.folder), FileLock(self.folder / "project.lock"):
            yield

    def _write(self, manifest: Manifest) -> None:
        files.write_bytes(self.folder / "project.json", manifest.to_bytes())


@cached(4)
def _checked_data(project: Path, table: str, roles: Roles) -> Split:
    if roles.label is None:
        raise InputError("Choose the label: the column to predict.")
    data = split(tables.load(project, table), roles)
    if data.images is not None and data.y is not None and data.y.isna().all():
        raise InputError(
            "No image has a label to learn from. Arrange at least one domain as domain/label/file.png. If your "
            "folders are the classes, make domains from these images under 'Make domains'."
        )
    # Wide tables are for CAE above all, and the other models' check takes seconds on them.
    if data.can_adapt and data.X.shape[1] <= WIDE:
        (prepare_domains if data.images is None else prepare_images)(data.inputs, data.y, data.domain, data.task)
    else:
        prepare_sources(flattened(data.inputs), data.y, data.domain, data.task)
    return data
