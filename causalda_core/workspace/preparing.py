"""What the Data page shows of a project's table, kept for a while, and the changes that it offers."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from causalda_core.analysis.audit import Finding, audit, gaps_by_domain
from causalda_core.analysis.shifts import most_shifted
from causalda_core.data.roles import Roles, Split, domain_candidates, domain_names, merging_notes, split, with_choice
from causalda_core.data.steps import Step
from causalda_core.data.summary import describe_columns, describe_domains
from causalda_core.plots.distributions import by_domain, marginals
from causalda_core.settings import WIDE
from causalda_core.workspace.caching import cached
from causalda_core.workspace.project import Project

_MOST_PLOTTED = 5000


@dataclass(frozen=True)
class Overview:
    project: Project
    table: str
    roles: Roles

    @cached_property
    def shown(self) -> pd.DataFrame:
        """Of a wide table, the first columns and the last, where labels stand."""
        frame = self.project.table(self.table).frame
        return frame.iloc[:, [*range(WIDE - 5), *range(-5, 0)]] if frame.shape[1] > WIDE else frame

    @cached_property
    def columns(self) -> pd.DataFrame:
        return describe_columns(self.shown)

    @cached_property
    def domain_names(self) -> list[str]:
        frame, column = self.project.table(self.table).frame, self.roles.domain
        if column is None or not domain_candidates(frame[[column]]):
            return []
        return list(domain_names(frame, column, self.roles.merge).unique())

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
        return audit(self.data)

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


def mend(project: Project, finding: Finding) -> None:
    if finding.step:
        project.set_steps([*project.recipe().steps, finding.step])
    else:
        project.change_roles(lambda roles: replace(roles, ignored=(*roles.ignored, *finding.ignore)))


def make_column(project: Project, step: Step, role: str) -> None:
    """The new column becomes the "domain" or the "label". Its source is ignored, or it would give that away."""
    gaps = role == "domain" and project.table().frame[step["column"]].hasnans
    project.set_steps([*project.recipe().steps, step, *[{"do": "drop", "column": step["name"], "values": []}] * gaps])

    def taken(roles: Roles) -> Roles:
        other = "label" if role == "domain" else "domain"
        if getattr(roles, other) == step["column"]:
            roles = with_choice(project.table(), roles, other, None)
        return with_choice(
            project.table(), replace(roles, ignored=(*roles.ignored, step["column"])), role, step["name"]
        )

    project.change_roles(taken)
