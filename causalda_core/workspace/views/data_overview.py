"""What the Data page shows of a project's table, kept for a while, and the changes that it offers."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from causalda_core.data.audit.checks import audit, gaps_by_domain
from causalda_core.data.audit.findings import Finding
from causalda_core.data.audit.shifted_columns import most_shifted
from causalda_core.data.audit.summary import describe_columns, describe_domains
from causalda_core.data.role_guessing import domains_in, same_domains
from causalda_core.data.roles import Roles, Split, merging_notes, split, with_choice
from causalda_core.data.transforms.operations import Operation, described, in_domains, label_columns, with_operation
from causalda_core.errors import InputError, quoted
from causalda_core.io.tables.reading import Table
from causalda_core.plots.distributions import by_domain, marginals
from causalda_core.settings import WIDE
from causalda_core.workspace.store import tables
from causalda_core.workspace.store.caching import cached
from causalda_core.workspace.store.project import Project

_MOST_PLOTTED = 5000


@dataclass(frozen=True)
class Overview:
    project: Project
    table: str
    roles: Roles

    @cached_property
    def operations(self) -> list[Operation]:
        return tables.provenance(self.project.folder, self.table).operations

    @cached_property
    def in_target(self) -> pd.Series:
        """Whether each row is in a chosen target."""
        frame = self.project.table(self.table).frame
        if self.roles.domain is None or not self.roles.targets:
            return pd.Series(False, frame.index)
        return in_domains(frame[self.roles.domain], self.roles.targets)

    @cached_property
    def held_out_columns(self) -> list[str]:
        """The columns whose cells in the targets the page must neither show nor use."""
        return label_columns(self.operations, self.roles) if self.in_target.any() else []

    @cached_property
    def shown(self) -> pd.DataFrame:
        """Of a wide table, the first columns and the last, where labels stand. Held-out labels are blank."""
        frame = self.project.table(self.table).frame
        frame = frame.iloc[:, [*range(WIDE - 5), *range(-5, 0)]] if frame.shape[1] > WIDE else frame
        hidden = [name for name in self.held_out_columns if name in frame]
        return frame.assign(**{name: frame[name].convert_dtypes().mask(self.in_target) for name in hidden})

    @cached_property
    def columns(self) -> pd.DataFrame:
        """The label is described by its rows in the sources."""
        described = describe_columns(self.shown).set_index("column")
        if hidden := [name for name in self.held_out_columns if name in self.shown]:
            described.loc[hidden] = describe_columns(self.shown.loc[~self.in_target, hidden]).set_index("column")
        return described.reset_index()

    def visible(self, column: str, as_label: bool) -> pd.Series:
        """A column's cells, without the targets' if they are held-out labels or are about to become those."""
        values = self.project.table(self.table).frame[column]
        return values[~self.in_target] if as_label or column in self.held_out_columns else values

    @cached_property
    def domain_names(self) -> list[str]:
        return domains_in(self.project.table(self.table).frame, self.roles.domain, self.roles.merge)

    @cached_property
    def merging(self) -> list[str]:
        return merging_notes(self.project.table(self.table).frame, self.roles)

    @cached_property
    def data(self) -> Split:
        """Unchecked, so that the audit can offer a remedy for what training would refuse."""
        return split(self.project.table(self.table), self.roles)

    @cached_property
    def domains(self) -> pd.DataFrame:
        return describe_domains(self.data)

    @cached_property
    def findings(self) -> list[Finding]:
        return audit(self.data, self.project.table(self.table).frame[list(self.roles.ignored)], self.operations)

    @cached_property
    def gaps(self) -> pd.DataFrame:
        return gaps_by_domain(self.data)

    @cached_property
    def sample(self) -> tuple[pd.DataFrame, pd.Series]:
        """Some rows of each domain, and their domains, in the order in which those first occur."""
        domain = self.data.domain
        assert domain is not None
        shuffled = domain.iloc[np.random.default_rng(0).permutation(len(domain))]
        rows = shuffled.groupby(shuffled).head(_MOST_PLOTTED).index.union(domain.drop_duplicates().index)
        return self.data.X.loc[rows], domain[rows]

    @cached_property
    def ranked(self) -> list[str]:
        return most_shifted(*self.sample)


def overview(project: Project) -> Overview:
    manifest = project.manifest()
    return _overview(project, manifest.table, manifest.roles)


_overview = cached(4)(Overview)


@cached(2)
def differences(seen: Overview, columns: tuple[str, ...]) -> go.Figure:
    return marginals(by_domain(*seen.sample), columns)


def choose(project: Project, role: str, value: Any, seen: Overview | None = None) -> None:
    """Change one role. With what the user had ``seen``, refuse if another tab has changed that role or the table."""

    def changed(roles: Roles) -> Roles:
        if seen and (getattr(roles, role) != getattr(seen.roles, role) or project.manifest().table != seen.table):
            raise InputError("That was changed in another tab, so your choice was not stored. This is how it stands.")
        table = project.table()
        chosen = with_choice(table, roles, role, value)
        if role != "merge":
            return chosen
        # Merging respells the targets or parts them, but every row that was held out stays so.
        spellings = domains_in(table.frame, roles.domain, merge=False)
        held = [name for name in spellings if same_domains([name], roles.targets)]
        return replace(chosen, targets=same_domains(held, domains_in(table.frame, roles.domain, chosen.merge)))

    project.change_roles(changed)


def mend(project: Project, finding: Finding) -> None:
    """Apply a finding's remedy, as one entry in the history."""
    if not finding.operations:
        project.change_roles(lambda roles: replace(roles, ignored=tuple(dict.fromkeys(roles.ignored + finding.ignore))))
        return
    action, columns = (
        described(finding.operations[0]),
        dict.fromkeys(operation.get("column") for operation in finding.operations),
    )
    if len(finding.operations) > 1:
        action = f"read {'a code' if finding.kind == 'code' else 'wild values'} in {quoted(columns, 3)} as gaps"
    project.change_operations(
        action,
        lambda operations: reduce(with_operation, finding.operations, operations),
        lambda _, roles: replace(roles, ignored=tuple(name for name in roles.ignored if name not in finding.restore)),
    )


def make_column(project: Project, operation: Operation, role: str) -> None:
    """The new column becomes the "domain" or the "label". Its source is ignored, or it would give that away."""
    gaps = role == "domain" and project.table().frame[operation["column"]].hasnans
    added = [operation, *[{"do": "drop", "column": operation["name"], "values": []}] * gaps]

    def taken(table: Table, roles: Roles) -> Roles:
        earlier, other = roles, "label" if role == "domain" else "domain"
        if getattr(roles, other) == operation["column"]:
            roles = with_choice(table, roles, other, None)
        roles = with_choice(
            table, replace(roles, ignored=(*roles.ignored, operation["column"])), role, operation["name"]
        )
        if role == "domain" and earlier.domain == operation["column"] and earlier.targets:
            # When the domains are regrouped, each group with a target's rows is a target.
            held_out = table.frame[in_domains(table.frame[earlier.domain], earlier.targets)]
            return replace(roles, targets=tuple(domains_in(held_out, roles.domain, roles.merge)))
        return roles

    action = f"make {'domains' if role == 'domain' else 'classes'} from '{operation['column']}'"
    project.change_operations(action, lambda operations: [*operations, *added], taken)
