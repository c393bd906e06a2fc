"""The user's own rows and cells, kept beside the table that was read from them so that results can go next to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class GivenRows:
    cells: pd.DataFrame
    """Every row below the header that is neither blank nor a repeated header, with each cell as the file has it."""
    rows: np.ndarray
    """For each row of the table's ``frame``, its position in ``cells``."""
    titles: dict[str, str] = field(default_factory=dict)
    """The file's spelling of each column that has another name in ``frame``, such as one with spaces around it."""

    @classmethod
    def of(cls, cells: pd.DataFrame) -> "GivenRows":
        """For a format in which every row is a row of the table."""
        return cls(cells, np.arange(len(cells)))

    def with_own_titles(self) -> "GivenRows":
        """With the columns named as in the file, unless two would then have one name."""
        titles: dict[str, str] = {}
        taken = set(self.cells.columns)
        for name, title in self.titles.items():
            if title not in taken:
                taken.add(titles.setdefault(name, title))
        return GivenRows(self.cells.rename(columns=titles), self.rows, titles)


def stacked(parts: Sequence[GivenRows], names: Sequence[Mapping[str, str]], column: str, stems: list[str]) -> GivenRows:
    """Several files' rows, with their stems in ``column``. ``names`` maps each file's columns to the table's."""
    frames = [part.cells.rename(columns=own) for part, own in zip(parts, names, strict=True)]
    if any(not frame.dtypes.equals(frames[0].dtypes) for frame in frames):
        frames = [frame.astype(object) for frame in frames]  # or whole numbers beside gaps would become floats
    sizes = [len(frame) for frame in frames]
    cells = pd.concat(frames, ignore_index=True).assign(**{column: np.repeat(stems, sizes)})
    rows = [part.rows + start for part, start in zip(parts, np.cumsum([0, *sizes]), strict=False)]
    titles: dict[str, str] = {}
    for part, own in zip(parts, names, strict=True):
        for name in part.cells:
            titles.setdefault(own.get(name, name), part.titles.get(name, name))
    return GivenRows(cells, np.concatenate(rows), titles)
