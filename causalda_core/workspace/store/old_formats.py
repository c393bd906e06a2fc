"""Bringing the files of earlier releases up to date, as they are loaded.

Each function takes what a file holds, and returns it with every key of the present format. No other module asks what
an old file lacks, apart from `old_history`, which needs the tables. The file itself is replaced at its next write.
"""

from collections.abc import Mapping
from typing import Any

Document = dict[str, Any]


def roles(stored: Mapping[str, Any]) -> Document:
    """Upgrade the roles in a manifest or a job. Before "merge" was a choice, spellings were kept apart.

    Project version 4 and job version 5 added "ordered".
    """
    return {"merge": False, "ordered": False, **stored}


def roles_to_hash(present: Mapping[str, Any]) -> Document:
    """The inverse of `roles`: fingerprints hash this form, so those in old runs and graphs still match."""
    return {key: value for key, value in present.items() if (key, value) not in [("merge", False), ("ordered", False)]}


def manifest(stored: Mapping[str, Any]) -> Document:
    """Upgrade ``project.json``, apart from its history.

    Version 2 added the owner, 3 the absent targets, and 4 the labels' roles.
    """
    added: Document = {"owner": None, "handout": None, "absent_targets": [], "label_roles": {}}
    return {**added, **stored, "roles": roles(stored["roles"])}


def earlier_values(before: Mapping[str, Any]) -> Document:
    """Upgrade what an entry of a manifest's history would restore."""
    return {name: roles(value) if name == "roles" else value for name, value in before.items()}


def table(stored: Mapping[str, Any], id: str) -> Document:
    """Upgrade the ``table.json`` of the table with this id."""
    since_version_2 = {"images": False, "made": None}
    since_version_3 = {"reading": {}, "base": id, "steps": []}
    since_version_4 = {"file_readings": [None] * len(stored["files"])}
    return {**since_version_2, **since_version_3, **since_version_4, **stored}


def editor(stored: Mapping[str, Any]) -> Document:
    """Upgrade ``editor.json``.

    Version 2 added the layout, the pins, and each graph's knowledge and discovery, 3 whether it was brought in, and
    4 its untested modules. Until then, the label was taken to have no causes unless the user said otherwise.
    """
    added: Document = {"knowledge": {"label_has_causes": False}, "discovery": None, "brought_in": False, "untested": []}
    versions = [added | version for version in stored["versions"]]
    return {"layout": None, "pinned": {}, **stored, "versions": versions}
