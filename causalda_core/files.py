"""Reading and writing files: atomic writes, format versions, and errors that name the file."""

import codecs
import json
import os
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import charset_normalizer

from causalda_core.errors import InputError

PathLike = str | os.PathLike[str]

FORMAT_VERSIONS = {
    "graph": 2,
    "model": 5,
    "checkpoint": 1,
    "project": 3,
    "table": 4,
    "editor": 2,
    "run": 2,
    "job": 3,
    "sweep": 1,
    "trust": 1,
    "trial": 1,
    "comparison": 1,
}
"""What this release writes. Raise a number only together with a migration and a fixture in tests/stored."""
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def app_folder() -> Path:
    """The folder that holds ``app.py``, ``pages`` and ``assets``: inside a wheel, or else the checkout."""
    package = Path(__file__).resolve().parent
    return package / "_app" if (package / "_app").is_dir() else package.parent


def read_bytes(path: PathLike) -> bytes:
    try:
        return Path(path).read_bytes()
    except FileNotFoundError:
        raise InputError(f"There is no file '{path}'. Check its name and folder.") from None
    except OSError as error:
        raise InputError(f"Cannot read '{path}': {error.strerror}. Choose a readable file.") from None


def encoding_of(content: bytes) -> str:
    """The likeliest encoding of a text file."""
    if marked := next((found for mark, found in _BYTE_ORDER_MARKS.items() if content.startswith(mark)), None):
        return marked
    start = content[:2000]
    if start.count(0) > len(start) / 4:
        return "utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"
    try:
        content.decode("utf-8")
    except UnicodeDecodeError:
        # Lone accented letters are too little for a detector, and nearly always mean Western Windows.
        other_script = re.search(rb"[\x80-\xff]{4}|[\x81\x8d\x8f\x90\x9d]", content)
        best = charset_normalizer.from_bytes(content).best() if other_script else None
        return best.encoding if best else "windows-1252"
    return "utf-8"


def write_bytes(path: PathLike, content: bytes) -> None:
    """Replace a file in one step, so that a reader or a crash meets the old content or the new."""
    path = Path(path)
    draft = path.parent / f".{secrets.token_hex(6)}.draft"
    with writing(path):
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            with suppress(OSError):
                draft.unlink()


def require_writable(path: Path, inputs: Iterable[Path]) -> None:
    """Check an output before the long work that fills it."""
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"Cannot write '{path}'. Name a file in a folder that exists and is writable.")
    if path.resolve() in [other.resolve() for other in inputs]:
        raise InputError(f"'{path}' is also an input, and would be lost. Choose another name for the output.")


def inside(folder: Path, id: object) -> Path:
    """The entry of a folder that a stored file names. Such a name cannot lead anywhere else."""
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
            f"Cannot write '{path}': {error.strerror}. Check that the folder exists, is writable and has room."
        ) from None


def stamped(kind: str, content: Mapping[str, Any]) -> dict[str, Any]:
    """Put the format's name and version in front of a file's content."""
    return {"format": f"causalda-{kind}", "format_version": FORMAT_VERSIONS[kind], **content}


def checked(kind: str, document: Any, name: object) -> dict[str, Any]:
    """The content of a stamped document, once it is known to be one that this release reads."""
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
    """Turn whatever goes wrong while a stored file is taken apart into a message that names it."""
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
