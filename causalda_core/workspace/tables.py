"""A project's tables. Each is stored once and never changed: as it was read, and as it was uploaded."""

import hashlib
import io
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import pandas as pd

from causalda_core import files
from causalda_core.data.reading import File, Table, read_files


def store(project: Path, uploads: Sequence[File]) -> str:
    """Read the files and keep them. Gives the table's id."""
    table = read_files(uploads)
    digests = [(upload.name, hashlib.sha256(upload.content).hexdigest()) for upload in uploads]
    id = hashlib.sha256(repr(digests).encode()).hexdigest()[:16]
    folder = project / "tables" / id
    if (folder / "table.json").exists():
        return id
    files.make_folder(folder)
    for index, upload in enumerate(uploads):
        files.write_bytes(folder / f"upload-{index}", upload.content)
    files.write_bytes(folder / "rows.parquet", table.frame.to_parquet(index=False))
    about = {"notes": table.notes, "absent": table.absent, "file_column": table.file_column}
    files.write_document(folder / "table.json", "table", about | {"files": [upload.name for upload in uploads]})
    return id


@lru_cache(maxsize=4)
def load(project: Path, id: str) -> Table:
    folder = project / "tables" / id
    with files.reading("table", folder):
        about = files.read_document(folder / "table.json", "table")
        frame = pd.read_parquet(io.BytesIO(files.read_bytes(folder / "rows.parquet")))
        return Table(frame, about["notes"], about["absent"], about["file_column"])


def originals(project: Path, id: str) -> list[File]:
    folder = project / "tables" / id
    names = files.read_document(folder / "table.json", "table")["files"]
    return [File(name, files.read_bytes(folder / f"upload-{index}")) for index, name in enumerate(names)]
