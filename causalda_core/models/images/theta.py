"""Giving each domain its θ: its place along the few directions in which the domains differ most."""

import torch
from torch import Tensor
from torch.nn import functional

from causalda_core.models.images.real_images import RealImages, at_most
from causalda_core.models.images.warp import Views

_MOST_COORDINATES = 3
_FAINTEST = 0.15
"""A direction is kept if the domains spread along it by this share of their spread along the first."""


def place_domains(real: RealImages, views: Views, theta_dim: int | None, rng: torch.Generator) -> Tensor:
    """(domains, coordinates). θ is 0 at the centre of the sources, and the domains span 1 in each coordinate."""
    looks = torch.stack([_look(real, views, at_most(rows, 2000, rng)) for rows in real.by_domain()])
    traits = torch.cat([views.table, looks / looks.mean(0).norm().clamp_min(1e-6)], dim=1).double()
    places, spreads, _ = torch.linalg.svd(traits - traits.mean(0), full_matrices=False)
    clear = min(max(1, int((spreads > _FAINTEST * spreads[0]).sum())), _MOST_COORDINATES)
    kept = min(theta_dim or clear, real.domains - 1)
    places = places[:, :kept].float()
    places = places - places[~real.is_target if not real.is_target.all() else slice(None)].mean(0)
    places = places / (places.amax(0) - places.amin(0)).clamp_min(1e-6)
    # The sign is free. Let θ rise away from the common frame.
    own = places - places[views.logs.flatten(1).norm(dim=1).argmin()]
    places = places * torch.where(own.sum(0) < 0, -1, 1)
    return functional.pad(places, (0, (theta_dim or kept) - kept))


def line_through(theta: Tensor, values: Tensor) -> Tensor:
    """The least-squares map from [1, θ] to the values: (1 + coordinates, values)."""
    design = functional.pad(theta, (1, 0), value=1.0).double()
    return (torch.linalg.pinv(design, rtol=1e-6) @ values.double()).float()


def look(common: Tensor) -> Tensor:
    """What the warp and the tone leave: the coarse mean and spread in the common frame, less its background."""
    coarse = functional.adaptive_avg_pool2d(common, 7).flatten(1)
    return torch.cat([coarse.mean(0), coarse.std(0, correction=0)])


def _look(real: RealImages, views: Views, rows: Tensor) -> Tensor:
    parts = (views.undo(real[part], real.domain[part]) - views.tones(real.domain[part])[2] for part in rows.split(500))
    return look(torch.cat([functional.adaptive_avg_pool2d(part, 7) for part in parts]))
