"""Rival explanations of how a target's `Moments` differ from the sources', each with its marginal likelihood.

    difference = (the effect of reweighting rows) + a few modules' changes + a little change everywhere + chance

An explanation takes only the changes that raise its marginal likelihood.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from causalda_core.models.tabular.shift.moments import Moments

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
_EVERYWHERE_COST = 1.5
_SHAPE_CHANGE = 0.15


@dataclass(frozen=True)
class ShiftReading:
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


class Difference:
    """One target's difference from the sources. Slots are in units of their noise.

    ``coded`` is the source rows' label as a design, and ``offsets`` and ``sizes`` are those of each source domain.
    """

    def __init__(
        self,
        source: np.ndarray,
        coded: np.ndarray,
        target: np.ndarray,
        numbers: np.ndarray,
        offsets: np.ndarray,
        sizes: np.ndarray,
    ) -> None:
        self.source, self.coded = source, coded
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
        between = np.square(offsets).sum(0) / max(len(offsets) - 1, 1) - (1 / sizes).mean()
        self.between = means * between.clip(0) @ means.T

    def explain(self, with_prior: bool) -> ShiftReading:
        """By changes in modules, and perhaps in the prior."""
        return self._fit(self.coded if with_prior else self.coded[:, :1] * 0, _MOST_CHANGES)

    def by_selection(self) -> tuple[ShiftReading, float]:
        """By other cases alone: the sources' rows, weighted by their columns. Also gives how many count."""
        standard = np.nan_to_num((self.source - np.nanmean(self.source, axis=0)) / np.nanstd(self.source, axis=0))
        reasons = standard.clip(-3, 3) * _SELECTION / np.sqrt(standard.shape[1])
        found = self._fit(reasons, 0)
        return found, 1 / np.square(special.softmax(reasons @ found.tilt)).sum()

    def _fit(self, reasons: np.ndarray, most_changes: int) -> ShiftReading:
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
    ) -> ShiftReading:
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
        return ShiftReading(float(evidence) + sum(taken), len(taken), sum(taken), size, free @ precision @ difference)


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
