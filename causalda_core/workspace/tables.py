"""A project's tables. Each is stored once and never changed: as it was read, and as it was uploaded."""

import hashlib
import io
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causalda_core import files
from causalda_core.data.image_reading import read_any
from causalda_core.data.reading import File, Table


def store(project: Path, uploads: Sequence[File], made: Mapping[str, Any] | None = None) -> str:
    """Read the files and keep them. Gives the table's id. ``made`` is how the domain maker made them."""
    table = read_any(uploads)
    digests = [(upload.name, hashlib.sha256(upload.content).hexdigest()) for upload in uploads]
    id = hashlib.sha256(repr(digests).encode()).hexdigest()[:16]
    return _write(project / "tables" / id, table, uploads, made)


def store_joined(project: Path, table: Table, earlier: str, upload: File, domain: str) -> str:
    """Keep a table that is an ``earlier`` one with an upload's rows as one more domain."""
    id = hashlib.sha256(repr((earlier, domain)).encode() + upload.content).hexdigest()[:16]
    return _write(project / "tables" / id, table, [upload], None)


def _write(folder: Path, table: Table, uploads: Sequence[File], made: Mapping[str, Any] | None) -> str:
    if (folder / "table.json").exists():
        return folder.name
    files.make_folder(folder)
    for index, upload in enumerate(uploads):
        files.write_bytes(folder / f"upload-{index}", upload.content)
    files.write_bytes(folder / "rows.parquet", table.frame.to_parquet(index=False))
    if table.images is not None:
        buffer = io.BytesIO()
        np.save(buffer, table.images, allow_pickle=False)
        files.write_bytes(folder / "images.npy", buffer.getvalue())
    about: dict[str, Any] = {"notes": table.notes, "absent": table.absent, "file_column": table.file_column}
    about |= {"images": table.images is not None, "made": made}
    files.write_document(folder / "table.json", "table", about | {"files": [upload.name for upload in uploads]})
    return folder.name


@lru_cache(maxsize=4)
def load(project: Path, id: str) -> Table:
    folder = project / "tables" / id
    with files.reading("table", folder):
        about = files.read_document(folder / "table.json", "table")
        frame = pd.read_parquet(io.BytesIO(files.read_bytes(folder / "rows.parquet")))
        # Version 1 has no "images" or "made".
        images = np.load(folder / "images.npy", allow_pickle=False) if about.get("images") else None
        return Table(frame, about["notes"], about["absent"], about["file_column"], images)


def how_made(project: Path, id: str) -> dict[str, Any] | None:
    """The domain maker's "stock" and "amounts", if it made this table."""
    return files.read_document(project / "tables" / id / "table.json", "table").get("made")


def originals(project: Path, id: str) -> list[File]:
    folder = project / "tables" / id
    names = files.read_document(folder / "table.json", "table")["files"]
    return [File(name, files.read_bytes(folder / f"upload-{index}")) for index, name in enumerate(names)]
