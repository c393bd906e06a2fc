"""Affine warps, and the change of tone that goes with them.

A warp is given by its logarithm L, of shape (2, 3): it moves the point p of an image to expm(L) p. So half of L is
half of the way, whether L turns, scales, shears or shifts. Points are measured from the image's centre, in halves
of its longer side.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

_FAINT = 0.03
"""A channel whose range is about this small says nothing by itself."""


def matrices(logs: Tensor) -> Tensor:
    """(n, 2, 3) → (n, 3, 3)"""
    return torch.linalg.matrix_exp(functional.pad(logs, (0, 0, 0, 1)))


def resample(images: Tensor, reads: Tensor, fill: Tensor | float = 0.0, mode: str = "bicubic") -> Tensor:
    """Each pixel p takes its value from the point ``reads`` p. Past the edge lies ``fill``.

    ``reads`` has the shape (n, 3, 3), or (1, 3, 3) for all images alike.
    """
    height, width = images.shape[2:]
    halves = torch.tensor([width, height]) / max(width, height)
    ys, xs = torch.meshgrid(_centres(height) * halves[1], _centres(width) * halves[0], indexing="ij")
    points = torch.stack([xs, ys, torch.ones_like(xs)], dim=2).view(-1, 3)
    grid = (points @ (reads[:, :2].mT / halves)).view(-1, height, width, 2)
    # As channels of one image, all share the work of finding their pixels.
    stacked = (images - fill).reshape(len(grid), -1, height, width)
    return functional.grid_sample(stacked, grid, mode, align_corners=False).view(images.shape) + fill


def _centres(pixels: int) -> Tensor:
    return (2 * torch.arange(pixels) + 1) / pixels - 1


class Views(nn.Module):
    """How each of several domains shows the *common frame*, in which their images look most alike.

    A row of ``table`` holds a warp's logarithm, and three numbers for each channel: the values at which the
    common frame's 0 and 1 appear, and the background in the common frame.
    """

    table: Tensor

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self.register_buffer("table", table)

    @classmethod
    def plain(cls, domains: int, channels: int) -> "Views":
        """Views that leave every image as it is."""
        row = torch.cat([torch.zeros(6), torch.tensor([0.0, 1.0, 0.0]).repeat_interleave(channels)])
        return cls(row.repeat(domains, 1))

    @property
    def logs(self) -> Tensor:
        return self.table[:, :6].view(-1, 2, 3)

    def tones(self, domain: Tensor) -> tuple[Tensor, ...]:
        """Low, high and background, each of shape (n, c, 1, 1)."""
        return self.table[domain, 6:, None, None].chunk(3, dim=1)

    def show(self, common: Tensor, domain: int) -> Tensor:
        """From the common frame to one domain."""
        low, high, fill = self.tones(torch.tensor([domain]))
        warped = resample(common, matrices(-self.logs[domain, None]), fill).clamp(0, 1)
        return (low + (high - low) * warped).clamp(0, 1)

    def undo(self, images: Tensor, domain: Tensor) -> Tensor:
        """From each image's domain to the common frame."""
        fill = self.tones(domain)[2]
        return resample(self.untoned(images, domain), matrices(self.logs)[domain], fill).clamp(0, 1)

    def untoned(self, images: Tensor, domain: Tensor) -> Tensor:
        """A channel that a tint has all but removed borrows from the others."""
        low, high, _ = self.tones(domain)
        above, span = (images - low) * torch.where(high < low, -1, 1), (high - low).abs()
        grey = above.sum(1, keepdim=True) / span.sum(1, keepdim=True).clamp_min(1e-3)
        return ((above + _FAINT * grey) / (span + _FAINT)).clamp(0, 1)
