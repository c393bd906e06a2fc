"""Reading and writing files: atomic writes, format versions, and errors that name the file."""

import json
import os
import re
import secrets
import stat
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import util
from pathlib import Path
from typing import Any, TypeVar

from causalda_core.errors import InputError

PathLike = str | os.PathLike[str]
_Result = TypeVar("_Result")
_PATIENCE_SECONDS = 5.0

FORMAT_VERSIONS = {
    "graph": 3,
    "model": 7,
    "checkpoint": 2,
    "project": 4,
    "edit": 1,
    "table": 4,
    "editor": 4,
    "priors": 1,
    "labels": 1,
    "run": 2,
    "job": 5,
    "sweep": 1,
    "readers": 1,
    "trust": 3,
    "trial": 1,
    "comparison": 2,
}
"""What this release writes. Raise a number only together with a migration and a fixture in tests/stored."""


def app_folder() -> Path:
    """The folder that holds ``app.py``, ``pages`` and ``assets``: inside a wheel, or else the checkout."""
    package = Path(__file__).resolve().parent
    return package / "_app" if (package / "_app").is_dir() else package.parent


def package_folder(name: str) -> Path:
    """Where a dependency is installed, to read a file that it bundles without the time that importing it takes."""
    spec = util.find_spec(name)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent


def patiently(action: Callable[[], _Result]) -> _Result:
    """Repeat an action on a file for as long as it is refused, up to a few seconds.

    Windows refuses to replace, move or delete a file that another process has open, and to open one that is being
    replaced. Pages, workers and virus scanners all hold files for a moment.
    """
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            return action()
        time.sleep(0.01)
    return action()


def move(old: Path, new: Path) -> None:
    """Rename a file or a folder. A file replaces any other of its new name."""
    with writing(new):
        patiently(lambda: old.replace(new))


def remove(path: Path) -> None:
    """Delete a file, if it is there."""
    with writing(path):
        patiently(lambda: path.unlink(missing_ok=True))


def read_bytes(path: PathLike) -> bytes:
    try:
        return patiently(Path(path).read_bytes)
    except FileNotFoundError:
        raise InputError(f"There is no file '{path}'. Check its name and folder.") from None
    except OSError as error:
        raise InputError(f"Cannot read '{path}': {error.strerror}. Choose a readable file.") from None


def write_bytes(path: PathLike, content: bytes) -> None:
    """Replace a file in one step, so that a reader or a crash meets the old content or the new.

    A symbolic link is followed, and a file that exists keeps its permissions. A device or a pipe is written into.
    """
    with writing(path):
        if is_stream(path):
            # Opening /dev/stdout anew would not share its position with what the program prints.
            descriptor = _descriptor(path)
            with Path(path).open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb") as stream:
                stream.write(content)
            return
        target = Path(os.path.realpath(path))
        draft = target.parent / f".{secrets.token_hex(6)}.draft"
        try:
            with draft.open("wb") as file:
                _copy_permissions(target, draft)  # before the content, which may be private
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            patiently(lambda: draft.replace(target))
        finally:
            with suppress(OSError):
                draft.unlink()


def is_stream(path: PathLike) -> bool:
    """Whether it is a device, a pipe, or an open file's name such as /dev/stdout, none of which can be replaced."""
    return _descriptor(path) is not None or Path(path).is_char_device() or Path(path).is_fifo()


def _descriptor(path: PathLike) -> int | None:
    numbered = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d{1,6})", name := os.fspath(path))
    return int(numbered[1]) if numbered else {"/dev/stdout": 1, "/dev/stderr": 2}.get(name)


def _copy_permissions(old: Path, new: Path) -> None:
    try:
        status = old.stat()
    except FileNotFoundError:
        return
    if hasattr(os, "chown"):
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):  # only an administrator may give a file away
                os.chown(new, owner, group)
    with suppress(OSError):  # some file systems have no permissions
        new.chmod(stat.S_IMODE(status.st_mode))


def require_writable(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse an output that cannot be written or is one of the inputs, before the long work that fills it."""
    with writing(path):
        if is_stream(path):
            return
        target = Path(os.path.realpath(path))
        if target.is_dir() or target.is_symlink() or not (target.parent.is_dir() and os.access(target.parent, os.W_OK)):
            raise InputError(f"Cannot write '{path}'. Name a file in a folder that exists and is writable.")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"'{path}' is read-only. Make it writable, or choose another name for the output.")
        if target.exists() and any(other.exists() and target.samefile(other) for other in inputs):
            raise InputError(f"'{path}' is also an input, and would be lost. Choose another name for the output.")


def inside(folder: Path, id: object) -> Path:
    """The path of a folder's entry whose name comes from a stored file. A name that could lead elsewhere is refused."""
    if not isinstance(id, str) or not re.fullmatch(r"\w+", id, re.ASCII):
        raise InputError(f"This project is damaged: it refers to '{id}'. Restore it from a copy.")
    return folder / id


def make_folder(path: Path) -> None:
    with writing(path):
        path.mkdir(parents=True, exist_ok=True)


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Turn a full disk or a read-only folder into a message."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write '{path}': {error.strerror}. Check that no other program has it open, and that its folder "
            "exists, is writable and has room."
        ) from None


def stamped(kind: str, content: Mapping[str, Any]) -> dict[str, Any]:
    """Put the format's name and version in front of a file's content."""
    return {"format": f"causalda-{kind}", "format_version": FORMAT_VERSIONS[kind], **content}


def checked(kind: str, document: Any, name: object) -> dict[str, Any]:
    """The content of a `stamped` document. One of another kind, or from a newer release, is refused."""
    if not isinstance(document, dict) or document.get("format") != f"causalda-{kind}":
        raise InputError(f"'{name}' is not a causalda {kind} file. Choose a {kind} that causalda saved.")
    with reading(kind, name):
        if document["format_version"] > FORMAT_VERSIONS[kind]:
            raise InputError(
                f"'{name}' has {kind} format version {document['format_version']}, and this release reads "
                f"up to {FORMAT_VERSIONS[kind]}. Upgrade causalda to open it."
            )
    return {key: value for key, value in document.items() if key not in ("format", "format_version")}


@contextmanager
def reading(kind: str, name: object) -> Iterator[None]:
    """Turn any error in parsing a stored file into an `InputError` that names the file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"'{name}' is damaged, or is not a causalda {kind} file. Restore it from a copy, or make it again."
        ) from error


def write_document(path: PathLike, kind: str, content: Mapping[str, Any]) -> None:
    write_bytes(path, document_bytes(kind, content))


def document_bytes(kind: str, content: Mapping[str, Any]) -> bytes:
    return json.dumps(stamped(kind, content), indent=1, ensure_ascii=False).encode()


def read_document(path: PathLike, kind: str) -> dict[str, Any]:
    with reading(kind, path):
        return checked(kind, json.loads(read_bytes(path)), path)
