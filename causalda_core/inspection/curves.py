"""Small summaries of generated columns at many θs, from which a browser redraws its curves as a slider is dragged."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from causalda_core.io.numeric import as_floats
from causalda_core.models.protocols import TableGenerator
from causalda_core.models.sampling import domain_weights, theta_vector
from causalda_core.models.tabular import sampling
from causalda_core.names import spelling
from causalda_core.stats.threads import one_thread

_ROWS = 1200
_QUANTILES = (np.arange(150) + 0.5) / 150


@dataclass(frozen=True)
class Axis:
    """How a column is drawn: as a curve, or as bars for these ``levels``."""

    name: str
    levels: tuple[str, ...] = ()

    def summary(self, values: pd.Series) -> list[float]:
        """Each level's share, or else a number's quantiles, which can be interpolated between two θs."""
        if self.levels:
            shares = Counter[str]()
            for level, count in values.value_counts(sort=False).items():
                shares[spelling(level)] += count
            return [round(shares[level] / max(shares.total(), 1), 4) for level in self.levels]
        numbers = as_floats(values)
        numbers = np.sort(numbers[np.isfinite(numbers)])  # several times quicker than np.quantile at this many points
        if not len(numbers):
            return []
        quantiles = np.interp(_QUANTILES * (len(numbers) - 1), np.arange(len(numbers)), numbers)
        return [float(f"{value:.7g}") for value in quantiles.tolist()]


def summaries(
    model: TableGenerator, where: Mapping[str, Any], axes: Sequence[Axis], seed: int
) -> dict[str, list[float]]:
    """Each column's summary at one place. See `frames`."""
    return {name: by_place[0] for name, by_place in frames(model, [where], axes, seed).items()}


def moved_by(model: TableGenerator, module: Sequence[str]) -> list[str]:
    """The nodes that a module's θ moves: its own, and all that descend from them."""
    names, structure = model.schema_.encoder.names, model.tabular_.generator.structure
    return [names[column] for column in sorted(structure.downstream(map(names.index, module)))]


def frames(
    model: TableGenerator, places: Sequence[Mapping[str, Any]], axes: Sequence[Axis], seed: int
) -> Mapping[str, list[Any]]:
    """For each column, its summary at each place. A *place* holds the ``theta`` and ``label_prior`` of `sample`.

    The same seed gives the same noise at every place.
    """
    schema, fitted = model.schema_, model.tabular_

    def drawn(where: Mapping[str, Any]) -> Tensor:
        theta, prior = theta_vector(where["theta"], model.theta_), where.get("label_prior")
        weights = None if prior is None else domain_weights(prior, schema)
        shares = None if weights is None else sampling.label_shares(weights, schema, fitted, theta)
        rows = sampling.draw(fitted, _ROWS, theta, None, None, torch.Generator().manual_seed(seed), shares=shares)
        rows[:, -1] += sampling.label_offset(fitted, weights)
        return rows

    with one_thread():
        values = torch.cat([drawn(where) for where in places])
    frame = schema.decode(values.numpy(), [axis.name for axis in axes])  # all at once, since a call is costly
    columns, starts = dict(frame.items()), range(0, len(frame), _ROWS)
    return {axis.name: [axis.summary(columns[axis.name].iloc[at : at + _ROWS]) for at in starts] for axis in axes}
