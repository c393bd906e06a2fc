"""The parts that a domain's predictor is built from. Each maps a design matrix to probabilities or to a number.

A predictor is a small tree of them, such as ``Mixed(cases, Mixed(Aligned(ensemble), forest))``. Several domains' trees
may share a learner, which a model file then holds once.
"""

from dataclasses import dataclass
from typing import Protocol, Self

import torch
from torch import Tensor
from torch.nn import functional

_BALANCING_ROUNDS = 200
_LEAST_PROBABILITY = 1e-6


class Part(Protocol):
    def __call__(self, design: Tensor, /) -> Tensor:
        """(rows, design columns), with NaN for missing values → (rows, classes) or (rows, 1), in double precision."""


@dataclass(frozen=True)
class Mixed:
    """A weighted mean, in which ``second`` has this ``weight``."""

    first: Part
    second: Part
    weight: float

    def __call__(self, design: Tensor) -> Tensor:
        return self.first(design).lerp(self.second(design), self.weight)


def mixed(first: Part, second: Part, weight: float) -> Part:
    """`Mixed`, without a part that has no weight."""
    return first if weight == 0 else second if weight == 1 else Mixed(first, second, weight)


@dataclass(frozen=True)
class Moved:
    """Reads each column as ``gain · value + offset``."""

    part: Part
    gain: Tensor
    offset: Tensor

    def __call__(self, design: Tensor) -> Tensor:
        return self.part(design.double() * self.gain + self.offset)


@dataclass(frozen=True)
class InDomain:
    """Asks a learner that reads the domain, one-hot, after the columns."""

    part: Part
    one_hot: Tensor

    def __call__(self, design: Tensor) -> Tensor:
        return self.part(torch.cat([design.double(), self.one_hot.double().expand(len(design), -1)], dim=1))


@dataclass(frozen=True)
class Levelled:
    """Answers at another *level*, which is their mean: ``change`` is added to a number, or to each class's logit."""

    part: Part
    change: Tensor

    @classmethod
    def to(cls, level: Tensor, part: Part, design: Tensor) -> Self:
        """The change that gives these rows' answers this mean. For classes, Sinkhorn's scaling finds it."""
        answers = part(design)
        if answers.shape[1] == 1:
            return cls(part, level - answers.mean(0))
        answers, factors = answers + _LEAST_PROBABILITY, torch.ones(answers.shape[1]).double()
        for _ in range(_BALANCING_ROUNDS):
            factors = factors * (level + 1e-9) / functional.normalize(answers * factors, p=1).mean(0)
            factors = factors / factors.max()
        return cls(part, factors.log())

    def __call__(self, design: Tensor) -> Tensor:
        answers = self.part(design)
        if answers.shape[1] == 1:
            return answers + self.change
        return ((answers + _LEAST_PROBABILITY).log() + self.change).softmax(1)
