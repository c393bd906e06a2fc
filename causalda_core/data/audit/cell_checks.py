"""The audit's checks of single cells: text among numbers, codes for missing values, wild values and stray spellings."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from causalda_core.data.audit.findings import Finding
from causalda_core.data.audit.gap_codes import gap_codes
from causalda_core.data.dataset import SMALL_DOMAIN
from causalda_core.data.outliers import wild_cells
from causalda_core.data.roles import Roles, Split
from causalda_core.data.transforms.operations import Operation, label_columns, origins
from causalda_core.data.transforms.stray_cells import LIMIT, stray_spellings, text_among_numbers
from causalda_core.errors import counted, quoted
from causalda_core.io.numeric import as_floats, is_numeric
from causalda_core.names import plain, spelling
from causalda_core.settings import WIDE


class CellChecks:
    """The checks of cells. They read every row, since one cell can matter. The arguments are those of `audit`."""

    def __init__(self, data: Split, ignored: pd.DataFrame, operations: Sequence[Operation]) -> None:
        self.data, self.label = data, None if data.y is None else str(data.y.name)
        self.domain_codes = np.zeros(len(data.X), int) if data.domain is None else pd.factorize(data.domain)[0]
        roles = Roles(self.label, None if data.domain is None else str(data.domain.name))
        self.label_origins = origins(operations, self.label)[1:]
        self.made_from = [operation["column"] for operation in operations if "name" in operation]
        self.label_columns = label_columns(operations, roles)
        # What the label was made from is held out with it.
        in_source = pd.Series(True, data.X.index) if data.domain is None else ~data.domain.isin(data.targets)
        hidden = {name: ignored[name].where(in_source) for name in self.label_columns if name in ignored}
        self.ignored = ignored.assign(**hidden)

    @cached_property
    def used(self) -> dict[str, pd.Series]:
        """The columns whose cells reach a model: the features, the label, and what the label was made from."""
        features = dict(self.data.X.items()) if self.data.X.shape[1] <= WIDE else {}
        label = {} if self.data.y is None else {str(self.label): self.data.y}
        return features | label | {name: self.ignored[name] for name in self.label_origins if name in self.ignored}

    @cached_property
    def label_numbers(self) -> np.ndarray | None:
        """Each row's label as a number or a class's code, and NaN where there is none to read."""
        if (y := self.data.y) is None:
            return None
        return as_floats(y) if is_numeric(y) else np.where(y.isna(), np.nan, pd.factorize(y)[0])

    @cached_property
    def coded(self) -> dict[str, list[float]]:
        """For each numeric column, its codes for a missing value."""
        return {
            name: gap_codes(
                as_floats(values), self.domain_codes, None if name in self.label_columns else self.label_numbers
            )
            for name, values in self.used.items()
            if is_numeric(values)
        }

    @cached_property
    def stray_text(self) -> dict[str, tuple[pd.Series, str]]:
        """The columns that are numbers but for some text, each with that text's counts and its decimal mark."""
        columns = dict(self.ignored.iloc[:, :WIDE].items()) | self.used
        strays = {
            name: text_among_numbers(values)
            for name, values in columns.items()
            if values.dtype.kind == "O" and not is_numeric(values)
        }
        # A label's stray text may be among the held-out cells alone.
        return {name: text for name, text in strays.items() if text and (len(text[0]) or name == self.label)}

    def text_in_numbers(self) -> Iterator[Finding]:
        for name, (strays, decimal) in self.stray_text.items():
            if len(strays):
                first = 1 + np.argmax((self.used | dict(self.ignored.items()))[name].isin(strays.index))
                cells = f"{quoted(strays.index, 4)} in {counted(int(strays.sum()), 'cell')}, first in row {first:,}"
            else:
                cells = "some text among the held-out labels"
            text = f"'{name}' holds numbers, but for {cells}. So all of it is read as text"
            text += ", and set aside." if name in self.ignored else "."
            limits = [bool(LIMIT.search(str(cell).strip())) for cell in strays.index]
            text += " As numbers, a limit such as <5 counts as 5." if any(limits) else ""
            text += "" if all(limits) else " As numbers, other text is a gap."
            restore = (name,) if name in self.ignored and name not in (*self.made_from, *self.label_columns) else ()
            operation = {"do": "numbers", "column": name, "decimal": decimal}
            yield Finding("text", text, "Read it as numbers", operations=(operation,), restore=restore)

    def codes(self) -> Iterator[Finding]:
        """One finding for each code, with all the columns that have it."""
        for code in sorted({code for codes in self.coded.values() for code in codes}):
            names = [name for name, codes in self.coded.items() if code in codes]
            if len(names) == 1:
                values = pd.Series(as_floats(self.used[names[0]]), self.data.X.index)
                rest = values[~values.isin(self.coded[names[0]])]
                text = f"'{names[0]}' is {spelling(code)} {self._where(values, code)}, and otherwise "
                text += f"{rest.min():.6g} to {rest.max():.6g}."
            else:
                cells = counted(sum(int((self.used[name] == code).sum()) for name in names), "cell")
                text = f"{quoted(names, 12)} are {spelling(code)} in {cells}, far from their other values."
            operations = tuple({"do": "gaps", "column": name, "value": plain(code)} for name in names)
            yield Finding(
                "code", f"{text} That looks like a code for a gap.", "Read it as a gap", operations=operations
            )

    def _where(self, values: pd.Series, code: float) -> str:
        known = values.dropna()
        if self.data.domain is not None and (whole := (known == code).groupby(self.data.domain).all()).any():
            return f"in every row of {quoted(whole.index[whole])}"
        return f"in {counted(int((known == code).sum()), 'row')}"

    def wild_values(self) -> Iterator[Finding]:
        names = [name for name in self.coded if name not in self.label_columns]
        by_column: dict[str, np.ndarray] = {}
        if names:
            table = np.column_stack([as_floats(self.used[name]) for name in names])
            by_column |= zip(names, wild_cells(table, self.domain_codes, self.label_numbers).T, strict=True)
        for name in self.label_columns:
            if name in self.coded and (name != self.label or self.data.task == "regression"):
                by_column[name] = wild_cells(as_floats(self.used[name]), self.domain_codes)
        for name, wild in by_column.items():
            values = as_floats(self.used[name])
            uncoded = np.isfinite(values) & ~np.isin(values, self.coded[name])
            if (wild := wild & uncoded).any():
                rest = values[uncoded & ~wild]
                text = f"The label '{name}'" if name == self.label else f"'{name}'"
                text += f" has {counted(int(wild.sum()), 'wild value')}: "
                text += f"{_listed(np.unique(values[wild]).tolist())}, first in row {1 + np.argmax(wild):,}. "
                text += f"The others run from {rest.min():.6g} to {rest.max():.6g}."
                text += "" if name in self.ignored else " Training reads wild values as gaps."
                remedy = "Read it as a gap" if wild.sum() == 1 else "Read them as gaps"
                yield Finding("wild", text, remedy, operations=self._as_gaps(name, values, wild))

    def _as_gaps(self, name: str, values: np.ndarray, cells: np.ndarray) -> tuple[Operation, ...]:
        """The operations that empty these cells. If their values are usual elsewhere, only in the cells' domains."""
        operation, domain = {"do": "gaps", "column": name}, self.data.domain
        if domain is None or not np.isin(values[~cells], values[cells]).any():
            return (operation | {"values": np.unique(values[cells]).tolist()},)
        return tuple(
            operation | {"values": np.unique(values[cells & (domain == one)]).tolist(), "within": [domain.name, one]}
            for one in domain[cells].unique()
        )

    def spellings(self) -> Iterator[Finding]:
        domain = {} if self.data.domain is None else {str(self.data.domain.name): self.data.domain}
        for name, values in (self.used | domain).items():
            if is_numeric(values) or name in self.stray_text:
                continue
            slips = stray_spellings(values)
            if name in domain:  # a larger domain is one in its own right, and a target's rows must stay held out
                sizes = values.value_counts()
                slips = {a: b for a, b in slips.items() if sizes[a] < SMALL_DOMAIN and a not in self.data.targets}
            if slips:
                rows = counted(int(values.isin(slips).sum()), "row")
                text = f"'{name}' has {quoted(slips)} in {rows}, beside the commoner "
                text += f"{quoted(dict.fromkeys(slips.values()))}. That looks like a slip in spelling."
                operation = {"do": "respell", "column": name, "spellings": slips}
                yield Finding("spelling", text, "Merge them", operations=(operation,))


def _listed(numbers: Sequence[float]) -> str:
    return quoted((f"{number:.12g}" for number in numbers), 4).replace("'", "")
