"""Tidying θ after training. Both steps probe the generator with the labels and noise of real rows."""

import torch
from torch import Tensor

from causalda_core.models.tabular.generator.network import Generator

_NUDGE = 0.5
_CHANCE_PER_DOMAIN = 8.0
"""A little above the number of ways in which θ can move a column, which is what chance adds to a χ²."""


@torch.no_grad()
def drop_chance_effects(generator: Generator, labels: Tensor, noise: Tensor, sizes: Tensor, seed: int) -> None:
    """Shrink θ's effect on each column that it moves no further than chance would, in domains of these sizes.

    Left alone, θ would learn each domain's sampling noise, and pass it on to every domain between.
    """
    evidence = torch.zeros(noise.shape[1])
    for theta, size in zip(generator.theta()[:, None], sizes, strict=True):
        rows = generator.generate(labels, noise, theta)[0]
        own, shared = (generator.abduct(rows, at, torch.Generator().manual_seed(seed))[1] for at in (theta, 0 * theta))
        evidence += size * (own - shared).square().mean(0)
    kept = (1 - (_CHANCE_PER_DOMAIN * (len(sizes) - 1) / evidence.clamp_min(1e-6)).square()).clamp_min(0)
    for layer in generator.layers:
        outer = layer.bank.outer
        outer[:, 1:] *= kept[layer.columns].view(len(outer), 1, -1, 1, 1)


@torch.no_grad()
def align_theta(generator: Generator, labels: Tensor, noise: Tensor) -> None:
    """Give θ a meaning, without changing what any domain generates.

    One unit then moves a module's columns by about one standard deviation, the first coordinate is the
    one along which the domains differ most, and a rise in θ mostly raises the values.
    """
    theta = generator.theta()
    for module, coordinates in zip(generator.structure.modules, generator.structure.coordinates(), strict=True):
        if not coordinates:
            continue
        moves = _moves(generator, labels, noise, module.columns, coordinates).double()
        sizes, axes = torch.linalg.eigh(moves @ moves.T / len(labels))
        to_units = axes * sizes.clamp_min(1e-4).sqrt()
        block = theta[:, coordinates].double() @ to_units
        turn = to_units @ torch.linalg.svd(block - block.mean(0)).Vh.T
        turn *= torch.where(turn.inverse() @ moves.sum(1) < 0, -1, 1)
        generator.raw_theta[:, coordinates] = theta[:, coordinates] @ turn.float()
        effects = slice(1, 1 + len(coordinates))
        for layer in generator.layers:
            driven = (layer.coordinates[:, :1] == coordinates[0] + 1).any(1)
            if driven.any():
                weights = layer.bank.outer[driven, effects]
                layer.bank.outer[driven, effects] = torch.einsum("st,mtcoi->mscoi", turn.inverse().float(), weights)


def _moves(generator: Generator, labels: Tensor, noise: Tensor, columns: tuple[int, ...], coordinates: range) -> Tensor:
    """How the columns' slots answer to each coordinate: (coordinates, rows × slots)."""
    slots = generator.slots_of(list(columns))
    nudges = _NUDGE * torch.eye(generator.raw_theta.shape[1])[coordinates, None]
    ends = [[generator.generate(labels, noise, sign * nudge)[1][:, slots] for nudge in nudges] for sign in (1, -1)]
    return (torch.stack(ends[0]) - torch.stack(ends[1])).flatten(1) / (2 * _NUDGE)
