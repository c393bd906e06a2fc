"""A project: one folder that holds a user's data, roles, graph and runs. The disk is the truth.

project.json        the manifest
editor.json         the graph, with its history
tables/<id>/        each table or set of images ever uploaded, under a hash of its files
jobs/<id>/          each discovery, training run and comparison
trials/             each finished run of any comparison
"""

import hashlib
import json
import os
import re
import secrets
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock

from causalda_core import files
from causalda_core.data.dataset import prepare_domains
from causalda_core.data.demos import DEMOS
from causalda_core.data.domain_maker import BUNDLED, Amounts, Stock, bundled, make_domains
from causalda_core.data.images import prepare_images
from causalda_core.data.reading import File, Table
from causalda_core.data.roles import Roles, Split, guess_roles, split
from causalda_core.data.sources import flattened, prepare_sources
from causalda_core.errors import InputError
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.settings import WIDE
from causalda_core.workspace import tables

_ID = re.compile(r"[0-9a-f]{32}")


def home() -> Path:
    return Path(os.environ.get("CAUSALDA_HOME") or platformdirs.user_data_dir("causalda")).expanduser().resolve()


@dataclass(frozen=True)
class Manifest:
    name: str
    created: float
    table: str
    roles: Roles
    true_graph: CausalGraph | None = None

    @property
    def fingerprint(self) -> str:
        """Stands for the data as discovery and training see them. A result with another is out of date."""
        roles = asdict(self.roles) | {"targets": sorted(self.roles.targets), "ignored": sorted(self.roles.ignored)}
        return hashlib.sha256(json.dumps([self.table, roles], sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Project:
    folder: Path

    @classmethod
    def create(cls, uploads: Sequence[File], made: Mapping[str, Any] | None = None) -> "Project":
        """Start a project from files. If they cannot be read, nothing is left behind."""
        project = cls(home() / "projects" / secrets.token_hex(16))
        table = tables.store(project.folder, uploads, made)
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
    def from_maker(cls, stock: str, amounts: Amounts, name: str | None = None) -> "Project":
        """Start a project with domains made from bundled images."""
        project = cls.create([make_domains(bundled(stock), amounts)], {"stock": stock, "amounts": amounts})
        if name:
            project._write(replace(project.manifest(), name=name))
        return project

    @classmethod
    def open(cls, id: str) -> "Project":
        folder = home() / "projects" / id
        if not _ID.fullmatch(id) or not (folder / "project.json").is_file():
            raise InputError("This link names a project that is not on this computer. Open one from Home.")
        project = cls(folder)
        project.manifest()
        return project

    @classmethod
    def recent(cls, most: int) -> list["Project"]:
        """The projects that open, the one last worked on first."""
        found = []
        for path in sorted(home().glob("projects/*/project.json"), key=lambda path: -path.parent.stat().st_mtime):
            try:
                found.append(cls.open(path.parent.name))
            except InputError:
                continue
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

    def set_roles(self, roles: Roles) -> None:
        with self.locked():
            self._write(replace(self.manifest(), roles=roles))

    def set_true_graph(self, graph: CausalGraph) -> None:
        with self.locked():
            self._write(replace(self.manifest(), true_graph=replace(graph, evidence=None)))

    def set_uploads(self, uploads: Sequence[File], adding: bool = False, made: Mapping[str, Any] | None = None) -> None:
        """Take other files, or more. Roles stay where they still fit, and earlier runs keep their table."""
        if adding:  # a file of the same name is a corrected one
            uploads = list({upload.name: upload for upload in (*self.uploads(), *uploads)}.values())
        id = tables.store(self.folder, uploads, made)
        with self.locked():
            manifest = self.manifest()
            if id != manifest.table:
                roles = guess_roles(self.table(id), manifest.roles)
                self._write(replace(manifest, table=id, roles=roles, true_graph=None))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold this while reading, changing and writing back, since tabs and workers share the folder."""
        with files.writing(self.folder), FileLock(self.folder / "project.lock"):
            yield

    def _write(self, manifest: Manifest) -> None:
        truth = manifest.true_graph and manifest.true_graph.to_dict()
        files.write_document(self.folder / "project.json", "project", asdict(manifest) | {"true_graph": truth})


@lru_cache(maxsize=4)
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
