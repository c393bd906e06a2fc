"""Generated columns in brief, at one θ and along each slider, so that a browser can draw them as it is dragged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch

from causalda_core.data.encoding import as_floats, spelling
from causalda_core.models import sampling
from causalda_core.models.estimator import DomainModel
from causalda_core.models.threads import one_thread

_ROWS = 1200
_QUANTILES = (np.arange(150) + 0.5) / 150


@dataclass(frozen=True)
class Axis:
    """How a column is drawn: as a curve, or as bars for these ``levels``."""

    name: str
    levels: tuple[str, ...] = ()

    def summary(self, values: pd.Series) -> list[float]:
        """Quantiles, which move in step with θ, or else each level's share."""
        if self.levels:
            shares = values.value_counts(normalize=True).groupby(spelling).sum()
            return [round(float(shares.get(level, 0)), 4) for level in self.levels]
        numbers = as_floats(values)
        numbers = numbers[np.isfinite(numbers)]
        return [float(f"{value:.7g}") for value in np.quantile(numbers, _QUANTILES)] if len(numbers) else []


def summaries(model: DomainModel, theta: pd.Series, axes: Sequence[Axis], seed: int) -> dict[str, list[float]]:
    """The same seed gives the same noise at every θ."""
    about, rng = model._description, torch.Generator().manual_seed(seed)
    with one_thread():
        values = sampling.draw(model._table("curves"), _ROWS, sampling.point(theta, model.theta_), None, None, rng)
    frame = about.decode(values.numpy(), [axis.name for axis in axes])
    return {axis.name: axis.summary(frame[axis.name]) for axis in axes}


def moved_by(model: DomainModel, module: Sequence[str]) -> list[str]:
    """The nodes that a module's θ moves: its own, and all that descend from them."""
    names, structure = model._description.encoder.names, model._table("curves").generator.structure
    return [names[column] for column in sorted(structure.downstream(map(names.index, module)))]


def frames(model: DomainModel, thetas: Sequence[pd.Series], axes: Sequence[Axis], seed: int) -> Mapping[str, list[Any]]:
    """For each column, its summary at each of these θs."""
    found = [summaries(model, theta, axes, seed) for theta in thetas]
    return {axis.name: [step[axis.name] for step in found] for axis in axes}
