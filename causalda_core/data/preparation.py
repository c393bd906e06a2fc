"""What was done to a table before training, and so must be done to new rows too."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from causalda_core.data.reading import Table
from causalda_core.data.steps import Step, applied
from causalda_core.errors import InputError


@dataclass(frozen=True)
class Preparation:
    gaps: Sequence[str] = ()
    """The values that were read as gaps in every column."""
    steps: Sequence[Step] = ()

    @classmethod
    def of(cls, gaps: Sequence[str], steps: Sequence[Step]) -> "Preparation":
        """Steps that left rows out are no part of it: every new row needs its prediction."""
        return cls(list(gaps), [step for step in steps if step["do"] == "gaps" or "name" in step])

    def repeated_on(self, table: Table, names: Sequence[str], unwanted: str | None = None) -> Table:
        """As far as the table has what the steps need. Columns that differ from ``names`` in case alone take those."""
        table = replace(table, frame=_renamed(table.frame, [*names, *(step["column"] for step in self.steps)]))
        for step in self.steps:
            if step["column"] in table.frame and ("name" not in step or step["name"] not in (unwanted, *table.frame)):
                try:
                    table = applied(table, [step])
                except InputError:  # a few dates may not tell day from month, and a domain can be named otherwise
                    if step.get("name", step["column"]) in names:
                        raise
        return table


def _renamed(frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    spelt = {name.casefold(): name for name in names}
    found = {name: spelt[name.casefold()] for name in frame if name.casefold() in spelt and name not in names}
    return frame.rename(columns={name: other for name, other in found.items() if other not in frame})
