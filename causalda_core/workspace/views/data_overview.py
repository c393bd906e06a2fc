"""What the Data page shows of a project's table, and the changes that the page offers."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import dropwhile
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from causalda_core.data.audit.checks import audit, gaps_by_domain
from causalda_core.data.audit.findings import Finding
from causalda_core.data.audit.summary import describe_columns, describe_domains, most_shifted
from causalda_core.data.role_guessing import domains_in, same_domains
from causalda_core.data.roles import Roles, Split, in_order, merging_notes, split, with_choice
from causalda_core.data.transforms.operations import (
    PERIODS,
    Operation,
    described,
    in_domains,
    label_columns,
    with_operation,
)
from causalda_core.errors import InputError, quoted
from causalda_core.io.tables.reading import Table
from causalda_core.names import variants
from causalda_core.plots.distributions import by_domain, marginals
from causalda_core.settings import WIDE
from causalda_core.workspace.store import history, tables
from causalda_core.workspace.store.caching import cached
from causalda_core.workspace.store.project import Project

_MOST_PLOTTED = 5000


@dataclass(frozen=True)
class Overview:
    """Summaries of one table under one choice of roles. Each is computed on first use, and hides held-out labels."""

    project: Project
    table: str
    roles: Roles

    @property
    def frame(self) -> pd.DataFrame:
        """The whole table, held-out labels included. It is not for display."""
        return self.project.table(self.table).frame

    @cached_property
    def operations(self) -> list[Operation]:
        return tables.provenance(self.project.folder, self.table).operations

    @cached_property
    def in_target(self) -> pd.Series:
        """Whether each row is in a chosen target."""
        if self.roles.domain is None or not self.roles.targets:
            return pd.Series(False, self.frame.index)
        future = dropwhile(lambda period: period not in self.roles.targets, self.periods if self.roles.ordered else ())
        return in_domains(self.frame[self.roles.domain], [*self.roles.targets, *future])

    @cached_property
    def periods(self) -> list[str]:
        """The order that the domains would have as periods."""
        return in_order(self.domain_names, self.frame[self.roles.domain]) if self.domain_names else []

    @cached_property
    def held_out_columns(self) -> list[str]:
        """The columns whose cells in the targets the page must neither show nor use."""
        return label_columns(self.operations, self.roles) if self.in_target.any() else []

    @cached_property
    def shown(self) -> pd.DataFrame:
        """The table with held-out labels blank. A wide one keeps its first columns, and its last for the label."""
        frame = self.frame
        if frame.shape[1] > WIDE:
            frame = frame.iloc[:, [*range(WIDE - 5), *range(-5, 0)]]
        hidden = [name for name in self.held_out_columns if name in frame]
        return frame.assign(**{name: frame[name].convert_dtypes().mask(self.in_target) for name in hidden})

    @cached_property
    def notes(self) -> list[str]:
        """The notes on how the files were read, and then one on each operation."""
        notes = self.project.table(self.table).notes
        first = len(notes) - len(self.operations)
        pairs = zip(self.operations, notes[first:], strict=True)
        return [*notes[:first], *(self._without_held_out_labels(operation, note) for operation, note in pairs)]

    def _without_held_out_labels(self, operation: Operation, note: str) -> str:
        """An operation's note, or one without values and counts if the operation has read held-out labels."""
        hidden = set(self.held_out_columns)
        match operation:
            case {"do": "gaps", "column": column} if column in hidden:
                return f"Read some values in '{column}' as gaps."
            case {"do": "respell", "column": column} if column in hidden:
                return f"Merged spellings in '{column}'."
            case {"do": "drop", "column": column} if column in hidden and not operation.get("targets"):
                return f"Left out rows because of their '{column}'."
            case {"do": "unrepeat", "columns": columns} if hidden & set(columns) - set(operation.get("unread", ())):
                return "Left out rows that another domain also has."
        return note

    @cached_property
    def columns(self) -> pd.DataFrame:
        """Each column's kind, missing values and range. The label is described from the sources only."""
        summary = describe_columns(self.shown).set_index("column")
        if hidden := [name for name in self.held_out_columns if name in self.shown]:
            summary.loc[hidden] = describe_columns(self.shown.loc[~self.in_target, hidden]).set_index("column")
        return summary.reset_index()

    def visible(self, column: str, as_label: bool) -> pd.Series:
        """A column's cells, without the targets' if they are held-out labels or are about to become those."""
        values = self.frame[column]
        return values[~self.in_target] if as_label or column in self.held_out_columns else values

    @cached_property
    def domain_names(self) -> list[str]:
        return domains_in(self.frame, self.roles.domain, self.roles.merge)

    @cached_property
    def merging(self) -> list[str]:
        """Notes on the spellings that `Roles.merge` merges, or would merge."""
        blanked = {name: self.frame[name].mask(self.in_target) for name in self.held_out_columns}
        return merging_notes(self.frame.assign(**blanked), self.roles)

    @cached_property
    def data(self) -> Split:
        """Unlike `Project.data` it is unchecked, so that the audit can offer a remedy for what training refuses."""
        return split(self.project.table(self.table), self.roles)

    @cached_property
    def domains(self) -> pd.DataFrame:
        return describe_domains(self.data)

    @cached_property
    def findings(self) -> list[Finding]:
        data, label = self.data, self.roles.label
        if label in self.held_out_columns and variants(self.frame[label]):
            # Findings name a class by its commonest spelling, which held-out labels must not decide.
            blanked = self.frame.assign(**{label: self.frame[label].mask(self.in_target)})
            data = split(replace(self.project.table(self.table), frame=blanked), self.roles)
        return audit(data, self.frame[list(self.roles.ignored)], self.operations)

    @cached_property
    def gaps(self) -> pd.DataFrame:
        return gaps_by_domain(self.data)

    @cached_property
    def sample(self) -> tuple[pd.DataFrame, pd.Series]:
        """A random sample of each domain's rows, and their domains. First rows are kept, to keep the domains' order."""
        domain = self.data.domain
        assert domain is not None
        shuffled = domain.iloc[np.random.default_rng(0).permutation(len(domain))]
        rows = shuffled.groupby(shuffled).head(_MOST_PLOTTED).index.union(domain.drop_duplicates().index)
        return self.data.X.loc[rows], domain[rows]

    @cached_property
    def ranked(self) -> list[str]:
        """The features, starting with those that differ most between the domains."""
        return most_shifted(*self.sample)


def overview(project: Project) -> Overview:
    manifest = project.manifest()
    return _overview(project, manifest.table, manifest.roles)


_overview = cached(4)(Overview)


@cached(2)
def differences(seen: Overview, columns: tuple[str, ...]) -> go.Figure:
    """Plot these columns' distributions by domain."""
    return marginals(by_domain(*seen.sample), columns)


def choose(project: Project, role: str, value: Any, seen: Overview | None = None) -> None:
    """Change one role. Refuse if that role or the table differs from what the user has ``seen``."""

    def changed(roles: Roles) -> Roles:
        if seen and (getattr(roles, role) != getattr(seen.roles, role) or project.manifest().table != seen.table):
            raise InputError("That was changed in another tab, so your choice was not stored. This is how it stands.")
        table = project.table()
        chosen = with_choice(table, roles, role, value)
        if role != "merge":
            return chosen
        # Merging can rename a target, and unmerging can split one. Every row that was held out must stay held out.
        spellings = domains_in(table.frame, roles.domain, merge=False)
        held = [name for name in spellings if same_domains([name], roles.targets)]
        return replace(chosen, targets=same_domains(held, domains_in(table.frame, roles.domain, chosen.merge)))

    history.change_roles(project, changed)


def mend(project: Project, finding: Finding) -> None:
    """Apply a finding's remedy, as one entry in the history."""
    if not finding.operations:
        history.change_roles(
            project, lambda roles: replace(roles, ignored=tuple(dict.fromkeys(roles.ignored + finding.ignore)))
        )
        return
    action = described(finding.operations[0])
    if len(finding.operations) > 1:
        columns = dict.fromkeys(operation.get("column") for operation in finding.operations)
        action = f"read {'a code' if finding.kind == 'code' else 'wild values'} in {quoted(columns, 3)} as gaps"
    history.change_operations(
        project,
        action,
        lambda operations: reduce(with_operation, finding.operations, operations),
        lambda _, roles: replace(roles, ignored=tuple(name for name in roles.ignored if name not in finding.restore)),
    )


def make_column(project: Project, operation: Operation, role: str) -> None:
    """Make a column the "domain" or the "label". Its source column is ignored, since it would give the new one away."""
    added = [operation]
    if role == "domain" and project.table().frame[operation["column"]].hasnans:
        added.append({"do": "drop", "column": operation["name"], "values": []})  # the rows without a domain

    def with_new_role(table: Table, roles: Roles) -> Roles:
        earlier, other = roles, "label" if role == "domain" else "domain"
        if getattr(roles, other) == operation["column"]:
            roles = with_choice(table, roles, other, None)
        roles = with_choice(
            table, replace(roles, ignored=(*roles.ignored, operation["column"])), role, operation["name"]
        )
        if role == "domain" and (operation["do"] == "ranges" or operation.get("part") in PERIODS):
            roles = with_choice(table, roles, "ordered", True)
        if role == "domain" and earlier.domain == operation["column"] and earlier.targets:
            # When the domains are regrouped, each group with a target's rows is a target.
            held_out = table.frame[in_domains(table.frame[earlier.domain], earlier.targets)]
            return replace(roles, targets=tuple(domains_in(held_out, roles.domain, roles.merge)))
        return roles

    action = f"make {'domains' if role == 'domain' else 'classes'} from '{operation['column']}'"
    history.change_operations(project, action, lambda operations: [*operations, *added], with_new_role)
