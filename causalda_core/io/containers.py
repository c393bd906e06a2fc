"""A file in memory, and unpacking the tables from one that is compressed or a zip."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

from causalda_core.errors import InputError, quoted
from causalda_core.io.archives import zip_members
from causalda_core.io.limits import require_bytes
from causalda_core.io.named_arrays import is_npz
from causalda_core.settings import Reading

_IN_WORKBOOKS = {"[Content_Types].xml", "mimetype"}
_TABLES = {".csv", ".tsv", ".tab", ".data", ".dat", ".xlsx", ".xls", ".ods", ".parquet", ".arff", ".gz"}
_TABLES |= {".mat", ".npz", ".svm", ".svmlight", ".libsvm", ".bz2", ".xz"}
_TABLES |= {".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".sas7bcat", ".xpt", ".rds", ".rdata", ".rda"}
_COMPRESSIONS: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d1AY": bz2, rb"\xfd7zXZ": lzma}
_PIECE = 2**24
_TENSOR_FILE = re.compile(rb'.{8}\{"__metadata__":\{.{0,100}"causalda":', re.DOTALL)


@dataclass(frozen=True)
class File:
    """A file that has been read into memory."""

    name: str
    content: bytes
    reading: Reading | None = None
    """Reading options for this file alone, which replace those of the call. The members of a zip inherit them."""


def is_project_export(content: bytes) -> bool:
    """Whether it is a zip that holds a causalda project, whatever its name."""
    if not content.startswith(b"PK"):
        return False
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        manifests = [path for path in archive.namelist() if PurePath(path).name == "project.json"]
        return any(b'"causalda-project"' in archive.open(path).read(200) for path in manifests)
    except Exception:
        return False


def is_model(content: bytes) -> bool:
    return bool(_TENSOR_FILE.match(content))


def require_data(file: File) -> None:
    """Refuse a project or a model that was given where rows or images are wanted."""
    if is_project_export(file.content):
        raise InputError(
            f"'{file.name}' is an exported causalda project, not a data file. To open it, import it on the Data page."
        )
    if is_model(file.content):
        raise InputError(
            f"'{file.name}' is a causalda model, not a data file. Give it as the model on the Predict page, to "
            "'causalda predict' or to causalda_core.load, and choose a table or images here."
        )


def is_archive(file: File) -> bool:
    """Whether it is a zip of files, and not a workbook or an ``.npz``, which are zips too."""
    if not file.content.startswith(b"PK") or is_npz(file.name, file.content):
        return False
    try:
        return _IN_WORKBOOKS.isdisjoint(zipfile.ZipFile(io.BytesIO(file.content)).namelist())
    except Exception:
        return file.name.lower().endswith(".zip")


def unpacked(file: File, notes: list[str]) -> list[File]:
    """The tables in a zip, or else the file itself, decompressed. Files left out are named in ``notes``."""
    require_data(file)
    if not is_archive(file):
        require_data(file := _decompressed(file))
        return [file]
    members = [member for member in zip_members(file.name, file.content) if not member.is_clutter]
    suffixes = [PurePath(member.path).suffix.lower() for member in members]
    wanted = _TABLES if _TABLES.intersection(suffixes) else {".txt", ""}  # beside tables, a .txt is a read-me
    tables = [member for member, suffix in zip(members, suffixes, strict=True) if suffix in wanted]
    others = [member.path for member in members if member not in tables]
    if not tables:
        raise InputError(f"'{file.name}' holds no table, only {quoted(others, 3)}. Zip CSV files or workbooks.")
    notes += [f"Passed over {quoted(others, 3)} in '{PurePath(file.name).name}'."] if others else []
    contents, size = [], 0
    for member in tables:
        contents.append(_decompressed(File(member.path, member.read(), file.reading)))
        require_data(contents[-1])
        require_bytes(size := size + len(contents[-1].content), file.name, "unpacks to")
    return contents


def _decompressed(file: File) -> File:
    """Undo gzip, bzip2 or xz. None of them states its true size, so a first pass only counts the bytes."""
    module = next((module for start, module in _COMPRESSIONS.items() if re.match(start, file.content)), None)
    if module is None:
        return file
    try:
        with module.open(io.BytesIO(file.content)) as stream:
            while stream.read(_PIECE):
                require_bytes(stream.tell(), file.name, "unpacks to")
        name = re.sub(r"\.(gz|bz2|xz)$", "", file.name, flags=re.IGNORECASE)
        return replace(file, name=name, content=module.decompress(file.content))
    except (OSError, EOFError, zlib.error, lzma.LZMAError):
        raise InputError(f"'{file.name}' is damaged or incomplete. Make it again, or copy it again.") from None
