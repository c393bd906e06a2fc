"""The labelled rows as the independence tests see them: one matrix of numbered variables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data.arguments import as_frame, as_series, paired_with
from causalda_core.data.dataset import Dataset, content_keys, prepare
from causalda_core.discovery.independence.kernel_test import KernelTest
from causalda_core.discovery.independence.protocol import FEWEST_ROWS, IndependenceTest
from causalda_core.errors import InputError, counted, quoted
from causalda_core.io.numeric import as_floats
from causalda_core.settings import DiscoverySettings

_MOST_COUNTED_LEVELS = 8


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
    """

    names: list[str]
    values: np.ndarray
    categorical: list[bool]
    label: str | None
    domain: str | None
    data: Dataset

    @classmethod
    def read(cls, X: Any, y: Any, domain: Any, task: str, domain_kind: str) -> "Columns":
        """Validate and encode the arguments of `discover`."""
        name = getattr(domain, "name", None)
        if domain_kind == "categorical":
            return cls.of(prepare(X, y, domain, task), name)
        if domain is None:
            raise InputError("A continuous domain needs a number for each row, such as its time. Pass it as domain=.")
        data = prepare(X, y, None, task)
        return cls.of(
            data, name, _continuous_domain(as_series("domain", paired_with(X, y, domain)[1], as_frame(X)))[data.rows]
        )

    @classmethod
    def of(cls, data: Dataset, domain_name: Any = None, index: np.ndarray | None = None) -> "Columns":
        """Take the labelled rows of an encoded table. ``index`` holds a continuous domain's value for each row."""
        values, domain = data.values[data.labelled], (data.domain if index is None else index)[data.labelled]
        if len(values) < FEWEST_ROWS:
            raise InputError(f"Discovery needs at least {FEWEST_ROWS} labelled rows, but there are {len(values)}.")
        names = data.encoder.names
        categorical = [bool(c.size) or _can_be_counted(v) for c, v in zip(data.encoder.columns, values.T, strict=True)]
        if np.ptp(domain) == 0:
            return cls(names, values, categorical, data.label, None, data)
        name = "domain" if domain_name is None else str(domain_name)
        while name in names:
            name += " (the domain)"
        return cls(
            [*names, name], np.column_stack([values, domain]), [*categorical, index is None], data.label, name, data
        )

    @property
    def nodes(self) -> list[str]:
        """The variables without the domain."""
        return self.names if self.domain is None else self.names[:-1]

    @property
    def index(self) -> int | None:
        """The position of the domain among the variables if it is continuous, and otherwise None."""
        return None if self.domain is None or self.categorical[-1] else len(self.names) - 1

    def number(self, name: str | None) -> int | None:
        return self.names.index(name) if name in self.names else None

    def select(self, nodes: Sequence[str]) -> "Columns":
        """Keep these nodes and the domain. They are sorted by content, so that order and names affect no result."""
        number = {name: index for index, name in enumerate(self.names)}
        kept = [number[node] for node in nodes]
        kept = [kept[place] for place in content_keys(self.values[:, kept]).sum(axis=0).argsort(kind="stable")]
        kept += [] if self.domain is None else [len(self.names) - 1]
        names, categorical = [self.names[i] for i in kept], [self.categorical[i] for i in kept]
        return replace(self, names=names, values=self.values[:, kept], categorical=categorical)

    def rows(self, chosen: np.ndarray) -> "Columns":
        return replace(self, values=self.values[chosen])

    def test(self, settings: DiscoverySettings, seed: int) -> IndependenceTest:
        """Build the independence test that the settings name."""
        if settings.test == "kernel":
            return KernelTest(self.values, self.categorical, seed, self.index)
        from causalda_core.discovery.independence.classic_tests import ClassicTest  # causal-learn takes seconds to load

        return ClassicTest(settings.test, self.values, self.categorical, seed)


def _can_be_counted(column: np.ndarray) -> bool:
    """Whether to test a number as a category: it has few values, and the rows would fill a four-way table of them."""
    levels = pd.Series(column).nunique()
    return bool(levels <= _MOST_COUNTED_LEVELS and 2 * levels**4 <= len(column))


def _continuous_domain(domain: pd.Series) -> np.ndarray:
    """Convert numbers or dates to floats from 0 to 1."""
    if domain.hasnans:
        raise InputError(f"The domain is missing in {counted(int(domain.isna().sum()), 'row')}. Fill it in.")
    if isinstance(domain.dtype, pd.PeriodDtype):
        domain = domain.dt.to_timestamp()
    numbers = as_floats(domain)
    if not np.isfinite(numbers).all():
        dates = pd.to_datetime(domain.astype(str), format="ISO8601", errors="coerce", utc=True)
        if dates.hasnans:
            wrong = domain[dates.isna() & ~np.isfinite(numbers)]
            raise InputError(
                "A continuous domain must hold numbers, or dates such as 2024-03-31, but it has "
                f"{quoted((wrong if len(wrong) else domain).unique(), 3)}. Correct it, or treat the domains as names."
            )
        numbers = as_floats(dates)
    return (numbers - numbers.min()) / (np.ptp(numbers) or 1.0)
