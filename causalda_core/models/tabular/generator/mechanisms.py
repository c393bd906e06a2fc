"""Mechanisms: the small networks that make a column from its parents, its noise and its θ.

    X = g(parents, E, θ),     E ~ N(0, 1)

A network maps the parents and θ to *outputs*, which describe the column's distribution: the quantiles of a number, or
the probabilities of the categories. X is that distribution's quantile at the level Φ(E). So g is monotone in E, and can
be run backwards to find the noise behind a real value, which is called *abduction*.

A column reaches its children as *signals*: one for a number, and a 0/1 signal for each category.

One `Mechanisms` holds the networks of many modules, and runs them as one batched product. Shapes have the rows last. M
counts the modules, C all their columns, P a module's input signals, T its coordinates of θ, and B the rows.
"""

from enum import IntEnum
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

HIDDEN = 16
KNOTS = torch.linspace(-2.4, 2.4, 9)
"""The values of the noise at which a number's quantiles are learned."""
_GENTLEST_SLOPE = 0.003
_FARTHEST_NOISE = 8.0
_AFFINE_PACE = 2.0
_SHAPE_PACE = 0.3
# The precisions of the weights' Gaussian prior, in units of one row's likelihood: for the weights that the domains
# share, for θ's effects that depend on the parents, for those that do not, and a factor for a change of shape.
_SHARED_COST = 1.0
_EFFECT_COST = 10.0
_UNIFORM_EFFECT_COST = 0.5
_SHAPE_COST = 4.0


class Freedom(IntEnum):
    """Which weights a loss may train, besides θ itself. Each level includes those before."""

    THETA = 0
    AFFINE = 1
    """θ's effects that are alike for all rows: a gain and a shift of each number, and the odds of each category."""
    VISIBLE = 2
    """θ's effects that unlabelled rows can show: on a column's shape, and in modules that do not read the label."""
    EFFECTS = 3
    """All of θ's effects."""
    ALL = 4
    """Also the weights that the domains share."""


class Dimensions(NamedTuple):
    """The sizes of a `Mechanisms`."""

    modules: int
    width: int
    """Columns in each module."""
    inputs: int
    theta_dim: int
    reads_label: tuple[bool, ...]
    """For each module."""
    hidden: int = HIDDEN


class Weights(NamedTuple):
    """The weights of a `Mechanisms`."""

    inner: Tensor
    inner_bias: Tensor
    outer: Tensor


class Mechanisms(nn.Module):
    """A batch of networks with one hidden layer, whose outputs are linear in θ.

        outputs = (W₀ + θ₁ W₁ + … + θ_T W_T) · [parents, hidden(parents), 1]

    The domains share W₀, and the others are θ's *effects*. They start at 0, so a new domain begins as a copy of the
    sources. Because of the linearity, a θ between two domains gives a domain between them, and not a mixture.
    """

    affine_outputs = slice(None)
    trainable: Tensor
    """For each `Freedom` below ``ALL``, marks the outer weights that it may train."""
    costs: Tensor
    """The precision of each outer weight's prior."""
    reach: Tensor
    """Multiplies the outer weights W, and so sets the pace at which each learns. A 0 turns a weight off."""

    def __init__(self, shape: Dimensions, outputs: int, rng: torch.Generator) -> None:
        super().__init__()
        self.inner = nn.Parameter(torch.randn(shape.modules, shape.hidden, shape.inputs, generator=rng) * 1.4)
        self.inner_bias = nn.Parameter(torch.randn(shape.modules, shape.hidden, 1, generator=rng) * 1.4)
        # Along axis 1: the part that all domains share, then the effect of each coordinate of θ.
        # Along the last: the inputs, the hidden units and a constant.
        self.outer = nn.Parameter(
            torch.zeros(shape.modules, 1 + shape.theta_dim, shape.width, outputs, shape.inputs + shape.hidden + 1)
        )
        self.register_buffer("reach", self._reach(), persistent=False)
        self.register_buffer("costs", self._costs() * self.reach.square(), persistent=False)
        self.register_buffer("trainable", self._trainable(shape.reads_label), persistent=False)

    @property
    def weights(self) -> Weights:
        return Weights(self.inner, self.inner_bias, self.outer)

    def forward(self, parents: Tensor, theta: Tensor, freedom: Freedom = Freedom.ALL) -> Tensor:
        """Parents (M, P, B) and θ (M, T, B or 1) → outputs (C, outputs, B). ``freedom`` limits the gradient."""
        inner, inner_bias, outer = self.weights
        if freedom < Freedom.ALL:
            inner, inner_bias = inner.detach(), inner_bias.detach()
            outer = outer.where(self.trainable[freedom], outer.detach())
        return self.outputs_with(Weights(inner, inner_bias, outer), parents, theta)

    def outputs_with(self, weights: Weights, parents: Tensor, theta: Tensor) -> Tensor:
        """`forward` with these weights."""
        inner, inner_bias, outer = weights
        hidden = torch.baddbmm(inner_bias, inner, parents).sigmoid() - 0.5
        # The inputs also bypass the hidden layer, so that a trend goes on where a domain leaves the sources.
        basis = torch.cat([parents, hidden, parents.new_ones(len(parents), 1, parents.shape[2])], dim=1)
        mix, outer = functional.pad(theta, (0, 0, 1, 0), value=1.0), outer * self.reach
        if theta.shape[2] == 1:
            matrix = torch.bmm(mix.mT, outer.flatten(2))
        else:
            matrix = outer.permute(0, 2, 3, 1, 4)
            basis = (mix[:, :, None] * basis[:, None]).flatten(1, 2)
        outputs = torch.bmm(matrix.reshape(len(basis), -1, basis.shape[1]), basis)
        return outputs.view(-1, outer.shape[3], basis.shape[2])

    def penalty(self, weights: Weights) -> Tensor:
        """The negative log of the weights' Gaussian prior."""
        return (weights.outer * weights.outer * self.costs).sum()

    def _reach(self) -> Tensor:
        return torch.ones(self.outer.shape[1], 1, *self.outer.shape[3:])

    def _costs(self) -> Tensor:
        """An effect of θ costs more if it depends on the parents. The shared constant is free."""
        costs = torch.zeros_like(self.reach)
        factors = self.output_costs(costs.shape[2])[:, None]
        costs[0, ..., :-1], costs[1:, ..., :-1] = _SHARED_COST * factors, _EFFECT_COST * factors
        costs[1:, ..., -1] = _UNIFORM_EFFECT_COST
        return costs

    def _trainable(self, reads_label: tuple[bool, ...]) -> Tensor:
        marks = torch.zeros(Freedom.ALL, len(reads_label), *self.reach.shape, dtype=torch.bool)
        marks[Freedom.AFFINE :, :, 1:, :, self.affine_outputs, -1] = True
        marks[Freedom.VISIBLE :, :, 1:, ..., -1] = True
        marks[Freedom.VISIBLE, ~torch.tensor(reads_label), 1:] = True
        marks[Freedom.EFFECTS, :, 1:] = True
        return marks

    @torch.no_grad()
    def drop_effects(self, rng: torch.Generator) -> None:
        """Set θ's parent-dependent effects to 0 on a random half of the columns."""
        kept = torch.rand(len(self.outer), 1, self.outer.shape[2], 1, 1, generator=rng) < 0.5
        self.outer[:, 1:, ..., :-1] *= kept

    def output_costs(self, outputs: int) -> Tensor:
        """The factor on each output's weights in `penalty`."""
        return torch.ones(outputs)

    def generate(self, outputs: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Outputs and noise (C, B) → the values (C, B), and their signals (signals, B)."""
        raise NotImplementedError

    def abduct(self, outputs: Tensor, values: Tensor, rng: torch.Generator) -> tuple[Tensor, Tensor]:
        """Outputs and real values (C, B) → each value's loss and its noise. For a missing value they mean nothing."""
        raise NotImplementedError

    def typical(self, outputs: Tensor) -> Tensor:
        """The signals that stand in for missing values: the median, or the probabilities."""
        raise NotImplementedError


class NumberMechanisms(Mechanisms):
    """Mechanisms of numbers. A number is a piecewise linear function of its noise, with a corner at each knot.

    Its outputs, in order:

    - the median;
    - a gain and a shift, which are alike for all rows;
    - θ's move of the median, which depends on the parents;
    - a spread;
    - the slope of each straight piece, so that a column may be skewed, or pile up at one value.
    """

    affine_outputs = slice(1, 3)

    def __init__(self, shape: Dimensions, rng: torch.Generator) -> None:
        super().__init__(shape, 4 + len(KNOTS), rng)

    def _reach(self) -> Tensor:
        reach = super()._reach()
        reach[1:, :, 0] = 0  # θ moves the median through the next three outputs only, so nothing bends it
        reach[:, :, self.affine_outputs, :-1] = 0
        reach[1:, :, self.affine_outputs, -1] = _AFFINE_PACE
        reach[0, :, 3] = reach[:, :, 3, -1] = 0
        reach[1:, :, 5:] = _SHAPE_PACE
        return reach

    @torch.no_grad()
    def start_at(self, spreads: Tensor) -> None:
        """Start each column's gain at its spread, so that the network works in the column's natural units."""
        self.outer[:, 0, :, 1, -1] = (spreads.expm1().log() - _SOFTPLUS_ONE).view(len(self.outer), -1)

    def output_costs(self, outputs: int) -> Tensor:
        """Moving the median is cheaper than changing the shape."""
        return torch.tensor([1.0] * 4 + [_SHAPE_COST] * (outputs - 4))

    def generate(self, outputs: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        median, slopes = self._median_and_slopes(outputs)
        values = median + (slopes * _ramps(noise[:, None])).sum(1)
        return values, values

    def abduct(self, outputs: Tensor, values: Tensor, rng: torch.Generator) -> tuple[Tensor, Tensor]:
        median, slopes = self._median_and_slopes(outputs)
        values = torch.where(values.isnan(), median.detach(), values)
        knots, levels, lower, upper, ramps = (
            part.to(values.device) for part in (KNOTS, _LEVELS, _LOWER, _UPPER, _RAMPS_AT_KNOTS)
        )
        # How far the value lies above the quantile at each knot: (C, knots, B).
        excess = torch.baddbmm((values - median)[:, None], ramps.expand(len(values), -1, -1), slopes, alpha=-1)
        # The quantile loss: an asymmetric Laplace likelihood, which outliers and heaps do not upset.
        loss = (excess * (excess.detach().sign().clamp_max_(0).add_(levels))).sum(1) * _WIDTH
        with torch.no_grad():
            noise = (excess[:, :-1] / slopes).add_(knots[:-1, None]).clamp_(lower, upper).sum(1) - _SUM_AT_ZERO
        return loss, noise.clamp(-_FARTHEST_NOISE, _FARTHEST_NOISE)

    def typical(self, outputs: Tensor) -> Tensor:
        return self._median_and_slopes(outputs)[0]

    @staticmethod
    def _median_and_slopes(outputs: Tensor) -> tuple[Tensor, Tensor]:
        """The value at a noise of 0 (C, B), and the slope of each piece (C, pieces, B)."""
        median, gain, shift, move, spread, slopes = outputs.split([1, 1, 1, 1, 1, len(KNOTS) - 1], dim=1)
        gain = functional.softplus(gain + _SOFTPLUS_ONE)
        # A column that the gain makes narrow gets moves to match, or their noise would drown it.
        median = shift.addcmul(gain, median).addcmul(gain.clamp_max(1), move)
        return median.squeeze(1), gain * functional.softplus(slopes.add(spread, alpha=2)) + _GENTLEST_SLOPE


class CategoryMechanisms(Mechanisms):
    """Mechanisms of categories. The probabilities cut [0, 1] into intervals, and Φ(E) falls into one of them."""

    used: Tensor
    """(C, outputs, 1). All columns have as many outputs as the largest, and this marks those that are categories."""
    used_rows: Tensor
    """The same marks, as indices into the flattened outputs."""

    def __init__(self, shape: Dimensions, sizes: list[int], rng: torch.Generator) -> None:
        super().__init__(shape, max(sizes), rng)
        used = torch.arange(max(sizes)) < torch.tensor(sizes)[:, None]
        self.register_buffer("used", used[..., None], persistent=False)
        self.register_buffer("used_rows", used.flatten().nonzero()[:, 0], persistent=False)

    def generate(self, outputs: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        shares = self.shares(outputs)
        codes = (shares.cumsum(1) < torch.special.ndtr(noise)[:, None]).sum(1).clamp_max(self.used.sum(1) - 1)
        # Straight through: the value is the drawn category, and the gradient is that of its probability.
        signals = self._one_hot(codes) + shares - shares.detach()
        return codes.float(), signals.flatten(0, 1)[self.used_rows]

    def abduct(self, outputs: Tensor, values: Tensor, rng: torch.Generator) -> tuple[Tensor, Tensor]:
        log_shares = self._log_shares(outputs)
        shares, chosen = log_shares.detach().exp(), self._one_hot(values)
        within = torch.rand(values.shape, generator=rng)[:, None].to(values.device)
        level = ((shares.cumsum(1) - within * shares) * chosen).sum(1)
        noise = torch.special.ndtri(level.clamp(1e-6, 1 - 1e-6))
        return -(log_shares * chosen).sum(1), noise

    def typical(self, outputs: Tensor) -> Tensor:
        return self.shares(outputs).flatten(0, 1)[self.used_rows]

    def shares(self, outputs: Tensor) -> Tensor:
        """Each category's probability: (C, outputs, B)."""
        return self._log_shares(outputs).exp()

    def _log_shares(self, outputs: Tensor) -> Tensor:
        return (2 * outputs).masked_fill(~self.used, -1e4).log_softmax(1)

    def _one_hot(self, codes: Tensor) -> Tensor:
        return (codes[:, None] == torch.arange(self.used.shape[1], device=codes.device)[:, None]).float()


_SOFTPLUS_ONE = 0.5413
"""The number whose softplus is 1."""
_WIDTH = float(KNOTS[1] - KNOTS[0])
_LEVELS = torch.special.ndtr(KNOTS)[:, None]
# The ends of each straight piece. The outer two go on for ever.
_LOWER = torch.cat([torch.tensor([-torch.inf]), KNOTS[1:-1]])[:, None]
_UPPER = torch.cat([KNOTS[1:-1], torch.tensor([torch.inf])])[:, None]
_AT_ZERO = torch.zeros(1).clamp(_LOWER, _UPPER)
_SUM_AT_ZERO = float(_AT_ZERO.sum())
_RAMPS_AT_KNOTS = (KNOTS.clamp(_LOWER, _UPPER) - _AT_ZERO).T.contiguous()
"""`_ramps` at each knot: (knots, pieces)."""


def _ramps(noise: Tensor) -> Tensor:
    """How much of the way from 0 to the noise lies in each piece: (…, 1, B) → (…, pieces, B)."""
    return noise.clamp(_LOWER.to(noise.device), _UPPER.to(noise.device)) - _AT_ZERO.to(noise.device)
