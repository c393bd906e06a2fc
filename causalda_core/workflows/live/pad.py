"""The pad: a plane of θ to drag on, and the directions in it along which the domain maker's two factors change."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import ConvexHull

from causalda_core.datasets.domain_maker import Amounts, domains_of
from causalda_core.datasets.image_factors import FACTORS
from causalda_core.models.images.colour_wheel import unwrapped

_LEAST_AREA = 0.05
"""Two factors' steps across the pad must span this much of it. Otherwise θ has not told them apart."""


@dataclass(frozen=True, eq=False)
class Pad:
    """The θ at a place is ``origin + place @ axes``."""

    origin: np.ndarray
    axes: np.ndarray
    places: pd.DataFrame
    """Each domain's place."""
    factors: dict[str, Any] | None
    """The place at both factors' least amounts, and for each factor its step to the greatest, and its marks."""

    @property
    def hull(self) -> list[list[float]]:
        """The outline of the domains, anticlockwise, with a margin that also gives points in a line an inside."""
        points, turns = self.places.to_numpy(), np.linspace(0, 2 * np.pi, 12, endpoint=False)
        circle = 0.06 * np.ptp(points) * np.stack([np.cos(turns), np.sin(turns)], axis=1)
        around = (points[:, None] + circle).reshape(-1, 2)
        return around[ConvexHull(around, qhull_options="QJ").vertices].round(4).tolist()


def pad_of(theta: pd.DataFrame, amounts: Amounts) -> Pad | None:
    """The pad of a θ with two coordinates. One with more has a pad too if two factors made its domains."""
    shares = _shares(theta.index, amounts)
    if theta.shape[1] < 2 or (theta.shape[1] > 2 and shares is None):
        return None
    if shares is None:
        return Pad(np.zeros(2), np.eye(2), theta, None)
    line = np.linalg.lstsq(np.column_stack([np.ones(len(shares)), shares]), theta.to_numpy())[0]
    origin, axes = np.zeros(2), np.eye(2)
    if theta.shape[1] > 2:
        origin, axes = line[0], np.linalg.qr(line[1:].T)[0].T
    steps, made, sliders = line[1:] @ axes.T, domains_of(amounts), []
    for name, step in zip(shares, steps.tolist(), strict=True):
        marks = dict(zip(shares[name], (made[domain][name] for domain in theta.index), strict=True))
        named = [{"at": at, "name": FACTORS[name].pattern.format(amount)} for at, amount in sorted(marks.items())]
        sliders.append({"name": name.capitalize(), "step": step, "marks": named})
    factors = {"start": ((line[0] - origin) @ axes.T).tolist(), "sliders": sliders}
    return Pad(origin, axes, (theta - origin) @ axes.T, factors if abs(np.linalg.det(steps)) > _LEAST_AREA else None)


def _shares(domains: pd.Index, amounts: Amounts) -> pd.DataFrame | None:
    """Each domain's amount of the two factors that vary, from 0 to 1. None unless two made these very domains."""
    varied = [name for name, values in amounts.items() if len(set(values)) > 1]
    if len(varied) != 2 or set(made := domains_of(amounts)) != set(domains):
        return None
    table = pd.DataFrame(made).T.loc[domains, varied].astype(float)
    if "tint" in table:  # as θ does, take the short way round the colour wheel
        table["tint"] = unwrapped(table["tint"].to_numpy(), 360)
    return (table - table.min()) / (table.max() - table.min()).replace(0, 1)
