"""Expectation-maximisation (EM) on a target's own rows. It corrects the generated rows for what θ misses.

- E step: a first predictor gives each real and each generated row its probability of each label, its
  *responsibilities*.
- M step: under those weights, compare each label's real and generated quantiles of each column. Move the generated
  values of that label by the difference, unless it is within chance.

Both sides go through the same predictor, so a generator that is right is left alone, however poor the guesses are.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from causalda_core.models.tabular import design_matrix

_MOST_GROUPS = 20
_QUANTILES = 32
_BALANCING_ROUNDS = 30
_STEP = 0.65
"""A round goes only part of the way, since the guesses that it rests on are partly wrong."""
_CHANCE = 3.0
"""What sampling noise adds to the statistic of a move, for each group."""


@dataclass(frozen=True)
class Groups:
    """The groups of labels that EM tells apart: the classes, or ranges of a numeric label between ``edges``."""

    classes: int
    edges: Tensor

    @classmethod
    def of(cls, labels: Tensor, classes: int) -> "Groups":
        levels = labels.unique()
        if len(levels) > _MOST_GROUPS:
            levels = labels.quantile((torch.arange(_MOST_GROUPS) + 0.5) / _MOST_GROUPS).unique()
        return cls(classes, (levels[1:] + levels[:-1]) / 2)

    @property
    def count(self) -> int:
        return self.classes or len(self.edges) + 1

    def index(self, labels: Tensor) -> Tensor:
        """Each label's group."""
        return labels.long() if self.classes else torch.bucketize(labels.contiguous(), self.edges)

    def responsibilities(self, answers: Tensor, error: float, shares: Tensor) -> Tensor:
        """Each row's probability of each group, rescaled (by Sinkhorn's method) until their means are ``shares``.

        A predicted number is taken as the centre of a Gaussian whose standard deviation is ``error``.
        """
        if not self.classes:
            below = torch.special.ndtr((self.edges - answers) / max(error, 1e-3))
            answers = functional.pad(functional.pad(below, (1, 0)), (0, 1), value=1.0).diff(dim=1)
        responsibilities = answers + 1e-6
        for _ in range(_BALANCING_ROUNDS):
            responsibilities = functional.normalize(responsibilities * (shares + 1e-9) / responsibilities.mean(0), p=1)
        return responsibilities


@dataclass(frozen=True)
class EMStep:
    """The moves that one M step found. Call it on generated rows to apply them."""

    groups: Groups
    columns: Tensor
    """The columns of the design matrix that move."""
    moves: Tensor
    """(groups, columns that move, quantiles)"""

    @classmethod
    def of(
        cls,
        groups: Groups,
        real: Tensor,
        real_responsibilities: Tensor,
        generated: Tensor,
        generated_responsibilities: Tensor,
        movable: Tensor,
        bank_rows: int,
    ) -> "EMStep":
        """Compare a real and a generated design matrix.

        Args:
            movable: Marks the columns that may move.
            bank_rows: The number of real rows whose noise is behind ``generated``, which limits its precision.
        """
        columns = (movable & real.isfinite().any(0) & generated.isfinite().any(0)).nonzero()[:, 0]
        real, generated = real[:, columns], generated[:, columns]
        real_quantiles, generated_quantiles = (
            _quantiles(real, real_responsibilities),
            _quantiles(generated, generated_responsibilities),
        )
        rows = real_responsibilities.T @ real.isfinite().double() / (1 + len(real) / min(bank_rows, len(generated)))
        variance = (
            (real_quantiles.var(2) + generated_quantiles.var(2)) / 2
            + 0.01 * design_matrix.spread(generated).square()
            + 1e-6
        )
        statistic = (rows * (real_quantiles - generated_quantiles).square().mean(2) / variance).sum(0)
        kept = (1 - (_CHANCE * (groups.count + 2) / statistic.clamp_min(1e-6)).square()).clamp_min(0)
        moves = _STEP * (real_quantiles - generated_quantiles) * (kept * rows / (rows + 3))[..., None]
        return cls(groups, columns[kept > 0], moves[:, kept > 0].float())

    def __call__(self, design: Tensor, labels: Tensor) -> Tensor:
        """Move each value by the amount for its label's group and for its rank within that group."""
        moved, index = design.clone(), self.groups.index(labels)
        for group in index.unique():
            rows = (index == group).nonzero()
            values = design[rows, self.columns]
            ranks = (values.argsort(dim=0, stable=True).argsort(0) + 0.5) / values.isfinite().sum(0).clamp_min(1)
            places = (ranks * _QUANTILES).long().clamp_max(_QUANTILES - 1)
            moved[rows, self.columns] = values + self.moves[group].T.gather(0, places)
        return moved


def _quantiles(values: Tensor, responsibilities: Tensor) -> Tensor:
    """Each group's weighted quantiles of each column: (groups, columns, quantiles)."""
    ordered, order = values.T.sort(dim=1)
    levels = ((torch.arange(_QUANTILES) + 0.5) / _QUANTILES).double()
    quantiles = []
    for weights in responsibilities.T:
        below = (weights[order] * ordered.isfinite()).cumsum(1)
        quantiles.append(ordered.gather(1, torch.searchsorted(below, below[:, -1:] * levels)))
    return torch.stack(quantiles).double()
