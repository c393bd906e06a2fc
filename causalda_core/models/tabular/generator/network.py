"""The generator that all domains share, with each domain's θ.

It serves GDAN and C-GDAN alike: they differ only in their `Structure`. Columns at the same depth of the
graph run together, as one bank of mechanisms.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from causalda_core.models.tabular.design_matrix import expand, spread
from causalda_core.models.tabular.generator.mechanisms import Bank, CategoryBank, Freedom, NumberBank, Shape
from causalda_core.models.tabular.generator.perceptrons import CategoryPerceptrons, NumberPerceptrons
from causalda_core.models.tabular.generator.structure import Structure

LABEL_BUMPS = 16


@dataclass(frozen=True)
class _Layer:
    """A bank with its place in the graph. Index 0 of the slots and of θ is a zero that pads."""

    bank: Bank
    columns: Tensor  # (C,)
    inputs: Tensor  # (M, P), into the slots made so far
    coordinates: Tensor  # (M, T), into θ
    makes_label: bool


class Generator(nn.Module):
    """Values are tensors of shape (rows, columns) in the encoder's form, and so is their noise.

    Inside, a column reaches its children through *slots*: one for a number, one for each category, and
    a row of RBF bumps as well for a numeric label. The paper's networks have no bumps, and their noise is in slots too.
    """

    bump_centres: Tensor
    source_share: Tensor
    bounds: Tensor

    def __init__(self, structure: Structure, domains: int, rng: torch.Generator, uses_theta: bool = True) -> None:
        super().__init__()
        self.structure, self.uses_theta = structure, uses_theta
        theta_dim = sum(module.theta_dim for module in structure.modules)
        self.raw_theta = nn.Parameter(torch.zeros(domains, theta_dim))
        self.register_buffer("source_share", torch.full((domains,), 1 / domains))
        self.register_buffer("bump_centres", torch.linspace(-2, 2, LABEL_BUMPS))
        self.register_buffer("bounds", torch.tensor([[-torch.inf], [torch.inf]]).repeat(1, len(structure.sizes)))
        self.slots: dict[int, range] = {}
        self._bumped = not structure.sizes[-1] and not structure.perceptron
        self._module_noises = structure.noise_width - len(structure.sizes)
        if structure.label_is_root:
            self._allot(structure.label)
        self.layers = [self._layer(members, rng) for members in self._groups()]
        self.banks = nn.ModuleList(layer.bank for layer in self.layers)

    def theta(self) -> Tensor:
        """(domains, coordinates), measured from the centre of the sources."""
        return self.raw_theta - self.source_share @ self.raw_theta if self.uses_theta else 0 * self.raw_theta

    def add_domain(self) -> None:
        """Give one more domain a θ, at the centre of the sources."""
        centre = self.source_share @ self.raw_theta
        self.raw_theta = nn.Parameter(torch.cat([self.raw_theta, centre[None]]), requires_grad=False)
        self.source_share = nn.functional.pad(self.source_share, (0, 1))

    @torch.no_grad()
    def start_from(self, labelled: Tensor) -> None:
        """Fit the label's bumps and the columns' gains to the range of the labelled rows."""
        low, high = labelled[:, -1].aminmax()
        self.bump_centres.copy_(torch.linspace(float(low), float(high), LABEL_BUMPS))
        spreads = spread(labelled)
        spreads = spreads.where(spreads > 0, 0.3).clamp(0.01, 1)
        for layer in self.layers:
            if isinstance(layer.bank, NumberBank):
                layer.bank.start_at(spreads[layer.columns])

    def generate(
        self,
        labels: Tensor,
        noise: Tensor,
        theta: Tensor,
        freedom: Freedom = Freedom.ALL,
        held: Mapping[int, float] | None = None,
        towards: tuple[Tensor, Tensor] | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Make rows in graph order, and give their values and their slots (rows, slots).

        ``theta`` is one θ (1, coordinates) or one for each row. A label with parents ignores ``labels``.
        ``held`` sets columns to values, whatever their causes. ``towards`` is a second θ, and how far each
        column's mechanism has gone to it (columns, rows).
        """
        values = noise.new_empty(len(self.structure.sizes), len(noise))
        values[-1] = labels
        slots, theta = self._first_slots(labels, noise), _padded(theta)
        for layer in self.layers:
            parents = slots[layer.inputs]
            outputs = layer.bank(parents, theta[layer.coordinates], freedom)
            if towards is not None:
                there = layer.bank(parents, _padded(towards[0])[layer.coordinates])
                outputs = outputs.lerp(there, towards[1][layer.columns, None])
            made, passed = layer.bank.generate(outputs, noise.T[layer.columns])
            if not isinstance(layer.bank, CategoryBank):
                made = passed = made.clamp(*self.bounds[:, layer.columns, None])
            if held and held.keys() & layer.columns.tolist():
                made, passed = self._holding(held, layer.columns.tolist(), made)
            values[layer.columns] = made.detach()
            slots = self._extended(slots, passed, layer)
        return values.T, slots.T

    def abduct(self, values: Tensor, theta: Tensor, rng: torch.Generator) -> tuple[Tensor, Tensor]:
        """Run backwards on labelled rows: their loss, and the noise that would generate them.

        A gap adds nothing to the loss, and gets fresh noise.
        """
        noise = torch.randn(values.shape[::-1], generator=rng).to(values.device)
        loss = values.new_zeros(())
        slots, theta = self._first_slots(values[:, -1], noise.T), _padded(theta)
        for layer in self.layers:
            real = values.T[layer.columns]
            outputs = layer.bank(slots[layer.inputs], theta[layer.coordinates])
            losses, found, passed = layer.bank.abduct(outputs, real, rng)
            loss = loss + losses.masked_fill(real.isnan(), 0).mean(1).sum()
            noise[layer.columns] = torch.where(real.isnan(), noise[layer.columns], found)
            slots = self._extended(slots, passed, layer)
        return loss, noise.T

    def slots_of(self, columns: list[int]) -> Tensor:
        """Where these feature columns stand among the slots, in the order of `design_matrix.expand`."""
        return torch.tensor([slot for column in columns for slot in self.slots[column]], dtype=torch.long)

    def penalty(self) -> Tensor:
        return sum((layer.bank.penalty() for layer in self.layers), self.bounds.new_zeros(()))

    def _holding(self, held: Mapping[int, float], columns: list[int], made: Tensor) -> tuple[Tensor, Tensor]:
        made = torch.stack([row * 0 + held[c] if c in held else row for c, row in zip(columns, made, strict=True)])
        return made, expand(made.T, [self.structure.sizes[column] for column in columns]).T

    def _groups(self) -> list[dict[int, list[int]]]:
        """For each bank, its columns by module. A bank's modules share a depth, a kind and a width."""
        structure = self.structure
        groups: dict[tuple[int, bool, bool, int], dict[int, list[int]]] = {}
        for index, (module, depth) in enumerate(zip(structure.modules, structure.depths(), strict=True)):
            for categorical in (False, True):
                if columns := [c for c in module.columns if bool(structure.sizes[c]) == categorical]:
                    key = (depth, columns == [structure.label], categorical, len(columns))
                    groups.setdefault(key, {})[index] = columns
        return [groups[key] for key in sorted(groups)]

    def _layer(self, members: dict[int, list[int]], rng: torch.Generator) -> _Layer:
        structure, ranges = self.structure, self.structure.coordinates()
        columns = [column for some in members.values() for column in some]
        noises = structure.perceptron[1] if structure.perceptron else 0
        slots = [
            [slot for parent in structure.modules[module].parents for slot in self.slots[parent]]
            + list(range(1 + module * noises, 1 + (module + 1) * noises))
            for module in members
        ]
        inputs = _ragged(slots, 1)
        coordinates = _ragged([[1 + place for place in ranges[module]] for module in members], 0)
        sizes = [structure.sizes[column] for column in columns]
        reads_label = tuple(structure.label in structure.modules[module].parents for module in members)
        shape = Shape(len(members), len(columns) // len(members), inputs.shape[1], coordinates.shape[1], reads_label)
        bank: Bank
        if structure.perceptron:
            shape = shape._replace(hidden=structure.perceptron[0])
            bank = CategoryPerceptrons(shape, sizes, rng) if sizes[0] else NumberPerceptrons(shape, rng)
        else:
            bank = CategoryBank(shape, sizes, rng) if sizes[0] else NumberBank(shape, rng)
        for column in columns:
            self._allot(column)
        return _Layer(bank, torch.tensor(columns), inputs, coordinates, columns == [structure.label])

    def _allot(self, column: int) -> None:
        start = next(reversed(self.slots.values()), range(1 + self._module_noises)).stop
        width = self.structure.sizes[column] or 1 + LABEL_BUMPS * (self._bumped and column == self.structure.label)
        self.slots[column] = range(start, start + width)

    def _first_slots(self, labels: Tensor, noise: Tensor) -> Tensor:
        first = nn.functional.pad(noise.T[len(self.structure.sizes) :], (0, 0, 1, 0))
        if not self.structure.label_is_root:
            return first
        if classes := self.structure.sizes[-1]:
            return torch.cat([first, (labels == torch.arange(classes, device=labels.device)[:, None]).float()])
        return torch.cat([first, labels[None], self._bumps(labels)] if self._bumped else [first, labels[None]])

    def _extended(self, slots: Tensor, passed: Tensor, layer: _Layer) -> Tensor:
        bumped = layer.makes_label and self._bumped
        return torch.cat([slots, passed, self._bumps(passed[0])] if bumped else [slots, passed])

    def _bumps(self, labels: Tensor) -> Tensor:
        spacing = self.bump_centres[1] - self.bump_centres[0]
        return (-0.5 * ((labels - self.bump_centres[:, None]) / spacing).square().clamp_max(40)).exp()


def _padded(theta: Tensor) -> Tensor:
    return nn.functional.pad(theta.T, (0, 0, 1, 0))


def _ragged(rows: list[list[int]], least: int) -> Tensor:
    width = max(least, *map(len, rows))
    return torch.tensor([row + [0] * (width - len(row)) for row in rows], dtype=torch.long)
