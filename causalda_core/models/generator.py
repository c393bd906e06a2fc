"""The generator that all domains share, with each domain's θ.

It serves GDAN and C-GDAN alike: they differ only in their `Structure`. Columns at the same depth of the
graph run together, as one bank of mechanisms.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from causalda_core.models.features import spread
from causalda_core.models.mechanisms import Bank, CategoryBank, Freedom, NumberBank, Shape
from causalda_core.models.structure import Structure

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
    a row of RBF bumps as well for a numeric label.
    """

    bump_centres: Tensor
    source_share: Tensor
    bounds: Tensor

    def __init__(self, structure: Structure, domains: int, rng: torch.Generator) -> None:
        super().__init__()
        self.structure = structure
        theta_dim = sum(module.theta_dim for module in structure.modules)
        self.raw_theta = nn.Parameter(torch.zeros(domains, theta_dim))
        self.register_buffer("source_share", torch.full((domains,), 1 / domains))
        self.register_buffer("bump_centres", torch.linspace(-2, 2, LABEL_BUMPS))
        self.register_buffer("bounds", torch.tensor([[-torch.inf], [torch.inf]]).repeat(1, len(structure.sizes)))
        self.slots: dict[int, range] = {}
        if structure.label_is_root:
            self._allot(structure.label)
        self.layers = [self._layer(members, rng) for members in self._groups()]
        self.banks = nn.ModuleList(layer.bank for layer in self.layers)

    def theta(self) -> Tensor:
        """(domains, coordinates), measured from the centre of the sources."""
        return self.raw_theta - self.source_share @ self.raw_theta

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
        self, labels: Tensor, noise: Tensor, theta: Tensor, freedom: Freedom = Freedom.ALL
    ) -> tuple[Tensor, Tensor]:
        """Make rows in graph order, and give their values and their slots (rows, slots).

        ``theta`` is one θ (1, coordinates) or one for each row. A label with parents ignores ``labels``.
        """
        values = torch.empty(noise.shape[::-1])
        values[-1] = labels
        slots, theta = self._first_slots(labels), _padded(theta)
        for layer in self.layers:
            outputs = layer.bank(slots[layer.inputs], theta[layer.coordinates], freedom)
            made, passed = layer.bank.generate(outputs, noise.T[layer.columns])
            if isinstance(layer.bank, NumberBank):
                made = passed = made.clamp(*self.bounds[:, layer.columns, None])
            values[layer.columns] = made.detach()
            slots = self._extended(slots, passed, layer)
        return values.T, slots.T

    def explain(self, values: Tensor, theta: Tensor, rng: torch.Generator) -> tuple[Tensor, Tensor]:
        """Run backwards on labelled rows: their loss, and the noise that would generate them.

        A gap adds nothing to the loss, and gets fresh noise.
        """
        noise = torch.randn(values.shape[::-1], generator=rng)
        loss = torch.zeros(())
        slots, theta = self._first_slots(values[:, -1]), _padded(theta)
        for layer in self.layers:
            real = values.T[layer.columns]
            outputs = layer.bank(slots[layer.inputs], theta[layer.coordinates])
            losses, found, passed = layer.bank.explain(outputs, real, rng)
            loss = loss + losses.masked_fill(real.isnan(), 0).mean(1).sum()
            noise[layer.columns] = torch.where(real.isnan(), noise[layer.columns], found)
            slots = self._extended(slots, passed, layer)
        return loss, noise.T

    def slots_of(self, columns: list[int]) -> Tensor:
        """Where these feature columns stand among the slots, in the order of `features.expand`."""
        return torch.tensor([slot for column in columns for slot in self.slots[column]], dtype=torch.long)

    def penalty(self) -> Tensor:
        return sum((layer.bank.penalty() for layer in self.layers), torch.zeros(()))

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
        parents = [structure.modules[module].parents for module in members]
        inputs = _ragged([[slot for parent in some for slot in self.slots[parent]] for some in parents], 1)
        coordinates = _ragged([[1 + place for place in ranges[module]] for module in members], 0)
        sizes = [structure.sizes[column] for column in columns]
        shape = Shape(len(members), len(columns) // len(members), inputs.shape[1], coordinates.shape[1])
        bank = CategoryBank(shape, sizes, rng) if sizes[0] else NumberBank(shape, rng)
        for column in columns:
            self._allot(column)
        return _Layer(bank, torch.tensor(columns), inputs, coordinates, columns == [structure.label])

    def _allot(self, column: int) -> None:
        start = next(reversed(self.slots.values()), range(1)).stop
        width = self.structure.sizes[column] or (1 + LABEL_BUMPS if column == self.structure.label else 1)
        self.slots[column] = range(start, start + width)

    def _first_slots(self, labels: Tensor) -> Tensor:
        pad = torch.zeros(1, len(labels))
        if not self.structure.label_is_root:
            return pad
        if classes := self.structure.sizes[-1]:
            return torch.cat([pad, (labels == torch.arange(classes)[:, None]).float()])
        return torch.cat([pad, labels[None], self._bumps(labels)])

    def _extended(self, slots: Tensor, passed: Tensor, layer: _Layer) -> Tensor:
        numeric_label = layer.makes_label and not self.structure.sizes[-1]
        return torch.cat([slots, passed, self._bumps(passed[0])] if numeric_label else [slots, passed])

    def _bumps(self, labels: Tensor) -> Tensor:
        spacing = self.bump_centres[1] - self.bump_centres[0]
        return (-0.5 * ((labels - self.bump_centres[:, None]) / spacing).square().clamp_max(40)).exp()


def _padded(theta: Tensor) -> Tensor:
    return nn.functional.pad(theta.T, (0, 0, 1, 0))


def _ragged(rows: list[list[int]], least: int) -> Tensor:
    width = max(least, *map(len, rows))
    return torch.tensor([row + [0] * (width - len(row)) for row in rows], dtype=torch.long)
