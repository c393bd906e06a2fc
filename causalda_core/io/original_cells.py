"""A file's original rows and cells, kept so that predictions can be written beside them unchanged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class OriginalRows:
    """The rows as the user gave them, and where the table that was read from them lies among them."""

    cells: pd.DataFrame
    """Every row below the header that is neither blank nor a repeated header, with each cell as the file has it."""
    rows: np.ndarray
    """For each row of the table's ``frame``, its position in ``cells``."""
    titles: dict[str, str] = field(default_factory=dict)
    """The file's spelling of each column that has another name in ``frame``, such as one with spaces around it."""

    @classmethod
    def of(cls, cells: pd.DataFrame) -> "OriginalRows":
        """The rows of a format that has no titles or notes, so that each is a row of the table."""
        return cls(cells, np.arange(len(cells)))

    def with_own_titles(self) -> "OriginalRows":
        """A copy with the columns named as in the file, unless two would then share a name."""
        titles: dict[str, str] = {}
        taken = set(self.cells.columns)
        for name, title in self.titles.items():
            if title not in taken:
                taken.add(titles.setdefault(name, title))
        return OriginalRows(self.cells.rename(columns=titles), self.rows, titles)


def stacked(
    parts: Sequence[OriginalRows], names: Sequence[Mapping[str, str]], column: str, stems: list[str]
) -> OriginalRows:
    """Stack several files' rows, with the files' stems in ``column``. ``names`` maps their columns to the table's."""
    frames = [part.cells.rename(columns=renaming) for part, renaming in zip(parts, names, strict=True)]
    if any(not frame.dtypes.equals(frames[0].dtypes) for frame in frames):
        frames = [frame.astype(object) for frame in frames]  # or whole numbers beside gaps would become floats
    sizes = [len(frame) for frame in frames]
    cells = pd.concat(frames, ignore_index=True).assign(**{column: np.repeat(stems, sizes)})
    rows = [part.rows + start for part, start in zip(parts, np.cumsum([0, *sizes]), strict=False)]
    titles: dict[str, str] = {}
    for part, renaming in zip(parts, names, strict=True):
        for name in part.cells:
            titles.setdefault(renaming.get(name, name), part.titles.get(name, name))
    return OriginalRows(cells, np.concatenate(rows), titles)
