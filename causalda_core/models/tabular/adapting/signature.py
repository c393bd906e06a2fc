"""The label's *signature*: the few directions in which it moves the sources' columns, as in discriminant analysis.

With one direction, a shift along it can be a change of the instruments or of the label, and looks the same. With
several, as when a position sets many signal strengths, the label draws a pattern that no shift of the columns can fake.
"""

import math
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

from causalda_core.models.tabular.adapting.alignment import moments

_MOST_DIRECTIONS = 4
_LEAST_STRENGTH = 0.3
_MOST_SLICES, _ROWS_IN_A_SLICE = 12, 25
_MOST_ROWS = 1000
_BANDWIDTHS = (0.5, 0.8, 1.3, 2.0)
"""In standard deviations within a class."""
_EM_ROUNDS = 20
_FARTHEST = 12


@dataclass(frozen=True)
class Signature:
    """Found from labelled rows.

    Attributes:
        directions: (design columns, scores), for standardised columns. A score has variance 1 within a class.
        second_strength: In the second direction, the variance between classes, beyond what chance gives.
        shared_share: The share of the variance within classes that a single factor explains.
    """

    mean: Tensor
    spread: Tensor
    directions: Tensor
    second_strength: float
    shared_share: float

    @classmethod
    def of(cls, design: Tensor, labels: Tensor, classes: int, usable: Tensor) -> Self:
        """``usable`` marks the columns to read. A numeric label is cut into slices, which serve as classes."""
        mean, spread = moments(design)
        spread = spread.where(usable & (spread > 1e-5), torch.inf)
        rows, members = _standardised(design, mean, spread), _members(labels, classes)
        counts = members.sum(0)
        centres = members.T @ rows / counts.clamp_min(1)[:, None]
        residuals, width = rows - members @ centres, max(int(spread.isfinite().sum()), 1)
        variances, axes = torch.linalg.eigh(residuals.T @ residuals / len(rows))
        whitening = axes / (variances.clamp_min(0) + 1e-3 + 0.1 * width / len(rows)).sqrt()
        between = centres @ whitening * (counts / len(rows)).sqrt()[:, None]
        _, strengths, turns = torch.linalg.svd(between, full_matrices=False)
        strengths = functional.pad(strengths.square(), (0, 1))
        kept = int((strengths > _LEAST_STRENGTH).sum().clamp(1, _MOST_DIRECTIONS))
        by_chance = (math.sqrt(width) + math.sqrt(len(counts))) ** 2 / max(len(rows) - width - len(counts), 1)
        shared = float(variances[-1] / variances.sum().clamp_min(1e-9)) if width > _MOST_DIRECTIONS else 0.0
        return cls(mean, spread, whitening @ turns[:kept].T, float(strengths[1]) - by_chance, shared)

    def likeness(self, known: Tensor, labels: Tensor, classes: int, rows: Tensor, any_prior: bool) -> float:
        """How much ``rows`` look like the ``known`` ones in their scores, as a log likelihood for each row.

        It is that of a kernel density of the known rows, less that of a Gaussian fitted to the rows themselves, so it
        does not depend on their scale. With ``any_prior``, the classes get the shares that fit best.
        """
        every = 1 + len(known) // _MOST_ROWS
        centres, members = self._scores(known[::every]), _members(labels[::every], classes)
        scores = self._scores(rows[:: 1 + len(rows) // _MOST_ROWS])
        width, distances = scores.shape[1], torch.cdist(scores, centres).square()
        outlier = torch.tensor(-4.0 - 3 * width)  # so that a few stray rows do not decide
        fits = []
        for bandwidth in _BANDWIDTHS:
            logs = -distances / (2 * bandwidth**2) - width * math.log(bandwidth * math.sqrt(2 * math.pi))
            peaks = logs.amax(1, keepdim=True)
            densities, shares = (
                (logs - peaks).clamp_min(-60).exp() @ members / members.sum(0).clamp_min(1),
                members.mean(0),
            )
            for _ in range(_EM_ROUNDS if any_prior else 0):
                shares = functional.normalize(densities * shares, p=1, eps=1e-300).mean(0)
            fits.append(float(((densities @ shares).log() + peaks[:, 0]).logaddexp(outlier).mean()))
        covariance = torch.atleast_2d(scores.T.cov(correction=0)) + 1e-3 * torch.eye(width)
        fitted_shares = (members.shape[1] - 1) * any_prior / (2 * len(scores))  # what fitting them gains by chance
        return max(fits) - fitted_shares + (float(covariance.logdet()) + width * (1 + math.log(2 * math.pi))) / 2

    def _scores(self, design: Tensor) -> Tensor:
        return _standardised(design, self.mean, self.spread) @ self.directions


def _standardised(design: Tensor, mean: Tensor, spread: Tensor) -> Tensor:
    """With a column of zeros, so that it is never empty."""
    return functional.pad(((design - mean) / spread).nan_to_num().clamp(-_FARTHEST, _FARTHEST), (0, 1))


def _members(labels: Tensor, classes: int) -> Tensor:
    """(rows, classes or slices), one-hot."""
    if not classes:
        slices = max(2, min(_MOST_SLICES, len(labels) // _ROWS_IN_A_SLICE))
        edges = labels.sort().values[torch.arange(1, slices) * len(labels) // slices].unique()
        labels = torch.bucketize(labels.contiguous(), edges).unique(return_inverse=True)[1]
    return functional.one_hot(labels.long()).double()
