"""`read_table`: one file, or one file for each domain, as a table with notes on how it was read."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import IO, Any

import numpy as np
import pandas as pd

from causalda_core import files
from causalda_core.display import Tabulated
from causalda_core.errors import InputError, quoted
from causalda_core.io.containers import File, unpacked
from causalda_core.io.limits import require_bytes, require_room
from causalda_core.io.numeric import is_numeric, mask_codes
from causalda_core.io.original_cells import OriginalRows, stacked
from causalda_core.io.tables.arrow_csv import read_with_arrow
from causalda_core.io.tables.formats.arff import is_arff, read_arff
from causalda_core.io.tables.formats.parquet import read_parquet
from causalda_core.io.tables.formats.r_files import is_r_file, read_r_file
from causalda_core.io.tables.formats.spss_stata_sas import format_of, is_sas_catalogue, read_statistics_file
from causalda_core.io.tables.formats.wide_files import (
    DOMAIN,
    LABEL,
    WideTable,
    in_order,
    is_svmlight,
    read_arrays,
    read_svmlight,
)
from causalda_core.io.tables.formats.workbooks import is_workbook, read_sheets
from causalda_core.io.tables.headers import TextTable, find_table
from causalda_core.io.tables.raw_cells import RawCells, split_text
from causalda_core.io.tables.text import Text, read_text
from causalda_core.io.tables.type_inference import as_text, infer_types
from causalda_core.names import folded
from causalda_core.settings import Reading

Source = files.PathLike | IO[bytes] | IO[str] | File


@dataclass(frozen=True, eq=False)
class Table(Tabulated):
    """What `read_table` and `read_images` return: the rows, and notes on how they were read.

    Attributes:
        frame: The rows, as a DataFrame with text for column names.
        notes: Sentences on how the files were read, such as the encoding and any lines that were passed over.
        absent: For each column that only some of the files have, the names of the files that lack it.
        file_column: The name of the added column that says which file each row came from, or None.
        images: From `read_images`, an array with an image for each row. None for a table.
        sparse: Whether a column that the files do not mention is 0, as in svmlight.
        given: The cells exactly as the files have them. Only the app and the command ask for these.
    """

    frame: pd.DataFrame
    notes: list[str]
    absent: dict[str, list[str]] = field(default_factory=dict)
    file_column: str | None = None
    images: np.ndarray | None = None
    sparse: bool = False
    given: OriginalRows | None = None

    def with_columns(self, columns: Iterable[str]) -> "Table":
        """Fit the table to a model that reads these columns.

        Args:
            columns: The names of the model's columns. None of them may be in only some of the files.

        Returns:
            A copy. If the files are sparse, it has a column of zeros for each feature that they never mention.
        """
        self.require_everywhere(columns := list(columns))
        lacking = [name for name in columns if self.sparse and name not in self.frame and re.fullmatch(r"x\d+", name)]
        return replace(self, frame=self.frame.reindex(columns=[*self.frame, *lacking], fill_value=0.0))

    def require_everywhere(self, columns: Iterable[str]) -> None:
        """Raise `InputError` for columns that only some of the files have.

        Args:
            columns: The names of the columns to check.
        """
        if lacking := [name for name in columns if name in self.absent]:
            stems = dict.fromkeys(stem for name in lacking for stem in self.absent[name])
            where = f"one of {quoted(stems)}" if len(stems) > 1 else quoted(stems)
            raise InputError(
                f"The files have other columns than each other: {quoted(lacking)} "
                f"{'is' if len(lacking) == 1 else 'are'} missing from {where}. "
                "Rename the columns to match, or ignore them."
            )


@dataclass(frozen=True, eq=False)
class _FileTable:
    """The table of one file or sheet. ``text`` has its cells before type inference, and ``frame`` after it."""

    name: str
    text: pd.DataFrame
    frame: pd.DataFrame
    notes: list[str]
    wide: WideTable | None = None
    given: OriginalRows | None = None


def read_table(
    source: Source | Iterable[Source],
    *,
    sheet: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
    gaps: Any = (),
) -> Table:
    """Read a table from text, a workbook, or a file of SPSS, Stata, SAS or R, also compressed or zipped.

    Parquet, ARFF, ``.mat``, ``.npz`` and svmlight are read too.
    Each option that is left at None is worked out from the file.

    Args:
        source: A path or an open file, or a list of them. A list, or a zip of several tables, is stacked: columns are
            matched by name, and an added column "domain" has each row's file name without its suffix.
        sheet: A workbook's sheet, by default the largest visible one. "*" takes each visible sheet as a domain.
        delimiter: The character between the cells of a text file, such as ";".
        decimal: The decimal mark, "." or ",".
        encoding: The encoding of a text file, such as "windows-1252".
        header: The header's line, counted from 1, or 0 if there is none. It also picks one of several tables.
        gaps: Further values that mean "missing" in any column, such as -999.

    Returns:
        A `Table`. Its ``frame`` holds the rows, and its ``notes`` say how they were read.

    Example:
        >>> import causalda_core as cda
        >>> import io
        >>> table = cda.read_table(io.StringIO("site;dose\\nnorth;1,5\\nsouth;-999\\n"), gaps=-999)
        >>> table.frame["dose"].tolist()
        [1.5, nan]
        >>> table.notes[0]
        'Read as ASCII text, separated by semicolons.'
    """
    options = Reading.of(gaps, sheet=sheet, delimiter=delimiter, decimal=decimal, encoding=encoding, header=header)
    if isinstance(source, str | os.PathLike | File) or hasattr(source, "read"):
        return _table([source], options, by_file=False)
    if not isinstance(source, Iterable) or isinstance(source, bytes | pd.DataFrame):
        raise InputError("read_table needs a path, an open file, or a list of them.")
    return _table(list(source), options, by_file=True)


def read_files(sources: Sequence[Source], options: Reading, as_given: bool = False) -> Table:
    """Read files as the app and the command do. Unlike in `read_table`, a list of one gets no domain column.

    With ``as_given``, the table's ``given`` also has the files' original cells, to write results beside.
    """
    return _table(sources, options, len(sources) > 1, as_given)


def _table(sources: Sequence[Any], options: Reading, by_file: bool, as_given: bool = False) -> Table:
    notes: list[str] = []
    members = [file for source in sources for file in unpacked(loaded(source), notes)]
    if catalogues := [file for file in members if is_sas_catalogue(file)]:
        if not (members := [file for file in members if not is_sas_catalogue(file)]):
            raise InputError(f"'{catalogues[0].name}' holds only SAS's value labels. Give it with its .sas7bdat file.")
        by_file = by_file and len(members) > 1
    try:
        alone = len(members) == 1
        parts = [part for file in members for part in _read(file, file.reading or options, alone, as_given, catalogues)]
    except MemoryError:
        raise InputError(
            f"There is too little memory to read {quoted(file.name for file in members)}. Take a sample of the rows, "
            "or save it as Parquet, or as CSV with nothing but one header and the rows."
        ) from None
    if not parts:
        raise InputError("The list of files is empty. Give at least one.")
    if by_file or len(parts) > 1:
        table = _stack_wide(parts) if all(part.wide for part in parts) else _stack(parts)
    else:
        frame, wide = parts[0].frame, parts[0].wide
        column = DOMAIN if wide and DOMAIN in frame else None
        table = Table(
            frame, parts[0].notes, file_column=column, sparse=bool(wide and wide.sparse), given=parts[0].given
        )
    stems_by_codes: dict[tuple[str, ...], list[str]] = {}
    for file in members:
        stems_by_codes.setdefault((file.reading or options).gaps, []).append(PurePath(file.name).stem)
    for gaps, stems in stems_by_codes.items():
        where = f"{quoted(stems)}: " if len(stems_by_codes) > 1 else ""
        notes += [f"{where}Read {quoted(gaps)} as gaps, as you asked."] if gaps else []
    return replace(table, notes=[*table.notes, *notes], given=table.given and table.given.with_own_titles())


def _read(file: File, options: Reading, alone: bool, as_given: bool, catalogues: list[File]) -> Iterator[_FileTable]:
    """Read one file, in the format that its content shows. ``alone`` says that no other file is read with it."""
    name, content = file.name, file.content
    if content.startswith(b"PAR1"):
        frame, given = read_parquet(name, content, as_given)
        frame = mask_codes(frame, options.gaps)
        yield _FileTable(name, frame, frame, ["Read as Parquet."], given=given)
    elif kind := format_of(file):
        yield _of_program(name, *read_statistics_file(file, kind, catalogues), options, as_given)
    elif is_r_file(content):
        yield _of_program(name, *read_r_file(file), options, as_given)
    elif wide := read_arrays(name, content):
        yield _of_wide(name, wide, options, as_given)
    elif is_workbook(content):
        grids = read_sheets(name, content, options.sheet, as_given)
        for grid in grids:
            stem = f"{'' if alone else PurePath(name).stem} {grid.sheet}".strip()
            part_name = f"{stem.replace('/', '∕')}.sheet" if len(grids) > 1 else name
            cells = find_table(f"{name}, sheet {grid.sheet}" if len(grids) > 1 else name, grid, options.header)
            yield _of_cells(part_name, cells, grid, options)
    else:
        yield _of_text(name, read_text(name, content, options.encoding), options, as_given)


def _of_text(name: str, text: Text, options: Reading, as_given: bool) -> _FileTable:
    if is_svmlight(name, text.utf8):
        return _of_wide(name, read_svmlight(name, text.utf8), options, as_given)
    if is_arff(text.utf8):
        cells, frame, notes = read_arff(name, text.utf8.decode())
        frame, given = mask_codes(frame, options.gaps), OriginalRows.of(cells) if as_given else None
        return _FileTable(name, cells.mask(frame.isna(), ""), frame, [*notes, *text.notes], given=given)
    if large := read_with_arrow(name, text, options, as_given):
        return _of_cells(name, *large, options)
    grid = split_text(name, text, options.delimiter, as_given)
    return _of_cells(name, find_table(name, grid, options.header), grid, options)


def _of_program(name: str, cells: pd.DataFrame, notes: list[str], options: Reading, as_given: bool) -> _FileTable:
    """A statistics program's table. Its cells get their types as those of its CSV would."""
    table = TextTable(cells, [], None, [], list(cells), OriginalRows.of(cells) if as_given else None)
    return _of_cells(name, table, RawCells([], [], notes), options)


def _of_wide(name: str, wide: WideTable, options: Reading, as_given: bool) -> _FileTable:
    frame = mask_codes(wide.frame, options.gaps)
    return _FileTable(name, frame, frame, wide.notes, wide, OriginalRows.of(wide.frame) if as_given else None)


def _of_cells(name: str, table: TextTable, grid: RawCells, options: Reading) -> _FileTable:
    text = table.cells.mask(table.cells.isin(options.gaps), "") if options.gaps else table.cells
    frame, notes = infer_types(text := text.reset_index(drop=True), grid.delimiter, options.decimal, table.with_point)
    if table.row_names and _could_pass_for_a_feature(frame[table.row_names]):
        frame[table.row_names] = text[table.row_names]
        notes.append(f"The first column has no title and names each row, so it is text, as '{table.row_names}'.")
    notes = [*grid.notes, *table.notes, *notes]
    return _FileTable(name, text, mask_codes(frame, options.gaps), notes, given=table.given)


def _could_pass_for_a_feature(row_names: pd.Series) -> bool:
    """Whether row names are whole numbers that do not count up, so that nothing would later mark them as an index."""
    return row_names.dtype.kind == "i" and int((row_names.diff() == 1).sum()) < 0.9 * (len(row_names) - 1)


def loaded(source: Any) -> File:
    """Read a path or an open file into memory."""
    if isinstance(source, File):
        return source
    if isinstance(source, str | os.PathLike):
        require_bytes(Path(source).stat().st_size if Path(source).is_file() else 0, source)
        return File(os.fspath(source), files.read_bytes(source))
    if not hasattr(source, "read"):
        raise InputError(f"Reading needs paths or open files, but was given {type(source).__name__}.")
    # An upload may have been read before; getvalue gives all of it wherever its position is.
    content = source.getvalue() if hasattr(source, "getvalue") else source.read()
    return File(str(getattr(source, "name", "file")), content.encode() if isinstance(content, str) else content)


def _merged_notes(parts: list[_FileTable], stems: list[str]) -> list[str]:
    """All the files' notes, each once. A note that is not true of all files starts with the names of its own."""
    stems_by_note: dict[str, list[str]] = {}
    for stem, part in zip(stems, parts, strict=True):
        for note in part.notes:
            stems_by_note.setdefault(note, []).append(stem)
    return [note if len(where) == len(parts) else f"{quoted(where)}: {note}" for note, where in stems_by_note.items()]


def _stack_wide(parts: list[_FileTable]) -> Table:
    """Stack wide tables. They have no header to match by, so they must be equally wide unless they are sparse."""
    stems, frames = _stems([part.name for part in parts]), []
    sparse = all(part.wide and part.wide.sparse for part in parts)
    features = [part.frame.columns.drop([LABEL, DOMAIN], errors="ignore") for part in parts]
    all_columns = sorted(set().union(*features), key=lambda name: int(name[1:])) if sparse else features[0]
    require_room((sum(len(part.frame) for part in parts), len(all_columns)), parts[0].name)
    for stem, part, columns in zip(stems, parts, features, strict=True):
        if not sparse and set(columns) != set(all_columns):
            raise InputError(
                f"'{part.name}' has other columns than '{parts[0].name}': {len(columns):,} against "
                f"{len(all_columns):,}. Give the files the same features."
            )
        frame = part.frame.reindex(columns=[*all_columns, LABEL], fill_value=0.0) if sparse else part.frame
        frames.append(frame.assign(**{DOMAIN: f"{stem} " + frame[DOMAIN].astype(str) if DOMAIN in frame else stem}))
    if len({is_numeric(frame[LABEL]) for frame in frames if LABEL in frame}) > 1:
        raise InputError("Some of the files have numbers as labels, and others text. Give them the same kind.")
    notes = [*_merged_notes(parts, stems), f"The column '{DOMAIN}' names each row's file."]
    originals = [replace(part, frame=part.given.cells, given=None) for part in parts if part.given]
    given = OriginalRows.of(_stack_wide(originals).frame) if originals else None
    return Table(in_order(pd.concat(frames, ignore_index=True)), notes, file_column=DOMAIN, sparse=sparse, given=given)


def _stack(parts: list[_FileTable]) -> Table:
    """Stack the files' tables, matching columns by name, and add a column that names each row's file."""
    stems = _stems([part.name for part in parts])
    notes = _merged_notes(parts, stems)
    require_room((sum(len(part.frame) for part in parts), parts[0].frame.shape[1]), parts[0].name)

    # For each column of the result, its own spelling in each file that has it.
    spellings: dict[str, dict[int, str]] = {}
    for index, part in enumerate(parts):
        unmatched = {folded(name): name for name in spellings if name not in part.frame.columns}
        matched = {name if name in spellings else unmatched.pop(folded(name), name): name for name in part.frame}
        if index and not matched.keys() & spellings.keys():
            raise InputError(
                f"'{part.name}' has other columns than '{parts[0].name}': {quoted(part.frame.columns)} "
                f"against {quoted(parts[0].frame.columns)}. Give the files the same header."
            )
        for name, spelt in matched.items():
            spellings.setdefault(name, {})[index] = spelt
            notes += [f"Matched '{spelt}' in '{stems[index]}' with '{name}'."] if spelt != name else []

    frame = pd.DataFrame({name: _joined(parts, by_file) for name, by_file in spellings.items()})
    absent = {
        name: [stem for index, stem in enumerate(stems) if index not in by_file]
        for name, by_file in spellings.items()
        if len(by_file) < len(parts)
    }
    notes += [f"The column '{name}' is not in {quoted(lacking)}: gaps there." for name, lacking in absent.items()]
    column = "domain"
    while column in frame.columns:
        column = "file" if column == "domain" else f"{column}_"
    frame = frame.assign(**{column: pd.Series(stems).repeat([len(part.frame) for part in parts]).to_numpy()})
    given = None
    if originals := [part.given for part in parts if part.given]:
        names = [
            {by_file[index]: name for name, by_file in spellings.items() if index in by_file}
            for index in range(len(parts))
        ]
        given = stacked(originals, names, column, stems)
    return Table(frame, [*notes, f"The column '{column}' names each row's file."], absent, column, given=given)


def _joined(parts: list[_FileTable], name_by_file: dict[int, str]) -> pd.Series:
    """Join one column through all the files. If they disagree on its type, it is text as each file spelled it."""
    pieces = {index: parts[index].frame[name] for index, name in name_by_file.items()}
    pieces = {index: piece for index, piece in pieces.items() if piece.notna().any()} or pieces
    kinds = {piece.dtype.kind.replace("i", "f") for piece in pieces.values()}
    if len(kinds) > 1:
        pieces = {index: as_text(parts[index].text[name_by_file[index]].astype("str")) for index in pieces}
    joined = pd.concat(pieces)
    if kinds == {"b"} and len(pieces) < len(parts):
        joined = joined.astype("boolean")
    if len(pieces) == len(parts):
        return joined.reset_index(drop=True)
    rows = pd.concat({index: part.frame.iloc[:, :0] for index, part in enumerate(parts)}).index
    return joined.reindex(rows).reset_index(drop=True)


def _stems(names: list[str]) -> list[str]:
    """A name for each file's domain: its stem, with as much more as it takes to tell the files apart."""
    paths = [PurePath(name) for name in names]
    for stems in ([p.stem for p in paths], [p.name for p in paths], [f"{p.parent.name}/{p.stem}" for p in paths]):
        if len(set(stems)) == len(stems):
            return stems
    repeated = next(path.name for path in paths if [other.name for other in paths].count(path.name) > 1)
    raise InputError(f"Two files are named '{repeated}'. Each names its domain, so rename one or leave it out.")
