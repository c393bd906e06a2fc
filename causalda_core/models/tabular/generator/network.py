"""The generator that all domains share, with each domain's θ.

It serves GDAN and C-GDAN alike, which differ only in their `Structure`. Modules at the same depth of the graph form a
*layer*, and run together. The layers run in order, and each appends its columns' signals (see `mechanisms`) to those
that later layers can read:

    signals = [0, the noise of the paper's modules, a root label, layer 1, layer 2, …]

The leading 0 pads the inputs of a module that has fewer parents than others in its layer. θ is padded likewise.

Abduction needs no order, since a real row holds every module's parents. So it runs the like layers of all depths
together, as one *stack*, and its cost hardly grows with the depth of the graph.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from causalda_core.models.tabular.design_matrix import expand, spread
from causalda_core.models.tabular.generator.mechanisms import (
    CategoryMechanisms,
    Dimensions,
    Freedom,
    Mechanisms,
    NumberMechanisms,
    Weights,
)
from causalda_core.models.tabular.generator.perceptrons import CategoryPerceptrons, NumberPerceptrons
from causalda_core.models.tabular.generator.structure import Structure

LABEL_BUMPS = 16
"""A numeric label also sends this many RBF bumps along its range, so that its children can follow it closely."""
_MOST_PADDING = 64
"""Layers share a stack only if their numbers of inputs differ by less than this."""


class Adjustment(Protocol):
    """A correction of what each layer makes, before its children read it. See `calibration`."""

    def numbers(self, columns: Tensor, made: Tensor, labels: Tensor) -> Tensor: ...

    def categories(self, columns: Tensor, outputs: Tensor, labels: Tensor) -> Tensor: ...


class InvertibleAdjustment(Adjustment, Protocol):
    def undone(self, columns: Tensor, values: Tensor, labels: Tensor, within: Tensor) -> Tensor: ...


@dataclass(frozen=True)
class Layer:
    """A batch of mechanisms, with its place in the graph."""

    mechanisms: Mechanisms
    columns: Tensor  # (C,)
    inputs: Tensor  # (M, P), indices into the signals made so far
    coordinates: Tensor  # (M, T), indices into θ
    makes_label: bool


class _Stack(nn.Module):
    """Layers with the same kind of column and the same width, as one batch of mechanisms.

    The layers keep their weights, and `weights` pads them with zeros to one shape. The inputs are padded in front,
    since the outer weights end with those of the hidden units.
    """

    def __init__(self, layers: Sequence[Layer], sizes: Sequence[int]) -> None:
        super().__init__()
        self.layers = layers
        inputs, theta_dim = max(one.inputs.shape[1] for one in layers), max(one.coordinates.shape[1] for one in layers)
        self.columns = torch.cat([layer.columns for layer in layers])
        self.inputs = torch.cat([pad(layer.inputs, (inputs - layer.inputs.shape[1], 0)) for layer in layers])
        self.coordinates = torch.cat(
            [pad(layer.coordinates, (0, theta_dim - layer.coordinates.shape[1])) for layer in layers]
        )
        modules, sizes = len(self.inputs), [sizes[column] for column in self.columns.tolist()]
        shape, rng = Dimensions(modules, len(sizes) // modules, inputs, theta_dim, (True,) * modules), torch.Generator()
        self.mechanisms = CategoryMechanisms(shape, sizes, rng) if sizes[0] else NumberMechanisms(shape, rng)
        self._shapes = [part.shape for part in self.mechanisms.weights]
        for name in Weights._fields:
            self.mechanisms.register_parameter(name, None)

    def weights(self) -> Weights:
        if len(self.layers) == 1:
            return self.layers[0].mechanisms.weights
        parts = zip(*(layer.mechanisms.weights for layer in self.layers), strict=True)
        return Weights(
            *(torch.cat([_grown(one, shape) for one in part]) for part, shape in zip(parts, self._shapes, strict=True))
        )


class Generator(nn.Module):
    """Maps labels, noise and θ to rows, and back. Values are encoded, and they and their noise are (rows, columns).

    Attributes:
        source_share: Each domain's share of the labelled rows.
        bounds: The lowest and the highest value that each column may take: (2, columns).
        signal_ranges: For each column, the positions of its signals.
        banks: The layers' mechanisms, under the name that they have in model files.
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
        self.signal_ranges: dict[int, range] = {}
        self._has_bumps = not structure.sizes[-1] and not structure.perceptron
        self._module_noises = structure.noise_width - len(structure.sizes)
        if structure.label_is_root:
            self._place_signals(structure.label)
        self.layers = [self._layer(members, rng) for members in self._groups()]
        self.banks = nn.ModuleList(layer.mechanisms for layer in self.layers)
        self._stacks = [] if structure.perceptron else self._stacked()
        self._stack_buffers = nn.ModuleList(self._stacks)  # so that they move to the generator's device
        self._signal_columns, self._signal_codes = self._signal_sources()
        parents = {parent for module in structure.modules for parent in module.parents}
        self._parents = torch.tensor(sorted(parents), dtype=torch.long)

    def theta(self) -> Tensor:
        """(domains, coordinates), measured from the centre of the sources."""
        return self.raw_theta - self.source_share @ self.raw_theta if self.uses_theta else 0 * self.raw_theta

    def add_domain(self) -> None:
        """Give one more domain a θ, at the centre of the sources."""
        centre = self.source_share @ self.raw_theta
        self.raw_theta = nn.Parameter(torch.cat([self.raw_theta, centre[None]]), requires_grad=False)
        self.source_share = pad(self.source_share, (0, 1))

    @torch.no_grad()
    def start_from(self, labelled: Tensor) -> None:
        """Fit the label's bumps and the columns' gains to the range of the labelled rows."""
        low, high = labelled[:, -1].aminmax()
        self.bump_centres.copy_(torch.linspace(float(low), float(high), LABEL_BUMPS))
        spreads = spread(labelled)
        spreads = spreads.where(spreads > 0, 0.3).clamp(0.01, 1)
        for layer in self.layers:
            if isinstance(layer.mechanisms, NumberMechanisms):
                layer.mechanisms.start_at(spreads[layer.columns])

    def generate(
        self,
        labels: Tensor,
        noise: Tensor,
        theta: Tensor,
        freedom: Freedom = Freedom.ALL,
        held: Mapping[int, float] | None = None,
        towards: tuple[Tensor, Tensor] | None = None,
        adjustment: Adjustment | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Generate rows, layer by layer.

        Args:
            labels: Each row's label. A label with parents is generated instead.
            theta: One θ for all rows, of shape (1, coordinates), or one for each row.
            freedom: Which weights a gradient may reach.
            held: An intervention: columns to hold at these values, whatever their causes.
            towards: A second θ, and how far (0 to 1) each mechanism has gone towards it, of shape (columns, rows).

        Returns:
            The values (rows, columns), and the signals (rows, signals). Only the signals carry a gradient.
        """
        values = noise.new_empty(len(self.structure.sizes), len(noise))
        values[-1] = labels
        signals, theta = self.first_signals(labels, noise), padded(theta)
        for layer in self.layers:
            parents = signals[layer.inputs]
            outputs = layer.mechanisms(parents, theta[layer.coordinates], freedom)
            if towards is not None:
                other_outputs = layer.mechanisms(parents, padded(towards[0])[layer.coordinates])
                outputs = outputs.lerp(other_outputs, towards[1][layer.columns, None])
            is_category = isinstance(layer.mechanisms, CategoryMechanisms)
            outputs = (
                adjustment.categories(layer.columns, outputs, values[-1]) if adjustment and is_category else outputs
            )
            generated, new_signals = layer.mechanisms.generate(outputs, noise.T[layer.columns])
            if not is_category:
                generated = adjustment.numbers(layer.columns, generated, values[-1]) if adjustment else generated
                generated = new_signals = generated.clamp(*self.bounds[:, layer.columns, None])
            if held and held.keys() & layer.columns.tolist():
                generated, new_signals = self._intervene(held, layer.columns.tolist(), generated)
            values[layer.columns] = generated.detach()
            signals = self.extended(signals, new_signals, layer)
        return values.T, signals.T

    def abduct(
        self, values: Tensor, theta: Tensor, rng: torch.Generator, adjustment: InvertibleAdjustment | None = None
    ) -> tuple[Tensor, Tensor]:
        """Run backwards on labelled rows. Returns their likelihood loss, and the noise that would generate them.

        A missing value adds nothing to the loss, and gets fresh noise.
        """
        noise = torch.randn(values.shape[::-1], generator=rng).to(values.device)
        loss, theta = values.new_zeros(()), padded(theta)
        signals = self._real_signals(values, theta)
        for stack in self._stacks:
            real = values.T[stack.columns]
            outputs = stack.mechanisms.outputs_with(stack.weights(), signals[stack.inputs], theta[stack.coordinates])
            if adjustment and isinstance(stack.mechanisms, CategoryMechanisms):
                outputs = adjustment.categories(stack.columns, outputs, values[:, -1])
            elif adjustment:
                real = adjustment.undone(stack.columns, real, values[:, -1], torch.rand(real.shape, generator=rng))
            losses, abducted = stack.mechanisms.abduct(outputs, real, rng)
            loss = loss + losses.masked_fill(real.isnan(), 0).sum()
            noise[stack.columns] = torch.where(real.isnan(), noise[stack.columns], abducted)
        return loss / len(values), noise.T

    def signals_of(self, columns: list[int]) -> Tensor:
        """The positions of these columns' signals. For features, those signals form their design matrix."""
        return torch.tensor([signal for column in columns for signal in self.signal_ranges[column]], dtype=torch.long)

    def penalty(self) -> Tensor:
        """The negative log prior of all mechanisms' weights."""
        return sum((stack.mechanisms.penalty(stack.weights()) for stack in self._stacks), self.bounds.new_zeros(()))

    @torch.no_grad()
    def _real_signals(self, values: Tensor, theta: Tensor) -> Tensor:
        """The signals of real rows: (signals, rows). A missing parent sends what its own parents make typical."""
        repeated, codes = values.T[self._signal_columns], self._signal_codes.to(values.device)
        signals = torch.where((codes < 0) | repeated.isnan(), repeated, (repeated == codes).float())
        signals[0] = 0
        self._send_bumps(signals)
        with_gaps = set(self._parents[values.isnan().any(0).cpu()[self._parents]].tolist())
        for layer in self.layers:
            if with_gaps and with_gaps.intersection(columns := layer.columns.tolist()):
                own = signals[self.signal_ranges[columns[0]].start :]
                typical = layer.mechanisms.typical(layer.mechanisms(signals[layer.inputs], theta[layer.coordinates]))
                own[: len(typical)] = torch.where(own[: len(typical)].isnan(), typical, own[: len(typical)])
                if layer.makes_label:
                    self._send_bumps(signals)
        return signals

    def _send_bumps(self, signals: Tensor) -> None:
        """Fill in a numeric label's bumps, from its first signal."""
        if self._has_bumps:
            places = self.signal_ranges[self.structure.label]
            signals[places.start + 1 : places.stop] = self._bumps(signals[places.start])

    def _signal_sources(self) -> tuple[Tensor, Tensor]:
        """For each signal, its column (signals,), and its category or else −1 (signals, 1)."""
        sizes = self.structure.sizes
        sources = [(0, -1)] + [
            (column, place if sizes[column] else -1)
            for column, places in self.signal_ranges.items()
            for place in range(len(places))
        ]
        columns, codes = torch.tensor(sources).T
        return columns, codes[:, None]

    def _stacked(self) -> list[_Stack]:
        alike: dict[tuple[type, int, int], list[Layer]] = {}
        for layer in self.layers:
            modules, inputs = layer.inputs.shape
            key = (type(layer.mechanisms), len(layer.columns) // modules, inputs // _MOST_PADDING)
            alike.setdefault(key, []).append(layer)
        return [_Stack(layers, self.structure.sizes) for layers in alike.values()]

    def _intervene(self, held: Mapping[int, float], columns: list[int], generated: Tensor) -> tuple[Tensor, Tensor]:
        """A layer's values and signals, with the ``held`` columns set to their values."""
        pairs = zip(columns, generated, strict=True)
        generated = torch.stack([row * 0 + held[column] if column in held else row for column, row in pairs])
        return generated, expand(generated.T, [self.structure.sizes[column] for column in columns]).T

    def _groups(self) -> list[dict[int, list[int]]]:
        """For each layer, its columns by module. A layer's modules share a depth, a kind of column and a width."""
        structure = self.structure
        groups: dict[tuple[int, bool, bool, int], dict[int, list[int]]] = {}
        for index, (module, depth) in enumerate(zip(structure.modules, structure.depths(), strict=True)):
            for categorical in (False, True):
                if columns := [c for c in module.columns if bool(structure.sizes[c]) == categorical]:
                    key = (depth, columns == [structure.label], categorical, len(columns))
                    groups.setdefault(key, {})[index] = columns
        return [groups[key] for key in sorted(groups)]

    def _layer(self, members: dict[int, list[int]], rng: torch.Generator) -> Layer:
        """Build the mechanisms of one of those groups, and connect them to their parents' signals."""
        structure, ranges = self.structure, self.structure.coordinates()
        columns = [column for of_module in members.values() for column in of_module]
        noises = structure.perceptron[1] if structure.perceptron else 0
        signals = [
            [signal for parent in structure.modules[module].parents for signal in self.signal_ranges[parent]]
            + list(range(1 + module * noises, 1 + (module + 1) * noises))
            for module in members
        ]
        inputs = _ragged(signals, 1)
        coordinates = _ragged([[1 + place for place in ranges[module]] for module in members], 0)
        sizes = [structure.sizes[column] for column in columns]
        reads_label = tuple(structure.label in structure.modules[module].parents for module in members)
        width = len(columns) // len(members)
        shape = Dimensions(len(members), width, inputs.shape[1], coordinates.shape[1], reads_label)
        mechanisms: Mechanisms
        if structure.perceptron:
            shape = shape._replace(hidden=structure.perceptron[0])
            mechanisms = CategoryPerceptrons(shape, sizes, rng) if sizes[0] else NumberPerceptrons(shape, rng)
        else:
            mechanisms = CategoryMechanisms(shape, sizes, rng) if sizes[0] else NumberMechanisms(shape, rng)
        for column in columns:
            self._place_signals(column)
        return Layer(mechanisms, torch.tensor(columns), inputs, coordinates, columns == [structure.label])

    def _place_signals(self, column: int) -> None:
        """Give a column the next free positions among the signals."""
        start = next(reversed(self.signal_ranges.values()), range(1 + self._module_noises)).stop
        bumps = LABEL_BUMPS if self._has_bumps and column == self.structure.label else 0
        width = self.structure.sizes[column] or 1 + bumps
        self.signal_ranges[column] = range(start, start + width)

    def first_signals(self, labels: Tensor, noise: Tensor) -> Tensor:
        """The signals that exist before any layer has run: (signals, rows)."""
        first = pad(noise.T[len(self.structure.sizes) :], (0, 0, 1, 0))
        if not self.structure.label_is_root:
            return first
        if classes := self.structure.sizes[-1]:
            return torch.cat([first, (labels == torch.arange(classes, device=labels.device)[:, None]).float()])
        return torch.cat([first, labels[None], self._bumps(labels)] if self._has_bumps else [first, labels[None]])

    def extended(self, signals: Tensor, new_signals: Tensor, layer: Layer) -> Tensor:
        """Append a layer's signals, and the bumps if it made a numeric label."""
        with_bumps = layer.makes_label and self._has_bumps
        return torch.cat([signals, new_signals, self._bumps(new_signals[0])] if with_bumps else [signals, new_signals])

    def _bumps(self, labels: Tensor) -> Tensor:
        spacing = self.bump_centres[1] - self.bump_centres[0]
        return (-0.5 * ((labels - self.bump_centres[:, None]) / spacing).square().clamp_max(40)).exp()


def padded(theta: Tensor) -> Tensor:
    """(rows, coordinates) → (1 + coordinates, rows), with a leading 0."""
    return pad(theta.T, (0, 0, 1, 0))


def _grown(weights: Tensor, shape: torch.Size) -> Tensor:
    """Pad with zeros to this shape: the last axis in front, the first not at all, and the others behind."""
    if weights.shape[1:] == shape[1:]:
        return weights
    last, *others = (shape[axis] - weights.shape[axis] for axis in range(len(shape) - 1, 0, -1))
    return pad(weights, (last, 0, *(amount for lacking in others for amount in (0, lacking))))


def _ragged(rows: list[list[int]], least: int) -> Tensor:
    """Lists of indices as one matrix with at least ``least`` columns, padded with 0."""
    width = max(least, *map(len, rows))
    return torch.tensor([row + [0] * (width - len(row)) for row in rows], dtype=torch.long)
