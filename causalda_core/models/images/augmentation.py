"""Small random changes to an image that leave its class alone."""

import torch
from torch import Tensor
from torch.nn import functional

from causalda_core.models.images.warp import resample

_WARP = torch.tensor([[0.12, 0.14, 0.08], [0.08, 0.08, 0.08]])
"""The spread of each entry of the affine matrix."""
_TURN = 0.1


def augment(images: Tensor, fill: Tensor, rng: torch.Generator) -> Tensor:
    """Warp, blur and brighten each image. The strength varies, so some stay nearly as they are."""
    count = len(images)

    def normal(*shape: int) -> Tensor:
        return torch.randn(count, *shape, generator=rng).clamp(-2, 2) * strength.view(-1, *[1] * len(shape))

    strength = (1.5 * torch.rand(count, generator=rng)).clamp_max(1.2)
    turn = _TURN * normal(1, 1) * torch.tensor([[0.0, -1, 0], [1, 0, 0]])
    reads = torch.eye(3) + functional.pad(_WARP * normal(2, 3) + turn, (0, 0, 0, 1))
    images = resample(images, reads, fill, "bilinear")
    blurred = functional.avg_pool2d(functional.pad(images, (1, 1, 1, 1), mode="replicate"), 3, 1)
    images = torch.lerp(images, blurred, 0.5 * normal(1, 1, 1)).clamp(1e-4, 1)
    return images ** (0.35 * normal(1, 1, 1)).exp()
