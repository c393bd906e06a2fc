"""What was done to a table before training, and so must be done to new rows too."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from causalda_core.data.transforms.operations import Step, applied, changes_cells
from causalda_core.errors import InputError
from causalda_core.io.tables.reading import Table


@dataclass(frozen=True)
class Preparation:
    gaps: Sequence[str] = ()
    """The values that were read as gaps in every column."""
    steps: Sequence[Step] = ()

    @classmethod
    def of(cls, gaps: Sequence[str], steps: Sequence[Step]) -> "Preparation":
        """Steps that left rows out are no part of it: every new row needs its prediction."""
        return cls(list(gaps), [step for step in steps if changes_cells(step)])

    @property
    def columns(self) -> list[str]:
        """Those that the steps read or make."""
        return [step[key] for step in self.steps for key in ("column", "name") if key in step]

    def applied_to(self, frame: pd.DataFrame, features: Sequence[str], domain: str | None = None) -> pd.DataFrame:
        """Read the gap codes, and repeat the steps that lead to the ``features`` or the ``domain`` column.

        A made column that the frame has already is left alone, so that preparing twice does no harm. So is the
        domain if it cannot be made, since it can be named in other ways.
        """
        if self.gaps:
            codes = [*self.gaps, *pd.to_numeric(pd.Series(self.gaps, dtype=object), errors="coerce").dropna()]
            frame = frame.mask(frame.isin(codes) & (frame.dtypes != "bool"))
        needed = self._leading_to(features)
        for step in self._leading_to([*features, *filter(None, [domain])]):
            try:
                frame = _after(step, frame)
            except InputError:
                if step in needed:
                    raise
        return frame

    def require_made(self, frame: pd.DataFrame, column: str) -> None:
        """Refuse rows that have what a column is made from, but from which it cannot be made."""
        for step in self._leading_to([column]) if column not in frame else ():
            frame = _after(step, frame)

    def _leading_to(self, columns: Sequence[str]) -> list[Step]:
        wanted, steps = set(columns), []
        for step in reversed(self.steps):
            if step.get("name", step["column"]) in wanted:
                wanted.add(step["column"])
                steps.append(step)
        return steps[::-1]


def _after(step: Step, frame: pd.DataFrame) -> pd.DataFrame:
    if frame.empty or step["column"] not in frame or step.get("name") in frame:
        return frame
    return applied(Table(frame.reset_index(drop=True), []), [step]).frame.set_axis(frame.index)
