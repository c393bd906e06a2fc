"""All that a fitted model has learned, in the encoder's form. Domains and columns are given by index."""

import torch
from torch import Tensor, nn

from causalda_core.models import features
from causalda_core.models.generator import Generator
from causalda_core.models.noise import Noise
from causalda_core.models.predictor import Predictor
from causalda_core.models.prior import LabelPrior

_CHUNK_CELLS = 100_000


class Fitted(nn.Module):
    def __init__(self, generator: Generator, prior: LabelPrior, inputs: list[int]) -> None:
        super().__init__()
        self.generator, self.prior, self.noise = generator, prior, Noise(generator.structure)
        self.inputs = inputs
        """The columns that the predictors read."""
        self.predictors: list[Predictor] = []

    @property
    def theta(self) -> Tensor:
        return self.generator.theta()

    @property
    def shares(self) -> Tensor:
        return self.prior.shares

    @torch.no_grad()
    def generate(self, labels: Tensor, noise: Tensor, theta: Tensor) -> Tensor:
        size = chunk_rows(noise)
        pieces = zip(labels.split(size), noise.split(size), strict=True)
        return torch.cat([self.generator.generate(*piece, theta[None])[0] for piece in pieces])

    def slots(self, inputs: Tensor) -> Tensor:
        return features.expand(inputs, [self.generator.structure.sizes[column] for column in self.inputs])


def chunk_rows(values: Tensor) -> int:
    """How many rows to run at once, so that memory stays small however wide the table."""
    return max(32, _CHUNK_CELLS // values.shape[1])
