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
    """The one last worked on first. Without an ``owner``, everyone's."""
    found = []
    for manifest in home().glob("projects/*/project.json"):
        with suppress(InputError, OSError):  # it is damaged, or was just deleted
            state = manifest.stat()
            if owner is None or _owner(manifest, state.st_ino, state.st_mtime_ns) == owner:
                found.append((-manifest.parent.stat().st_mtime, manifest.parent))
    return [folder for _, folder in sorted(found)]


@lru_cache(4096)
def _owner(manifest: Path, *version: int) -> object:
    """Kept, or each visitor's page would read every other visitor's manifests."""
    return files.read_document(manifest, "project").get("owner")
