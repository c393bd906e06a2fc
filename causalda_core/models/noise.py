"""The generator's noise E: Gaussian, independent between modules and correlated within each."""

import numpy as np
import torch
from sklearn.covariance import ledoit_wolf_shrinkage
from torch import Tensor, nn

from causalda_core.models.structure import Structure

_MOST_FACTORS = 32
_LEAST_RELIABILITY = 0.4


class Noise(nn.Module):
    """E = loadings · (the module's factors) + the column's own noise, with variance 1 in each column."""

    loadings: Tensor

    def __init__(self, structure: Structure) -> None:
        super().__init__()
        self.groups = [list(module.columns) for module in structure.modules if len(module.columns) > 1]
        factors = min(_MOST_FACTORS, max(map(len, self.groups), default=0))
        self.register_buffer("loadings", torch.zeros(len(structure.sizes), factors))

    def fit(self, noise: Tensor, again: Tensor) -> None:
        """Take each module's correlations from the noise behind real rows, shrunk where rows are few.

        The noise behind a category or a gap is partly a guess, which weakens its correlations. ``again`` is
        a second guess for the same rows, and how well the two agree says by how much.
        """
        for group in self.groups:
            scores, second = _standardised(noise[:, group]), _standardised(again[:, group])
            reliability = (scores * second).mean(0).clamp_min(_LEAST_RELIABILITY)
            kept = 1 - float(np.clip(ledoit_wolf_shrinkage(scores.numpy()), 0, 1))
            correlations = (scores / reliability).T @ (scores / reliability) / len(scores)
            strengths, directions = torch.linalg.eigh(correlations.clamp(-1, 1).fill_diagonal_(1))
            loadings = (directions * strengths.clamp_min(0).sqrt())[:, -self.loadings.shape[1] :]
            loadings *= kept**0.5 / loadings.norm(dim=1, keepdim=True).clamp_min(1)
            self.loadings[group, : loadings.shape[1]] = loadings.float()

    def draw(self, rows: int, rng: torch.Generator) -> Tensor:
        own = (1 - self.loadings.square().sum(1)).clamp_min(0).sqrt()
        noise = torch.randn(rows, len(own), generator=rng) * own
        for group in self.groups:
            factors = torch.randn(rows, self.loadings.shape[1], generator=rng)
            noise[:, group] += factors @ self.loadings[group].T
        return noise


def _standardised(noise: Tensor) -> Tensor:
    scores = noise.clamp(-3, 3).double()
    return (scores - scores.mean(0)) / scores.std(0, correction=0).clamp_min(1e-6)
