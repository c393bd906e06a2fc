"""The files inside a gzip or a zip of tables."""

import gzip
import io
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import PurePath

from causalda_core.data.archives import zip_members
from causalda_core.data.limits import require_bytes
from causalda_core.data.named_arrays import is_npz
from causalda_core.errors import InputError, quoted

_IN_WORKBOOKS = {"[Content_Types].xml", "mimetype"}
_TABLES = {".csv", ".tsv", ".tab", ".data", ".dat", ".xlsx", ".xls", ".ods", ".parquet", ".arff", ".gz"}
_TABLES |= {".mat", ".npz", ".svm", ".svmlight", ".libsvm"}
_PIECE = 2**24


@dataclass(frozen=True)
class File:
    """A file that has been read into memory."""

    name: str
    content: bytes


def is_archive(file: File) -> bool:
    """Whether it is a zip of files. Workbooks and ``.npz`` files are zips too, but are not."""
    if not file.content.startswith(b"PK") or is_npz(file.name, file.content):
        return False
    try:
        return _IN_WORKBOOKS.isdisjoint(zipfile.ZipFile(io.BytesIO(file.content)).namelist())
    except Exception:
        return file.name.lower().endswith(".zip")


def unpacked(file: File, notes: list[str]) -> list[File]:
    if not is_archive(file):
        return [_gunzipped(file)]
    members = [member for member in zip_members(file.name, file.content) if not member.is_clutter]
    suffixes = [PurePath(member.path).suffix.lower() for member in members]
    wanted = _TABLES if _TABLES.intersection(suffixes) else {".txt", ""}  # beside tables, a .txt is a read-me
    tables = [member for member, suffix in zip(members, suffixes, strict=True) if suffix in wanted]
    others = [member.path for member in members if member not in tables]
    if not tables:
        raise InputError(f"'{file.name}' holds no table, only {quoted(others, 3)}. Zip CSV files or workbooks.")
    notes += [f"Passed over {quoted(others, 3)} in '{PurePath(file.name).name}'."] if others else []
    found, size = [], 0
    for member in tables:
        found.append(_gunzipped(File(member.path, member.read())))
        require_bytes(size := size + len(found[-1].content), file.name, "unpacks to")
    return found


def _gunzipped(file: File) -> File:
    """A gzip does not state its true size, so a first pass counts and keeps nothing."""
    if not file.content.startswith(b"\x1f\x8b"):
        return file
    try:
        with gzip.open(io.BytesIO(file.content)) as stream:
            while stream.read(_PIECE):
                require_bytes(stream.tell(), file.name, "unpacks to")
        return File(file.name.removesuffix(".gz").removesuffix(".GZ"), gzip.decompress(file.content))
    except (OSError, EOFError, zlib.error):
        raise InputError(f"'{file.name}' is damaged or incomplete. Make it again, or copy it again.") from None
