"""A table's real rows as they would be at another θ, or under an intervention. Values are encoded, with the label last.

Layer by layer, each value's noise is abducted under the row's own θ and parents, and run forwards under the new ones.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from causalda_core.models.tabular.calibration.margins import Margins
from causalda_core.models.tabular.design_matrix import expand
from causalda_core.models.tabular.generator.generative_model import chunk_rows
from causalda_core.models.tabular.generator.mechanisms import CategoryMechanisms, Mechanisms
from causalda_core.models.tabular.generator.network import Layer, padded
from causalda_core.models.tabular.generator.structure import Structure
from causalda_core.models.tabular.model import TabularModel

_MOST_CLASSES = 4
"""A row without a label is moved as each of its likeliest classes, up to this many."""
_NODES, _NODE_WEIGHTS = torch.tensor([0, -(3**0.5), 3**0.5]), torch.tensor([4, 1, 1]) / 6
"""Gauss and Hermite's rule, for the mean over a normal belief."""


@dataclass(frozen=True)
class Place:
    """A θ, with the calibration there."""

    theta: Tensor
    margins: Margins

    @classmethod
    def at(cls, model: TabularModel, theta: Tensor) -> "Place":
        sizes, calibration = model.generator.structure.sizes, model.calibration
        return cls(
            theta, calibration.margins_at(model, theta) if calibration else Margins.none(sizes, torch.zeros(0), 2)
        )


@dataclass(frozen=True)
class Move:
    """Rows of one origin on their way to one θ.

    Attributes:
        reader: The domain whose predictor guesses the missing labels.
        held: An intervention, as encoded values by column.
    """

    model: TabularModel
    start: Tensor
    end: Tensor
    reader: int
    held: Mapping[int, float]

    def of(self, values: Tensor) -> Tensor:
        """Move encoded rows, whose label is NaN where it is unknown. Each gets the mean over its possible labels."""
        model, results = self.model, []
        start, end = Place.at(model, self.start), Place.at(model, self.end)
        is_number = torch.tensor(model.generator.structure.sizes) == 0
        for rows in values.split(chunk_rows(values)):
            chance, (labels, weights) = chance_of(rows[:, :-1]), self._belief(rows)
            versions = torch.stack(
                [counterfactual(model, _labelled(rows, own), start, end, self.held, chance) for own in labels.T]
            )
            mean = versions[0] + ((versions - versions[0]) * weights.T[:, :, None]).sum(0)
            results.append(model.round_to_levels(mean.where(is_number, versions[0])))
        return torch.cat(results)

    def _belief(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """For each row, a few labels with the likeliest first, and their weights."""
        model, given = self.model, rows[:, -1:]
        if not (unknown := given.isnan()).any():
            return given, torch.ones_like(given)
        answers = model.answers(model.design_matrix(self._as_read(rows)[:, model.inputs]), self.reader).float()
        if model.classes:
            weights, labels = answers.topk(min(model.classes, _MOST_CLASSES), dim=1)
        else:
            labels, weights = answers + (1 - model.skill) ** 0.5 * _NODES, _NODE_WEIGHTS.expand(len(rows), -1)
        return labels.float().where(unknown, given), weights / weights.sum(1, keepdim=True)

    def _as_read(self, rows: Tensor) -> Tensor:
        """Rows from a θ that is no domain's are first moved to the reader's domain, under a guessed label."""
        model, there = self.model, self.model.theta[self.reader]
        if there.equal(self.start):
            return rows
        answers = model.answers(model.design_matrix(rows[:, model.inputs]), self.reader).float()
        guessed = _labelled(rows, answers.argmax(1).float() if model.classes else answers[:, 0])
        return Move(model, self.start, there, self.reader, {}).of(guessed)


def _labelled(rows: Tensor, labels: Tensor) -> Tensor:
    return torch.cat([rows[:, :-1], labels[:, None]], dim=1)


def moved_columns(structure: Structure, start: Tensor, end: Tensor, held: Collection[int]) -> set[int]:
    """The columns that another θ or an intervention reaches. Only an intervention can move a row's label."""
    moved, follows = set(held), structure.label in structure.downstream(held)
    for module, coordinates in zip(structure.modules, structure.coordinates(), strict=True):
        reached = moved.intersection(module.parents) or not start[coordinates].equal(end[coordinates])
        if reached and (follows or structure.label not in module.columns):
            moved.update(module.columns)
    return moved


def chance_of(features: Tensor) -> Tensor:
    """Two uniform draws for each cell and the label, of shape (2, columns, rows), that depend only on the row itself.

    They settle what a row leaves open, such as its place within a category. So a row's result depends on no other row.
    """
    rows = pd.util.hash_pandas_object(pd.DataFrame(features.numpy()), index=False).to_numpy()
    cells = rows + np.arange(2 * (features.shape[1] + 1), dtype=np.uint64)[:, None]
    draws = (pd.util.hash_array(cells.ravel()) >> np.uint64(41)).astype(np.float32) + 0.5
    return torch.from_numpy(draws / 2**23).view(2, features.shape[1] + 1, len(rows))


@torch.no_grad()
def counterfactual(
    model: TabularModel, values: Tensor, start: Place, end: Place, held: Mapping[int, float], chance: Tensor
) -> Tensor:
    """Move labelled rows from one place to another. A column with a few levels comes back dequantised."""
    generator, sizes = model.generator, model.generator.structure.sizes
    moved = torch.zeros(len(sizes), 1, dtype=torch.bool)
    moved[list(moved_columns(generator.structure, start.theta, end.theta, held))] = True
    before = values.T + (chance[0] - 0.5) * model.level_spacing[:, None]
    after = before.clone()
    if generator.structure.label in held:
        after[-1] = held[generator.structure.label]
    signals = [generator.first_signals(side[-1], values[:, :0]) for side in (before, after)]
    for layer in generator.layers:
        columns, mechanisms = layer.columns, layer.mechanisms
        old, new = (
            mechanisms(sent[layer.inputs], padded(place.theta[None])[layer.coordinates])
            for sent, place in zip(signals, (start, end), strict=True)
        )
        if isinstance(mechanisms, CategoryMechanisms):
            old, new = (
                start.margins.categories(columns, old, before[-1]),
                end.margins.categories(columns, new, after[-1]),
            )
            result = _categories(mechanisms.shares(old), mechanisms.shares(new), before[columns], chance[:, columns])
        else:
            made = start.margins.undone(columns, before[columns], before[-1], chance[1, columns])
            result = end.margins.numbers(columns, _numbers(mechanisms, old, new, made).nan_to_num(), after[-1])
            result = result.clamp(*generator.bounds[:, columns, None]).where(~made.isnan(), torch.nan)
        after[columns] = result.where(moved[columns], before[columns])
        for column in held.keys() & columns.tolist():
            after[column] = held[column]
        for side, (cells, outputs, place) in enumerate(((before, old, start), (after, new, end))):
            sent = _signals(layer, cells, outputs, place, sizes)
            signals[side] = generator.extended(signals[side], sent, layer)
    return after.T


def _numbers(mechanisms: Mechanisms, old: Tensor, new: Tensor, made: Tensor) -> Tensor:
    """Only the difference is added, so a value beyond the noise's range keeps its distance."""
    noise = mechanisms.abduct(old, made, torch.Generator())[1]
    return made + mechanisms.generate(new, noise)[0] - mechanisms.generate(old, noise)[0]


def _categories(old: Tensor, new: Tensor, codes: Tensor, chance: Tensor) -> Tensor:
    """The fewest changes that give the new shares: a category that lost gives some rows to those that gained."""
    own = codes.nan_to_num().long()[:, None]
    stays = chance[0] * old.gather(1, own)[:, 0] <= new.gather(1, own)[:, 0]
    gains = (new - old).clamp_min(0).cumsum(1)
    others = (gains < chance[1, :, None] * gains[:, -1:]).sum(1)
    return torch.where(stays | codes.isnan() | (gains[:, -1] == 0), codes, others.float())


def _signals(layer: Layer, cells: Tensor, outputs: Tensor, place: Place, sizes: tuple[int, ...]) -> Tensor:
    """What a layer sends to its children. A missing value sends what its own parents make typical."""
    signals = expand(cells[layer.columns].T, [sizes[column] for column in layer.columns.tolist()]).T
    if not signals.isnan().any():
        return signals
    typical = layer.mechanisms.typical(outputs)
    if not isinstance(layer.mechanisms, CategoryMechanisms):
        typical = place.margins.numbers(layer.columns, typical, cells[-1])
    return signals.where(~signals.isnan(), typical)
