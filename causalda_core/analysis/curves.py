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


def summaries(model: DomainModel, where: Mapping[str, Any], axes: Sequence[Axis], seed: int) -> dict[str, list[float]]:
    """``where`` holds `sample`'s ``theta`` and ``label_prior``. The same seed gives the same noise everywhere."""
    about, fitted, rng = model._description, model._table("curves"), torch.Generator().manual_seed(seed)
    theta = sampling.point(where["theta"], model.theta_)
    shares = sampling.label_shares(where["label_prior"], about, fitted, theta)
    with one_thread():
        values = sampling.draw(fitted, _ROWS, theta, None, None, rng, shares=shares)
    frame = about.decode(values.numpy(), [axis.name for axis in axes])
    return {axis.name: axis.summary(frame[axis.name]) for axis in axes}


def moved_by(model: DomainModel, module: Sequence[str]) -> list[str]:
    """The nodes that a module's θ moves: its own, and all that descend from them."""
    names, structure = model._description.encoder.names, model._table("curves").generator.structure
    return [names[column] for column in sorted(structure.downstream(map(names.index, module)))]


def frames(
    model: DomainModel, places: Sequence[Mapping[str, Any]], axes: Sequence[Axis], seed: int
) -> Mapping[str, list[Any]]:
    """For each column, its summary at each of these places."""
    found = [summaries(model, where, axes, seed) for where in places]
    return {axis.name: [step[axis.name] for step in found] for axis in axes}
