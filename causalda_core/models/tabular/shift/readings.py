"""*Readings* of a shift: rival accounts of why a target's summary (see `moments`) differs from the sources'.

    difference = the effect of reweighting rows + a few modules' changes + a little change everywhere + chance

The sources' rows get the weights exp(t · features), where t is called the *tilt*. The readings differ in those
features:

- none: only modules changed;
- the label: the label prior changed too;
- the columns, with no change in single modules: the target holds other cases (covariate shift).

Every term is Gaussian, so each reading has a marginal likelihood, or *evidence*, by which they are compared.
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
"""The standard deviation of the tilt's Gaussian prior."""
# The sizes that one module's change may have, and the change everywhere, in standard deviations of a column.
_SIZES = np.array([0.4, 2.0])
_EVERYWHERE = (0.0, 0.07, 0.15, 0.3, 0.6, 1.2, 2.4)
_SLIGHT = 0.15
_CLEAR_GAIN = 3.0
_SELECTION = 0.7
_EVERYWHERE_COST = 1.5
_SHAPE_CHANGE = 0.15


@dataclass(frozen=True)
class ShiftReading:
    """One reading, fitted to a target."""

    evidence: float
    """The log marginal likelihood."""
    changes: int
    """The number of changes in single modules that it takes."""
    gain: float
    """What those changes add to the evidence."""
    everywhere: float
    """The size of the change in all columns, in standard deviations."""
    tilt: np.ndarray

    @property
    def changed(self) -> bool:
        """Whether any module clearly changed."""
        return self.gain > _CLEAR_GAIN or self.everywhere > min(_EVERYWHERE[1:])

    @property
    def is_simple(self) -> bool:
        """Whether a few changes account for nearly all of the difference."""
        return self.changes < _MOST_CHANGES and self.everywhere <= _SLIGHT


class Difference:
    """One target's difference from the sources, to which each reading can be fitted.

    Args:
        source, target: Design matrices, with each column in units of its spread given the label.
        label_design: The source rows' labels, as one-hot classes or as polynomials of a number.
        numbers: For each design column, whether it is a number.
        offsets, sizes: Each source domain's offsets from the pooled means, and its number of rows.
    """

    def __init__(
        self,
        source: np.ndarray,
        label_design: np.ndarray,
        target: np.ndarray,
        numbers: np.ndarray,
        offsets: np.ndarray,
        sizes: np.ndarray,
    ) -> None:
        self.source, self.label_design = source, label_design
        complete = (np.isfinite(source).mean(0) > 0.8) & (np.isfinite(target).mean(0) > 0.8)
        self.moments = Moments(numbers, _directions(source, self.label_design, complete))
        self.observed, self.rows = self.moments.of(target)[0], len(target)
        parts = self.moments.parts
        scarce = np.isfinite(source).mean(0) / np.isfinite(target).mean(0)
        self.scarcity = np.sqrt(np.concatenate([scarce, scarce[numbers], np.ones((parts == 2).sum())]))

        residuals = _residuals(
            np.nan_to_num(source - np.nanmean(source, axis=0)), self.label_design, np.ones(len(source))
        )
        self.unexplained = residuals / np.isfinite(source).mean(0)
        correlations = _shrunk(residuals.T @ residuals / len(residuals))
        correlations /= np.sqrt(np.outer(correlations.diagonal(), correlations.diagonal()))
        means = np.eye(len(parts))[:, parts == 0]
        # The candidate changes, one in each column of ``changes``: in one mean; in one mean and those correlated with
        # it; in one spread; and along the offset of each source.
        source_offsets = means @ offsets.T
        self.changes = np.hstack(
            [means, means @ correlations, 0.5 * np.eye(len(parts))[:, parts == 1], 2 * source_offsets]
        )
        self.costs = np.full(self.changes.shape[1], np.log(2 * len(numbers) + 2))
        self.costs[-len(offsets) :] = 1.0
        spreads = 1.0 * (parts == 1)
        self.everywhere = np.diag(np.array([0.5, 0.25, _SHAPE_CHANGE**2])[parts]) + 0.5 * means @ correlations @ means.T
        self.everywhere += 0.25 * np.outer(spreads, spreads)
        # What varies among the sources, beyond their sampling noise, will vary in a target too.
        between = np.square(offsets).sum(0) / max(len(offsets) - 1, 1) - (1 / sizes).mean()
        self.between = means * between.clip(0) @ means.T

    def by_modules(self, with_prior: bool) -> ShiftReading:
        """The reading in which modules changed and, if ``with_prior``, the label prior too."""
        no_tilt = np.zeros((len(self.source), 1))
        return self._fit(self.label_design if with_prior else no_tilt, _MOST_CHANGES)

    def by_selection(self) -> ShiftReading:
        """The reading in which only the cases differ."""
        standard = np.nan_to_num((self.source - np.nanmean(self.source, axis=0)) / np.nanstd(self.source, axis=0))
        tilted_by = standard.clip(-3, 3) * _SELECTION / np.sqrt(standard.shape[1])
        return self._fit(tilted_by, 0)

    def _fit(self, tilted_by: np.ndarray, most_changes: int) -> ShiftReading:
        """Find by Gauss-Newton the tilt whose weights exp(tilted_by · tilt) make the sources most like the target."""
        tilt = np.zeros(tilted_by.shape[1])
        for _ in range(_ROUNDS):
            difference, slopes, noise = self._linearised(tilted_by, tilt)
            tilt_covariance = _TILT_SPREAD**2 * slopes.T
            fits = (
                self._select(difference, noise + slopes @ tilt_covariance, size, tilt_covariance, most_changes)
                for size in _EVERYWHERE
            )
            best = max(fits, key=lambda fit: fit.evidence)
            step = best.tilt - tilt
            reach = float(np.std(tilted_by @ step))
            tilt = tilt + step / max(1.0, 1.5 * reach)
            if reach < 0.02:
                break
        return replace(best, tilt=tilt)

    def _linearised(self, tilted_by: np.ndarray, tilt: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Near this tilt: the difference to explain, its slopes in the tilt, and its covariance by chance."""
        weights = special.softmax(tilted_by @ tilt)
        summary, influence = self.moments.of(self.source, weights)
        if (
            tilted_by is self.label_design
        ):  # weights on the label alone leave the rest as it was, however few rows they favour
            summary[: self.source.shape[1]] -= weights @ self.unexplained
        slopes = (influence.T * weights) @ (tilted_by - weights @ tilted_by)
        residuals = _residuals(influence, self.label_design, weights)
        chance = _shrunk((residuals.T * weights) @ residuals)
        noise = chance * (np.outer(self.scarcity, self.scarcity) / self.rows + np.square(weights).sum())
        return self.observed - summary + slopes @ tilt, slopes, noise + self.between

    def _select(
        self, difference: np.ndarray, covariance: np.ndarray, size: float, tilt_covariance: np.ndarray, most: int
    ) -> ShiftReading:
        """Add changes in modules greedily, while they raise the evidence.

        ``size`` is that of the change everywhere, and ``tilt_covariance`` is between the tilt and the difference.
        """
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
        return ShiftReading(
            float(evidence) + sum(taken), len(taken), sum(taken), size, tilt_covariance @ precision @ difference
        )


def _directions(source: np.ndarray, label_design: np.ndarray, complete: np.ndarray) -> np.ndarray:
    """The weights of the label's strongest linear scores. A score that is mostly noise has no useful shape."""
    standard = np.nan_to_num((source - np.nanmean(source, axis=0)) / np.nanstd(source, axis=0)) * complete
    centred = label_design - label_design.mean(0)
    slopes = np.linalg.solve(standard.T @ standard + 5 * np.eye(source.shape[1]), standard.T @ centred)
    _, strengths, axes = np.linalg.svd(standard @ slopes, full_matrices=False)
    return slopes @ axes[strengths > 0.3 * np.linalg.norm(centred, 2)][:_MOST_SCORES].T


def _residuals(values: np.ndarray, label_design: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """What a weighted regression on the label leaves of the values."""
    design = np.column_stack([label_design, np.ones(len(label_design))])
    return values - design @ np.linalg.lstsq((design.T * weights) @ design, (design.T * weights) @ values)[0]


def _shrunk(covariance: np.ndarray) -> np.ndarray:
    """A covariance shrunk towards its diagonal, so that it can be inverted."""
    return (1 - _SHRINKAGE) * covariance + np.diag(_SHRINKAGE * covariance.diagonal() + 0.01)
