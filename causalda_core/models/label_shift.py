"""A target's label distribution, from its features alone (the paper's Theorem 2).

Another prior moves every column that the label moves, all at once, and alters the shape of the label's score.
A changed module moves one column, or one and those tied to it. So the difference between the target's
`Moments` and the sources' is explained twice, with a change of prior and without:

    difference = (the prior's effect) + a few modules' changes + a little change everywhere + sampling noise

Each explanation takes only the changes that raise its marginal likelihood, and the likelier one prevails.
A third has no changed mechanism at all: the target just holds other cases (covariate shift).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special, stats

from causalda_core.models.moments import Moments

_LEVEL = 0.001
_OFFSET_LEVEL = 0.01
_FEWEST_CELLS = 10
_MOST_SLOTS = 80
_MOST_ROWS = 4000
_MOST_SCORES = 4
_MOST_CHANGES = 12
_ROUNDS = 10
_SHRINKAGE = 0.1
_TILT_SPREAD = 1.5
# In standard deviations of a column: the sizes that one module's change, and the change everywhere, may have.
_SIZES = np.array([0.4, 2.0])
_EVERYWHERE = (0.0, 0.07, 0.15, 0.3, 0.6, 1.2, 2.4)
_SLIGHT = 0.15
_CLEAR_GAIN = 3.0
_SELECTION = 0.7
_FEWEST_CASES = 30
_EVERYWHERE_COST = 1.5
_SHAPE_CHANGE = 0.15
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


@dataclass(frozen=True)
class _Explanation:
    evidence: float
    """The log marginal likelihood."""
    changes: int
    gain: float
    """What those changes add to the evidence."""
    everywhere: float
    tilt: np.ndarray

    @property
    def changed(self) -> bool:
        return self.gain > _CLEAR_GAIN or self.everywhere > min(_EVERYWHERE[1:])

    @property
    def is_simple(self) -> bool:
        return self.changes < _MOST_CHANGES and self.everywhere <= _SLIGHT


class Sources:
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
        problem = _Problem(self, source, target, self.numbers[kept], self.offsets[:, kept] / self.noise[kept])
        plain, tilted = problem.explain(False), problem.explain(True)
        odds = tilted.evidence - plain.evidence + (_ODDS_WHERE_SOURCES_DIFFER if self.differ else _ODDS_OTHERWISE)
        selected, rows = problem.by_selection()
        # Other cases are an explanation only if the sources hold enough such cases, and little else has changed.
        credible = rows >= _FEWEST_CASES and selected.everywhere <= _SLIGHT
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


class _Problem:
    """One target's difference from the sources. Slots are in units of their noise."""

    def __init__(
        self, sources: Sources, source: np.ndarray, target: np.ndarray, numbers: np.ndarray, offsets: np.ndarray
    ) -> None:
        self.source, self.coded = source, sources.coded
        complete = (np.isfinite(source).mean(0) > 0.8) & (np.isfinite(target).mean(0) > 0.8)
        self.moments = Moments(numbers, _directions(source, self.coded, complete))
        self.observed, self.rows = self.moments.of(target)[0], len(target)
        parts = self.moments.parts
        scarce = np.isfinite(source).mean(0) / np.isfinite(target).mean(0)
        self.scarcity = np.sqrt(np.concatenate([scarce, scarce[numbers], np.ones((parts == 2).sum())]))

        residuals = _residuals(np.nan_to_num(source - np.nanmean(source, axis=0)), self.coded, np.ones(len(source)))
        self.unexplained = residuals / np.isfinite(source).mean(0)
        ties = _shrunk(residuals.T @ residuals / len(residuals))
        ties /= np.sqrt(np.outer(ties.diagonal(), ties.diagonal()))
        means = np.eye(len(parts))[:, parts == 0]
        # One column's mean; the same with the columns tied to it; one column's spread; what the sources differ in.
        seen = means @ offsets.T
        self.changes = np.hstack([means, means @ ties, 0.5 * np.eye(len(parts))[:, parts == 1], 2 * seen])
        self.costs = np.full(self.changes.shape[1], np.log(2 * len(numbers) + 2))
        self.costs[-len(offsets) :] = 1.0
        spreads = 1.0 * (parts == 1)
        self.everywhere = np.diag(np.array([0.5, 0.25, _SHAPE_CHANGE**2])[parts]) + 0.5 * means @ ties @ means.T
        self.everywhere += 0.25 * np.outer(spreads, spreads)
        # What varies among the sources, beyond their sampling noise, will vary in a target too.
        between = np.square(offsets).sum(0) / max(len(offsets) - 1, 1) - (1 / sources.sizes).mean()
        self.between = means * between.clip(0) @ means.T

    def explain(self, with_prior: bool) -> _Explanation:
        """By changes in modules, and perhaps in the prior."""
        return self._fit(self.coded if with_prior else self.coded[:, :1] * 0, _MOST_CHANGES)

    def by_selection(self) -> tuple[_Explanation, float]:
        """By other cases alone: the sources' rows, weighted by their columns. Also gives how many count."""
        standard = np.nan_to_num((self.source - np.nanmean(self.source, axis=0)) / np.nanstd(self.source, axis=0))
        reasons = standard.clip(-3, 3) * _SELECTION / np.sqrt(standard.shape[1])
        found = self._fit(reasons, 0)
        return found, 1 / np.square(special.softmax(reasons @ found.tilt)).sum()

    def _fit(self, reasons: np.ndarray, most_changes: int) -> _Explanation:
        """Gauss and Newton's method, for the weights exp(reasons · tilt) that make the sources like the target."""
        tilt = np.zeros(reasons.shape[1])
        for _ in range(_ROUNDS):
            difference, slopes, noise = self._linearised(reasons, tilt)
            free = _TILT_SPREAD**2 * slopes.T
            fits = (self._select(difference, noise + slopes @ free, size, free, most_changes) for size in _EVERYWHERE)
            best = max(fits, key=lambda fit: fit.evidence)
            step = best.tilt - tilt
            reach = float(np.std(reasons @ step))
            tilt = tilt + step / max(1.0, 1.5 * reach)
            if reach < 0.02:
                break
        return replace(best, tilt=tilt)

    def _linearised(self, reasons: np.ndarray, tilt: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Near this tilt: the difference to explain, its slopes in the tilt, and its covariance by chance."""
        weights = special.softmax(reasons @ tilt)
        summary, influence = self.moments.of(self.source, weights)
        if reasons is self.coded:  # weights on the label alone leave the rest as it was, however few rows they favour
            summary[: self.source.shape[1]] -= weights @ self.unexplained
        slopes = (influence.T * weights) @ (reasons - weights @ reasons)
        residuals = _residuals(influence, self.coded, weights)
        chance = _shrunk((residuals.T * weights) @ residuals)
        noise = chance * (np.outer(self.scarcity, self.scarcity) / self.rows + np.square(weights).sum())
        return self.observed - summary + slopes @ tilt, slopes, noise + self.between

    def _select(
        self, difference: np.ndarray, covariance: np.ndarray, size: float, free: np.ndarray, most: int
    ) -> _Explanation:
        """Add changes one by one while they pay. ``free`` is the tilt's covariance with the difference."""
        covariance = covariance + size**2 * self.everywhere
        precision = np.linalg.inv(covariance)
        evidence = -(difference @ precision @ difference + np.linalg.slogdet(covariance)[1]) / 2
        evidence, taken = evidence - _EVERYWHERE_COST * (size > 0), []
        for _ in range(most):
            weighted = precision @ self.changes
            reach = 1 / np.square(_SIZES)[:, None] + (self.changes * weighted).sum(0)
            gains = (np.square(difference @ weighted) / reach - np.log(reach * np.square(_SIZES)[:, None])) / 2
            best = np.unravel_index((gains - self.costs).argmax(), gains.shape)
            if (gain := gains[best] - self.costs[best[1]]) <= 0:
                break
            precision = precision - np.outer(weighted[:, best[1]], weighted[:, best[1]]) / reach[best]
            taken.append(float(gain))
        return _Explanation(float(evidence) + sum(taken), len(taken), sum(taken), size, free @ precision @ difference)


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


def _directions(source: np.ndarray, coded: np.ndarray, complete: np.ndarray) -> np.ndarray:
    """The label's clearest linear scores. A score that is mostly noise has no shape to speak of."""
    standard = np.nan_to_num((source - np.nanmean(source, axis=0)) / np.nanstd(source, axis=0)) * complete
    centred = coded - coded.mean(0)
    slopes = np.linalg.solve(standard.T @ standard + 5 * np.eye(source.shape[1]), standard.T @ centred)
    _, strengths, axes = np.linalg.svd(standard @ slopes, full_matrices=False)
    return slopes @ axes[strengths > 0.3 * np.linalg.norm(centred, 2)][:_MOST_SCORES].T


def _residuals(values: np.ndarray, coded: np.ndarray, weights: np.ndarray) -> np.ndarray:
    design = np.column_stack([coded, np.ones(len(coded))])
    return values - design @ np.linalg.lstsq((design.T * weights) @ design, (design.T * weights) @ values)[0]


def _shrunk(covariance: np.ndarray) -> np.ndarray:
    return (1 - _SHRINKAGE) * covariance + np.diag(_SHRINKAGE * covariance.diagonal() + 0.01)
