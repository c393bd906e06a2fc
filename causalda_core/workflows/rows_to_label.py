"""The rows of one target in some files, with the labels known so far, for the commands `suggest` and `adapt`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from causalda_core.data.labels import with_gaps
from causalda_core.data.source_data import rows_of
from causalda_core.errors import InputError, quoted
from causalda_core.io.tables.reading import Source
from causalda_core.models.protocols import DomainGenerator
from causalda_core.names import merged, plain, positions_in, spelling
from causalda_core.workflows import label_sheets
from causalda_core.workflows.label_sheets import Labels
from causalda_core.workflows.predict import NewRows


@dataclass(frozen=True, eq=False)
class RowsToLabel:
    """``positions`` are the target's rows among the files'. If the domain ``is_new``, ``model`` has had it added."""

    model: DomainGenerator
    files: NewRows
    domain: Any
    positions: np.ndarray
    labels: Labels
    from_sheets: bool
    is_new: bool

    @classmethod
    def of(cls, files: NewRows, domain: str | None, sheets: Sequence[Source]) -> Self:
        """The labels are the ``sheets``', of which a later one overrules an earlier, or without any the files' own."""
        if not isinstance(model := files.model, DomainGenerator):
            raise InputError("CAE does not adapt to a target, so it takes no labels there. Train a gdan or a cgdan.")
        name, positions = _domain_and_rows(files, model, domain)
        labels: Labels = {}
        for sheet in sheets:
            found = label_sheets.read_sheet(sheet, files.table.frame, positions, model.label_)
            labels |= {row: label for row, label in found.items() if label is not None}
        if not sheets and (column := positions_in(list(files.table.frame), [model.label_])[0]) >= 0:
            own = with_gaps(files.table.frame.iloc[:, column].reset_index(drop=True)).iloc[positions].dropna()
            labels = {row: plain(label) for row, label in own.items() if spelling(label) != spelling(name)}
        if is_new := bool(positions_in(model.domains_, [name])[0] < 0):
            model = model.adapt(rows_of(files.inputs, positions), domain=name)
        name = model.domains_[positions_in(model.domains_, [name])[0]]
        return cls(model, files, name, positions, labels, bool(sheets), is_new)

    @property
    def inputs(self) -> Any:
        return rows_of(self.files.inputs, self.positions)

    def sheet_with_more(self, count: int) -> tuple[pd.DataFrame, int]:
        """A sheet with up to ``count`` new rows, and how many. Files that label every row are taken as held out."""
        labels = {} if len(self.labels) == len(self.positions) and not self.from_sheets else self.labels
        y = label_sheets.as_column(labels, self.positions)
        rows = self.positions[self.model.suggest_labels(self.inputs, count, domain=self.domain, y=y)].tolist()
        if not rows:
            raise InputError(f"Every row of '{self.domain}' that the model can read has a label already.")
        assert self.files.table.given is not None
        return label_sheets.sheet(self.files.table.given, labels | dict.fromkeys(rows), self.model.label_), len(rows)

    def y(self, learn_odd: bool, say: Callable[[Iterable[str]], None]) -> np.ndarray:
        """The labels to learn, for each of the target's rows. Odd ones are named by their rows in the files."""
        column = label_sheets.as_column(self.labels, range(len(self.files.table.frame)))
        odd = [] if learn_odd else self.model.odd_labels(column)
        if refused := [some for some in odd if some.by_default == "refuse"]:
            raise InputError(f"{' '.join(map(str, refused[:3]))} Correct them or, if they are right, add --learn-odd.")
        for some in odd:
            say([f"{some} {'Learned as given.' if some.by_default == 'learn' else 'Left out; --learn-odd keeps it.'}"])
            column[some.rows] = column[some.rows] if some.by_default == "learn" else None
        return np.asarray(column[self.positions])


def _domain_and_rows(files: NewRows, model: DomainGenerator, domain: str | None) -> tuple[Any, np.ndarray]:
    """If the files name several domains, only the rows of the chosen one, or else of the lone target among them."""
    named, everything = files.named_domain, np.arange(len(files.table.frame))
    if not isinstance(named, pd.Series):
        return domain or (_lone(model.targets_) if named is None else named), everything
    named = merged(named)
    if len(names := named.dropna().unique().tolist()) == 1:
        return domain or names[0], everything
    targets = [name for name in names if positions_in(model.targets_, [name])[0] >= 0] + files.unknown_domains
    if (place := positions_in(names, [domain or _lone(targets)])[0]) < 0:
        raise InputError(f"These files have no rows of '{domain}'. They have {quoted(names)}.")
    return names[place], np.flatnonzero(named == names[place])


def _lone(targets: list[Any]) -> Any:
    if len(targets) != 1:
        raise InputError(f"Name the rows' domain with --domain. The targets are {quoted(targets)}.")
    return targets[0]
