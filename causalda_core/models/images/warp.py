"""Affine warps and changes of tone: those between domains (`Views`), and small random ones (`augment`).

A warp is given by its logarithm L, of shape (2, 3): it moves the point p of an image to expm(L) p. So half of L is
half of the way, whether L turns, scales, shears or shifts. Points are measured from the image's centre, in halves
of its longer side.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

_LEAST_RANGE = 0.03
"""A channel whose range is about this small holds no usable picture."""
_WARP = torch.tensor([[0.12, 0.14, 0.08], [0.08, 0.08, 0.08]])
"""In augmentation, the standard deviation of each entry of the affine matrix."""
_TURN = 0.1
"""Likewise, that of the rotation, in radians."""


def matrices(logs: Tensor) -> Tensor:
    """The warps' matrices expm(L), in homogeneous coordinates: (n, 2, 3) → (n, 3, 3)."""
    return torch.linalg.matrix_exp(functional.pad(logs, (0, 0, 0, 1)))


def resample(images: Tensor, transforms: Tensor, fill: Tensor | float = 0.0, mode: str = "bicubic") -> Tensor:
    """Warp images: the pixel at p takes its value from the point T p, or ``fill`` if that lies outside the image.

    ``transforms`` holds the matrices T. Its shape is (n, 3, 3), or (1, 3, 3) for all images alike.
    """
    height, width = images.shape[2:]
    halves = torch.tensor([width, height]) / max(width, height)
    ys, xs = torch.meshgrid(_centres(height) * halves[1], _centres(width) * halves[0], indexing="ij")
    points = torch.stack([xs, ys, torch.ones_like(xs)], dim=2).view(-1, 3)
    grid = (points @ (transforms[:, :2].mT / halves)).view(-1, height, width, 2)
    # As channels of one image, all share the work of finding their pixels.
    stacked = (images - fill).reshape(len(grid), -1, height, width)
    return functional.grid_sample(stacked, grid, mode, align_corners=False).view(images.shape) + fill


def _centres(pixels: int) -> Tensor:
    """The positions of the pixels' centres along one side, which runs from −1 to 1."""
    return (2 * torch.arange(pixels) + 1) / pixels - 1


class Views(nn.Module):
    """For each domain, the warp and the tone that turn an image in the common frame into one of that domain.

    A row of ``table`` holds the six entries of a warp's logarithm, and then three numbers for each channel: *low* and
    *high*, the values at which the common frame's 0 and 1 appear, and the background in the common frame.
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
        """The warps' logarithms, of shape (domains, 2, 3). Writing to them changes ``table``."""
        return self.table[:, :6].view(-1, 2, 3)

    def tones(self, domain: Tensor) -> tuple[Tensor, ...]:
        """Low, high and background, each of shape (n, c, 1, 1)."""
        return self.table[domain, 6:, None, None].chunk(3, dim=1)

    def show(self, common: Tensor, domain: int) -> Tensor:
        """Take images from the common frame to one domain."""
        low, high, fill = self.tones(torch.tensor([domain]))
        warped = resample(common, matrices(-self.logs[domain, None]), fill).clamp(0, 1)
        return (low + (high - low) * warped).clamp(0, 1)

    def undo(self, images: Tensor, domain: Tensor) -> Tensor:
        """Take each image from its own domain to the common frame."""
        fill = self.tones(domain)[2]
        return resample(self.undo_tone(images, domain), matrices(self.logs)[domain], fill).clamp(0, 1)

    def undo_tone(self, images: Tensor, domain: Tensor) -> Tensor:
        """Undo the tone but not the warp. A channel that a tint has all but removed is filled in from the others."""
        low, high, _ = self.tones(domain)
        above, span = (images - low) * torch.where(high < low, -1, 1), (high - low).abs()
        grey = above.sum(1, keepdim=True) / span.sum(1, keepdim=True).clamp_min(1e-3)
        return ((above + _LEAST_RANGE * grey) / (span + _LEAST_RANGE)).clamp(0, 1)


def augment(images: Tensor, fill: Tensor, rng: torch.Generator) -> Tensor:
    """Warp, blur and brighten each image a little, at random. The strength varies, so some hardly change."""
    count = len(images)

    def normal(*shape: int) -> Tensor:
        return torch.randn(count, *shape, generator=rng).clamp(-2, 2) * strength.view(-1, *[1] * len(shape))

    strength = (1.5 * torch.rand(count, generator=rng)).clamp_max(1.2)
    turn = _TURN * normal(1, 1) * torch.tensor([[0.0, -1, 0], [1, 0, 0]])
    transforms = torch.eye(3) + functional.pad(_WARP * normal(2, 3) + turn, (0, 0, 0, 1))
    images = resample(images, transforms, fill, "bilinear")
    blurred = functional.avg_pool2d(functional.pad(images, (1, 1, 1, 1), mode="replicate"), 3, 1)
    images = torch.lerp(images, blurred, 0.5 * normal(1, 1, 1)).clamp(1e-4, 1)
    return images ** (0.35 * normal(1, 1, 1)).exp()
