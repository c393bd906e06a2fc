"""The data files of SPSS, Stata and SAS, read by pyreadstat."""

import io
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np
import pandas as pd

from causalda_core.errors import InputError
from causalda_core.io.containers import File
from causalda_core.io.limits import MOST_ROWS, require_room
from causalda_core.io.tables.formats.value_labels import as_cells

_SAS_START = bytes(12) + b"\xc2\xea\x81"
_STARTS = {
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"<stata_dta>": "dta",
    _SAS_START + b"\x60": "sas7bdat",
    b"HEADER RECORD*******LIB": "xport",
}
_SUFFIXES = {".dta": "dta", ".por": "por"}
"""Stata before release 13, and SPSS's portable files, start with no fixed bytes."""
_PROGRAMS = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS"}


def format_of(file: File) -> str | None:
    """pyreadstat's name for the file's format, if it is one of these."""
    by_content = next((kind for start, kind in _STARTS.items() if file.content.startswith(start)), None)
    return by_content or _SUFFIXES.get(PurePath(file.name).suffix.lower())


def is_sas_catalogue(file: File) -> bool:
    """Whether it is a ``.sas7bcat``, in which SAS keeps the value labels of its data files."""
    return file.content.startswith(_SAS_START + b"\x63")


def read_statistics_file(file: File, kind: str, catalogues: Sequence[File]) -> tuple[pd.DataFrame, list[str]]:
    """The cells as text, and notes. Values that the file declares as missing are gaps."""
    import pyreadstat

    read, program = getattr(pyreadstat, f"read_{kind}"), _PROGRAMS[kind]
    try:
        declared = read(io.BytesIO(file.content), metadataonly=True)[1]
        require_room((declared.number_rows or 0, declared.number_columns), file.name)
        frame, meta = read(io.BytesIO(file.content), row_limit=0 if declared.number_rows else MOST_ROWS + 1)
        label_sets = dict(meta.value_labels)
        for catalogue in catalogues if program == "SAS" else ():
            label_sets |= pyreadstat.read_sas7bcat(io.BytesIO(catalogue.content))[1].value_labels
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"'{file.name}' cannot be read as a file of {program}: {str(error).rstrip('.')}. Save it again, or "
            "export it as CSV."
        ) from None
    require_room(frame.shape, file.name)
    for title, stored_as in meta.readstat_variable_types.items():
        if stored_as == "float" and frame[title].dtype.kind == "f":  # or Stata's 0.1 would be 0.10000000149
            frame[title] = frame[title].astype(np.float32)
    labels = {title: label_sets[name] for title, name in meta.variable_to_label.items() if name in label_sets}
    cells, notes = as_cells(file.name, frame, labels)
    if kind == "sas7bdat" and not catalogues:
        notes.append("SAS keeps value labels in a .sas7bcat file. If you have one, give it together with the data.")
    return cells, [f"Read as a file of {program}, with its missing values as gaps.", *notes]
