"""Adding a domain to a fitted model of images. No network is trained, since both work in the common frame.

1. Generate images in the common frame. They stand in for the sources', which the model does not keep.
2. Align the new images with those, which gives the new domain's view.
3. Find the θ that best matches that view and the images' appearance.
4. Count the classes, from the predictions.
"""

import copy

import numpy as np
import torch
from torch import Tensor

from causalda_core.models.images import alignment
from causalda_core.models.images.model import ImageModel, channels_last
from causalda_core.models.images.real_images import UNLABELLED, RealImages, as_tensor, at_most
from causalda_core.models.images.theta import appearance, linear_fit
from causalda_core.models.images.warp import Views

_STAND_INS = 1000
_MOST_IMAGES = 3000


@torch.no_grad()
def with_domain(old: ImageModel, pixels: np.ndarray, rng: torch.Generator) -> ImageModel:
    """A copy of the model with one more domain, given its images as bytes."""
    rows = at_most(torch.arange(len(pixels)), _MOST_IMAGES, rng)
    pixels, labels, generator = pixels[rows.numpy()], torch.full((len(rows),), UNLABELLED), old.generator
    classes = torch.multinomial(old.shares[-1], _STAND_INS, True, generator=rng)
    noise = generator.noise(_STAND_INS, rng)

    def common(theta: Tensor, count: int) -> Tensor:
        return generator.common(classes[:count], noise[:count], theta.expand(count, -1))

    stand_ins = (255 * channels_last(common(0 * old.theta[0], _STAND_INS))).round().astype(np.uint8)
    domain = torch.repeat_interleave(torch.tensor([_STAND_INS, len(pixels)]))
    is_target = torch.tensor([False, True])
    both = RealImages(
        np.vstack([stand_ins, pixels]), torch.cat([classes, labels]), domain, old.shares.shape[1], is_target
    )
    view = Views(alignment.align(both, rng, lambda: True, anchor=0).table[1:])

    # Regress the known domains' views and appearances on θ, and solve for the θ that best gives the new domain's.
    first_view = torch.zeros(len(pixels), dtype=torch.long)
    new_appearance = appearance(view.undo(as_tensor(pixels), first_view) - view.tones(first_view)[2])
    backgrounds = old.predictor.views.tones(torch.arange(len(old.theta)))[2]
    appearances = torch.stack(
        [appearance(common(theta, 300) - fill) for theta, fill in zip(old.theta, backgrounds, strict=True)]
    )
    scale = appearances.mean(0).norm().clamp_min(1e-6)
    line = linear_fit(old.theta, torch.cat([old.predictor.views.table, appearances / scale], dim=1))
    theta = (torch.cat([view.table[0], new_appearance / scale]) - line[0]) @ torch.linalg.pinv(line[1:], rtol=1e-3)

    fitted, index = copy.deepcopy(old), len(old.theta)
    fitted.layout = old.layout | {"domains": index + 1}
    fitted.generator.theta = torch.cat([old.theta, theta[None]])
    fitted.predictor.views = Views(torch.cat([old.predictor.views.table, view.table]))
    guesses = fitted.predictor(pixels, first_view + index).argmax(1)
    shares = guesses.bincount(minlength=both.classes) / len(guesses)
    fitted.shares = torch.cat([old.shares[:-1], shares[None], old.shares[-1:]])
    return fitted
