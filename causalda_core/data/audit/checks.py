"""The audit, and its checks of whole columns, rows and domains. None of them reads a held-out label."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from causalda_core.data.audit.cell_checks import CellChecks
from causalda_core.data.audit.findings import Finding
from causalda_core.data.audit.leaks import gives_away, summands
from causalda_core.data.dataset import SMALL_DOMAIN
from causalda_core.data.roles import Split, unusable_columns
from causalda_core.data.transforms.operations import DATE, Operation, repeats_of_other_domains
from causalda_core.data.transforms.stray_cells import stray_spellings
from causalda_core.errors import counted, quoted
from causalda_core.io.numeric import as_floats, is_numeric
from causalda_core.names import spelling
from causalda_core.settings import WIDE

_MOST_CELLS = 1_000_000
_ID_WORDS = {"id", "identifier", "uuid", "key", "index", "number", "no", "nr"}


def audit(data: Split, ignored: pd.DataFrame | None = None, operations: Sequence[Operation] = ()) -> list[Finding]:
    """List what could mislead a model, the gravest first, each with a remedy.

    Whole columns are checked on a sample of a large table. The features of a wide table are not checked.

    Args:
        data: The table, divided by its roles.
        ignored: The table's ignored columns, with a row for each of ``data``.
        operations: The operations that made the table. They tell what the label was made from.
    """
    cells = CellChecks(data, data.X.iloc[:, :0] if ignored is None else ignored, operations)
    table = _TableChecks(data, cells)
    checks = [cells.text_in_numbers, cells.codes, cells.wild_values, cells.spellings]
    if data.X.shape[1] <= WIDE:
        checks = [table.leaks, *checks, table.identifiers, table.constants, table.copies, table.gaps, table.categories]
    checks += [table.repeats, table.tiny_domains, table.classes]
    return [finding for check in checks for finding in check()]


def gaps_by_domain(data: Split) -> pd.DataFrame:
    """The share of missing values, with a row for each column that has any, and a column for each domain."""
    missing = data.X.loc[:, data.X.isna().any()].isna()
    return (
        missing.groupby(np.full(len(missing), "all rows") if data.domain is None else data.domain, sort=False).mean().T
    )


def _ignoring(kind: str, text: str, *columns: str) -> Finding:
    return Finding(kind, text, "Ignore it" if len(columns) == 1 else "Ignore them", columns)


class _TableChecks:
    """The checks of whole columns, rows and domains. ``X``, ``y`` and ``domain`` are a sample of the rows."""

    def __init__(self, data: Split, cells: CellChecks) -> None:
        self.data, most = data, max(_MOST_CELLS // max(data.X.shape[1], 1), 2000)
        rows = np.sort(np.random.default_rng(0).permutation(len(data.X))[:most])
        self.X, self.y = data.X.iloc[rows], None if data.y is None else data.y.iloc[rows]
        self.domain = pd.Series("all rows", self.X.index) if data.domain is None else data.domain.iloc[rows]
        self.rows, self.cells, self.label = rows, cells, cells.label

    @cached_property
    def unusable(self) -> dict[str, str]:
        return unusable_columns(self.data.X)

    @cached_property
    def numbers(self) -> pd.DataFrame:
        names = [name for name in self.X if name not in self.unusable and is_numeric(self.X[name])]
        return pd.DataFrame(
            {name: as_floats(self.X[name]) for name in names if self.X[name].nunique() > 1}, self.X.index
        )

    @cached_property
    def dates(self) -> list[str]:
        texts = [name for name in self.X if name not in self.unusable and not is_numeric(self.X[name])]
        return [name for name in texts if self.X[name].dropna()[:50].astype(str).str.match(DATE).all()]

    def leaks(self) -> Iterator[Finding]:
        """Features from which the label follows, alone or as a weighted sum."""
        if self.y is None or self.y.count() < SMALL_DOMAIN or self.y.nunique() < 2:
            return
        y, classes = self.y.dropna(), self.data.task == "classification" or not is_numeric(self.y)
        features = self.X.loc[y.index].drop(columns=list(self.unusable))
        alone = [
            name for name in features if name in self.cells.label_columns or gives_away(features[name], y, classes)
        ]
        leaks: dict[tuple[str, ...], str] = {(name,): str(self.label) for name in alone}
        # A feature also leaks if it gives away what the label follows from, such as a number that was cut into classes.
        ignored = self.cells.ignored.iloc[self.rows, :WIDE].loc[y.index]
        label_sources = [
            values
            for name, values in ignored.items()
            if name in self.cells.label_origins or (is_numeric(values) and gives_away(values, y, classes))
        ]
        for values in (y, *label_sources, *(features[name] for name in alone if is_numeric(features[name]))):
            values = values.dropna()
            others = features.loc[values.index].drop(columns=alone)
            if values.name in self.cells.label_origins:
                more = [name for name in others if gives_away(others[name], values, not is_numeric(values))]
                leaks |= {(name,): values.name for name in more}
                alone += more
            numbers = self.numbers.loc[values.index].drop(columns=alone, errors="ignore")
            if is_numeric(values) and (together := summands(numbers, values)):
                leaks.setdefault(tuple(together), values.name)
        for columns, what in leaks.items():
            text = f"{quoted(columns)} {'gives' if len(columns) == 1 else 'together give'} away "
            text += "" if what == self.label else f"'{what}', and so "
            text += f"the label '{self.label}'."
            yield _ignoring("leak", f"{text} If that is not known when predicting, every score is too good.", *columns)

    def identifiers(self) -> Iterator[Finding]:
        for name, reason in self.unusable.items():
            if name not in self.cells.stray_text:
                yield _ignoring("identifier", f"'{name}' {reason}.", name)
        for name in self.dates:
            yield _ignoring("identifier", f"'{name}' holds dates, each of which would count as a category.", name)
        for name, values in self.numbers.items():
            named = _ID_WORDS.intersection(re.split(r"[\W_]+", name.lower())[-1:]) and (values.dropna() % 1 == 0).all()
            if named and values.groupby(self.domain).nunique().sum() > 0.9 * len(values) and len(values) > SMALL_DOMAIN:
                yield _ignoring("identifier", f"'{name}' differs in nearly every row, like an identifier.", name)

    def constants(self) -> Iterator[Finding]:
        names = [name for name in self.X if self.X[name].nunique() < 2 and self.data.X[name].nunique() < 2]
        if names:
            yield _ignoring("constant", f"Constant or empty, and so of no use: {quoted(names)}.", *names)

    def copies(self) -> Iterator[Finding]:
        first: dict[bytes, str] = {}
        for name in (name for name in self.X if self.X[name].nunique() > 1):
            values = self.numbers[name] if name in self.numbers else pd.Series(pd.factorize(self.X[name])[0])
            if (other := first.setdefault(values.to_numpy().tobytes(), name)) != name:
                yield _ignoring("copy", f"'{name}' says the same as '{other}'.", name)

    def gaps(self) -> Iterator[Finding]:
        for name, shares in gaps_by_domain(self.data).iterrows():
            if len(mostly := shares[shares > 0.5]) and shares.min() < 1:
                where = ", ".join(f"{share:.0%} of '{domain}'" for domain, share in mostly[:4].items())
                yield _ignoring("gaps", f"'{name}' is missing in {where}. A model can make little of it there.", name)

    def categories(self) -> Iterator[Finding]:
        for name in self.X if self.data.can_adapt else ():
            values = self.data.X[name]
            if name in (*self.unusable, *self.dates, *self.cells.stray_text) or is_numeric(values):
                continue
            if lacking := self._lacking(values):
                domain, levels = next(iter(lacking.items()))
                more = f" In all, {len(lacking)} domains lack some of its values." if len(lacking) > 1 else ""
                text = f"In '{domain}', '{name}' lacks {quoted(levels, 3)}, common elsewhere.{more}"
                yield _ignoring("category", text, name)

    def classes(self) -> Iterator[Finding]:
        y = self.data.y
        if y is None or self.data.task != "classification" or self.data.domain is None or not self.data.can_adapt:
            return
        for domain, levels in () if self.label in self.cells.stray_text else self._lacking(y).items():
            if y[self.data.domain == domain].nunique() == 1 or y.nunique() - len(levels) < 2:
                text = f"'{domain}' has one class only, so the domain gives the label away."
                yield Finding("class", text, "Leave the domain out", operations=(self._without(domain),))
            else:
                operation = {"do": "drop", "column": y.name, "values": levels}
                operation |= {"domain": self.data.domain.name, "targets": sorted(self.data.targets)}
                text = f"'{domain}' has no row of the class {quoted(levels, 3)}, so how that looks there is a guess."
                text += " Joining classes may be better than leaving any out. A target keeps all of its rows."
                yield Finding("class", text, "Leave the class out", operations=(operation,))

    def repeats(self) -> Iterator[Finding]:
        X, domain = self.data.X, self.data.domain
        if domain is None or X.shape[1] < 2:
            return
        repeated = repeats_of_other_domains(X, domain, self.data.targets)
        # Where columns have few values, rows are bound to repeat, and do so within the domains too.
        within = pd.util.hash_pandas_object(self.X, index=False).to_frame().assign(domain=self.domain).duplicated()
        if repeated.any() and within.mean() < 0.3:
            count, where = counted(int(repeated.sum()), "row"), quoted(domain[repeated].unique(), 3)
            text = f"Found {count} of {where} in another domain too. Such rows flatter a score."
            targets = list(self.data.targets)
            operation = {"do": "unrepeat", "columns": list(X), "domain": domain.name, "targets": targets}
            yield Finding("repeat", text, "Leave these out", operations=(operation,))

    def tiny_domains(self) -> Iterator[Finding]:
        if self.data.domain is None or not self.data.can_adapt:
            return
        misspelt = stray_spellings(self.data.domain).keys() - set(self.data.targets)
        for name, size in self.data.domain.value_counts().items():
            if size < SMALL_DOMAIN and name not in misspelt:
                text = f"'{name}' has only {counted(size, 'row')}: too few to tell how it differs from the others."
                yield Finding("tiny", text, "Leave the domain out", operations=(self._without(name),))

    def _without(self, domain: str) -> Operation:
        assert self.data.domain is not None
        return {"do": "drop", "column": self.data.domain.name, "values": [domain]}

    def _lacking(self, values: pd.Series) -> dict[str, list[str]]:
        """For each domain, the values that it lacks, though by their overall share it should have at least five."""
        counts = values.groupby(self.data.domain, sort=False).value_counts().unstack(fill_value=0)
        absent = (counts == 0) & (np.outer(counts.sum(axis=1), counts.sum() / values.count()) >= 5)
        return {name: list(map(spelling, row.index[row])) for name, row in absent.iterrows() if row.any()}
