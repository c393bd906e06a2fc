"""What to know about a table before modelling it. Each finding has a remedy, and none reads a held-out label."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from causalda_core.analysis.gap_codes import gap_codes
from causalda_core.analysis.leaks import gives_away, summands
from causalda_core.data.dataset import SMALL_DOMAIN
from causalda_core.data.encoding import as_floats, is_numeric, plain, spelling
from causalda_core.data.outliers import wild_cells
from causalda_core.data.roles import Roles, Split, unusable_columns
from causalda_core.data.steps import DATE, Step, label_columns, origins, repeats_of_other_domains
from causalda_core.data.strays import LIMIT, stray_spellings, text_among_numbers
from causalda_core.errors import counted, quoted
from causalda_core.settings import WIDE

_MOST_CELLS = 1_000_000
_ID_WORDS = {"id", "identifier", "uuid", "key", "index", "number", "no", "nr"}


@dataclass(frozen=True)
class Finding:
    """The remedy ignores some columns, or takes some steps and perhaps makes ignored columns features again."""

    kind: str
    text: str
    remedy: str
    ignore: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    restore: tuple[str, ...] = ()


def audit(data: Split, ignored: pd.DataFrame | None = None, steps: Sequence[Step] = ()) -> list[Finding]:
    """The findings, the gravest first. A large table is sampled, and of a wide one the features are not looked at.

    Args:
        ignored: The table's ignored columns, with a row for each of ``data``.
        steps: The steps that made the table. They tell what the label was made from.
    """
    look = _Look(data, data.X.iloc[:, :0] if ignored is None else ignored, steps)
    narrow = data.X.shape[1] <= WIDE
    checks = [
        *[look.leaks] * narrow,
        *[look.text_in_numbers, look.codes, look.wild_values, look.spellings],
        *[look.identifiers, look.constants, look.copies, look.gaps, look.categories] * narrow,
        *[look.repeats, look.tiny_domains, look.classes],
    ]
    return [finding for check in checks for finding in check()]


def gaps_by_domain(data: Split) -> pd.DataFrame:
    """The share of gaps, with a row for each column that has any, and a column for each domain."""
    missing = data.X.loc[:, data.X.isna().any()].isna()
    return (
        missing.groupby(np.full(len(missing), "all rows") if data.domain is None else data.domain, sort=False).mean().T
    )


def _ignoring(kind: str, text: str, *columns: str) -> Finding:
    return Finding(kind, text, "Ignore it" if len(columns) == 1 else "Ignore them", columns)


def _listed(numbers: Sequence[float]) -> str:
    return quoted((f"{number:.12g}" for number in numbers), 4).replace("'", "")


class _Look:
    def __init__(self, data: Split, ignored: pd.DataFrame, steps: Sequence[Step]) -> None:
        self.data, most = data, max(_MOST_CELLS // max(data.X.shape[1], 1), 2000)
        rows = np.sort(np.random.default_rng(0).permutation(len(data.X))[:most])
        self.X, self.y = data.X.iloc[rows], None if data.y is None else data.y.iloc[rows]
        self.domain = pd.Series("all rows", self.X.index) if data.domain is None else data.domain.iloc[rows]
        self.rows, self.label = rows, None if data.y is None else str(data.y.name)
        self.domain_codes = np.zeros(len(data.X), int) if data.domain is None else pd.factorize(data.domain)[0]
        roles = Roles(self.label, None if data.domain is None else str(data.domain.name))
        self.label_origins = origins(steps, self.label)[1:]
        self.made_from = [step["column"] for step in steps if "name" in step]
        self.label_columns = label_columns(steps, roles)
        # What the label was made from is held out with it.
        in_source = pd.Series(True, data.X.index) if data.domain is None else ~data.domain.isin(data.targets)
        hidden = {name: ignored[name].where(in_source) for name in self.label_columns if name in ignored}
        self.ignored = ignored.assign(**hidden)

    @cached_property
    def used(self) -> dict[str, pd.Series]:
        """All rows of the columns whose cells reach a model: the features, the label, and what that was made from."""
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
        """For each column of numbers, its gap codes."""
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
        found = {
            name: text_among_numbers(values)
            for name, values in columns.items()
            if values.dtype.kind == "O" and not is_numeric(values)
        }
        # A label's stray text may be among the held-out cells alone.
        return {name: text for name, text in found.items() if text and (len(text[0]) or name == self.label)}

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
        if self.y is None or self.y.count() < SMALL_DOMAIN or self.y.nunique() < 2:
            return
        y, classes = self.y.dropna(), self.data.task == "classification"
        features = self.X.loc[y.index].drop(columns=list(self.unusable))
        alone = [name for name in features if name in self.label_columns or gives_away(features[name], y, classes)]
        found = {(name,): str(self.label) for name in alone}
        # What gives away a column that the label follows from, such as the number behind its classes, gives it away.
        ignored = self.ignored.iloc[self.rows, :WIDE].loc[y.index]
        behind = [
            values
            for name, values in ignored.items()
            if name in self.label_origins or (is_numeric(values) and gives_away(values, y, classes))
        ]
        for values in (y, *behind, *(features[name] for name in alone if is_numeric(features[name]))):
            values = values.dropna()
            others = features.loc[values.index].drop(columns=alone)
            if values.name in self.label_origins:
                more = [name for name in others if gives_away(others[name], values, not is_numeric(values))]
                found |= {(name,): values.name for name in more}
                alone += more
            numbers = self.numbers.loc[values.index].drop(columns=alone, errors="ignore")
            if is_numeric(values) and (together := summands(numbers, values)):
                found.setdefault(tuple(together), values.name)
        for columns, what in found.items():
            says = f"{quoted(columns)} {'gives' if len(columns) == 1 else 'together give'} away "
            says += f"'{what}', and so " * (what != self.label) + f"the label '{self.label}'."
            yield _ignoring("leak", f"{says} If that is not known when predicting, every score is too good.", *columns)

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
            text += " As numbers, a limit such as <5 counts as 5." * any(limits)
            text += " As numbers, other text is a gap." * (not all(limits))
            restore = (name,) * (name in self.ignored and name not in (*self.made_from, *self.label_columns))
            step = {"do": "numbers", "column": name, "decimal": decimal}
            yield Finding("text", text, "Read it as numbers", steps=(step,), restore=restore)

    def codes(self) -> Iterator[Finding]:
        """One finding for each code, with all the columns that have it."""
        for code in sorted({code for codes in self.coded.values() for code in codes}):
            names = [name for name, codes in self.coded.items() if code in codes]
            if len(names) == 1:
                values = pd.Series(as_floats(self.used[names[0]]), self.data.X.index)
                rest = values[~values.isin(self.coded[names[0]])]
                says = f"'{names[0]}' is {spelling(code)} {self._where(values, code)}, and otherwise "
                says += f"{rest.min():.6g} to {rest.max():.6g}."
            else:
                cells = counted(sum(int((self.used[name] == code).sum()) for name in names), "cell")
                says = f"{quoted(names, 12)} are {spelling(code)} in {cells}, far from their other values."
            steps = tuple({"do": "gaps", "column": name, "value": plain(code)} for name in names)
            yield Finding("code", f"{says} That looks like a code for a gap.", "Read it as a gap", steps=steps)

    def _where(self, values: pd.Series, code: float) -> str:
        known = values.dropna()
        whole = (
            pd.Series([], dtype=bool) if self.data.domain is None else (known == code).groupby(self.data.domain).all()
        )
        if whole.any():
            return f"in every row of {quoted(whole.index[whole])}"
        return f"in {counted(int((known == code).sum()), 'row')}"

    def wild_values(self) -> Iterator[Finding]:
        names = [name for name in self.coded if name not in (*self.unusable, *self.label_columns)]
        columns = [as_floats(self.used[name]) for name in names]
        found = wild_cells(np.column_stack(columns), self.domain_codes, self.label_numbers).T if names else []
        by_column = dict(zip(names, found, strict=True))
        for name in self.label_columns:
            if name in self.coded and (name != self.label or self.data.task == "regression"):
                by_column[name] = wild_cells(as_floats(self.used[name]), self.domain_codes)
        for name, wild in by_column.items():
            values = as_floats(self.used[name])
            uncoded = np.isfinite(values) & ~np.isin(values, self.coded[name])
            if (wild := wild & uncoded).any():
                rest = values[uncoded & ~wild]
                text = f"{'The label ' * (name == self.label)}'{name}' has {counted(int(wild.sum()), 'wild value')}: "
                text += f"{_listed(np.unique(values[wild]).tolist())}, first in row {1 + np.argmax(wild):,}. "
                text += f"The others run from {rest.min():.6g} to {rest.max():.6g}."
                text += " Training reads wild values as gaps." * (name not in self.ignored)
                remedy = "Read it as a gap" if wild.sum() == 1 else "Read them as gaps"
                yield Finding("wild", text, remedy, steps=self._as_gaps(name, values, wild))

    def _as_gaps(self, name: str, values: np.ndarray, cells: np.ndarray) -> tuple[Step, ...]:
        """The steps that empty these cells. A value that is usual in another domain is emptied in its own alone."""
        step, domain = {"do": "gaps", "column": name}, self.data.domain
        if domain is None or not np.isin(values[~cells], values[cells]).any():
            return (step | {"values": np.unique(values[cells]).tolist()},)
        return tuple(
            step | {"values": np.unique(values[cells & (domain == one)]).tolist(), "within": [domain.name, one]}
            for one in domain[cells].unique()
        )

    def spellings(self) -> Iterator[Finding]:
        domain = {} if self.data.domain is None else {str(self.data.domain.name): self.data.domain}
        for name, values in (self.used | domain).items():
            if is_numeric(values) or name in (*self.unusable, *self.stray_text, *self.dates):
                continue
            found = stray_spellings(values)
            if name in domain:  # a larger domain is one in its own right, and a target's rows must stay held out
                sizes = values.value_counts()
                found = {a: b for a, b in found.items() if sizes[a] < SMALL_DOMAIN and a not in self.data.targets}
            if found:
                rows = counted(int(values.isin(found).sum()), "row")
                text = f"'{name}' has {quoted(found)} in {rows}, beside the commoner "
                text += f"{quoted(dict.fromkeys(found.values()))}. That looks like a slip in spelling."
                step = {"do": "respell", "column": name, "spellings": found}
                yield Finding("spelling", text, "Merge them", steps=(step,))

    def identifiers(self) -> Iterator[Finding]:
        for name, reason in self.unusable.items():
            if name not in self.stray_text:
                yield _ignoring("identifier", f"'{name}' {reason}.", name)
        for name in self.dates:
            yield _ignoring("identifier", f"'{name}' holds dates, each of which would count as a category.", name)
        for name, values in self.numbers.items():
            named = _ID_WORDS.intersection(re.split(r"[\W_]+", name.lower())[-1:]) and (values.dropna() % 1 == 0).all()
            if (
                named
                and len(values) > SMALL_DOMAIN
                and (values.groupby(self.domain).nunique().sum() > 0.9 * len(values))
            ):
                yield _ignoring("identifier", f"'{name}' differs in nearly every row, like an identifier.", name)

    def constants(self) -> Iterator[Finding]:
        still = [name for name in self.X if self.X[name].nunique() < 2 and self.data.X[name].nunique() < 2]
        if still:
            yield _ignoring("constant", f"Constant or empty, and so of no use: {quoted(still)}.", *still)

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
            if (
                name not in (*self.unusable, *self.dates, *self.stray_text)
                and not is_numeric(values)
                and (lacking := self._lacking(values))
            ):
                domain, levels = next(iter(lacking.items()))
                more = f" In all, {len(lacking)} domains lack some of its values." * (len(lacking) > 1)
                text = f"In '{domain}', '{name}' lacks {quoted(levels, 3)}, common elsewhere.{more}"
                yield _ignoring("category", text, name)

    def classes(self) -> Iterator[Finding]:
        y = self.data.y
        if y is None or self.data.task != "classification" or self.data.domain is None or not self.data.can_adapt:
            return
        for domain, levels in self._lacking(y).items():
            if y[self.data.domain == domain].nunique() == 1 or y.nunique() - len(levels) < 2:
                text = f"'{domain}' has one class only, so the domain gives the label away."
                yield Finding("class", text, "Leave the domain out", steps=(self._without(domain),))
            else:
                step = {"do": "drop", "column": y.name, "values": levels}
                step |= {"domain": self.data.domain.name, "targets": sorted(self.data.targets)}
                text = f"'{domain}' has no row of the class {quoted(levels, 3)}, so how that looks there is a guess."
                text += " Joining classes may be better than leaving any out. A target keeps all of its rows."
                yield Finding("class", text, "Leave the class out", steps=(step,))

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
            step = {"do": "unrepeat", "columns": list(X), "domain": domain.name, "targets": list(self.data.targets)}
            yield Finding("repeat", text, "Leave these out", steps=(step,))

    def tiny_domains(self) -> Iterator[Finding]:
        if self.data.domain is None or not self.data.can_adapt:
            return
        misspelt = stray_spellings(self.data.domain).keys() - set(self.data.targets)
        for name, size in self.data.domain.value_counts().items():
            if size < SMALL_DOMAIN and name not in misspelt:
                text = f"'{name}' has only {counted(size, 'row')}: too few to tell how it differs from the others."
                yield Finding("tiny", text, "Leave the domain out", steps=(self._without(name),))

    def _without(self, domain: str) -> Step:
        assert self.data.domain is not None
        return {"do": "drop", "column": self.data.domain.name, "values": [domain]}

    def _lacking(self, values: pd.Series) -> dict[str, list[str]]:
        """By domain, the values that it lacks though it would have at least five by their share elsewhere."""
        counts = values.groupby(self.data.domain, sort=False).value_counts().unstack(fill_value=0)
        absent = (counts == 0) & (np.outer(counts.sum(axis=1), counts.sum() / values.count()) >= 5)
        return {name: list(map(spelling, row.index[row])) for name, row in absent.iterrows() if row.any()}
