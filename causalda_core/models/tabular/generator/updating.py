"""After an edit of the graph: taking over the modules that it left alone, and the loss that trains the others.

A module is *touched* if its columns, its parents or its number of θ's coordinates differ from those of every module of
the earlier generator. The likelihood is a sum over modules, so a touched one can be trained on its own.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager

import torch
from torch import Tensor

from causalda_core.models.tabular.generator.mechanisms import HIDDEN, Freedom, Weights
from causalda_core.models.tabular.generator.network import Generator
from causalda_core.models.tabular.generator.objective import Objective
from causalda_core.models.tabular.generator.structure import Module

_TARGETS_JOIN, _AFFINE_FROM, _ALL_EFFECTS_FROM = 0.6, 0.65, 0.85
"""Shares of the steps, as in `objective`. Steps with a target cost most, so they are few."""


@torch.no_grad()
def take_over(generator: Generator, names: Sequence[str], earlier: Generator, its_names: Sequence[str]) -> set[int]:
    """Copy the weights and θ of each untouched module. Returns the columns of the touched ones."""

    def identity(module: Module, names: Sequence[str]) -> object:
        return tuple(names[c] for c in module.columns), tuple(names[p] for p in module.parents), module.theta_dim

    old, new, touched = earlier.structure, generator.structure, set[int]()
    known = {
        identity(module, its_names): (module, at) for module, at in zip(old.modules, old.coordinates(), strict=True)
    }
    generator.bump_centres.copy_(earlier.bump_centres)
    for module, coordinates in zip(new.modules, new.coordinates(), strict=True):
        if identity(module, names) not in known:
            touched.update(module.columns)
            continue
        twin, its_coordinates = known[identity(module, names)]
        generator.raw_theta[:, coordinates] = earlier.raw_theta[:, its_coordinates]
        inputs = sum(len(generator.signal_ranges[parent]) for parent in module.parents)
        for to, source in zip(_weights_of(generator, module), _weights_of(earlier, twin), strict=True):
            _copy(to, source, inputs, module.theta_dim)
    return touched


@contextmanager
def only_training(generator: Generator, columns: Collection[int]) -> Iterator[list[Tensor]]:
    """Give the weights to descend on. Within the block, no gradient reaches those of other columns' modules."""
    marks: list[tuple[Tensor, Tensor]] = [(generator.raw_theta, _coordinates_of(generator, columns))]
    for layer in generator.layers:
        firsts = layer.columns.view(len(layer.inputs), -1)[:, 0].tolist()
        if (own := torch.tensor([column in columns for column in firsts])).any():
            marks += [(part, own.view(-1, *[1] * (part.dim() - 1))) for part in layer.mechanisms.weights]
    generator.requires_grad_(False)
    with ExitStack() as hooks:
        for weights, mark in marks:
            hooks.enter_context(weights.requires_grad_().register_hook(mark.to(weights.device).mul))
        yield [weights for weights, _ in marks]


class UpdateObjective(Objective):
    """The usual loss on a short schedule, without the joint MMD. Only the θ of the ``touched`` columns moves."""

    touched: Collection[int] = ()

    def _has_joint_mmd(self, step: int) -> bool:
        return False

    def _freedom(self, progress: float) -> Freedom | None:
        if progress < _TARGETS_JOIN:
            return None
        if progress < _AFFINE_FROM and len(self.sources) > 1:
            return Freedom.THETA
        return Freedom.AFFINE if progress < _ALL_EFFECTS_FROM else self.last_freedom

    def _best_theta(self, target: int, labels: Tensor, noise: Tensor, candidates: Tensor) -> Tensor:
        return super()._best_theta(
            target, labels, noise, candidates.where(self._moving, self.generator.theta()[target])
        )

    @property
    def _moving(self) -> Tensor:
        return _coordinates_of(self.generator, self.touched).to(self.generator.raw_theta.device)


def _coordinates_of(generator: Generator, columns: Collection[int]) -> Tensor:
    """Marks the coordinates of θ that drive these columns."""
    modules = generator.structure.modules
    return torch.tensor([m.columns[0] in columns for m in modules for _ in range(m.theta_dim)], dtype=torch.bool)


def _weights_of(generator: Generator, module: Module) -> list[Weights]:
    """Views of a module's weights: those that make its numbers, and then those that make its categories."""
    found = {}
    for layer in generator.layers:
        for place, first in enumerate(layer.columns.view(len(layer.inputs), -1)[:, 0].tolist()):
            if first in module.columns:
                found[bool(generator.structure.sizes[first])] = Weights(*(w[place] for w in layer.mechanisms.weights))
    return [found[kind] for kind in sorted(found)]


def _copy(to: Weights, source: Weights, inputs: int, theta_dim: int) -> None:
    """Each side is padded to the largest module of its own layer, so only the parts in use are copied."""
    to.inner[:, :inputs], to.inner_bias[:] = source.inner[:, :inputs], source.inner_bias
    outputs = min(to.outer.shape[2], source.outer.shape[2])
    for used in (slice(inputs), slice(-HIDDEN - 1, None)):
        to.outer[: 1 + theta_dim, :, :outputs, used] = source.outer[: 1 + theta_dim, :, :outputs, used]
