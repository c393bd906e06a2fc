"""A harmonised table: the user's own rows, with the cells that another domain would change moved there."""

from typing import Any

import pandas as pd

from causalda_core.io.original_cells import OriginalRows
from causalda_core.models.protocols import TableGenerator
from causalda_core.names import with_names


def harmonised(
    model: TableGenerator, given: OriginalRows, rows: pd.DataFrame, y: Any, domain: Any, to: Any
) -> pd.DataFrame:
    """Translate ``rows``, which were read from ``given``. Every cell that does not move stays as the file has it."""
    moved, table = model.translate(rows, y, domain=domain, to=to), given.cells.reset_index(drop=True)
    titles = dict(zip(with_names(table, list(rows)).columns, table.columns, strict=True))
    for name in rows.columns.intersection(list(titles)):
        old, new = rows[name].to_numpy(dtype=object, na_value=None), moved[name].to_numpy(dtype=object, na_value=None)
        if (differs := old != new).any():
            cells = table[titles[name]].to_numpy(dtype=object, copy=True)
            cells[given.rows[differs]] = new[differs]
            table[titles[name]] = pd.Series(cells).infer_objects()
    return table
