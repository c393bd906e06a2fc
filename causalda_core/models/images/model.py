"""All that a fitted image model has learned. Domains and classes are given by index."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from causalda_core.models.correcting.learned import Learned
from causalda_core.models.images.dcgan import DCGenerator
from causalda_core.models.images.generator import CodeGenerator, GeneratorNetwork
from causalda_core.models.images.networks import Shape
from causalda_core.models.images.predictor import ImagePredictor
from causalda_core.models.images.warp import Views

_GENERATORS = {"default": CodeGenerator, "paper": DCGenerator}


class ImageModel(nn.Module):
    """The generator and the predictor. ``preset`` names the kind of generator, as a model file does."""

    shares: Tensor
    """Each class's share in each domain, and in a last row that of the sources together."""
    learned: Mapping[int, Learned] = {}
    """For each target whose labels came after training, the correction that they make to its prediction."""

    def __init__(
        self, preset: str, shape: Shape, classes: int, domains: int, theta_dim: int, rng: torch.Generator
    ) -> None:
        super().__init__()
        self.layout = {"preset": preset, "shape": shape, "classes": classes, "domains": domains, "theta_dim": theta_dim}
        """The arguments that build these networks again."""
        self.generator: GeneratorNetwork = _GENERATORS[preset](shape, classes, domains, theta_dim, rng).eval()
        self.predictor = ImagePredictor(shape, classes, Views.plain(domains, shape[0]), rng)
        self.register_buffer("shares", torch.full((domains + 1, classes), 1 / classes))

    @property
    def theta(self) -> Tensor:
        return self.generator.theta

    def sample(
        self, count: int, theta: Tensor, shares: Tensor, labels: Tensor | None, rng: torch.Generator
    ) -> tuple[np.ndarray, Tensor]:
        """Generate images of shape (n, h, w, c) at one θ, and return them with their classes.

        The classes are ``labels``, or else are drawn by ``shares``. The noise is drawn first, so it is the same at any
        θ and under any shares.
        """
        noise = self.generator.noise(count, rng)
        if labels is None:
            labels = torch.multinomial(shares, count, True, generator=rng)
        return channels_last(self.generator.generate(labels.long(), noise, theta)), labels


def channels_last(images: Tensor) -> np.ndarray:
    """(…, c, h, w) → an array of shape (…, h, w, c)"""
    return images.movedim(-3, -1).contiguous().numpy()
