"""Names for uploaded files. A file's name becomes its domain's name, so no two may be alike."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import PurePath

from causalda_core.errors import InputError
from causalda_core.io.containers import File
from causalda_core.names import folded
from causalda_core.settings import Reading


def named_apart(uploads: Sequence[File], reading: Reading | None, present: Sequence[File] = ()) -> list[File]:
    """The uploads, with a number in any name that is taken: a second export.csv becomes "export (2).csv".

    A file whose content is there already is refused, unless it is read another way, such as by another sheet.
    """
    files, usual = list(present), reading or Reading()
    for upload in uploads:
        for other in files:
            if other.content == upload.content and (other.reading or usual) == (upload.reading or usual):
                raise InputError(
                    f"'{upload.name}' has exactly the same content as '{other.name}', so its rows would count twice. "
                    "Leave it out, or choose another file."
                )
        taken = {folded(stem_and_suffix(other.name)[0]) for other in files}
        stem, suffix = stem_and_suffix(upload.name)
        choices = chain([stem], (f"{stem} ({number})" for number in count(2)))
        files.append(replace(upload, name=next(name for name in choices if folded(name) not in taken) + suffix))
    return files[len(present) :]


def stem_and_suffix(name: str) -> tuple[str, str]:
    """Split a file's name. The suffix of "a.csv.gz" is ".csv.gz"."""
    inner = name[:-3] if name.lower().endswith(".gz") else name
    stem = inner.removesuffix(PurePath(inner).suffix)
    return stem, name[len(stem) :]
