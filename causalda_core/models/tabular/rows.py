"""The training rows as tensors."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from causalda_core.data.encoding import Encoder

_FARTHEST = 100
"""In encoded units: far enough for any real value and any category's code."""


@dataclass(frozen=True)
class Rows:
    """Encoded ``values`` of shape (rows, columns), with the label last and NaN where unknown, and each row's domain."""

    values: Tensor
    domain: Tensor

    @property
    def labelled(self) -> "Rows":
        known = ~self.values[:, -1].isnan()
        return Rows(self.values[known], self.domain[known])

    def to(self, device: torch.device) -> "Rows":
        return Rows(self.values.to(device), self.domain.to(device))

    def of(self, domain: int) -> Tensor:
        return self.values[self.domain == domain]


@dataclass(frozen=True)
class TrainingRows:
    """All rows that a fit learns from.

    Attributes:
        exact: The rows as they are, for the predictors.
        dequantised: The same rows for the generator. A column with a few whole values is spread evenly between
            those, so that a small shift can move a few rows a level up.
        targets: The domains to adapt to. They have no labels.
    """

    exact: Rows
    dequantised: Rows
    targets: list[int]

    @classmethod
    def of(cls, exact: Rows, targets: list[int], level_spacing: Tensor, rng: torch.Generator) -> Self:
        spread = exact.values + (torch.rand(exact.values.shape, generator=rng) - 0.5) * level_spacing
        return cls(exact, Rows(spread, exact.domain), targets)

    @property
    def sources(self) -> Rows:
        return self.exact.labelled


def as_tensor(values: np.ndarray) -> Tensor:
    tensor = torch.tensor(values, dtype=torch.float32)
    tensor[:, :-1].clamp_(-_FARTHEST, _FARTHEST)
    return tensor


def level_spacing(encoder: Encoder) -> Tensor:
    """For each feature with a few whole values, the encoded distance between them. For any other column, 0."""
    return torch.tensor([column.level_spacing for column in encoder.columns[:-1]] + [0.0])
