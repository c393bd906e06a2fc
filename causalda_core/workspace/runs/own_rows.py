"""The user's own rows and cells behind a project's table, read again from the files that were uploaded."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from causalda_core.data.transforms.operations import applied
from causalda_core.errors import InputError
from causalda_core.io.images.reading import read_any
from causalda_core.io.original_cells import OriginalRows
from causalda_core.names import positions_in, with_names
from causalda_core.settings import Reading
from causalda_core.workspace.jobs.job import Job
from causalda_core.workspace.store import tables
from causalda_core.workspace.store.caching import cached

_POSITION = "\0position"


def own_rows(job: Job) -> OriginalRows:
    """The rows of a job's table as the user gave them, followed by any columns that were made in the app.

    Rows that the user chose to leave out are not among them. An earlier release may have read the files differently,
    so that they no longer give the stored table. That table then stands in for them.
    """
    return _own_rows(job.project.folder, job.request.table, job if job.request.settings.get("adapts") else None)


def in_domains(given: OriginalRows, rows: np.ndarray, column: str, domains: list[str]) -> OriginalRows:
    """Keep the table's ``rows``, and each row that is no case (such as a lone id) but names one of the ``domains``."""
    outside = np.setdiff1d(np.arange(len(given.cells)), given.rows)
    names = given.cells[given.titles.get(column, column)].iloc[outside]
    return _only(given, given.rows[rows], outside[positions_in(domains, names) >= 0])


@cached(2)
def _own_rows(project: Path, id: str, addition: Job | None) -> OriginalRows:
    stored = tables.load(project, id)
    with suppress(InputError):
        if stored.images is None:
            given = _of_files(project, id) if addition is None else _of_addition(addition)
            if len(given.rows) == len(stored.frame):
                operations = tables.provenance(project, id).operations
                made_columns = [operation["name"] for operation in operations if operation.get("name") in stored.frame]
                return replace(given, cells=given.cells.assign(**stored.frame[made_columns].set_axis(given.rows)))
    return OriginalRows.of(stored.frame)


def _of_files(project: Path, id: str) -> OriginalRows:
    """Read the uploads again, and repeat the table's operations on numbered rows to learn which rows they keep."""
    provenance = tables.provenance(project, id)
    table = read_any(tables.originals(project, id), provenance.reading, as_given=True)
    assert table.given is not None
    if not table.frame.columns.equals(tables.load(project, provenance.base).frame.columns):
        raise InputError("The files are now read differently.")
    numbered = replace(table, frame=table.frame.assign(**{_POSITION: table.given.rows}))
    kept = applied(numbered, provenance.operations).frame[_POSITION].to_numpy()
    return _only(table.given, kept, np.setdiff1d(np.arange(len(table.given.cells)), table.given.rows))


def _of_addition(job: Job) -> OriginalRows:
    """The rows of the run that a domain was added to, and then those of the added file."""
    request, project = job.request, job.project.folder
    earlier = own_rows(job.sibling(request.settings["adapts"]))
    gaps = tables.provenance(project, request.table).reading.gaps
    added = read_any(tables.originals(project, request.table), Reading.of(gaps), as_given=True).given
    assert added is not None and request.roles.domain is not None
    column = earlier.titles.get(request.roles.domain, request.roles.domain)
    cells = with_names(added.cells, list(earlier.cells)).assign(**{column: request.settings["domain"]})
    joined = pd.concat([earlier.cells.astype(object), cells.astype(object)], ignore_index=True)
    return OriginalRows(joined, np.concatenate([earlier.rows, added.rows + len(earlier.cells)]), earlier.titles)


def _only(given: OriginalRows, rows: np.ndarray, others: np.ndarray) -> OriginalRows:
    kept = np.union1d(rows, others)
    return replace(given, cells=given.cells.iloc[kept].reset_index(drop=True), rows=np.searchsorted(kept, rows))
