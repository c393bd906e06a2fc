"""What each visitor of a server may use. The server's owner has no limits.

An ``owner`` argument is `Manifest.owner`: the id of a project's visitor, or None for the server's owner.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import TypeGuard

from causalda_core.errors import InputError
from causalda_core.workspace.store.folders import project_folders

MEGABYTES = 500
JOB_MINUTES = 15

_lifted: set[str | None] = {None}


def lift(owner: str | None) -> None:
    """Lift a visitor's limits until the server ends. This is for when the server's owner opens their projects."""
    _lifted.add(owner)


def apply_to(owner: str | None) -> TypeGuard[str]:
    """Whether the limits apply to this owner."""
    return owner not in _lifted


def disk_bytes() -> int:
    return 10**6 * int(os.environ.get("CAUSALDA_QUOTA_MB") or MEGABYTES)


def job_seconds() -> int:
    return 60 * int(os.environ.get("CAUSALDA_JOB_MINUTES") or JOB_MINUTES)


def size_of(folder: Path) -> int:
    size = 0
    for path in folder.rglob("*"):
        with suppress(OSError):  # a draft may be gone by now
            size += path.stat().st_size if path.is_file() else 0
    return size


def used_by(owner: str) -> int:
    return sum(map(size_of, project_folders(owner)))


def require_disk(owner: str | None, more: int = 0) -> None:
    """Refuse if the owner's projects, with ``more`` bytes, would exceed the quota."""
    if apply_to(owner) and (used := used_by(owner)) + more > disk_bytes():
        raise InputError(
            f"That does not fit your {disk_bytes() / 1e6:,.0f} MB on this server, of which {used / 1e6:,.0f} MB are "
            "in use. Export and delete a project or a run, or use smaller files."
        )
