"""A project's tables. Each is stored once, in a folder named by a hash of its inputs, and never changed.

A *base* table is read from uploaded files, which are kept beside it. Every other table is a base table after a list of
operations. ``table.json`` describes the table, and lists the operations under the key "steps".
"""

import hashlib
import io
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from causalda_core import files
from causalda_core.data.transforms.operations import Operation, applied
from causalda_core.io.containers import File
from causalda_core.io.images.reading import read_any
from causalda_core.io.tables.reading import Table
from causalda_core.settings import Reading
from causalda_core.workspace.store import old_formats
from causalda_core.workspace.store.caching import cached


@dataclass(frozen=True)
class Provenance:
    """The files, reading options and operations that a table was made from."""

    base: str
    """The id of the base table."""
    reading: Reading
    """The options for every file that has none of its own."""
    operations: list[Operation]


def store(
    project: Path, uploads: Sequence[File], made: Mapping[str, Any] | None = None, reading: Reading | None = None
) -> str:
    """Read the files, store them as a base table, and return its id. ``made`` is the domain maker's settings."""
    common = reading or Reading()
    readings = [upload.reading or common for upload in uploads]
    if len(set(readings)) == 1:
        common = readings[0]
    exceptions = [None if option == common else option for option in readings]
    table = read_any([replace(file, reading=option) for file, option in zip(uploads, exceptions, strict=True)], common)
    digests: list[Any] = [(upload.name, hashlib.sha256(upload.content).hexdigest()) for upload in uploads]
    # Options that are not set stay out of the id.
    if any(exceptions):
        id = _id([digests, common, exceptions])
    else:
        id = _id(digests if common == Reading() else [digests, common])
    return _write(project, id, table, Provenance(id, common, []), list(zip(uploads, exceptions, strict=True)), made)


def store_changed(project: Path, base: str, operations: Sequence[Operation]) -> str:
    """Store a base table after these operations, and return the result's id."""
    id = _id([base, list(operations)]) if operations else base
    if (project / "tables" / id / "table.json").exists():
        return id
    origin = Provenance(base, provenance(project, base).reading, list(operations))
    return _write(project, id, applied(load(project, base), operations), origin, [])


def store_joined(project: Path, table: Table, earlier: str, upload: File, domain: str) -> str:
    """Store a table that is an ``earlier`` one with an upload's rows as one more domain, and return its id."""
    id = _id([earlier, domain, hashlib.sha256(upload.content).hexdigest()])
    origin = provenance(project, earlier)
    reading = replace(origin.reading, gaps=gaps_for_new_rows(project, earlier))
    return _write(project, id, table, Provenance(id, reading, origin.operations), [(upload, None)])


def _id(parts: list[Any]) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _write(
    project: Path,
    id: str,
    table: Table,
    origin: Provenance,
    uploads: Sequence[tuple[File, Reading | None]],
    made: Mapping[str, Any] | None = None,
) -> str:
    """Write a table's folder. ``table.json`` comes last, so a folder that has it is complete."""
    folder = project / "tables" / id
    if (folder / "table.json").exists():
        return id
    files.make_folder(folder)
    for index, (upload, _) in enumerate(uploads):
        files.write_bytes(folder / f"upload-{index}", upload.content)
    files.write_bytes(folder / "rows.parquet", table.frame.to_parquet(index=False))
    if table.images is not None:
        buffer = io.BytesIO()
        np.save(buffer, table.images, allow_pickle=False)
        files.write_bytes(folder / "images.npy", buffer.getvalue())
    description = {
        "base": origin.base,
        "reading": asdict(origin.reading),
        "steps": origin.operations,
        "files": [upload.name for upload, _ in uploads],
        "file_readings": [reading and asdict(reading) for _, reading in uploads],
        "made": made,
        "notes": table.notes,
        "absent": table.absent,
        "file_column": table.file_column,
        "images": table.images is not None,
    }
    files.write_document(folder / "table.json", "table", description)
    return id


@cached(4)
def load(project: Path, id: str) -> Table:
    folder = files.inside(project / "tables", id)
    with files.reading("table", folder):
        description = _description(project, id)
        frame = pd.read_parquet(io.BytesIO(files.read_bytes(folder / "rows.parquet")))
        images = np.load(folder / "images.npy", allow_pickle=False) if description["images"] else None
        return Table(frame, description["notes"], description["absent"], description["file_column"], images)


def provenance(project: Path, id: str) -> Provenance:
    with files.reading("table", project / "tables" / id):
        description = _description(project, id)
        return Provenance(description["base"], Reading.of(**description["reading"]), description["steps"])


def how_made(project: Path, id: str) -> dict[str, Any] | None:
    """The domain maker's "stock" and "amounts", if it made this table."""
    return _description(project, id)["made"]


def file_names(project: Path, id: str) -> list[str]:
    return list(_description(project, provenance(project, id).base)["files"])


def file_readings(project: Path, id: str) -> list[Reading | None]:
    """Each file's own reading options, or None for a file that uses `Provenance.reading`."""
    description = _description(project, provenance(project, id).base)
    with files.reading("table", project / "tables" / id):
        return [options and Reading.of(**options) for options in description["file_readings"]]


def gaps_for_new_rows(project: Path, id: str) -> tuple[str, ...]:
    """The codes that any file's options read as missing values, except those that another file has as real values."""
    origin, readings = provenance(project, id), file_readings(project, id)
    if not any(readings):
        return origin.reading.gaps
    frame = load(project, origin.base).frame
    codes = dict.fromkeys(code for reading in readings for code in (reading or origin.reading).gaps)
    numbers = pd.to_numeric(pd.Series(list(codes), list(codes), dtype=object), errors="coerce").dropna()
    return tuple(code for code in codes if not frame.isin([code, numbers.get(code, code)]).any(axis=None))


def originals(project: Path, id: str) -> list[File]:
    """The files as they were uploaded. With `Provenance.reading`, `read_any` turns them into the base table."""
    folder = project / "tables" / provenance(project, id).base
    named = enumerate(zip(file_names(project, id), file_readings(project, id), strict=True))
    return [File(name, files.read_bytes(folder / f"upload-{index}"), reading) for index, (name, reading) in named]


def _description(project: Path, id: str) -> dict[str, Any]:
    path = files.inside(project / "tables", id) / "table.json"
    with files.reading("table", path):
        return old_formats.table(files.read_document(path, "table"), id)
