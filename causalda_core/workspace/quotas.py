"""What each visitor of a shared server may use. A project without an owner has no quota."""

import os
from contextlib import suppress
from pathlib import Path

from causalda_core.errors import InputError
from causalda_core.workspace.folders import project_folders

MEGABYTES = 500
JOB_MINUTES = 15


def is_shared() -> bool:
    return os.environ.get("CAUSALDA_SHARED") == "1"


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
    if owner is not None and (used := used_by(owner)) + more > disk_bytes():
        raise InputError(
            f"That does not fit your {disk_bytes() / 1e6:,.0f} MB on this server, of which {used / 1e6:,.0f} MB are "
            "in use. Export and delete a project or a run, or use smaller files."
        )
