"""A target's label distribution, from its features alone (the paper's Theorem 2).

Another prior moves every column that the label moves, all at once, and alters the shape of the label's score.
A changed module moves one column, or one and those tied to it. So the target's difference from the sources is
explained twice, with a change of prior and without, and the likelier explanation prevails. A third has no changed
mechanism at all: the target just holds other cases (covariate shift).
"""

from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from causalda_core.models.tabular.shift.readings import Difference

_LEVEL = 0.001
_OFFSET_LEVEL = 0.01
_FEWEST_CELLS = 10
_MOST_SLOTS = 80
_MOST_ROWS = 4000
_FEWEST_CASES = 30
# The log odds of a change of prior, before the target is seen.
_ODDS_WHERE_SOURCES_DIFFER = 3.0
_ODDS_OTHERWISE = -2.0


@dataclass(frozen=True)
class Shift:
    shares: np.ndarray
    """The target's estimated share of each level of the label."""
    prior_changed: bool
    modules_changed: bool
    against_cases: float
    """The log odds against the rival view that only the cases differ, under which no adapting is needed."""


class PooledSources:
    """Labelled rows, with each domain's own offsets taken out, ready to be compared with a target.

    ``slots`` are the features, ``level`` indexes the label's ``levels``, and ``classes`` is 0 for a number.
    """

    def __init__(
        self,
        slots: np.ndarray,
        numbers: np.ndarray,
        level: np.ndarray,
        domain: np.ndarray,
        levels: np.ndarray,
        classes: int,
    ) -> None:
        every = 1 + len(slots) // (_MOST_ROWS * 5)
        slots, self.level, domain = slots[::every], level[::every], np.unique(domain[::every], return_inverse=True)[1]
        self.numbers, self.pooled = numbers, np.bincount(level, minlength=len(levels)) / len(level)
        self.differ = _differ(self.level, domain, classes)
        self.tilts = np.eye(len(levels)) if classes else _polynomials(levels, self.pooled)
        self.coded = self.tilts[self.level]
        members = np.eye(domain.max() + 1)[domain]
        fits = [_regression(column, self.coded, members) for column in slots.T]
        self.offsets = np.array([offsets for offsets, _ in fits]).reshape(-1, members.shape[1]).T
        self.noise = np.array([noise for _, noise in fits])
        self.sizes = members.sum(0)
        # Offsets that chance would give are none. Left in, they could pass for a change that the sources know.
        limit = stats.chi2.isf(_OFFSET_LEVEL / max(len(fits), 1), max(len(self.sizes) - 1, 1))
        self.offsets *= self.sizes @ np.square(self.offsets) > limit * np.square(self.noise)
        self.slots = slots - members @ self.offsets

    @property
    def are_alike(self) -> bool:
        """Whether the sources differ by no more than chance, in their labels and in their columns' means."""
        return not self.differ and not self.offsets.any()

    def weights(self, shares: np.ndarray) -> np.ndarray:
        """What makes the rows follow these shares."""
        return shares[self.level] / self.pooled[self.level]

    def shift(self, target: np.ndarray) -> Shift:
        """Compare a target's slots with the sources'."""
        target = target[:: 1 + len(target) // (_MOST_ROWS * 5)]
        kept = self._telling(target)
        if not len(kept):
            return Shift(self.pooled, False, True, np.inf)
        source, target = self.slots[:, kept] / self.noise[kept], target[:, kept] / self.noise[kept]
        difference = Difference(
            source, self.coded, target, self.numbers[kept], self.offsets[:, kept] / self.noise[kept], self.sizes
        )
        plain, tilted = difference.explain(False), difference.explain(True)
        odds = tilted.evidence - plain.evidence + (_ODDS_WHERE_SOURCES_DIFFER if self.differ else _ODDS_OTHERWISE)
        selected, rows = difference.by_selection()
        # Other cases are an explanation only if the sources hold enough such cases, and little else has changed.
        credible = rows >= _FEWEST_CASES and selected.is_simple
        measurements = max(plain.evidence, plain.evidence + odds) - selected.evidence if credible else np.inf
        # Where much else has changed, a prior can always be found that explains some of it.
        if odds < 0 or not (self.differ or tilted.is_simple):
            return Shift(self.pooled, False, plain.changed, measurements)
        shares = self.pooled * special.softmax(self.tilts @ tilted.tilt)
        shares = self.pooled + special.expit(odds) * (shares / shares.sum() - self.pooled)
        return Shift(shares, True, tilted.changed, measurements)

    def _telling(self, target: np.ndarray) -> np.ndarray:
        """The slots that both samples have, and of many, those most tied to the label."""
        cells = np.minimum(np.isfinite(self.slots).sum(0), np.isfinite(target).sum(0))
        usable = np.flatnonzero((cells >= _FEWEST_CELLS) & (self.noise > 0))
        explained = np.nanstd(self.slots[:, usable], axis=0) / self.noise[usable]
        return np.sort(usable[np.argsort(-explained, kind="stable")[:_MOST_SLOTS]])


def _differ(level: np.ndarray, domain: np.ndarray, classes: int) -> bool:
    if not domain.any() or not np.ptp(level):
        return False
    if classes:
        return bool(stats.chi2_contingency(stats.contingency.crosstab(level, domain).count).pvalue < _LEVEL)
    return bool(stats.kruskal(*(level[domain == index] for index in np.unique(domain))).pvalue < _LEVEL)


def _polynomials(levels: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """A numeric label's distribution may move, and less readily widen or narrow."""
    centred = levels - shares @ levels
    standard = (centred / np.sqrt(shares @ np.square(centred) + 1e-12)).clip(-3, 3)
    return np.column_stack([standard, 0.15 * np.square(standard)])


def _regression(column: np.ndarray, coded: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, float]:
    """Each domain's offset in a column, given the label, and the spread of what is left."""
    seen = np.isfinite(column)
    if seen.sum() < 2 or not np.ptp(column[seen]):
        return np.zeros(members.shape[1]), 0.0
    values, design = column[seen] - column[seen].mean(), np.hstack([coded, members])[seen]
    design = design - design.mean(0)
    # Where a class and a domain go together, the small ridge credits the class.
    ridge = np.diag(np.repeat([1e-6, 1.0], [coded.shape[1], members.shape[1]]))
    fit = np.linalg.solve(design.T @ design + ridge, design.T @ values)
    offsets = fit[coded.shape[1] :]
    return offsets - offsets @ members[seen].mean(0), max(np.std(values - design @ fit), 0.05 * values.std())
