"""`read_table`: one file, or one file for each domain, as a table with notes on how it was read."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import IO, Any

import numpy as np
import pandas as pd

from causalda_core import files
from causalda_core.errors import InputError, quoted
from causalda_core.io.containers import File, unpacked
from causalda_core.io.limits import require_bytes, require_room
from causalda_core.io.numeric import is_numeric
from causalda_core.io.original_cells import GivenRows, stacked
from causalda_core.io.tables.arff import is_arff, read_arff
from causalda_core.io.tables.arrow_csv import read_bulk
from causalda_core.io.tables.headers import Found, find_table
from causalda_core.io.tables.parquet import read_parquet
from causalda_core.io.tables.raw_cells import Grid, text_grid
from causalda_core.io.tables.text import Text, read_text
from causalda_core.io.tables.type_inference import as_text, typed
from causalda_core.io.tables.wide_files import DOMAIN, LABEL, Wide, in_order, read_arrays, read_svmlight
from causalda_core.io.tables.workbooks import is_workbook, sheet_grids
from causalda_core.settings import Reading

Source = files.PathLike | IO[bytes] | IO[str] | File


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    notes: list[str]
    """Sentences on how the table was read."""
    absent: dict[str, list[str]] = field(default_factory=dict)
    """For each column that some of several files lack, those files' names."""
    file_column: str | None = None
    """The added column that names each row's file."""
    images: np.ndarray | None = None
    """From `read_images`, an image for each row."""
    sparse: bool = False
    """Whether a column that the files do not mention is 0, as in svmlight."""
    given: GivenRows | None = None
    """The user's own rows and cells, if they were asked for with ``as_given``."""

    def with_columns(self, columns: Iterable[str]) -> "Table":
        """The table for a model that reads these columns."""
        self.require_everywhere(columns := list(columns))
        lacking = [name for name in columns if self.sparse and name not in self.frame and re.fullmatch(r"x\d+", name)]
        return replace(self, frame=self.frame.reindex(columns=[*self.frame, *lacking], fill_value=0.0))

    def require_everywhere(self, columns: Iterable[str]) -> None:
        """Refuse columns that only some of the files have."""
        if lacking := [name for name in columns if name in self.absent]:
            where = dict.fromkeys(stem for name in lacking for stem in self.absent[name])
            raise InputError(
                f"The files have other columns than each other: {quoted(lacking)} "
                f"{'is' if len(lacking) == 1 else 'are'} missing from {'one of ' * (len(where) > 1)}{quoted(where)}. "
                "Rename the columns to match, or ignore them."
            )


@dataclass(frozen=True, eq=False)
class _Part:
    name: str
    text: pd.DataFrame
    frame: pd.DataFrame
    notes: list[str]
    wide: Wide | None = None
    given: GivenRows | None = None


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
    """Read text, a workbook, Parquet, ARFF, ``.mat``, ``.npz`` or svmlight, also gzipped or zipped.

    ``source`` is a path or an open file. A list of them is stacked, with columns matched by name, and gets a
    "domain" column of file stems; so does a zip of several. What is left at None is worked out from each file.

    Args:
        sheet: A workbook's sheet, by default the largest visible one. "*" takes each visible sheet as a domain.
        delimiter, decimal, encoding: Such as ";", "," and "windows-1252".
        header: The header's line, counted from 1, or 0 if there is none. It also picks one of several tables.
        gaps: Further values that mean a gap in any column, such as -999.
    """
    options = Reading.of(gaps, sheet=sheet, delimiter=delimiter, decimal=decimal, encoding=encoding, header=header)
    if isinstance(source, str | os.PathLike | File) or hasattr(source, "read"):
        return _table([source], options, by_file=False)
    if not isinstance(source, Iterable) or isinstance(source, bytes | pd.DataFrame):
        raise InputError("read_table needs a path, an open file, or a list of them.")
    return _table(list(source), options, by_file=True)


def read_files(sources: Sequence[Source], options: Reading, as_given: bool = False) -> Table:
    """Read files as the app and the command do: a single one is the whole table, and gets no domain column.

    With ``as_given``, the table's ``given`` also has the files' own rows and cells, to write results beside.
    """
    return _table(sources, options, len(sources) > 1, as_given)


def _table(sources: Sequence[Any], options: Reading, by_file: bool, as_given: bool = False) -> Table:
    notes: list[str] = []
    found = [file for source in sources for file in unpacked(loaded(source), notes)]
    try:
        parts = [part for file in found for part in _read(file, file.reading or options, len(found) == 1, as_given)]
    except MemoryError:
        raise InputError(
            f"There is too little memory to read {quoted(file.name for file in found)}. Take a sample of the rows, or "
            "save it as Parquet, or as CSV with nothing but one header and the rows."
        ) from None
    if not parts:
        raise InputError("The list of files is empty. Give at least one.")
    if by_file or len(parts) > 1:
        table = _stack_wide(parts) if all(part.wide for part in parts) else _stack(parts)
    else:
        frame, wide = parts[0].frame, parts[0].wide
        named = DOMAIN if wide and DOMAIN in frame else None
        table = Table(frame, parts[0].notes, file_column=named, sparse=bool(wide and wide.sparse), given=parts[0].given)
    asked: dict[tuple[str, ...], list[str]] = {}
    for file in found:
        asked.setdefault((file.reading or options).gaps, []).append(PurePath(file.name).stem)
    for gaps, stems in asked.items():
        where = f"{quoted(stems)}: " * (len(asked) > 1)
        notes += [f"{where}Read {quoted(gaps)} as gaps, as you asked."] if gaps else []
    return replace(table, notes=[*table.notes, *notes], given=table.given and table.given.with_own_titles())


def _read(file: File, options: Reading, alone: bool, as_given: bool) -> Iterator[_Part]:
    name, content = file.name, file.content
    if content.startswith(b"PAR1"):
        frame, given = read_parquet(name, content, as_given)
        frame = _without_codes(frame, options.gaps)
        yield _Part(name, frame, frame, ["Read as Parquet."], given=given)
    elif wide := read_arrays(name, content):
        yield _of_wide(name, wide, options, as_given)
    elif is_workbook(content):
        grids = sheet_grids(name, content, options.sheet, as_given)
        for grid in grids:
            stem = f"{'' if alone else PurePath(name).stem} {grid.sheet}".strip()
            own = f"{stem.replace('/', '∕')}.sheet" if len(grids) > 1 else name
            found = find_table(f"{name}, sheet {grid.sheet}" if len(grids) > 1 else name, grid, options.header)
            yield _of_cells(own, found, grid, options)
    else:
        yield _of_text(name, read_text(name, content, options.encoding), options, as_given)


def _of_text(name: str, text: Text, options: Reading, as_given: bool) -> _Part:
    if wide := read_svmlight(name, text.utf8):
        return _of_wide(name, wide, options, as_given)
    if is_arff(text.utf8):
        cells, frame, notes = read_arff(name, text.utf8.decode())
        frame, given = _without_codes(frame, options.gaps), GivenRows.of(cells) if as_given else None
        return _Part(name, cells.mask(frame.isna(), ""), frame, [*notes, *text.notes], given=given)
    if bulk := read_bulk(name, text, options, as_given):
        return _of_cells(name, *bulk, options)
    grid = text_grid(name, text, options.delimiter, as_given)
    return _of_cells(name, find_table(name, grid, options.header), grid, options)


def _of_wide(name: str, wide: Wide, options: Reading, as_given: bool) -> _Part:
    frame = _without_codes(wide.frame, options.gaps)
    return _Part(name, frame, frame, wide.notes, wide, GivenRows.of(wide.frame) if as_given else None)


def _of_cells(name: str, found: Found, grid: Grid, options: Reading) -> _Part:
    text = found.cells.mask(found.cells.isin(options.gaps), "") if options.gaps else found.cells
    frame, notes = typed(text := text.reset_index(drop=True), grid.delimiter, options.decimal, found.with_point)
    if found.row_names and _could_pass_for_a_feature(frame[found.row_names]):
        frame[found.row_names] = text[found.row_names]
        notes.append(f"The first column has no title and names each row, so it is text, as '{found.row_names}'.")
    notes = [*grid.notes, *found.notes, *notes]
    return _Part(name, text, _without_codes(frame, options.gaps), notes, given=found.given)


def _could_pass_for_a_feature(row_names: pd.Series) -> bool:
    """Whole numbers that count up are known later as an index. Those of sorted or sampled rows would not be."""
    return row_names.dtype.kind == "i" and int((row_names.diff() == 1).sum()) < 0.9 * (len(row_names) - 1)


def _without_codes(frame: pd.DataFrame, gaps: tuple[str, ...]) -> pd.DataFrame:
    """-999 also stands for -999.0."""
    numbers = pd.to_numeric(pd.Series(gaps, dtype=object), errors="coerce").dropna().tolist()
    return frame.mask(frame.isin([*gaps, *numbers]) & (frame.dtypes != "bool")) if gaps else frame


def loaded(source: Any) -> File:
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


def _gathered(parts: list[_Part], stems: list[str]) -> list[str]:
    """Each note once, with its files unless it is true of all."""
    said: dict[str, list[str]] = {}
    for stem, part in zip(stems, parts, strict=True):
        for note in part.notes:
            said.setdefault(note, []).append(stem)
    return [note if len(by) == len(parts) else f"{quoted(by)}: {note}" for note, by in said.items()]


def _stack_wide(parts: list[_Part]) -> Table:
    """Matrices have no header to go by, so they must be equally wide, unless what they leave out is 0."""
    stems, frames = _stems([part.name for part in parts]), []
    sparse = all(part.wide and part.wide.sparse for part in parts)
    features = [part.frame.columns.drop([LABEL, DOMAIN], errors="ignore") for part in parts]
    everywhere = sorted(set().union(*features), key=lambda name: int(name[1:])) if sparse else features[0]
    require_room((sum(len(part.frame) for part in parts), len(everywhere)), parts[0].name)
    for stem, part, own in zip(stems, parts, features, strict=True):
        if not sparse and set(own) != set(everywhere):
            raise InputError(
                f"'{part.name}' has other columns than '{parts[0].name}': {len(own):,} against {len(everywhere):,}. "
                "Give the files the same features."
            )
        frame = part.frame.reindex(columns=[*everywhere, LABEL], fill_value=0.0) if sparse else part.frame
        frames.append(frame.assign(**{DOMAIN: f"{stem} " + frame[DOMAIN].astype(str) if DOMAIN in frame else stem}))
    if len({is_numeric(frame[LABEL]) for frame in frames if LABEL in frame}) > 1:
        raise InputError("Some of the files have numbers as labels, and others text. Give them the same kind.")
    notes = [*_gathered(parts, stems), f"The column '{DOMAIN}' names each row's file."]
    own_values = [replace(part, frame=part.given.cells, given=None) for part in parts if part.given]
    given = GivenRows.of(_stack_wide(own_values).frame) if own_values else None
    return Table(in_order(pd.concat(frames, ignore_index=True)), notes, file_column=DOMAIN, sparse=sparse, given=given)


def _stack(parts: list[_Part]) -> Table:
    stems = _stems([part.name for part in parts])
    notes = _gathered(parts, stems)
    require_room((sum(len(part.frame) for part in parts), parts[0].frame.shape[1]), parts[0].name)

    # For each column of the result, its own spelling in each file that has it.
    spellings: dict[str, dict[int, str]] = {}
    for index, part in enumerate(parts):
        loose = {_loosely(name): name for name in spellings if name not in part.frame.columns}
        matched = {name if name in spellings else loose.pop(_loosely(name), name): name for name in part.frame}
        if index and not matched.keys() & spellings.keys():
            raise InputError(
                f"'{part.name}' has other columns than '{parts[0].name}': {quoted(part.frame.columns)} "
                f"against {quoted(parts[0].frame.columns)}. Give the files the same header."
            )
        for name, own in matched.items():
            spellings.setdefault(name, {})[index] = own
            notes += [f"Matched '{own}' in '{stems[index]}' with '{name}'."] if own != name else []

    frame = pd.DataFrame({name: _joined(parts, own) for name, own in spellings.items()})
    absent = {
        name: [stem for index, stem in enumerate(stems) if index not in own]
        for name, own in spellings.items()
        if len(own) < len(parts)
    }
    notes += [f"The column '{name}' is not in {quoted(lacking)}: gaps there." for name, lacking in absent.items()]
    column = "domain"
    while column in frame.columns:
        column = "file" if column == "domain" else f"{column}_"
    frame = frame.assign(**{column: pd.Series(stems).repeat([len(part.frame) for part in parts]).to_numpy()})
    given = None
    if own_rows := [part.given for part in parts if part.given]:
        names = [{own[index]: name for name, own in spellings.items() if index in own} for index in range(len(parts))]
        given = stacked(own_rows, names, column, stems)
    return Table(frame, [*notes, f"The column '{column}' names each row's file."], absent, column, given=given)


def _loosely(name: str) -> str:
    """A column's name without its letter case and its spaces."""
    return "".join(unicodedata.normalize("NFC", name).casefold().split())


def _joined(parts: list[_Part], own: dict[int, str]) -> pd.Series:
    """One column through all the files. If they disagree on its kind, it is text as each file spelled it."""
    pieces = {index: parts[index].frame[name] for index, name in own.items()}
    pieces = {index: piece for index, piece in pieces.items() if piece.notna().any()} or pieces
    kinds = {piece.dtype.kind.replace("i", "f") for piece in pieces.values()}
    if len(kinds) > 1:
        pieces = {index: as_text(parts[index].text[own[index]].astype("str")) for index in pieces}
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
