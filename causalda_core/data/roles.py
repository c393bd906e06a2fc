"""Each column's role, and `split`, the only place where a target's labels are held out."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import dropwhile
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data.arguments import domain_codes
from causalda_core.data.cleaning import merging_note
from causalda_core.data.encoding import unusable_because
from causalda_core.data.labels import is_classification, with_gaps
from causalda_core.data.periods import period_order
from causalda_core.errors import InputError, quoted
from causalda_core.io.numeric import as_floats, is_numeric
from causalda_core.io.tables.reading import Table
from causalda_core.names import folded, merged, positions_in, spelling, variants

MOST_DOMAINS = 50


@dataclass(frozen=True)
class Roles:
    """The user's choice of label, domain column, targets and ignored columns. Targets are named by their `spelling`."""

    label: str | None = None
    domain: str | None = None
    targets: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    task: str = "auto"
    merge: bool = True
    """Whether categories, classes or domains that differ only in case or spaces are one."""
    ordered: bool = False
    """Whether the domains are periods. Every period after a chosen target is then a target too."""

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Roles":
        named = stored["label"], stored["domain"], tuple(stored["targets"]), tuple(stored["ignored"])
        return cls(*named, stored["task"], stored["merge"], stored["ordered"])


@dataclass(frozen=True, eq=False)
class Split:
    """A table divided by its roles. `inputs`, ``y`` and ``domain`` are all that discovery and training may see."""

    X: pd.DataFrame
    y: pd.Series | None
    domain: pd.Series | None
    targets: tuple[str, ...]
    """The chosen targets, and any other domain without labels."""
    held_out: pd.Series | None
    """The targets' true labels, for scoring only. Missing in all other rows."""
    task: str
    images: np.ndarray | None = None
    periods: tuple[str, ...] = ()
    """The domains from the first to the last, if they have an order."""

    @property
    def label(self) -> str | None:
        return None if self.y is None else str(self.y.name)

    @property
    def domains(self) -> list[str]:
        """The domains as the rows first name them."""
        return [] if self.domain is None else list(self.domain.unique())

    @property
    def inputs(self) -> Any:
        """The images if there are any, and else the feature columns."""
        return self.X if self.images is None else self.images

    @property
    def can_adapt(self) -> bool:
        """Whether there are the two domains that GDAN and C-GDAN need."""
        return self.domain is not None and self.domain.nunique() > 1

    @property
    def all_labels(self) -> pd.Series:
        """The labels with the held-out ones put back. A comparison needs them, to hold out each domain in turn."""
        assert self.y is not None
        return self.y if self.held_out is None else self.y.where(self.y.notna(), self.held_out)

    @property
    def nodes(self) -> list[str]:
        """The columns that a graph may have: the features, and last the label."""
        return [*self.X.columns, *([] if self.y is None else [str(self.y.name)])]


def split(table: Table, roles: Roles) -> Split:
    """Divide a table into features, label and domain, and move the targets' labels from ``y`` to ``held_out``."""
    frame = table.frame
    named = [("label", roles.label), ("domain", roles.domain), *(("ignored", name) for name in roles.ignored)]
    for role, name in named:
        if name is not None and name not in frame.columns:
            raise InputError(f"The {role} column '{name}' is missing. The columns are {quoted(frame.columns, 12)}.")
    if roles.label is not None and roles.label == roles.domain:
        raise InputError(f"'{roles.label}' cannot be both the label and the domain. Choose two different columns.")
    X = frame.drop(columns=list({name for _, name in named} - {None}))
    table.require_everywhere(X.columns)
    X = X.assign(**{name: _as_chosen(X[name], roles.merge) for name, dtype in X.dtypes.items() if dtype.kind == "O"})
    domain = None if roles.domain is None else domain_names(frame, roles.domain, roles.merge)
    labels = None if roles.label is None else _as_chosen(frame[roles.label], roles.merge)
    names = [] if domain is None else list(domain.unique())
    chosen = positions_in(names, roles.targets)
    if unknown := [name for name, position in zip(roles.targets, chosen, strict=True) if position < 0]:
        raise InputError(f"There is no domain {quoted(unknown)} to be a target. The domains are {quoted(names, 12)}.")
    roles = replace(roles, targets=tuple(names[position] for position in chosen))
    periods = tuple(in_order(names, frame[roles.domain])) if roles.ordered and roles.domain else ()
    if labels is None or domain is None:
        task = roles.task if labels is None else _task(labels, roles.task)
        return Split(X, labels, domain, () if labels is None else roles.targets, None, task, table.images, periods)

    labels = with_gaps(labels, domain)
    future = dropwhile(lambda period: period not in roles.targets, periods)  # no score may rest on its labels
    held = {*roles.targets, *future, *unlabelled_domains(labels, domain)}
    targets = tuple(name for name in names if name in held)
    if len(targets) == len(names) and labels.notna().any():
        raise InputError("Every domain is a target, so no labels are left to learn from. Keep one as a source.")
    in_target = domain.isin(targets)
    y, held_out = _rows_of(labels, ~in_target), _rows_of(labels, in_target)
    if roles.merge and variants(given := frame[roles.label]):  # the sources alone decide how a class is spelt
        y = merged(given.where(y.notna()))
        usual = {folded(name): name for name in y.dropna().unique()}
        held_out = held_out.map(lambda name: usual.get(folded(name), name), na_action="ignore")
    return Split(X, y, domain, targets, held_out, _task(y, roles.task), table.images, periods)


def in_order(names: Sequence[str], column: pd.Series) -> list[str]:
    """The names of a domain column's periods, from the first to the last."""
    is_listed = isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered
    order = period_order([spelling(name) for name in column.cat.categories] if is_listed else True, None, names)
    return [names[place] for place in order or ()]


def domain_names(frame: pd.DataFrame, column: str, merge: bool = True) -> pd.Series:
    """Each row's domain as text. A column with missing values or too many domains is refused."""
    codes, names = domain_codes(_as_chosen(frame[column], merge), frame)
    if len(names) > MOST_DOMAINS:
        raise InputError(
            f"The domain column '{column}' has {len(names):,} different values, and at most {MOST_DOMAINS} work. "
            "Choose a column that names a few sites, devices or periods."
        )
    spelt = pd.Series(pd.array([spelling(name) for name in names], "str").take(codes), frame.index, name=column)
    return spelt.astype("category") if variants(pd.Series(map(spelling, names))) else spelt


def _as_chosen(values: pd.Series, merge: bool) -> pd.Series:
    """Merge spellings that differ in case or spaces. Without ``merge``, make them categories, which stay apart."""
    return merged(values) if merge else values.astype("category") if variants(values) else values


def merging_notes(frame: pd.DataFrame, roles: Roles) -> list[str]:
    """What `Roles.merge` does, or would do."""
    texts = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O" and name not in roles.ignored]
    return [note for name in texts for note in merging_note(name, frame[name])]


def usual_pair(domains: Sequence[Any], targets: Sequence[Any], target: Any = None) -> tuple[Any, Any]:
    """The two domains to show at first: the first source, and this target, or the first one, or the last domain."""
    target = (targets or domains[-1:])[0] if target is None else target
    others = [name for name in domains if name != target]
    return next((name for name in others if name not in targets), others[0]), target


def unlabelled_domains(labels: pd.Series, domain: pd.Series) -> list[str]:
    has_labels = with_gaps(labels, domain).notna().groupby(domain, sort=False).any()
    return list(has_labels.index[~has_labels])


def unusable_columns(frame: pd.DataFrame) -> dict[str, str]:
    """The columns that are no use as features, each with the reason."""
    with np.errstate(invalid="ignore"):
        reasons = {name: unusable_because(values) or _counts_rows(values) for name, values in frame.items()}
    return {name: reason for name, reason in reasons.items() if reason}


def image_roles(targets: tuple[str, ...]) -> Roles:
    """The roles of the columns that `read_images` gives."""
    return Roles("label", "domain", targets, ("file",), "classification", merge=False)


def with_choice(table: Table, roles: Roles, role: str, value: Any) -> Roles:
    """The roles after the user changes one. Those that depend on it, such as the targets, are updated too."""
    changed = Roles.from_dict(asdict(roles) | {role: value})
    if role in ("domain", "merge"):
        changed = replace(changed, targets=guess_targets(table.frame, changed.label, changed.domain, changed.merge))
    if role == "domain":
        changed = replace(changed, ordered=False)
    if role == "ordered" and value and changed.domain and changed.label:
        domain = domain_names(table.frame, changed.domain, changed.merge)
        last = in_order(list(domain.unique()), table.frame[changed.domain])[-1]
        changed = replace(changed, targets=tuple(unlabelled_domains(table.frame[changed.label], domain) or [last]))
    if role == "label":
        targets = roles.targets or guess_targets(table.frame, changed.label, changed.domain, changed.merge)
        changed = replace(changed, targets=targets if changed.label else (), task="auto")
    # The reader added the column of file names, so it must not become a feature.
    ignored = (*changed.ignored, *([table.file_column] if role == "domain" and table.file_column else []))
    return replace(
        changed, ignored=tuple(n for n in dict.fromkeys(ignored) if n not in (changed.label, changed.domain))
    )


def guess_targets(frame: pd.DataFrame, label: str | None, domain: str | None, merge: bool = True) -> tuple[str, ...]:
    """The domains without labels, or else the last one."""
    if label is None or domain is None or domain not in domain_candidates(frame[[domain]]):
        return ()
    names = domain_names(frame, domain, merge)
    return tuple(unlabelled_domains(frame[label], names) or names.unique()[-1:])


def domain_candidates(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame if frame[name].notna().all() and 2 <= frame[name].nunique() <= MOST_DOMAINS]


def _counts_rows(values: pd.Series) -> str | None:
    """A reason if the column is a row index, which may restart in each file. Hours and days have too few values."""
    counting = (
        is_numeric(values)
        and np.count_nonzero(np.diff(as_floats(values)) == 1) > 0.9 * len(values)
        and values.nunique() > max(31, len(values) / MOST_DOMAINS)
    )
    return "counts the rows, like an index" if counting else None


def _rows_of(labels: pd.Series, kept: pd.Series) -> pd.Series:
    """The labels of the ``kept`` rows, missing in the rest. Integers and booleans keep their type."""
    nullable = {"i": "Int64", "b": "boolean"}.get(labels.dtype.kind, labels.dtype)
    return labels.astype(nullable).where(kept)


def _task(y: pd.Series, task: str) -> str:
    return "classification" if is_classification(y, task) else "regression"
