"""Friedman's test and Nemenyi's critical difference, as in Demšar (2006)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from causalda_core.errors import InputError

ALPHA = 0.05


@dataclass(frozen=True, eq=False)
class Ranks:
    """The result of a rank test. As a string, it states the finding.

    Attributes:
        mean_ranks: Each method's mean rank over the tasks, the best first. The best possible is 1.
        statistic, p_value: Friedman's χ², corrected for ties, and its p-value.
        critical_difference: Two methods differ clearly if their mean ranks are at least this far apart.
        tasks: The number of tasks.
    """

    mean_ranks: pd.Series
    statistic: float
    p_value: float
    critical_difference: float
    tasks: int

    @property
    def groups(self) -> list[list[str]]:
        """The largest groups of methods whose ranks cannot be told apart."""
        ranks, reach = self.mean_ranks, self.critical_difference if self.p_value < ALPHA else np.inf
        ends = np.searchsorted(ranks, ranks + reach)
        longest = [start for start, end in enumerate(ends) if end - start > 1 and (not start or end > ends[start - 1])]
        return [list(ranks.index[start : ends[start]]) for start in longest]

    def __str__(self) -> str:
        digits = 4 if f"{self.p_value:.2g}" == f"{ALPHA:.2g}" else 2  # enough to show the side of the level
        test = f"Friedman's χ² = {self.statistic:.1f}, p = {self.p_value:.{digits}g}, on {self.tasks} tasks"
        if self.p_value >= ALPHA:
            return f"These tasks are too few, or the methods too alike, to show that any is better ({test})."
        leaders = self.mean_ranks.index[np.isclose(self.mean_ranks, self.mean_ranks.iloc[0])]
        first = f"{leaders[0]} ranks first" if len(leaders) == 1 else f"{' and '.join(leaders)} share the first rank"
        return (
            f"The methods differ ({test}). {first}. Two methods differ clearly if "
            f"their mean ranks are at least {self.critical_difference:.2f} apart."
        )


def rank_test(losses: pd.DataFrame) -> Ranks:
    """Rank the methods in each task. ``losses`` has a row for each method and a column for each task."""
    methods, tasks = losses.shape
    if methods < 2 or tasks < 2:
        raise InputError("A rank test needs two methods that finished at least two tasks. Compare more.")
    ranks = losses.round(9).rank() - (methods + 1) / 2
    spread = float(np.square(ranks.to_numpy()).sum())
    statistic = (methods - 1) * float(np.square(ranks.sum(axis=1)).sum()) / spread if spread else 0.0
    mean_ranks = (ranks.mean(axis=1) + (methods + 1) / 2).sort_values(kind="stable")
    p_value = float(stats.chi2.sf(statistic, methods - 1))
    return Ranks(mean_ranks, statistic, p_value, critical_difference(methods, tasks), tasks)


def critical_difference(methods: int, tasks: int) -> float:
    quantile = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) / np.sqrt(2)
    return float(quantile * np.sqrt(methods * (methods + 1) / 6 / tasks))
