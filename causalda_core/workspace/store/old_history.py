"""Giving a history to a project from before manifests had one (format 3), so that its operations can be undone."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from causalda_core.data.role_guessing import guess_roles
from causalda_core.data.roles import Roles, unusable_columns, with_choice
from causalda_core.data.transforms.carry_over import still_valid
from causalda_core.data.transforms.operations import Operation, described
from causalda_core.errors import InputError
from causalda_core.io.tables.reading import Table
from causalda_core.workspace.store import old_formats, tables


def upgraded_manifest(project: Path, stored: Mapping[str, Any]) -> old_formats.Document:
    """The content of a ``project.json`` of any version, in the present format."""
    manifest = old_formats.manifest(stored)
    if "history" not in manifest:
        manifest["history"] = _rebuilt_history(project, manifest["table"], Roles.from_dict(manifest["roles"]))
    return manifest


@lru_cache(4096)  # every page reads the manifest many times
def _rebuilt_history(project: Path, table: str, roles: Roles) -> list[dict[str, Any]]:
    """Take the table's operations back one action at a time, and record the table and the roles before each."""
    history: list[dict[str, Any]] = []
    with suppress(InputError):  # a project with a damaged table must still open, to be exported or deleted
        provenance = tables.provenance(project, table)
        operations = provenance.operations
        while operations:
            start = _start_of_last_action(operations)
            undone, operations = operations[start], operations[:start]
            earlier = tables.store_changed(project, provenance.base, operations)
            roles = _roles_before(undone, tables.load(project, earlier), roles)
            before = {"table": earlier, "roles": asdict(roles)}
            history.insert(0, {"id": table, "action": described(undone), "before": before})
            table = earlier
    return history


def _start_of_last_action(operations: Sequence[Operation]) -> int:
    """An action is one operation, except that making domains may also drop the rows that get no domain."""
    last = len(operations) - 1
    if last > 0 and operations[last] == {"do": "drop", "column": operations[last - 1].get("name"), "values": []}:
        return last - 1
    return last


def _roles_before(operation: Operation, table: Table, roles: Roles) -> Roles:
    """Guess the roles before an operation from those after it. ``table`` is the one before the operation."""
    valid, new_column = still_valid(table, roles), operation.get("name")
    if new_column is None or new_column not in (roles.label, roles.domain):
        return valid
    source = operation["column"]
    if new_column == roles.label:
        return with_choice(table, valid, "label", source)
    if not unusable_columns(table.frame[[source]]):
        valid = replace(valid, ignored=tuple(name for name in valid.ignored if name != source))
    return guess_roles(table, valid)
