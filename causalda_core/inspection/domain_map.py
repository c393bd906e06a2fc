"""A flat map of the domains in θ space, and the θ of any spot on it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.errors import InputError
from causalda_core.inspection.interpolation import prior_among
from causalda_core.models.domain_model import DomainModel
from causalda_core.models.protocols import DomainGenerator, require


@dataclass(frozen=True, eq=False)
class DomainMap:
    """The result of `map_domains`.

    Attributes:
        places: Each domain's ``x`` and ``y``. Distances are in θ's units. Where the domains lie on a line, y is 0.
        shown: The share of the domains' spread in θ that the map holds.
    """

    places: pd.DataFrame
    shown: float
    _centre: pd.Series
    _axes: np.ndarray

    @property
    def is_line(self) -> bool:
        return not self._axes[1].any()

    def place_of(self, theta: pd.Series) -> list[float]:
        """The spot nearest to a θ."""
        return [float(value) for value in self._axes @ (theta - self._centre)]

    def theta_at(self, x: float, y: float = 0.0) -> pd.Series:
        """The θ of a spot, for the model's `sample`."""
        return self._centre + np.array([x, y]) @ self._axes

    def label_prior_at(self, x: float, y: float = 0.0) -> dict[Any, float]:
        """The ``label_prior`` of a spot, for the model's `sample`: most weight goes to the domains nearby."""
        return prior_among(self.places, [x, y])


def map_domains(model: DomainModel) -> DomainMap:
    """Lay the domains out along the two directions of θ in which they differ most."""
    require(model, DomainGenerator, "map_domains")
    theta = model.theta_
    if not theta.shape[1]:
        raise InputError("No module of this model's graph is marked as changing, so there is no θ to map.")
    centred = theta - theta.mean()
    _, strengths, directions = np.linalg.svd(centred, full_matrices=False)
    axes = np.zeros((2, theta.shape[1]))
    real = min(2, int((strengths > 1e-4 * strengths[0]).sum()))
    axes[:real] = directions[:real] * np.where(directions[:real].sum(1, keepdims=True) < 0, -1, 1)
    shown = float(np.square(strengths[:2]).sum() / np.square(strengths).sum()) if real else 1.0
    return DomainMap(pd.DataFrame(centred.to_numpy() @ axes.T, theta.index, ["x", "y"]), shown, theta.mean(), axes)
