"""The content of ``project.json``: a project's name, its present table and roles, and their history."""

import hashlib
import json
import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from causalda_core import files
from causalda_core.data.roles import Roles
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.workspace.store import old_formats

_UNDOABLE = ("table", "roles", "true_graph", "absent_targets")


@dataclass(frozen=True)
class Change:
    """One entry of the history."""

    id: str
    action: str
    """What the user did, in words that can follow "Undo:"."""
    before: dict[str, Any]
    """The earlier values of the manifest's fields that changed, in their stored form."""


@dataclass(frozen=True)
class Manifest:
    name: str
    created: float
    table: str
    """The id of the present table."""
    roles: Roles
    true_graph: CausalGraph | None = None
    owner: str | None = None
    """The id of the visitor who made the project on a shared server, or None for the server's owner."""
    handout: str | None = None
    """For a copy from a teacher's link: the link's token, a space, and the time of the link's last update."""
    absent_targets: tuple[str, ...] = ()
    """Targets whose rows are gone for now, as when their file was removed. They are held out again if they return."""
    label_roles: dict[str, str] = field(default_factory=dict)
    """For each label that was asked about, its `label_role`. Once it has a graph, that graph's knowledge holds."""
    history: tuple[Change, ...] = ()
    """The changes that can be undone, the oldest first."""

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Manifest":
        typed = {
            "name": str(stored["name"]),
            "created": float(stored["created"]),
            "roles": Roles.from_dict(stored["roles"]),
            "true_graph": stored["true_graph"] and CausalGraph.from_dict(stored["true_graph"]),
            "absent_targets": tuple(stored["absent_targets"]),
            "history": tuple(Change(**change) for change in stored["history"]),
        }
        return cls(**{**stored, **typed})

    def to_dict(self) -> dict[str, Any]:
        truth = self.true_graph and self.true_graph.to_dict()
        return json.loads(json.dumps(asdict(replace(self, true_graph=None)) | {"true_graph": truth}))

    @property
    def last_change(self) -> Change | None:
        return self.history[-1] if self.history else None

    def followed_by(self, after: "Manifest", action: str) -> "Manifest":
        """The manifest ``after`` a change, with a history that leads back to this one."""
        old, new = (replace(manifest, history=()).to_dict() for manifest in (self, after))
        before = {name: value for name, value in old.items() if value != new[name]}
        return replace(after, history=(*self.history, Change(secrets.token_hex(6), action, before)))

    def undone(self) -> "Manifest":
        """The manifest before the last change."""
        with files.reading("project", "project.json"):
            # An imported history must not be able to set other fields, such as the owner.
            restored = {
                name: value
                for name, value in old_formats.earlier_values(self.history[-1].before).items()
                if name in _UNDOABLE
            }
            earlier = Manifest.from_dict(replace(self, history=()).to_dict() | restored)
        return replace(earlier, history=self.history[:-1])

    def to_bytes(self) -> bytes:
        return files.document_bytes("project", self.to_dict())

    @property
    def fingerprint(self) -> str:
        """A hash of the table and the roles. A graph or run that was made under another hash is out of date."""
        roles = asdict(self.roles) | {"targets": sorted(self.roles.targets), "ignored": sorted(self.roles.ignored)}
        hashed = json.dumps([self.table, old_formats.roles_to_hash(roles)], sort_keys=True)
        return hashlib.sha256(hashed.encode()).hexdigest()[:16]
