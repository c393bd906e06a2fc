"""Where projects are kept, and which of them are whose."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import platformdirs

from causalda_core import files
from causalda_core.errors import InputError


def home() -> Path:
    return Path(os.environ.get("CAUSALDA_HOME") or platformdirs.user_data_dir("causalda")).expanduser().resolve()


def project_folders(owner: str | None) -> list[Path]:
    """The folders of an owner's projects, or without one of everyone's. The one last worked on comes first."""
    dated = []
    for manifest in home().glob("projects/*/project.json"):
        with suppress(InputError, OSError):  # it is damaged, or was just deleted
            stat = manifest.stat()
            if owner is None or _owner(manifest, stat.st_ino, stat.st_mtime_ns) == owner:
                dated.append((-manifest.parent.stat().st_mtime, manifest.parent))
    return [folder for _, folder in sorted(dated)]


@lru_cache(4096)
def _owner(manifest: Path, *version: int) -> object:
    """Read a manifest's owner. It is cached for each ``version`` of the file, since every page asks for them all."""
    return files.read_document(manifest, "project").get("owner")
