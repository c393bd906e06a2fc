"""Tints that change along θ by going round the colour wheel. A straight line from orange to blue passes through grey.

There, a colour is its hue in turns, its value (the largest channel) and its chroma (that less the least channel).
"""

import colorsys

import numpy as np
import torch
from torch import Tensor

from causalda_core.models.images.theta import linear_fit

_LEAST_SATURATION = 0.4
"""A fainter colour is a cast, as of warm or cool light, and between two casts lies white."""
_SLACK = 0.02


def fit_tint(theta: Tensor, colours: Tensor) -> Tensor | None:
    """The line that takes [1, θ] to a hue, chroma and value, given each domain's θ and RGB colour.

    None if some domain is not clearly tinted, or if a straight line gives the domains' own colours better.
    """
    hue, saturation, value = np.array([colorsys.rgb_to_hsv(*colour) for colour in colours.clamp(0, 1).tolist()]).T
    if saturation.min() < _LEAST_SATURATION:
        return None
    line = linear_fit(theta, torch.tensor(np.stack([unwrapped(hue), saturation * value, value], axis=1)))
    straight = linear_fit(theta, colours)
    errors = [(found - colours).abs().max() for found in (tint_at(line, theta), straight[0] + theta @ straight[1:])]
    return line if errors[0] <= errors[1] + _SLACK else None


def unwrapped(hues: np.ndarray, turn: float = 1) -> np.ndarray:
    """The hues along the shortest arc that holds them all, which starts after their widest gap."""
    around = np.sort(hues)
    start = around[np.diff(around, prepend=around[-1] - turn).argmax()]
    return np.asarray(start + (hues - start) % turn)


def tint_at(line: Tensor, theta: Tensor) -> Tensor:
    """The RGB colour at each row of ``theta``."""
    hue, chroma, value = (line[0] + theta @ line[1:]).split(1, dim=1)
    sector = (torch.tensor([5, 3, 1]) + 6 * hue) % 6
    return value - chroma.clamp_min(0) * torch.minimum(sector, 4 - sector).clamp(0, 1)
