"""Estimating a target's label prior from its features alone (the paper's Theorem 2).

A new prior moves all the columns that depend on the label at once, and alters the shape of their distribution. A
changed module moves one column, or one and those correlated with it. So the two can be told apart:

1. Pool the sources, with each one's own offsets removed.
2. Fit two readings (see `readings`) of the target's difference from them: with a new prior, and without.
3. Fit a third, in which nothing changed but the cases (covariate shift).
4. If the first is the likeliest, take its prior, shrunk towards the sources' by the doubt that remains.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from causalda_core.models.tabular.shift.readings import Difference

_LEVEL = 0.001
_OFFSET_LEVEL = 0.01
_FEWEST_CELLS = 10
_MOST_COLUMNS = 80
_MOST_ROWS = 4000
_NEW_PRIOR = -3.0
"""The log odds of a new prior against changed modules alone, before the target is seen."""
_CLEARLY = 5.0
"""Real tables never follow a reading exactly, so its evidence counts only beyond these log odds, and then by half."""
_MOST_LOG_ODDS = 6.0
_MOST_CHANGED = 2 / 3
"""With more changes than this for each column, too few columns are left to vouch for a numeric label."""


@dataclass(frozen=True)
class Shift:
    """How one target differs from the sources."""

    shares: np.ndarray
    """The target's estimated share of each level of the label."""
    modules_changed: bool
    prior_belief: float = 0.0
    """The probability that the prior changed. ``shares`` has moved this part of the way to the best fit."""
    for_few_changes: float = 0.0
    """The log odds that a few changed modules, and not other cases, account for all of the difference."""

    @property
    def prior_changed(self) -> bool:
        return self.prior_belief > 0

    @property
    def prior_is_sure(self) -> bool:
        return self.prior_belief > 0.9


class PooledSources:
    """The labelled rows of all sources, ready to be compared with a target.

    Args:
        design: Their design matrix. Each domain's offsets, given the label, are removed from it.
        numbers: For each design column, whether it is a number.
        level: Each row's label, as an index into ``levels``.
        classes: The number of classes, or 0 for a numeric label.
    """

    def __init__(
        self,
        design: np.ndarray,
        numbers: np.ndarray,
        level: np.ndarray,
        domain: np.ndarray,
        levels: np.ndarray,
        classes: int,
    ) -> None:
        every = 1 + len(design) // (_MOST_ROWS * 5)
        design, self.level, domain = design[::every], level[::every], np.unique(domain[::every], return_inverse=True)[1]
        self.numbers, self.pooled = numbers, np.bincount(level, minlength=len(levels)) / len(level)
        self.has_classes, self.labels_differ = classes > 0, _labels_differ(self.level, domain, classes)
        self.level_design = np.eye(len(levels)) if classes else _polynomials(levels, self.pooled)
        self.label_design = self.level_design[self.level]
        members = np.eye(domain.max() + 1)[domain]
        fits = [_regression(column, self.label_design, members) for column in design.T]
        self.offsets = np.array([offsets for offsets, _ in fits]).reshape(-1, members.shape[1]).T
        self.noise = np.array([noise for _, noise in fits])
        self.sizes = members.sum(0)
        # Offsets within chance are set to 0. Otherwise they could pass for a change that the sources have shown.
        limit = stats.chi2.isf(_OFFSET_LEVEL / max(len(fits), 1), max(len(self.sizes) - 1, 1))
        self.offsets *= self.sizes @ np.square(self.offsets) > limit * np.square(self.noise)
        self.design = design - members @ self.offsets

    @property
    def are_alike(self) -> bool:
        """Whether the sources differ by no more than chance, in their labels and in their columns' means."""
        return not self.labels_differ and not self.offsets.any()

    def shift(self, target: np.ndarray) -> Shift:
        """Estimate the shift of a target, given its design matrix."""
        target = target[:: 1 + len(target) // (_MOST_ROWS * 5)]
        kept = self._informative_columns(target)
        if not len(kept):
            return Shift(self.pooled, modules_changed=True)
        source, target = self.design[:, kept] / self.noise[kept], target[:, kept] / self.noise[kept]
        difference = Difference(
            source, self.label_design, target, self.numbers[kept], self.offsets[:, kept] / self.noise[kept], self.sizes
        )
        same_prior, new_prior = difference.by_modules(False), difference.by_modules(True)
        other_cases = difference.by_selection()
        odds = min(new_prior.evidence - same_prior.evidence + _NEW_PRIOR, new_prior.evidence - other_cases.evidence + 1)
        # Where much else has changed, a prior can always be found that explains some of it.
        believed = odds > 0 and (self.labels_differ or new_prior.is_simple)
        best, belief = (new_prior, float(special.expit(odds))) if believed else (same_prior, 0.0)
        tilted = self.pooled * special.softmax(self.level_design @ new_prior.tilt)
        shares = self.pooled + belief * (tilted / tilted.sum() - self.pooled)
        few_changes = best.is_simple and best.changes > 0
        if not self.has_classes:
            # A number that has moved has mostly been moved by its causes, which would then pass for changed modules.
            few_changes = few_changes and not believed and best.changes < _MOST_CHANGED * len(kept)
        lead = np.clip((best.evidence - other_cases.evidence - _CLEARLY) / 2, 0, _MOST_LOG_ODDS)
        return Shift(shares, best.changed, belief, float(lead) * few_changes)

    def _informative_columns(self, target: np.ndarray) -> np.ndarray:
        """The design columns that both samples have. Of many, those that depend most on the label."""
        cells = np.minimum(np.isfinite(self.design).sum(0), np.isfinite(target).sum(0))
        usable = np.flatnonzero((cells >= _FEWEST_CELLS) & (self.noise > 0))
        explained = np.nanstd(self.design[:, usable], axis=0) / self.noise[usable]
        return np.sort(usable[np.argsort(-explained, kind="stable")[:_MOST_COLUMNS]])


def _labels_differ(level: np.ndarray, domain: np.ndarray, classes: int) -> bool:
    """Whether the label's distribution differs between the domains, by a χ² or a Kruskal-Wallis test."""
    if not domain.any() or not np.ptp(level):
        return False
    if classes:
        return bool(stats.chi2_contingency(stats.contingency.crosstab(level, domain).count).pvalue < _LEVEL)
    return bool(stats.kruskal(*(level[domain == index] for index in np.unique(domain))).pvalue < _LEVEL)


def _polynomials(levels: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Features for tilting a numeric label: a linear one moves it, and a weaker square one widens or narrows it."""
    centred = levels - shares @ levels
    standard = (centred / np.sqrt(shares @ np.square(centred) + 1e-12)).clip(-3, 3)
    return np.column_stack([standard, 0.15 * np.square(standard)])


def _regression(column: np.ndarray, label_design: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, float]:
    """Each domain's offset in a column, given the label, and the spread of what is left."""
    seen = np.isfinite(column)
    if seen.sum() < 2 or not np.ptp(column[seen]):
        return np.zeros(members.shape[1]), 0.0
    values, design = column[seen] - column[seen].mean(), np.hstack([label_design, members])[seen]
    design = design - design.mean(0)
    # Where a class and a domain go together, the small ridge credits the class.
    ridge = np.diag(np.repeat([1e-6, 1.0], [label_design.shape[1], members.shape[1]]))
    fit = np.linalg.solve(design.T @ design + ridge, design.T @ values)
    offsets = fit[label_design.shape[1] :]
    return offsets - offsets @ members[seen].mean(0), max(np.std(values - design @ fit), 0.05 * values.std())
