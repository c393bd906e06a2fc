"""The files inside a zip or a folder. A zip is read in memory, so no name in it can reach the disk."""

import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from causalda_core import files
from causalda_core.errors import InputError
from causalda_core.io.limits import MOST_BYTES
from causalda_core.names import as_people_sort

MOST_FILES = 200_000
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1
_CLUTTER = ("__macosx", "thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Member:
    """A file in a zip or a folder: the parts of its path, and a function that reads its bytes."""

    parts: tuple[str, ...]
    read: Callable[[], bytes]

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    @property
    def is_clutter(self) -> bool:
        """Whether an operating system left it there."""
        return any(part.startswith(".") or part.lower() in _CLUTTER for part in self.parts)


def open_zip(name: str, content: bytes) -> zipfile.ZipFile:
    """Open a zip, and refuse one that is too large or needs a password.

    The sizes come from the zip's directory, before anything is unpacked. zipfile reads no more than they state.
    """
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except Exception:
        raise InputError(f"'{name}' is damaged or incomplete. Make it again, or copy it again.") from None
    entries = archive.infolist()
    if (size := sum(entry.file_size for entry in entries)) > MOST_BYTES:
        raise InputError(
            f"'{name}' unpacks to {size / 1e9:,.2f} GB, and the limit is {MOST_BYTES / 1e9:g} GB. "
            "Take fewer rows or images, or shrink the images."
        )
    if len(entries) > MOST_FILES:
        raise InputError(f"'{name}' holds {len(entries):,} files, and the limit is {MOST_FILES:,}. Take fewer.")
    if any(entry.flag_bits & _ENCRYPTED for entry in entries):
        raise InputError(f"'{name}' needs a password. Zip the folders again without one.")
    return archive


def zip_members(name: str, content: bytes) -> list[Member]:
    archive = open_zip(name, content)

    def read(entry: zipfile.ZipInfo) -> bytes:
        try:
            with archive.open(entry) as file:
                return file.read(entry.file_size + 1)
        except Exception:
            raise InputError(f"'{entry.filename}' in '{name}' cannot be unpacked. Zip the folders again.") from None

    members = []
    for entry in archive.infolist():
        path = _spelled(entry).replace("\\", "/")
        parts = tuple(part for part in path.split("/") if part not in ("", "."))
        if ".." in parts:
            raise InputError(f"'{name}' has the path '{path}', which leads out of it. Zip the folders again.")
        if parts and not path.endswith("/"):
            members.append(Member(parts, partial(read, entry)))
    return _in_order(members)


def folder_members(folder: Path) -> list[Member]:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return _in_order([Member(path.relative_to(folder).parts, partial(files.read_bytes, path)) for path in paths])


def _spelled(entry: zipfile.ZipInfo) -> str:
    """An entry's path, as UTF-8 if it can be. macOS and Linux write UTF-8 names without marking them so."""
    try:
        return entry.filename if entry.flag_bits & _UTF8_NAME else entry.filename.encode("cp437").decode()
    except UnicodeError:
        return entry.filename


def _in_order(members: list[Member]) -> list[Member]:
    return sorted(members, key=lambda member: as_people_sort(member.path))
