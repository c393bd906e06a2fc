"""Each known domain's weight at a θ."""

import torch
from torch import Tensor

from causalda_core.models.tabular.generator.structure import Structure

_SAME = 1e-6


def weights_at(places: Tensor, theta: Tensor) -> Tensor:
    """Interpolation weights for the domains at ``places``, of shape (domains, coordinates).

    This is a spline with the kernel |r| and a linear term. At a domain's own θ, that domain has all the weight. With a
    coordinate for each domain but one it is linear, and along a single coordinate it goes from each domain to the next.
    """
    places, theta = places.double(), theta.double()
    distances = (places - theta).norm(dim=1)
    if (here := distances < _SAME).any():
        return (here / here.sum()).float()
    linear = torch.cat([torch.ones(len(places), 1), places], dim=1)
    corner = torch.zeros(linear.shape[1], linear.shape[1])
    system = torch.cat([torch.cat([torch.cdist(places, places), linear], dim=1), torch.cat([linear.T, corner], dim=1)])
    wanted = torch.cat([distances, torch.ones(1), theta])
    weights: Tensor = torch.linalg.pinv(system, rtol=1e-9, hermitian=True) @ wanted
    return weights[: len(places)].float()


def column_weights(structure: Structure, places: Tensor, theta: Tensor) -> Tensor:
    """(columns, domains). Each module reads only its own coordinates. A column without any has a row of zeros."""
    weights = torch.zeros(len(structure.sizes), len(places))
    for module, coordinates in zip(structure.modules, structure.coordinates(), strict=True):
        if coordinates:
            weights[list(module.columns)] = weights_at(places[:, coordinates], theta[coordinates])
    return weights


def blended(table: Tensor, weights: Tensor) -> Tensor:
    """Mix a table of shape (1 + domains, columns, …), whose first entry is that of all sources together."""
    shares = torch.cat([1 - weights.sum(1, keepdim=True), weights], dim=1)
    return torch.einsum("cd,dc...->c...", shares, table)
