"""Giving each domain its θ, by a principal component analysis of the domains.

A domain is described by its view (warp and tone) and by its *appearance*: how its images still differ once they are in
the common frame. θ is its place along the few directions in which these descriptions vary most.
"""

import torch
from torch import Tensor
from torch.nn import functional

from causalda_core.models.images.real_images import RealImages, at_most
from causalda_core.models.images.warp import Views

_MOST_COORDINATES = 3
_LEAST_SPREAD = 0.15
"""A direction is kept if the domains spread along it by this share of their spread along the first."""


def place_domains(real: RealImages, views: Views, theta_dim: int | None, rng: torch.Generator) -> Tensor:
    """θ, of shape (domains, coordinates). It is 0 at the sources' centre, and each coordinate has a range of 1."""
    appearances = torch.stack([_domain_appearance(real, views, at_most(rows, 2000, rng)) for rows in real.by_domain()])
    traits = torch.cat([views.table, appearances / appearances.mean(0).norm().clamp_min(1e-6)], dim=1).double()
    places, spreads, _ = torch.linalg.svd(traits - traits.mean(0), full_matrices=False)
    strong_directions = min(max(1, int((spreads > _LEAST_SPREAD * spreads[0]).sum())), _MOST_COORDINATES)
    kept = min(theta_dim or strong_directions, real.domains - 1)
    places = places[:, :kept].float()
    places = places - places[~real.is_target if not real.is_target.all() else slice(None)].mean(0)
    places = places / (places.amax(0) - places.amin(0)).clamp_min(1e-6)
    # The sign is free. Let θ rise away from the common frame.
    from_anchor = places - places[views.logs.flatten(1).norm(dim=1).argmin()]
    places = places * torch.where(from_anchor.sum(0) < 0, -1, 1)
    return functional.pad(places, (0, (theta_dim or kept) - kept))


def linear_fit(theta: Tensor, values: Tensor) -> Tensor:
    """Regress the values on [1, θ] by least squares. Returns the weights, of shape (1 + coordinates, values)."""
    design = functional.pad(theta, (1, 0), value=1.0).double()
    return (torch.linalg.pinv(design, rtol=1e-6) @ values.double()).float()


def appearance(common: Tensor) -> Tensor:
    """The mean and the spread of each cell of a 7 × 7 grid, over images in the common frame less their background."""
    coarse = functional.adaptive_avg_pool2d(common, 7).flatten(1)
    return torch.cat([coarse.mean(0), coarse.std(0, correction=0)])


def _domain_appearance(real: RealImages, views: Views, rows: Tensor) -> Tensor:
    parts = (views.undo(real[part], real.domain[part]) - views.tones(real.domain[part])[2] for part in rows.split(500))
    return appearance(torch.cat([functional.adaptive_avg_pool2d(part, 7) for part in parts]))
