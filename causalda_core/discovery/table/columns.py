"""The labelled rows as the independence tests see them: one matrix of numbered variables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data.arguments import as_frame, as_series, paired_with
from causalda_core.data.dataset import Dataset, content_keys, prepare
from causalda_core.discovery.independence.given_the_past import GivenThePast
from causalda_core.discovery.independence.kernel_test import KernelTest
from causalda_core.discovery.independence.protocol import FEWEST_ROWS, IndependenceTest
from causalda_core.discovery.table.dependent_rows import previous_values, without_copies
from causalda_core.discovery.table.scales import on_natural_scale
from causalda_core.errors import InputError, counted, quoted
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.io.numeric import as_floats
from causalda_core.names import merged
from causalda_core.settings import DiscoverySettings

_MOST_COUNTED_LEVELS = 8
FEWEST_GROUPS = 20


@dataclass(frozen=True, eq=False)
class Columns:
    """The variables of a discovery: the features, the label, and last the domain.

    Attributes:
        names: The name of each variable.
        values: Shape (rows, variables), with categories as codes and missing values as NaN.
        categorical: Whether each variable is tested as a category.
        label: The label's name, or None.
        domain: The last of ``names``, or None without two labelled domains.
        data: The encoded table that the rows come from.
        positions: Where each row stood in the caller's data.
        time, group: For each row, its time and a code for its group, if the caller named them.
        copies: The number of rows that were left out for being exact copies.
        rescaled: Whether `select` has put the numbers on their natural scales.
    """

    names: list[str]
    values: np.ndarray
    categorical: list[bool]
    label: str | None
    domain: str | None
    data: Dataset
    positions: np.ndarray
    time: np.ndarray | None = None
    group: np.ndarray | None = None
    copies: int = 0
    rescaled: bool = False

    @classmethod
    def read(
        cls, X: Any, y: Any, domain: Any, task: str, domain_kind: str, time: Any = None, group: Any = None
    ) -> "Columns":
        """Validate and encode the arguments of `discover`."""
        name, continuous = getattr(domain, "name", None), domain_kind == "continuous"
        if continuous and domain is None:
            raise InputError("A continuous domain needs a number for each row, such as its time. Pass it as domain=.")
        data = prepare(X, y, None if continuous else domain, task)

        def column(title: str, given: Any) -> pd.Series:
            values = as_series(title, paired_with(X, y, given)[1], as_frame(X))
            if values.hasnans:
                raise InputError(f"The {title} is missing in {counted(int(values.isna().sum()), 'row')}. Fill it in.")
            return values

        index = _ordered("A continuous domain", column("domain", domain))[data.rows] if continuous else None
        times = None if time is None else _ordered("The time", column("time", time))[data.rows]
        groups = None if group is None else pd.factorize(merged(column("group", group)).iloc[data.rows])[0]
        return cls.of(data, name, index, times, groups)

    @classmethod
    def of(
        cls,
        data: Dataset,
        domain_name: Any = None,
        index: np.ndarray | None = None,
        time: np.ndarray | None = None,
        group: np.ndarray | None = None,
    ) -> "Columns":
        """Take the labelled rows of an encoded table, each once. ``index`` holds a continuous domain's values."""
        domain, labelled = data.domain if index is None else index, np.flatnonzero(data.labelled)
        if len(labelled) < FEWEST_ROWS:
            raise InputError(f"Discovery needs at least {FEWEST_ROWS} labelled rows, but there are {len(labelled)}.")
        identity = [part[labelled] for part in (data.values, domain, time, group) if part is not None]
        rows = labelled[without_copies(np.column_stack(identity))]
        values, names, name = data.values[rows], data.encoder.names, None
        categorical = [bool(c.size) or _can_be_counted(v) for c, v in zip(data.encoder.columns, values.T, strict=True)]
        if np.ptp(domain[rows]):
            name = "domain" if domain_name is None else str(domain_name)
            while name in names:
                name += " (the domain)"
            names, categorical = [*names, name], [*categorical, index is None]
            values = np.column_stack([values, domain[rows]])
        time, group = (None if part is None else part[rows] for part in (time, group))
        return cls(
            names, values, categorical, data.label, name, data, data.rows[rows], time, group, len(labelled) - len(rows)
        )

    @property
    def nodes(self) -> list[str]:
        """The variables without the domain."""
        return self.names if self.domain is None else self.names[:-1]

    @property
    def index(self) -> int | None:
        """The position of the domain among the variables if it is continuous, and otherwise None."""
        return None if self.domain is None or self.categorical[-1] else len(self.names) - 1

    def require_nodes(self, graph: CausalGraph) -> None:
        """Refuse a user's graph that names other columns than these."""
        if not isinstance(graph, CausalGraph):
            raise InputError("graph must be a CausalGraph. Read a graph file with CausalGraph.load.")
        if unknown := [node for node in graph.nodes if node not in self.nodes]:
            raise InputError(
                f"The graph has the node {quoted(unknown)}, but the columns are "
                f"{quoted(sorted(self.nodes), 12)}. Rename the nodes to match, or add the columns."
            )

    def number(self, name: str | None) -> int | None:
        return self.names.index(name) if name in self.names else None

    @property
    def domain_codes(self) -> np.ndarray:
        """Each row's domain if the domains are categories, and otherwise 0."""
        return self.values[:, -1] if self.domain is not None and self.index is None else np.zeros(len(self.values))

    def select(self, nodes: Sequence[str]) -> "Columns":
        """Keep these nodes and the domain, for testing. Each number is put on its natural scale.

        Rows and columns are sorted by a hash of their ranks, so that order, names and scales affect no result.
        """
        number, encoded = {name: i for i, name in enumerate(self.names)}, {c.name: c for c in self.data.encoder.columns}
        keys = content_keys(pd.DataFrame(self.values[:, [number[node] for node in nodes]]).rank().to_numpy())
        names = [nodes[place] for place in keys.sum(axis=0).argsort(kind="stable")]
        categorical = [self.categorical[number[name]] for name in names]
        columns = [self.values[:, number[name]] for name in names]
        if not self.rescaled:
            columns = [
                v if c else on_natural_scale(v, encoded[n]) for v, c, n in zip(columns, categorical, names, strict=True)
            ]
        if self.domain is not None:
            names, categorical, columns = (
                [*names, self.domain],
                [*categorical, self.categorical[-1]],
                [*columns, self.values[:, -1]],
            )
        values = np.array(columns).reshape(len(names), len(self.values)).T
        row_keys = pd.Series(keys.sum(axis=1))
        order = np.lexsort((row_keys, row_keys.groupby(self.domain_codes).transform("sum")))
        return replace(self, names=names, values=values, categorical=categorical, rescaled=True).rows(order)

    def rows(self, chosen: np.ndarray) -> "Columns":
        time, group = (None if part is None else part[chosen] for part in (self.time, self.group))
        return replace(self, values=self.values[chosen], positions=self.positions[chosen], time=time, group=group)

    def test(self, settings: DiscoverySettings, seed: int) -> IndependenceTest:
        """Build the independence test that the settings name, so that it allows for the time and the groups."""
        if self.time is None:
            return self._test(self.values, self.categorical, settings, seed)
        series = self.domain_codes + (0 if self.group is None else self.group * (1 + self.domain_codes.max()))
        count = len(self.nodes)
        values = np.column_stack([self.values, previous_values(self.values[:, :count], self.time, series)])
        test = self._test(values, [*self.categorical, *self.categorical[:count]], settings, seed)
        return GivenThePast(test, {node: len(self.names) + node for node in range(count)})

    def _test(
        self, values: np.ndarray, categorical: list[bool], settings: DiscoverySettings, seed: int
    ) -> IndependenceTest:
        # A few long series are told apart by their own past, and would leave the test no power as groups.
        groups = None if self.time is not None and self.groups < FEWEST_GROUPS else self.group
        if settings.test == "kernel":
            return KernelTest(values, categorical, seed, self.index, groups)
        from causalda_core.discovery.independence.classic_tests import ClassicTest  # causal-learn takes seconds to load

        if groups is not None:  # one row of each, and the last, which has a past
            values = values[
                pd.Series(np.arange(len(values)) if self.time is None else self.time).groupby(groups).idxmax()
            ]
        return ClassicTest(settings.test, values, categorical, seed)

    @property
    def groups(self) -> int:
        return 0 if self.group is None else len(np.unique(self.group))


def _can_be_counted(column: np.ndarray) -> bool:
    """Whether to test a number as a category: it has few values, and the rows would fill a four-way table of them."""
    levels = pd.Series(column).nunique()
    return bool(levels <= _MOST_COUNTED_LEVELS and 2 * levels**4 <= len(column))


def _ordered(title: str, values: pd.Series) -> np.ndarray:
    """Convert numbers or dates to floats from 0 to 1."""
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    numbers = as_floats(values)
    if not np.isfinite(numbers).all():
        dates = pd.to_datetime(values.astype(str), format="ISO8601", errors="coerce", utc=True)
        if dates.hasnans:
            wrong = values[dates.isna() & ~np.isfinite(numbers)]
            raise InputError(
                f"{title} must hold numbers, or dates such as 2024-03-31, but it has "
                f"{quoted((wrong if len(wrong) else values).unique(), 3)}. Correct it, or choose another column."
            )
        numbers = as_floats(dates)
    return (numbers - numbers.min()) / (np.ptp(numbers) or 1.0)
