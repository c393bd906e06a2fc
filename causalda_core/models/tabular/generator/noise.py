"""The distribution of the generator's noise E: correlated within a module or by a hidden cause, and else independent.

In training it is Gaussian. For sampling, it becomes a Gaussian copula that is fitted to the noise behind real rows:
their correlations, and each column's own distribution, or *shape*. The shape holds what a mechanism's few straight
pieces cannot, such as several peaks or a sharp end.
"""

from collections.abc import Iterable

import numpy as np
import torch
from sklearn.covariance import ledoit_wolf_shrinkage
from torch import Tensor, nn

from causalda_core.models.tabular.generator.structure import Structure

_MOST_FACTORS = 32
_LEAST_RELIABILITY = 0.4
_RIDGE = 0.02
_QUANTILES = 128
_ROWS_FOR_A_SHAPE = 60
_MOST_SHAPED_CELLS = 1000


class Noise(nn.Module):
    """A factor model: E = loadings · (the module's factors) + the column's own noise, with variance 1."""

    loadings: Tensor
    shapes: Tensor
    """The shapes as quantiles: (1 or classes, columns, quantiles). NaN leaves a column Gaussian."""

    def __init__(self, structure: Structure) -> None:
        super().__init__()
        self.structure = structure
        self.groups = [] if structure.perceptron else structure.noise_groups()
        factors = min(_MOST_FACTORS, max(map(len, self.groups), default=0))
        self.register_buffer("loadings", torch.zeros(structure.noise_width, factors))
        self.register_buffer("shapes", torch.zeros(0, structure.noise_width, _QUANTILES))

    def fit(self, noise: Tensor, second_draw: Tensor) -> None:
        """Fit the loadings to each module's correlations in abducted noise, with Ledoit and Wolf's shrinkage.

        The noise behind a category or a missing value is partly drawn at random, which weakens its correlations.
        ``second_draw`` is another abduction of the same rows, and the agreement of the two says how much to correct.
        """
        for group in self.groups:
            scores, second = _standardised(noise[:, group]), _standardised(second_draw[:, group])
            reliability = (scores * second).mean(0).clamp_min(_LEAST_RELIABILITY)
            kept = 1 - float(np.clip(ledoit_wolf_shrinkage(scores.numpy()), 0, 1))
            correlations = (scores / reliability).T @ (scores / reliability) / len(scores)
            correlations *= torch.from_numpy(self.structure.may_correlate(group))
            strengths, directions = torch.linalg.eigh(correlations.clamp(-1, 1).fill_diagonal_(1))
            loadings = (directions * strengths.clamp_min(0).sqrt())[:, -self.loadings.shape[1] :]
            loadings *= kept**0.5 / loadings.norm(dim=1, keepdim=True).clamp_min(1)
            self.loadings[group, : loadings.shape[1]] = loadings.float()

    def redrawn(self, noise: Tensor, other_draws: Iterable[Tensor], rng: torch.Generator) -> Tensor:
        """Abducted noise whose random parts agree with the rest of their row, as the fitted correlations have it.

        Each of the other abductions proposes new values, column by column, and a Metropolis step takes or leaves them.
        """
        noise, excess = noise.clone(), {}
        for number, group in enumerate(self.groups):
            correlations = (self.loadings[group] @ self.loadings[group].T).fill_diagonal_(1 + _RIDGE) / (1 + _RIDGE)
            excess[number] = torch.linalg.inv(correlations) - torch.eye(len(group))
        for draw in other_draws if self.groups else ():
            for number, group in enumerate(self.groups):
                for place in (draw[:, group] != noise[:, group]).any(0).nonzero()[:, 0].tolist():
                    column, precision = group[place], excess[number][place]
                    step = draw[:, column].clamp(-3, 3) - noise[:, column].clamp(-3, 3)
                    log_ratio = -step * (noise[:, group].clamp(-3, 3) @ precision + step * precision[place] / 2)
                    taken = torch.rand(len(noise), generator=rng).log() < log_ratio
                    noise[taken, column] = draw[taken, column]
        return noise

    def fit_shapes(self, noise: Tensor, labels: Tensor) -> None:
        """Fit each numeric column's shape to abducted noise, which has NaN at the missing values.

        If the label is a root, each class that has enough rows gets its own shapes, in the modules that read it.
        """
        sizes = self.structure.sizes
        shaped = torch.tensor([size == 0 for size in sizes[:-1]] + [False])
        pooled = _quantiles(noise).where(shaped[:, None], torch.nan)
        by_class = self.structure.label_is_root and 0 < sizes[-1] * len(sizes) <= _MOST_SHAPED_CELLS
        of_class = [_quantiles(noise[labels == code]) for code in range(sizes[-1] if by_class else 0)]
        children = self.structure.children_of_label()
        own = shaped & torch.tensor([column in children for column in range(len(sizes))])
        self.shapes = torch.stack(
            [shape.where(shape.isfinite() & own[:, None], pooled) for shape in of_class] or [pooled]
        )

    def shaped(self, noise: Tensor, labels: Tensor) -> Tensor:
        """Transform Gaussian noise to the fitted shapes, quantile by quantile."""
        if not len(self.shapes):
            return noise
        places = (torch.special.ndtr(noise) * _QUANTILES - 0.5).clamp(0, _QUANTILES - 1)
        below = places.long().clamp_max(_QUANTILES - 2)
        group = labels.long()[:, None] if len(self.shapes) > 1 else 0
        column = torch.arange(noise.shape[1])
        reshaped = self.shapes[group, column, below].lerp(self.shapes[group, column, below + 1], places - below)
        return reshaped.where(reshaped.isfinite(), noise)

    def scores_of(self, noise: Tensor, labels: Tensor) -> Tensor:
        """The inverse of `shaped`: each value's normal score, by its rank among the rows that share its shape."""
        scores = noise.clone()
        for rows in (labels == code for code in labels.unique()) if len(self.shapes) > 1 else [labels.isfinite()]:
            shaped = self.shapes[int(labels[rows][0]) if len(self.shapes) > 1 else 0, :, 0].isfinite()
            ranks = noise[rows].argsort(dim=0, stable=True).argsort(dim=0)
            scores[rows] = torch.special.ndtri((ranks + 0.5) / len(ranks)).where(shaped, noise[rows])
        return scores

    def draw(self, rows: int, rng: torch.Generator) -> Tensor:
        """Draw correlated Gaussian noise: (rows, columns)."""
        own = (1 - self.loadings.square().sum(1)).clamp_min(0).sqrt()
        noise = torch.randn(rows, len(own), generator=rng) * own
        for group in self.groups:
            factors = torch.randn(rows, self.loadings.shape[1], generator=rng)
            noise[:, group] += factors @ self.loadings[group].T
        return noise


def _quantiles(noise: Tensor) -> Tensor:
    """Each column's quantiles (columns, quantiles), or NaN if it has too few values."""
    counts = noise.isfinite().sum(0)[:, None]
    ordered = nn.functional.pad(noise.T, (0, 1), value=torch.nan).sort(dim=1).values
    ranks = ((torch.arange(_QUANTILES) + 0.5) / _QUANTILES * counts).long()
    return ordered.gather(1, ranks).where(counts >= _ROWS_FOR_A_SHAPE, torch.nan)


def _standardised(noise: Tensor) -> Tensor:
    scores = noise.clamp(-3, 3).double()
    return (scores - scores.mean(0)) / scores.std(0, correction=0).clamp_min(1e-6)
