"""A flat map of the domains in θ space, and the θ of any spot on it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.display import Plotted
from causalda_core.errors import InputError
from causalda_core.inspection.interpolation import prior_among
from causalda_core.models.protocols import DomainGenerator, require


@dataclass(frozen=True, eq=False)
class DomainMap(Plotted):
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
        """Whether all domains lie on one line."""
        return not self._axes[1].any()

    def place_of(self, theta: pd.Series) -> list[float]:
        """Find the spot on the map that is nearest to a θ.

        Args:
            theta: A value for each column of the model's ``theta_``.

        Returns:
            The spot's x and y.
        """
        return [float(value) for value in self._axes @ (theta - self._centre)]

    def theta_at(self, x: float, y: float = 0.0) -> pd.Series:
        """Give the θ of a spot on the map.

        Args:
            x, y: The spot, in the units of `places`.

        Returns:
            A ``theta`` for the model's `sample`.
        """
        return self._centre + np.array([x, y]) @ self._axes

    def label_prior_at(self, x: float, y: float = 0.0) -> dict[Any, float]:
        """Blend the domains' label priors for a spot on the map. Most weight goes to the domains nearby.

        Args:
            x, y: The spot, in the units of `places`.

        Returns:
            A weight for each domain, as a ``label_prior`` for the model's `sample`.
        """
        return prior_among(self.places, [x, y])


def map_domains(model: DomainGenerator) -> DomainMap:
    """Lay the domains out along the two directions of θ in which they differ most.

    Args:
        model: A fitted GDAN or C-GDAN.

    Returns:
        The `DomainMap`, with each domain's place, and the θ of any other spot.

    Example:
        >>> import numpy as np, pandas as pd, causalda_core as cda
        >>> rng, site = np.random.default_rng(0), np.repeat(["old", "new"], 150)
        >>> ill = pd.Series(rng.choice(["no", "yes"], 300), name="ill")
        >>> X = pd.DataFrame({"fever": rng.normal(37 + 2 * (ill == "yes") + 2 * (site == "new"), 0.3)})
        >>> model = cda.GDAN(steps=200, preset="quick", random_state=0).fit(X, ill.mask(site == "new"), site)
        >>> domain_map = cda.map_domains(model)
        >>> domain_map.places.index.tolist(), domain_map.is_line
        (['old', 'new'], True)
        >>> rows, labels = model.sample(100, theta=domain_map.theta_at(0))  # midway between the sites
    """
    require(model, DomainGenerator, "map_domains", needs_label=False)
    theta = model.theta_
    if not theta.shape[1]:
        raise InputError("No module of this model's graph is marked as changing, so there is no θ to map.")
    centred = theta - theta.mean()
    _, strengths, directions = np.linalg.svd(centred, full_matrices=False)
    axes = np.zeros((2, theta.shape[1]))
    used = min(2, int((strengths > 1e-4 * strengths[0]).sum()))
    # An SVD leaves each direction's sign open, so it is fixed here.
    axes[:used] = directions[:used] * np.where(directions[:used].sum(1, keepdims=True) < 0, -1, 1)
    shown = float(np.square(strengths[:2]).sum() / np.square(strengths).sum()) if used else 1.0
    return DomainMap(pd.DataFrame(centred.to_numpy() @ axes.T, theta.index, ["x", "y"]), shown, theta.mean(), axes)
