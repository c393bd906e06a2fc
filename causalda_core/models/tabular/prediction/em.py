"""A step of EM on a target's own rows: what θ leaves unexplained, column by column and label by label.

A first predictor guesses the labels of real and of generated rows. Where rows with the same guess differ in a
column, the generated values of that label are moved by the difference, quantile by quantile. Both sides go
through the same guesses, so a generator that is right is left alone, however poor the guesses are.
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
    """The classes, or ranges of a numeric label."""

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
        return labels.long() if self.classes else torch.bucketize(labels.contiguous(), self.edges)

    def chances(self, answers: Tensor, error: float, shares: Tensor) -> Tensor:
        """Each row's chance of each group, balanced to these shares. ``error`` is that of a predicted number."""
        if not self.classes:
            below = torch.special.ndtr((self.edges - answers) / max(error, 1e-3))
            answers = functional.pad(functional.pad(below, (1, 0)), (0, 1), value=1.0).diff(dim=1)
        chances = answers + 1e-6
        for _ in range(_BALANCING_ROUNDS):
            chances = functional.normalize(chances * (shares + 1e-9) / chances.mean(0), p=1)
        return chances


@dataclass(frozen=True)
class EMStep:
    groups: Groups
    columns: Tensor
    """The columns of the design matrix that move."""
    moves: Tensor
    """(groups, columns that move, quantiles)"""
    is_clear: bool
    """Whether any move is far beyond chance."""

    @classmethod
    def of(
        cls,
        groups: Groups,
        real: Tensor,
        real_chances: Tensor,
        generated: Tensor,
        generated_chances: Tensor,
        movable: Tensor,
        behind: int,
    ) -> "EMStep":
        """``movable`` marks the columns that may move. ``generated`` rests on the noise of ``behind`` real rows."""
        columns = (movable & real.isfinite().any(0) & generated.isfinite().any(0)).nonzero()[:, 0]
        real, generated = real[:, columns], generated[:, columns]
        there, here = _quantiles(real, real_chances), _quantiles(generated, generated_chances)
        rows = real_chances.T @ real.isfinite().double() / (1 + len(real) / min(behind, len(generated)))
        variance = (there.var(2) + here.var(2)) / 2 + 0.01 * design_matrix.spread(generated).square() + 1e-6
        statistic = (rows * (there - here).square().mean(2) / variance).sum(0)
        kept = (1 - (_CHANCE * (groups.count + 2) / statistic.clamp_min(1e-6)).square()).clamp_min(0)
        moves = _STEP * (there - here) * (kept * rows / (rows + 3))[..., None]
        return cls(groups, columns[kept > 0], moves[:, kept > 0].float(), bool((kept > 0.75).any()))

    def __call__(self, design: Tensor, labels: Tensor) -> Tensor:
        moved, index = design.clone(), self.groups.index(labels)
        for group in index.unique():
            rows = (index == group).nonzero()
            values = design[rows, self.columns]
            ranks = (values.argsort(dim=0, stable=True).argsort(0) + 0.5) / values.isfinite().sum(0).clamp_min(1)
            places = (ranks * _QUANTILES).long().clamp_max(_QUANTILES - 1)
            moved[rows, self.columns] = values + self.moves[group].T.gather(0, places)
        return moved


def _quantiles(values: Tensor, chances: Tensor) -> Tensor:
    """Each group's weighted quantiles of each column: (groups, columns, quantiles)."""
    ordered, order = values.T.sort(dim=1)
    levels = ((torch.arange(_QUANTILES) + 0.5) / _QUANTILES).double()
    found = []
    for weights in chances.T:
        below = (weights[order] * ordered.isfinite()).cumsum(1)
        found.append(ordered.gather(1, torch.searchsorted(below, below[:, -1:] * levels)))
    return torch.stack(found).double()
