"""Two corrections of θ after training. Both probe the generator with the labels and noise of real rows."""

from collections.abc import Collection

import torch
from torch import Tensor

from causalda_core.models.tabular.generator.network import Generator

_NUDGE = 0.5
"""The step in θ for a central difference."""
_CHANCE_PER_DOMAIN = 8.0
"""What chance adds to a column's χ² for each domain: a little above the number of ways in which θ can move it."""


@torch.no_grad()
def drop_chance_effects(
    generator: Generator, labels: Tensor, noise: Tensor, sizes: Tensor, seed: int, columns: Collection[int]
) -> None:
    """Shrink θ's effect on each of the ``columns`` that it moves no further than chance would, at these ``sizes``.

    Otherwise θ would learn each domain's sampling noise, and pass it on to every domain between. The statistic is a χ²:
    the squared difference between a row's noise as abducted at its domain's θ and at θ = 0, times the domain's size.
    """
    evidence = torch.zeros(noise.shape[1])
    for theta, size in zip(generator.theta()[:, None], sizes, strict=True):
        rows = generator.generate(labels, noise, theta)[0]
        at_own_theta, at_zero = (
            generator.abduct(rows, at, torch.Generator().manual_seed(seed))[1] for at in (theta, 0 * theta)
        )
        evidence += size * (at_own_theta - at_zero).square().mean(0)
    kept = (1 - (_CHANCE_PER_DOMAIN * (len(sizes) - 1) / evidence.clamp_min(1e-6)).square()).clamp_min(0)
    kept[[column not in columns for column in range(len(kept))]] = 1
    for layer in generator.layers:
        outer = layer.mechanisms.outer
        outer[:, 1:] *= kept[layer.columns].view(len(outer), 1, -1, 1, 1)


@torch.no_grad()
def align_theta(generator: Generator, labels: Tensor, noise: Tensor, columns: Collection[int]) -> None:
    """Change the basis of θ in the modules of these columns, so that it can be read. No generated row changes.

    Afterwards, one unit moves the module's columns by about one standard deviation, the first coordinate is the one
    along which the domains differ most, and a rise in θ mostly raises the values.
    """
    theta = generator.theta()
    for module, coordinates in zip(generator.structure.modules, generator.structure.coordinates(), strict=True):
        if not coordinates or module.columns[0] not in columns:
            continue
        jacobian = _jacobian(generator, labels, noise, module.columns, coordinates).double()
        sizes, axes = torch.linalg.eigh(jacobian @ jacobian.T / len(labels))
        to_units = axes * sizes.clamp_min(1e-4).sqrt()
        block = theta[:, coordinates].double() @ to_units
        basis = to_units @ torch.linalg.svd(block - block.mean(0)).Vh.T
        basis *= torch.where(basis.inverse() @ jacobian.sum(1) < 0, -1, 1)
        generator.raw_theta[:, coordinates] = theta[:, coordinates] @ basis.float()
        effects = slice(1, 1 + len(coordinates))
        for layer in generator.layers:
            driven = (layer.coordinates[:, :1] == coordinates[0] + 1).any(1)
            if driven.any():
                weights = layer.mechanisms.outer[driven, effects]
                layer.mechanisms.outer[driven, effects] = torch.einsum(
                    "st,mtcoi->mscoi", basis.inverse().float(), weights
                )


def _jacobian(
    generator: Generator, labels: Tensor, noise: Tensor, columns: tuple[int, ...], coordinates: range
) -> Tensor:
    """The derivative of the columns' signals in each coordinate, at θ = 0: (coordinates, rows × signals)."""
    signals = generator.signals_of(list(columns))
    nudges = _NUDGE * torch.eye(generator.raw_theta.shape[1])[coordinates, None]
    ends = [[generator.generate(labels, noise, sign * nudge)[1][:, signals] for nudge in nudges] for sign in (1, -1)]
    return (torch.stack(ends[0]) - torch.stack(ends[1])).flatten(1) / (2 * _NUDGE)
