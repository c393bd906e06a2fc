"""`translate` for images: each keeps its own strokes, and takes on another θ's warp, tone and style."""

import numpy as np
import torch
from torch import Tensor

from causalda_core.models.images.generator import CodeGenerator
from causalda_core.models.images.networks import CODE
from causalda_core.models.optimisation import minimise

_BATCH, _STEPS, _RATE = 256, 25, 0.3
_PULL = 0.002
"""Keeps a code near those of real images."""


def moved_images(
    generator: CodeGenerator, pixels: np.ndarray, labels: Tensor, start: Tensor, end: Tensor
) -> np.ndarray:
    """Move bytes of shape (n, h, w, c), whose classes are ``labels``. The result has floats from 0 to 1.

    An image is taken to the common frame, where its code is found by descent. What the decoder would draw differently
    at the other θ, such as thicker strokes, is added to the real image, which is then shown as that θ shows it.
    """
    views, moved = generator.views_at(torch.stack([start, end])), []
    for first in range(0, len(pixels), _BATCH):
        images = torch.from_numpy(pixels[first : first + _BATCH].copy()).movedim(-1, 1) / 255
        common = views.undo(images, torch.zeros(len(images), dtype=torch.long))
        restyled = _restyled(generator, common, labels[first : first + _BATCH], start, end)
        moved.append(views.show(restyled, 1).movedim(1, -1))
    return torch.cat(moved).numpy()


def _restyled(generator: CodeGenerator, common: Tensor, labels: Tensor, start: Tensor, end: Tensor) -> Tensor:
    codes = torch.zeros(len(common), CODE, requires_grad=True)

    def drawn(theta: Tensor) -> Tensor:
        return generator.from_codes(labels, codes, theta.expand(len(labels), -1))

    def loss(step: int) -> tuple[Tensor, dict[str, float]]:
        return (drawn(start) - common).square().flatten(1).mean(1).sum() + _PULL * codes.square().mean(1).sum(), {}

    minimise(loss, [codes], _STEPS, _RATE)
    with torch.no_grad():
        return (common + drawn(end) - drawn(start)).clamp(0, 1)
