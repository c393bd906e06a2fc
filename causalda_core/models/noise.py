"""The generator's noise E: Gaussian, independent between modules and correlated within each."""

import numpy as np
import torch
from sklearn.covariance import ledoit_wolf_shrinkage
from torch import Tensor, nn

from causalda_core.models.structure import Structure

_MOST_FACTORS = 32


class Noise(nn.Module):
    """E = loadings · (the module's factors) + the column's own noise, with variance 1 in each column."""

    loadings: Tensor

    def __init__(self, structure: Structure) -> None:
        super().__init__()
        self.groups = [list(module.columns) for module in structure.modules if len(module.columns) > 1]
        factors = min(_MOST_FACTORS, max(map(len, self.groups), default=0))
        self.register_buffer("loadings", torch.zeros(len(structure.sizes), factors))

    def fit(self, noise: Tensor) -> None:
        """Take each module's correlations from the noise behind real rows, shrunk where rows are few."""
        for group in self.groups:
            scores = noise[:, group].clamp(-3, 3).double()
            scores = (scores - scores.mean(0)) / scores.std(0).clamp_min(1e-6)
            kept = 1 - float(np.clip(ledoit_wolf_shrinkage(scores.numpy()), 0, 1))
            _, strengths, directions = torch.linalg.svd(scores / len(scores) ** 0.5, full_matrices=False)
            loadings = (directions.T * strengths)[:, : self.loadings.shape[1]] * kept**0.5
            self.loadings[group, : loadings.shape[1]] = loadings.float()

    def draw(self, rows: int, rng: torch.Generator) -> Tensor:
        own = (1 - self.loadings.square().sum(1)).clamp_min(0).sqrt()
        noise = torch.randn(rows, len(own), generator=rng) * own
        for group in self.groups:
            factors = torch.randn(rows, self.loadings.shape[1], generator=rng)
            noise[:, group] += factors @ self.loadings[group].T
        return noise
