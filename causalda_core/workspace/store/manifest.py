"""The content of ``project.json``: a project's name, its present table and roles, and their history."""

import hashlib
import json
import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from causalda_core import files
from causalda_core.data.roles import Roles
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.workspace.store.history import Change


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
    absent_targets: tuple[str, ...] = ()
    """Targets whose rows are gone for now, as when their file was removed. They are held out again if they return."""
    history: tuple[Change, ...] = ()
    """The changes that can be undone, the oldest first."""

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Manifest":
        """Versions 1 and 2 have no "history" or "absent_targets"."""
        typed = {
            "name": str(stored["name"]),
            "created": float(stored["created"]),
            "roles": Roles.from_dict(stored["roles"]),
            "true_graph": stored["true_graph"] and CausalGraph.from_dict(stored["true_graph"]),
            "absent_targets": tuple(stored.get("absent_targets", ())),
            "history": tuple(Change(**change) for change in stored.get("history", ())),
        }
        return cls(**{**stored, **typed})

    def to_dict(self) -> dict[str, Any]:
        truth = self.true_graph and self.true_graph.to_dict()
        return json.loads(json.dumps(asdict(replace(self, true_graph=None)) | {"true_graph": truth}))

    def followed_by(self, after: "Manifest", action: str) -> "Manifest":
        """The manifest ``after`` a change, with a history that leads back to this one."""
        old, new = (replace(manifest, history=()).to_dict() for manifest in (self, after))
        before = {field: value for field, value in old.items() if value != new[field]}
        return replace(after, history=(*self.history, Change(secrets.token_hex(6), action, before)))

    def undone(self) -> "Manifest":
        """The manifest before the last change."""
        with files.reading("project", "project.json"):
            earlier = Manifest.from_dict(replace(self, history=()).to_dict() | self.history[-1].restored)
        return replace(earlier, history=self.history[:-1])

    def to_bytes(self) -> bytes:
        return files.document_bytes("project", self.to_dict())

    @property
    def fingerprint(self) -> str:
        """Stands for the data as discovery and training see them. A result with another is out of date."""
        roles = asdict(self.roles) | {"targets": sorted(self.roles.targets), "ignored": sorted(self.roles.ignored)}
        if not self.roles.merge:  # as before there was a choice
            del roles["merge"]
        return hashlib.sha256(json.dumps([self.table, roles], sort_keys=True).encode()).hexdigest()[:16]
