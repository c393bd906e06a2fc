"""What to know about a table before modelling it. Each finding has a remedy, and none reads a held-out label."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from causalda_core.data.dataset import SMALL_DOMAIN
from causalda_core.data.encoding import as_floats, is_numeric, plain, spelling
from causalda_core.data.roles import Split, unusable_columns
from causalda_core.data.steps import DATE, Step, repeats_of_other_domains
from causalda_core.errors import counted, quoted
from causalda_core.settings import WIDE

_MOST_CELLS = 1_000_000
_CODES = re.compile(r"-?9{2,6}|-[19]|-?8{3,6}|-1000")
_ID_WORDS = {"id", "identifier", "uuid", "key", "index", "number", "no", "nr"}
_LEAKS, _FEW_VALUES = 0.999, 10


@dataclass(frozen=True)
class Finding:
    """The remedy either ignores some columns, or is a step."""

    kind: str
    text: str
    remedy: str
    ignore: tuple[str, ...] = ()
    step: Step | None = None


def audit(data: Split) -> list[Finding]:
    """The gravest first. A large table is sampled, and of a wide one only the rows are looked at."""
    look = _Look(data)
    of_columns = [look.leaks, look.codes, look.identifiers, look.constants, look.copies, look.gaps, look.categories]
    checks = [*of_columns * (data.X.shape[1] <= WIDE), look.repeats, look.tiny_domains, look.classes]
    return [finding for check in checks for finding in check()]


def gaps_by_domain(data: Split) -> pd.DataFrame:
    """The share of gaps, with a row for each column that has any, and a column for each domain."""
    missing = data.X.loc[:, data.X.isna().any()].isna()
    return (
        missing.groupby(np.full(len(missing), "all rows") if data.domain is None else data.domain, sort=False).mean().T
    )


def _ignoring(kind: str, text: str, *columns: str) -> Finding:
    return Finding(kind, text, "Ignore it" if len(columns) == 1 else "Ignore them", columns)


class _Look:
    def __init__(self, data: Split) -> None:
        self.data, most = data, max(_MOST_CELLS // max(data.X.shape[1], 1), 2000)
        rows = np.sort(np.random.default_rng(0).permutation(len(data.X))[:most])
        self.X, self.y = data.X.iloc[rows], None if data.y is None else data.y.iloc[rows]
        self.domain = pd.Series("all rows", self.X.index) if data.domain is None else data.domain.iloc[rows]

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
        alone = [n for n in self.X if n not in self.unusable and _gives_away(self.X[n][y.index], y, classes)]
        together = _summands(self.numbers.loc[y.index].drop(columns=alone, errors="ignore"), y) if is_numeric(y) else []
        for columns in (*([name] for name in alone), *filter(None, [together])):
            says = f"{quoted(columns)} {'gives' if len(columns) == 1 else 'together give'} away the label '{y.name}'."
            yield _ignoring("leak", f"{says} If that is not known when predicting, every score is too good.", *columns)

    def codes(self) -> Iterator[Finding]:
        label = {} if self.y is None or self.data.task != "regression" else {str(self.y.name): as_floats(self.y)}
        for name, values in self.numbers.assign(**label).items():
            for end in {values.min(), values.max()}:
                rest = values[values != end].dropna()
                if rest.nunique() < 2 or not (end == 0 or _CODES.fullmatch(spelling(end))):
                    continue
                apart = (rest - end).abs().min() / (rest.max() - rest.min())
                by_domain = ((values == end) | values.isna()).groupby(self.domain).all() & (values == end).groupby(
                    self.domain
                ).any()
                whole = list(by_domain.index[by_domain]) if rest.nunique() > _FEW_VALUES else []
                lone_minus = end < 0 <= rest.min() and rest.nunique() > _FEW_VALUES and (values == end).sum() > 1
                if (whole and apart > 0.05) or (end != 0 and abs(end) > 9 and apart > 1) or lone_minus:
                    where = (
                        f"in every row of {quoted(whole)}" if whole else f"in {(values == end).mean():.1%} of the rows"
                    )
                    text = f"'{name}' is {spelling(end)} {where}, and otherwise {rest.min():.6g} to {rest.max():.6g}."
                    step = {"do": "gaps", "column": name, "value": plain(end)}
                    yield Finding("code", f"{text} That looks like a code for a gap.", "Read it as a gap", step=step)

    def identifiers(self) -> Iterator[Finding]:
        for name, reason in self.unusable.items():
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
                name not in (*self.unusable, *self.dates)
                and not is_numeric(values)
                and (lacking := self._lacking(values))
            ):
                domain, levels = next(iter(lacking.items()))
                more = f" In all, {len(lacking)} domains lack some of its values." * (len(lacking) > 1)
                text = f"In '{domain}', '{name}' lacks {quoted(levels, 3)}, common elsewhere.{more}"
                yield _ignoring("category", text, name)

    def classes(self) -> Iterator[Finding]:
        y = self.data.y
        if y is None or self.data.task != "classification" or not self.data.can_adapt:
            return
        for domain, levels in self._lacking(y).items():
            if y[self.data.domain == domain].nunique() == 1 or y.nunique() - len(levels) < 2:
                text = f"'{domain}' has one class only, so the domain gives the label away."
                yield Finding("class", text, "Leave the domain out", step=self._without(domain))
            else:
                step = {"do": "drop", "column": y.name, "values": levels}
                text = f"'{domain}' has no row of the class {quoted(levels, 3)}, so how that looks there is a guess."
                text += " Joining classes may be better than leaving any out."
                yield Finding("class", text, "Leave the class out", step=step)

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
            yield Finding("repeat", text, "Leave these out", step=step)

    def tiny_domains(self) -> Iterator[Finding]:
        if self.data.domain is None or not self.data.can_adapt:
            return
        for name, size in self.data.domain.value_counts().items():
            if size < SMALL_DOMAIN:
                text = f"'{name}' has only {counted(size, 'row')}: too few to tell how it differs from the others."
                yield Finding("tiny", text, "Leave the domain out", step=self._without(name))

    def _without(self, domain: str) -> Step:
        assert self.data.domain is not None
        return {"do": "drop", "column": self.data.domain.name, "values": [domain]}

    def _lacking(self, values: pd.Series) -> dict[str, list[str]]:
        """By domain, the values that it lacks though it would have at least five by their share elsewhere."""
        counts = values.groupby(self.data.domain, sort=False).value_counts().unstack(fill_value=0)
        absent = (counts == 0) & (np.outer(counts.sum(axis=1), counts.sum() / values.count()) >= 5)
        return {name: list(map(spelling, row.index[row])) for name, row in absent.iterrows() if row.any()}


def _gives_away(values: pd.Series, y: pd.Series, classes: bool) -> bool:
    """Whether the label follows from one column: by its categories, by its ranges, or by its order."""
    if values.count() < len(y) / 2 or values.nunique() < 2 or (y := y[values.notna()]).nunique() < 2:
        return False
    values = values.dropna()
    if values.nunique() <= len(y) / 5 and y.groupby(values).nunique().max() == 1:
        return True
    if not is_numeric(values):
        return False
    if classes:
        ends = values.groupby(y).agg(["min", "max"]).sort_values("min")
        return bool((ends["min"].to_numpy()[1:] > ends["max"].to_numpy()[:-1]).all())
    return bool(abs(values.rank().corr(y.astype(float).rank())) > _LEAKS)


def _summands(numbers: pd.DataFrame, y: pd.Series) -> list[str]:
    """The columns of which a numeric label is a weighted sum, if it is one."""
    numbers = numbers.loc[:, numbers.isna().mean() < 0.1].dropna()
    numbers, target = numbers.loc[:, numbers.std() > 0], as_floats(y[numbers.index])
    if not 0 < numbers.shape[1] < len(numbers) / 3 or not target.std() > 0:
        return []
    units, target = ((numbers - numbers.mean()) / numbers.std()).to_numpy(), (target - target.mean()) / target.std()
    weights = np.linalg.lstsq(units, target)[0]
    return list(numbers.columns[np.abs(weights) > 0.01]) if np.var(target - units @ weights) < 1e-5 else []
