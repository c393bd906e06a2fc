"""The secret key by which the owner of a server proves that it is theirs."""

import secrets
from pathlib import Path

from filelock import FileLock

from causalda_core import files
from causalda_core.workspace.store.folders import home


def key_file() -> Path:
    return home() / "owner-key"


def owner_key() -> str:
    """The owner's secret. It is made on first use, in a file that only the server's own user can read."""
    path = key_file()
    files.make_folder(path.parent)
    with files.writing(path), FileLock(path.with_suffix(".lock")):
        if not path.exists() or not path.read_text().strip():
            path.touch(mode=0o600)
            path.chmod(0o600)  # in case an empty file was there
            path.write_text(secrets.token_hex(24) + "\n")
        return path.read_text().strip()


def is_owner_key(given: str) -> bool:
    return secrets.compare_digest(given.strip().encode(), owner_key().encode())
