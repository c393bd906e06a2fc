"""A project: one folder that holds a user's data, roles, graph and runs. The disk is the truth.

project.json        the manifest, with the history of the data and roles
editor.json         the graph, with its history
tables/<id>/        each table or set of images ever uploaded, under a hash of its files
jobs/<id>/          each discovery, training run and comparison
trials/             each finished run of any comparison
"""

import re
import secrets
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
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
from causalda_core.data.transforms.carry_over import roles_before, still_valid
from causalda_core.data.transforms.operations import Operation, described
from causalda_core.datasets.demos import DEMOS
from causalda_core.datasets.domain_maker import BUNDLED, Amounts, BaseImages, bundled, make_domains
from causalda_core.errors import InputError, quoted
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.io.tables.reading import File, Table
from causalda_core.io.writing import csv_bytes
from causalda_core.settings import WIDE, Reading
from causalda_core.workspace.store import quotas, tables
from causalda_core.workspace.store.caching import cached
from causalda_core.workspace.store.file_names import named_apart
from causalda_core.workspace.store.folders import home, project_folders
from causalda_core.workspace.store.history import Change, State, last_action, role_change
from causalda_core.workspace.store.manifest import Manifest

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
            return Manifest.from_dict(files.read_document(path, "project"))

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

    def stock(self, key: str) -> BaseImages:
        return bundled(key) if key in BUNDLED else BaseImages.of(self.table(key))

    def make_domains(self, stock: str, amounts: Amounts) -> None:
        """Replace the data by domains made from bundled images, or from `own_stock`."""
        made = {"stock": stock, "amounts": amounts}
        self.set_uploads(
            [make_domains(self.stock(stock), amounts)], made, action=f"make domains by {' and '.join(amounts)}"
        )

    def uploads(self) -> list[File]:
        return tables.originals(self.folder, self.manifest().table)

    def data(self) -> Split:
        """The data under the present roles. Whatever would make training refuse them is raised here."""
        manifest = self.manifest()
        return _checked_data(self.folder, manifest.table, manifest.roles)

    def provenance(self) -> tables.Provenance:
        return tables.provenance(self.folder, self.manifest().table)

    def update(self, **changes: Any) -> None:
        """Change some fields of the manifest, such as the name, with no entry in the history."""
        with self.locked():
            self._write(replace(self.manifest(), **changes))

    def state(self, manifest: Manifest | None = None) -> State:
        """The choices that stand now, or in an earlier ``manifest``."""
        manifest = manifest or self.manifest()
        provenance = tables.provenance(self.folder, manifest.table)
        return State(
            provenance.base, provenance.operations, manifest.roles, manifest.true_graph, manifest.absent_targets
        )

    def change(self, action: str | None, changed: Callable[[State], State]) -> None:
        """Make one change that `undo` takes back. Every change of files, operations, roles or true graph comes here.

        Args:
            action: What the user did, in words that can follow "Undo:". None describes the change of roles.
            changed: Gives the new state from the present one. It runs under the lock, so no other tab comes between.
        """
        with self.locked():
            before = self.manifest()
            old = self.state(before)
            new = changed(old).following_roles(old)
            table = before.table
            if (new.base, new.operations) != (old.base, old.operations):
                table = tables.store_changed(self.folder, new.base, new.operations)
            after = replace(
                before, table=table, roles=new.roles, true_graph=new.true_graph, absent_targets=new.absent_targets
            )
            if after != before:
                self._write(before.followed_by(after, action or role_change(old.roles, new.roles)))

    def last_change(self) -> Change | None:
        """What `undo` would take back. Before it kept a history, a project kept its operations, so those count too."""
        manifest = self.manifest()
        if manifest.history:
            return manifest.history[-1]
        operations = self.state(manifest).operations
        return Change(manifest.table, described(operations[last_action(operations)]), {}) if operations else None

    def undo(self, id: str | None = None) -> None:
        """Restore the state before the last change. With an ``id``, only if that change is still the last."""
        with self.locked():
            manifest, last = self.manifest(), self.last_change()
            if last is None or id not in (None, last.id):
                raise InputError(
                    "That is no longer the last change, perhaps because of another tab. Nothing was undone."
                )
            if manifest.history:
                earlier = manifest.undone()
                self.table(earlier.table)  # a damaged one must not become the present
            else:
                state = self.state(manifest)
                at = last_action(state.operations)
                table = tables.store_changed(self.folder, state.base, state.operations[:at])
                roles = roles_before(state.operations[at], self.table(table), state.roles)
                earlier = replace(manifest, table=table, roles=roles)
            self._write(earlier)

    def change_roles(self, change: Callable[[Roles], Roles]) -> None:
        self.change(None, lambda state: replace(state, roles=change(state.roles)))

    def set_true_graph(self, graph: CausalGraph) -> None:
        self.change("set the true graph", lambda state: replace(state, true_graph=replace(graph, evidence=None)))

    def set_uploads(
        self,
        uploads: Sequence[File],
        made: Mapping[str, Any] | None = None,
        reading: Reading | None = None,
        action: str | None = None,
    ) -> None:
        """Replace the data. Roles stay where they still fit, and earlier runs keep their table."""
        base = self.store_files(named_apart(uploads, reading), reading, made)

        def replaced(state: State) -> State:
            return state if base == state.base else State(base, [], guess_roles(self.table(base), state.roles))

        self.change(action or f"replace the data by {quoted((upload.name for upload in uploads), 3)}", replaced)

    def store_files(
        self, uploads: Sequence[File], reading: Reading | None, made: Mapping[str, Any] | None = None
    ) -> str:
        """Read files and keep them, within the owner's quota. Gives the id of their table."""
        quotas.require_disk(self.manifest().owner, 2 * sum(len(upload.content) for upload in uploads))
        return tables.store(self.folder, uploads, made, reading)

    def set_operations(self, operations: Sequence[Operation]) -> None:
        self.change_operations(
            described(operations[-1]) if operations else "remove the changes", lambda _: list(operations)
        )

    def change_operations(
        self,
        action: str,
        operations_for: Callable[[list[Operation]], list[Operation]],
        roles_for: Callable[[Table, Roles], Roles] = lambda _, roles: roles,
    ) -> None:
        """Change the operations, and with them the roles, as one entry in the history."""
        quotas.require_disk(self.manifest().owner)

        def changed(state: State) -> State:
            operations = operations_for(state.operations)
            table = self.table(tables.store_changed(self.folder, state.base, operations))
            return replace(state, operations=operations, roles=roles_for(table, still_valid(table, state.roles)))

        self.change(action, changed)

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
