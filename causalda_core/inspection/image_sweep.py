"""A sheet of images, with its classes and noise held fixed, as θ moves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch

from causalda_core.inspection.interpolation import between
from causalda_core.models.images.model import channels_last
from causalda_core.models.protocols import ImageGenerator
from causalda_core.stats.threads import one_thread

COLUMNS, STYLES = 10, 3


@dataclass(frozen=True)
class Sheet:
    """A grid of generated images: classes across, and *styles* (draws of noise) down. Few classes repeat across."""

    model: ImageGenerator
    classes: Sequence[Any]
    seed: int

    @property
    def columns(self) -> list[Any]:
        return [name for name in self.classes[:COLUMNS] for _ in range(max(1, COLUMNS // len(self.classes)))]

    @property
    def labels(self) -> list[Any]:
        return self.columns * STYLES

    def at(self, theta: pd.Series) -> np.ndarray:
        """The sheet at a θ, as floats of shape (styles, columns, h, w, c)."""
        images = self.model.sample(len(self.labels), theta=theta, y=self.labels, random_state=self.seed)[0]
        return images.reshape(STYLES, len(self.columns), *images.shape[1:3], -1)

    def along(self, first: Any, second: Any, positions: np.ndarray) -> np.ndarray:
        """A sheet for each position on the line from one domain to another."""
        return np.stack([self.at(between(self.model, first, second, at)) for at in positions])

    def in_the_common_frame(self, thetas: np.ndarray) -> np.ndarray:
        """The same images before θ's warp and tone, of shape (thetas, styles × columns, h, w, c)."""
        generator, classes = self.model.image_networks_.generator, self.model.schema_.label.categories or ()
        labels = torch.tensor([classes.index(label) for label in self.labels])
        noise = generator.noise(len(labels), torch.Generator().manual_seed(self.seed))
        with one_thread():
            points = torch.tensor(thetas, dtype=torch.float32)[:, None].expand(-1, len(labels), -1)
            return channels_last(torch.stack([generator.common(labels, noise, theta) for theta in points]))

    @property
    def view_line(self) -> np.ndarray:
        """The matrix that maps [1, θ] to the logarithm of the warp, and to each channel's low, high and background."""
        return self.model.image_networks_.generator.view_line.double().numpy()

    @property
    def tint_lines(self) -> list[np.ndarray | None]:
        """For low and for high, the matrix that maps [1, θ] to a hue, chroma and value, if it follows one."""
        lines = self.model.image_networks_.generator.tint_lines.double().numpy()
        return [line if line.any() else None for line in lines]
