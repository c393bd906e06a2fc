"""Estimating a target's label prior from its features alone (the paper's Theorem 2).

A new prior moves all the columns that depend on the label at once, and alters the shape of their distribution. A
changed module moves one column, or one and those correlated with it. So the two can be told apart:

1. Pool the sources, with each one's own offsets removed.
2. Fit two readings (see `readings`) of the target's difference from them: with a new prior, and without.
3. If the first is the likelier, take its prior, shrunk towards the sources' by the doubt that remains.
4. Fit a third, in which nothing changed but the cases (covariate shift). Its evidence counts against adapting.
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
_FEWEST_CASES = 30
# The log odds of a change of prior, before the target is seen.
_ODDS_WHERE_SOURCES_DIFFER = 3.0
_ODDS_OTHERWISE = -2.0


@dataclass(frozen=True)
class Shift:
    """How one target differs from the sources."""

    shares: np.ndarray
    """The target's estimated share of each level of the label."""
    prior_changed: bool
    modules_changed: bool
    against_cases: float
    """The log odds against covariate shift, under which no adapting is needed."""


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
        self.labels_differ = _labels_differ(self.level, domain, classes)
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

    def weights(self, shares: np.ndarray) -> np.ndarray:
        """The rows' weights under which their labels have these shares."""
        return shares[self.level] / self.pooled[self.level]

    def shift(self, target: np.ndarray) -> Shift:
        """Estimate the shift of a target, given its design matrix."""
        target = target[:: 1 + len(target) // (_MOST_ROWS * 5)]
        kept = self._informative_columns(target)
        if not len(kept):
            return Shift(self.pooled, False, True, np.inf)
        source, target = self.design[:, kept] / self.noise[kept], target[:, kept] / self.noise[kept]
        difference = Difference(
            source, self.label_design, target, self.numbers[kept], self.offsets[:, kept] / self.noise[kept], self.sizes
        )
        same_prior, new_prior = difference.by_modules(False), difference.by_modules(True)
        odds = (
            new_prior.evidence
            - same_prior.evidence
            + (_ODDS_WHERE_SOURCES_DIFFER if self.labels_differ else _ODDS_OTHERWISE)
        )
        selected, rows = difference.by_selection()
        # Covariate shift is a credible reading only if the sources hold enough such cases, and little else has changed.
        credible = rows >= _FEWEST_CASES and selected.is_simple
        against_cases = max(same_prior.evidence, same_prior.evidence + odds) - selected.evidence if credible else np.inf
        # Where much else has changed, a prior can always be found that explains some of it.
        if odds < 0 or not (self.labels_differ or new_prior.is_simple):
            return Shift(self.pooled, False, same_prior.changed, against_cases)
        shares = self.pooled * special.softmax(self.level_design @ new_prior.tilt)
        shares = self.pooled + special.expit(odds) * (shares / shares.sum() - self.pooled)
        return Shift(shares, True, new_prior.changed, against_cases)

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
