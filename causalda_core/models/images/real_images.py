"""The real images of a fit, kept as bytes and handed out in batches."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from causalda_core.data.images import ImageData

UNLABELLED = -1


def as_tensor(pixels: np.ndarray) -> Tensor:
    """Bytes of shape (n, h, w, c) → floats of shape (n, c, h, w)"""
    return torch.from_numpy(pixels.transpose(0, 3, 1, 2).astype(np.float32, order="C")) / 255


def pick(rows: Tensor, count: int, rng: torch.Generator) -> Tensor:
    """Draw ``count`` of the rows, with replacement."""
    return rows[torch.randint(len(rows), (count,), generator=rng)]


def at_most(rows: Tensor, count: int, rng: torch.Generator) -> Tensor:
    """Draw up to ``count`` of the rows, without replacement."""
    return rows[torch.randperm(len(rows), generator=rng)[:count]]


@dataclass(frozen=True)
class RealImages:
    """Images as bytes of shape (n, h, w, c). Indexing by rows gives them as floats of shape (rows, c, h, w)."""

    pixels: np.ndarray
    labels: Tensor
    """Each image's class, or `UNLABELLED`."""
    domain: Tensor
    classes: int
    is_target: Tensor
    """For each domain, whether it is a target."""

    @classmethod
    def of(cls, data: ImageData) -> "RealImages":
        table = data.table
        labels = torch.from_numpy(np.nan_to_num(table.values[:, -1], nan=UNLABELLED)).long()
        domain, is_target = torch.from_numpy(table.domain).long(), torch.from_numpy(table.is_target)
        return cls(data.pixels, labels, domain, table.encoder.columns[-1].size, is_target)

    @property
    def shape(self) -> tuple[int, int, int]:
        """(c, h, w)"""
        _, height, width, channels = self.pixels.shape
        return channels, height, width

    @property
    def domains(self) -> int:
        return len(self.is_target)

    def __getitem__(self, rows: Tensor) -> Tensor:
        return as_tensor(self.pixels[rows.numpy()])

    def by_domain(self, chosen: Tensor | None = None) -> list[Tensor]:
        """The rows of each domain, or those of them that the mask ``chosen`` marks."""
        masks = [self.domain == domain for domain in range(self.domains)]
        return [(mask if chosen is None else mask & chosen).nonzero()[:, 0] for mask in masks]

    def sampler(self, chosen: Tensor, weights: Tensor | None = None) -> "RowSampler":
        """A sampler of the ``chosen`` rows, in which no large domain drowns a small one. ``weights`` is by domain."""
        rows = chosen.nonzero()[:, 0]
        sizes = torch.bincount(self.domain[rows], minlength=self.domains).clamp_min(1)
        shares = sizes.clamp_max(_IMAGES_FOR_FULL_WEIGHT) * (1.0 if weights is None else weights)
        return RowSampler(rows, (shares / sizes)[self.domain[rows]].double().cumsum(0))


_IMAGES_FOR_FULL_WEIGHT = 1000
"""Domains with at least this many images are drawn equally often."""


@dataclass(frozen=True)
class RowSampler:
    """Draws rows with replacement, each in proportion to its weight."""

    rows: Tensor
    cumulative_weights: Tensor

    def draw(self, count: int, rng: torch.Generator) -> Tensor:
        places = torch.rand(count, generator=rng, dtype=torch.float64) * self.cumulative_weights[-1]
        return self.rows[torch.searchsorted(self.cumulative_weights, places)]
