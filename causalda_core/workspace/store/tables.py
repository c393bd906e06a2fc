"""A project's tables. Each is stored once and never changed: as it was read, and as it was uploaded."""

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
from causalda_core.io.images.reading import read_any
from causalda_core.io.tables.reading import File, Table
from causalda_core.settings import Reading
from causalda_core.workspace.store.caching import cached


@dataclass(frozen=True)
class Provenance:
    """How a table came about."""

    base: str
    """The table that was read from the files, and has them."""
    reading: Reading
    """The options for every file that has none of its own."""
    operations: list[Operation]


def store(
    project: Path, uploads: Sequence[File], made: Mapping[str, Any] | None = None, reading: Reading | None = None
) -> str:
    """Read the files and keep them. Gives the table's id. ``made`` is how the domain maker made them."""
    reading = reading or Reading()
    options = [upload.reading or reading for upload in uploads]
    reading = options[0] if len(set(options)) == 1 else reading
    own = [None if option == reading else option for option in options]
    table = read_any([replace(upload, reading=option) for upload, option in zip(uploads, own, strict=True)], reading)
    digests: list[Any] = [(upload.name, hashlib.sha256(upload.content).hexdigest()) for upload in uploads]
    id = _id([digests, reading, own] if any(own) else digests if reading == Reading() else [digests, reading])
    about = {"made": made, "reading": asdict(reading), "file_readings": [option and asdict(option) for option in own]}
    return _write(project, id, table, uploads, about)


def store_changed(project: Path, base: str, operations: Sequence[Operation]) -> str:
    id = _id([base, list(operations)]) if operations else base
    if (project / "tables" / id / "table.json").exists():
        return id
    about = {"base": base, "steps": list(operations), "reading": asdict(provenance(project, base).reading)}
    return _write(project, id, applied(load(project, base), operations), [], about)


def store_joined(project: Path, table: Table, earlier: str, upload: File, domain: str) -> str:
    """Keep a table that is an ``earlier`` one with an upload's rows as one more domain."""
    id, made = _id([earlier, domain, hashlib.sha256(upload.content).hexdigest()]), provenance(project, earlier)
    reading = replace(made.reading, gaps=gaps_for_new_rows(project, earlier))
    return _write(project, id, table, [upload], {"reading": asdict(reading), "steps": made.operations})


def _id(parts: list[Any]) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _write(project: Path, id: str, table: Table, uploads: Sequence[File], about: dict[str, Any]) -> str:
    """The description is written last, so a table that has one is whole."""
    folder = project / "tables" / id
    if (folder / "table.json").exists():
        return id
    files.make_folder(folder)
    for index, upload in enumerate(uploads):
        files.write_bytes(folder / f"upload-{index}", upload.content)
    files.write_bytes(folder / "rows.parquet", table.frame.to_parquet(index=False))
    if table.images is not None:
        buffer = io.BytesIO()
        np.save(buffer, table.images, allow_pickle=False)
        files.write_bytes(folder / "images.npy", buffer.getvalue())
    about = about | {"notes": table.notes, "absent": table.absent, "file_column": table.file_column}
    about |= {"images": table.images is not None, "files": [upload.name for upload in uploads]}
    files.write_document(folder / "table.json", "table", about)
    return id


@cached(4)
def load(project: Path, id: str) -> Table:
    folder = files.inside(project / "tables", id)
    with files.reading("table", folder):
        about = _about(project, id)
        frame = pd.read_parquet(io.BytesIO(files.read_bytes(folder / "rows.parquet")))
        images = np.load(folder / "images.npy", allow_pickle=False) if about.get("images") else None
        return Table(frame, about["notes"], about["absent"], about["file_column"], images)


def provenance(project: Path, id: str) -> Provenance:
    with files.reading("table", project / "tables" / id):
        about = _about(project, id)
        return Provenance(about.get("base", id), Reading.of(**about.get("reading", {})), about.get("steps", []))


def how_made(project: Path, id: str) -> dict[str, Any] | None:
    """The domain maker's "stock" and "amounts", if it made this table."""
    return _about(project, id).get("made")


def file_names(project: Path, id: str) -> list[str]:
    return list(_about(project, provenance(project, id).base)["files"])


def file_readings(project: Path, id: str) -> list[Reading | None]:
    """Each file's own reading options, or None where it follows the provenance's."""
    about = _about(project, provenance(project, id).base)
    with files.reading("table", project / "tables" / id):
        return [own and Reading.of(**own) for own in about.get("file_readings", [None] * len(about["files"]))]


def gaps_for_new_rows(project: Path, id: str) -> tuple[str, ...]:
    """The values that the files' options read as gaps, less any that another of the files has as a real value."""
    made, own = provenance(project, id), file_readings(project, id)
    if not any(own):
        return made.reading.gaps
    frame = load(project, made.base).frame
    codes = dict.fromkeys(code for reading in own for code in (reading or made.reading).gaps)
    numbers = pd.to_numeric(pd.Series(list(codes), list(codes), dtype=object), errors="coerce").dropna()
    return tuple(code for code in codes if not frame.isin([code, numbers.get(code, code)]).any(axis=None))


def originals(project: Path, id: str) -> list[File]:
    """The files as they were uploaded. `read_any` makes the base table of them, given the provenance's reading."""
    folder = project / "tables" / provenance(project, id).base
    named = enumerate(zip(file_names(project, id), file_readings(project, id), strict=True))
    return [File(name, files.read_bytes(folder / f"upload-{index}"), own) for index, (name, own) in named]


def _about(project: Path, id: str) -> dict[str, Any]:
    """Version 1 has no "images" or "made", version 2 no "reading", "base" or "steps", and 3 no "file_readings"."""
    return files.read_document(files.inside(project / "tables", id) / "table.json", "table")
