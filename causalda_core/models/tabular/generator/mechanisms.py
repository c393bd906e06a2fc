"""Mechanisms: the small networks that make a column from its parents, its noise and its θ.

    X = g(parents, E, θ),     E ~ N(0, 1)

Each is monotone in E, so it can also be run backwards, to find the noise behind a real value. A bank holds
the mechanisms of many modules and runs them as one batched product. Shapes, with the rows last:
M modules, C columns in all, P inputs, T coordinates of θ, B rows.
"""

from enum import IntEnum
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

HIDDEN = 16
KNOTS = torch.linspace(-2.4, 2.4, 9)
_GENTLEST_SLOPE = 0.003
_FARTHEST_NOISE = 8.0
_AFFINE_PACE = 2.0
_SHAPE_PACE = 0.3
# The precisions of the weights' prior, in units of one row's likelihood.
_SHARED_COST = 1.0
_EFFECT_COST = 10.0
_UNIFORM_EFFECT_COST = 0.5
_SHAPE_COST = 4.0


class Freedom(IntEnum):
    """Which weights a gradient may reach, besides θ itself. Each level includes those before."""

    THETA = 0
    AFFINE = 1
    """A gain and a shift of each number, and the odds of each category, alike for all rows."""
    VISIBLE = 2
    """All that θ does without regard to the label: to a column's shape too, and depending on other parents."""
    EFFECTS = 3
    """All that θ does."""
    ALL = 4
    """Also the part that the domains share."""


class Shape(NamedTuple):
    modules: int
    width: int
    """Columns in each module."""
    inputs: int
    theta_dim: int
    reads_label: tuple[bool, ...]
    """For each module."""
    hidden: int = HIDDEN


class Bank(nn.Module):
    """Networks with one hidden layer, whose outputs are linear in θ.

    θ starts with no effect, so a new domain begins as a copy of the sources. Linearity makes a θ between
    two domains a domain between them, not a mixture of the two.
    """

    affine_outputs = slice(None)
    blind: Tensor
    """The modules that do not have the label as a parent."""
    reach: Tensor
    """Scales the outer weights, and so the pace at which each learns."""

    def __init__(self, shape: Shape, outputs: int, rng: torch.Generator) -> None:
        super().__init__()
        self.inner = nn.Parameter(torch.randn(shape.modules, shape.hidden, shape.inputs, generator=rng) * 1.4)
        self.inner_bias = nn.Parameter(torch.randn(shape.modules, shape.hidden, 1, generator=rng) * 1.4)
        # Along axis 1: the part that all domains share, then the effect of each coordinate of θ.
        # Along the last: the inputs, the hidden units and a constant.
        self.outer = nn.Parameter(
            torch.zeros(shape.modules, 1 + shape.theta_dim, shape.width, outputs, shape.inputs + shape.hidden + 1)
        )
        self.register_buffer("blind", ~torch.tensor(shape.reads_label).view(-1, 1, 1, 1, 1), persistent=False)
        self.register_buffer("reach", torch.ones(self.outer.shape[1], 1, *self.outer.shape[3:]), persistent=False)

    def forward(self, parents: Tensor, theta: Tensor, freedom: Freedom = Freedom.ALL) -> Tensor:
        """(M, P, B) and (M, T, B or 1) → (C, outputs, B)"""
        inner: Tensor
        inner_bias: Tensor
        inner, inner_bias, outer = self.inner, self.inner_bias, self.outer * self.reach
        if freedom < Freedom.ALL:
            free = self.blind.new_zeros(len(outer), *self.reach.shape)
            free[:, 1:] = self.blind if freedom == Freedom.VISIBLE else freedom >= Freedom.EFFECTS
            free[:, 1:, ..., -1] = freedom >= Freedom.VISIBLE
            free[:, 1:, :, self.affine_outputs, -1] = freedom >= Freedom.AFFINE
            inner, inner_bias, outer = inner.detach(), inner_bias.detach(), outer.where(free, outer.detach())
        hidden = torch.baddbmm(inner_bias, inner, parents).sigmoid() - 0.5
        # The inputs also bypass the hidden layer, so that a trend goes on where a domain leaves the sources.
        basis = torch.cat([parents, hidden, torch.ones_like(hidden[:, :1])], dim=1)
        mix = functional.pad(theta, (0, 0, 1, 0), value=1.0)
        if theta.shape[2] == 1:
            weights = (outer * mix[..., None, None]).sum(1)
        else:
            weights = outer.permute(0, 2, 3, 1, 4).flatten(3)
            basis = (mix[:, :, None] * basis[:, None]).flatten(1, 2)
        return (weights.flatten(1, 2) @ basis).view(-1, outer.shape[3], basis.shape[2])

    def penalty(self) -> Tensor:
        """A Gaussian prior on the weights. An effect of θ costs more if it depends on the parents."""
        size = (self.outer * self.reach).square().sum((0, 2))
        slopes = (size[..., :-1].sum(2) * self.output_costs(size.shape[1]).to(size.device)).sum(1)
        return _SHARED_COST * slopes[0] + _EFFECT_COST * slopes[1:].sum() + _UNIFORM_EFFECT_COST * size[1:, :, -1].sum()

    @torch.no_grad()
    def drop_effects(self, rng: torch.Generator) -> None:
        """Forget θ's parent-dependent effects on a random half of the columns."""
        kept = torch.rand(len(self.outer), 1, self.outer.shape[2], 1, 1, generator=rng) < 0.5
        self.outer[:, 1:, ..., :-1] *= kept

    def output_costs(self, outputs: int) -> Tensor:
        return torch.ones(outputs)

    def generate(self, outputs: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """The values (C, B) for some noise (C, B), and what their children receive (slots, B)."""
        raise NotImplementedError

    def abduct(self, outputs: Tensor, values: Tensor, rng: torch.Generator) -> tuple[Tensor, Tensor, Tensor]:
        """For real values (C, B): the loss of each, its noise, and what the children receive.

        The first two mean nothing at a gap. In its place the children receive the expected value.
        """
        raise NotImplementedError


class NumberBank(Bank):
    """A number is a piecewise linear function of its noise: its quantiles, joined by straight lines.

    The outputs, in order: the median; a gain and a shift, which are alike for all rows; θ's move of the median,
    which depends on the parents; a spread; and the slope of each piece, so a column may be skewed or heaped.
    """

    affine_outputs = slice(1, 3)

    def __init__(self, shape: Shape, rng: torch.Generator) -> None:
        super().__init__(shape, 4 + len(KNOTS), rng)
        self.reach[1:, :, 0] = 0  # θ moves the median through the next three outputs only, so nothing bends it
        self.reach[:, :, self.affine_outputs, :-1] = 0
        self.reach[1:, :, self.affine_outputs, -1] = _AFFINE_PACE
        self.reach[0, :, 3] = self.reach[:, :, 3, -1] = 0
        self.reach[1:, :, 5:] = _SHAPE_PACE

    @torch.no_grad()
    def start_at(self, spreads: Tensor) -> None:
        """Start each column's gain at its spread, so that the network works in the column's natural units."""
        self.outer[:, 0, :, 1, -1] = (spreads.expm1().log() - _SOFTPLUS_ONE).view(len(self.outer), -1)

    def output_costs(self, outputs: int) -> Tensor:
        """Moving the median is cheaper than changing the shape."""
        return torch.tensor([1.0] * 4 + [_SHAPE_COST] * (outputs - 4))

    def generate(self, outputs: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        median, slopes = self._line(outputs)
        values = median + (slopes * _ramps(noise[:, None])).sum(1)
        return values, values

    def abduct(self, outputs: Tensor, values: Tensor, rng: torch.Generator) -> tuple[Tensor, Tensor, Tensor]:
        median, slopes = self._line(outputs)
        values = torch.where(values.isnan(), median.detach(), values)
        knots, levels, lower, upper = (part.to(values.device) for part in (KNOTS, _LEVELS, _LOWER, _UPPER))
        climbed = functional.pad(slopes.cumsum(1), (0, 0, 1, 0)) * _WIDTH
        excess = (values - median + climbed[:, len(KNOTS) // 2])[:, None] - climbed
        # The quantile loss: an asymmetric Laplace likelihood, which outliers and heaps do not upset.
        loss = (excess * (levels - (excess < 0).float())).sum(1) * _WIDTH
        with torch.no_grad():
            noise = (excess[:, :-1] / slopes + knots[:-1, None]).clamp(lower, upper).sum(1) - float(_AT_ZERO.sum())
        return loss, noise.clamp(-_FARTHEST_NOISE, _FARTHEST_NOISE), values

    @staticmethod
    def _line(outputs: Tensor) -> tuple[Tensor, Tensor]:
        median, gain, shift, move, spread, slopes = outputs.split([1, 1, 1, 1, 1, len(KNOTS) - 1], dim=1)
        gain = functional.softplus(gain + _SOFTPLUS_ONE)
        # A column that the gain makes narrow gets moves to match, or their noise would drown it.
        median = gain * median + shift + gain.clamp_max(1) * move
        return median[:, 0], gain * functional.softplus(2 * spread + slopes) + _GENTLEST_SLOPE


class CategoryBank(Bank):
    """A category is the one into whose share of the cumulative probability its noise falls."""

    used: Tensor
    slots: Tensor

    def __init__(self, shape: Shape, sizes: list[int], rng: torch.Generator) -> None:
        super().__init__(shape, max(sizes), rng)
        used = torch.arange(max(sizes)) < torch.tensor(sizes)[:, None]
        self.register_buffer("used", used[..., None], persistent=False)
        self.register_buffer("slots", used.flatten().nonzero()[:, 0], persistent=False)

    def generate(self, outputs: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        shares = self._log_shares(outputs).exp()
        codes = (shares.cumsum(1) < torch.special.ndtr(noise)[:, None]).sum(1).clamp_max(self.used.sum(1) - 1)
        # Straight through: the value is the drawn category, and the gradient is that of its probability.
        passed = self._one_hot(codes) + shares - shares.detach()
        return codes.float(), passed.flatten(0, 1)[self.slots]

    def abduct(self, outputs: Tensor, values: Tensor, rng: torch.Generator) -> tuple[Tensor, Tensor, Tensor]:
        log_shares = self._log_shares(outputs)
        shares, chosen = log_shares.detach().exp(), self._one_hot(values)
        within = torch.rand(values.shape, generator=rng)[:, None].to(values.device)
        level = ((shares.cumsum(1) - within * shares) * chosen).sum(1)
        passed = torch.where(values.isnan()[:, None], shares, chosen)
        noise = torch.special.ndtri(level.clamp(1e-6, 1 - 1e-6))
        return -(log_shares * chosen).sum(1), noise, passed.flatten(0, 1)[self.slots]

    def _log_shares(self, outputs: Tensor) -> Tensor:
        return (2 * outputs).masked_fill(~self.used, -1e4).log_softmax(1)

    def _one_hot(self, codes: Tensor) -> Tensor:
        return (codes[:, None] == torch.arange(self.used.shape[1], device=codes.device)[:, None]).float()


_SOFTPLUS_ONE = 0.5413
_WIDTH = float(KNOTS[1] - KNOTS[0])
_LEVELS = torch.special.ndtr(KNOTS)[:, None]
# The ends of each straight piece. The outer two go on for ever.
_LOWER = torch.cat([torch.tensor([-torch.inf]), KNOTS[1:-1]])[:, None]
_UPPER = torch.cat([KNOTS[1:-1], torch.tensor([torch.inf])])[:, None]
_AT_ZERO = torch.zeros(1).clamp(_LOWER, _UPPER)


def _ramps(noise: Tensor) -> Tensor:
    """How much of the way from 0 to the noise lies in each piece: (…, 1, B) → (…, pieces, B)."""
    return noise.clamp(_LOWER.to(noise.device), _UPPER.to(noise.device)) - _AT_ZERO.to(noise.device)
