"""What was done to a table before training, and so must be done to new rows too."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from causalda_core.data.transforms.operations import Operation, applied, changes_cells
from causalda_core.errors import InputError
from causalda_core.io.numeric import mask_codes
from causalda_core.io.tables.reading import Table


@dataclass(frozen=True)
class Preparation:
    gaps: Sequence[str] = ()
    """The values that were read as missing in every column."""
    operations: Sequence[Operation] = ()

    @classmethod
    def of(cls, gaps: Sequence[str], operations: Sequence[Operation]) -> "Preparation":
        """Keep the operations that change cells. Those that drop rows are not repeated: each new row is predicted."""
        return cls(list(gaps), [operation for operation in operations if changes_cells(operation)])

    def to_dict(self) -> dict[str, Any]:
        return {"gaps": list(self.gaps), "steps": list(self.operations)}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Preparation":
        return cls.of(stored["gaps"], stored["steps"])

    @property
    def columns(self) -> list[str]:
        """The columns that the operations read or make."""
        return [operation[key] for operation in self.operations for key in ("column", "name") if key in operation]

    def applied_to(self, frame: pd.DataFrame, features: Sequence[str], domain: str | None = None) -> pd.DataFrame:
        """Mask the codes in ``gaps``, and repeat the operations that lead to the ``features`` or the ``domain`` column.

        A new column that the frame has already is left alone, so that preparing twice does no harm. If only the domain
        column cannot be made, that is no error, since the domain can be named in other ways.
        """
        frame = mask_codes(frame, self.gaps)
        needed = self._leading_to(features)
        for operation in self._leading_to([*features, *filter(None, [domain])]):
            try:
                frame = _after(operation, frame)
            except InputError:
                if operation in needed:
                    raise
        return frame

    def require_made(self, frame: pd.DataFrame, column: str) -> None:
        """Raise the error of the operation that makes a column, if the rows have its input but it fails on them."""
        for operation in self._leading_to([column]) if column not in frame else ():
            frame = _after(operation, frame)

    def _leading_to(self, columns: Sequence[str]) -> list[Operation]:
        wanted, operations = set(columns), []
        for operation in reversed(self.operations):
            if operation.get("name", operation["column"]) in wanted:
                wanted.add(operation["column"])
                operations.append(operation)
        return operations[::-1]


def _after(operation: Operation, frame: pd.DataFrame) -> pd.DataFrame:
    if frame.empty or operation["column"] not in frame or operation.get("name") in frame:
        return frame
    return applied(Table(frame.reset_index(drop=True), []), [operation]).frame.set_axis(frame.index)
