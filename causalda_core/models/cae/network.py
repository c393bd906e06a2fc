"""The autoencoder (equation 2 of the CAE paper), and the linear classifier on its codes.

row → encoder → codes → decoder → reconstructed row
                  └ the codes in the blanket → classifier → label
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

HIDDEN = 128


class CAENetwork(nn.Module):
    """With ``sigmoids``, as in the paper, one follows every layer. Otherwise: ReLUs, tanh codes, a linear output."""

    blanket: Tensor
    """1 for each code that the classifier reads, and else 0."""

    def __init__(
        self, inputs: int, codes: int, layers: int, outputs: int, sigmoids: bool, rng: torch.Generator
    ) -> None:
        super().__init__()
        widths = [inputs, *[max(HIDDEN, codes)] * (layers - 1), codes]
        self.sigmoids = sigmoids
        self.encoder = nn.ModuleList(_layer(a, b, sigmoids, rng) for a, b in pairwise(widths))
        self.decoder = nn.ModuleList(_layer(a, b, sigmoids, rng) for a, b in pairwise(widths[::-1]))
        self.classifier = _layer(codes, outputs, sigmoids, rng)
        self.register_buffer("blanket", torch.ones(codes))

    def encode(self, rows: Tensor, dropout: float = 0.0, rng: torch.Generator | None = None) -> Tensor:
        """(rows, inputs) → (rows, codes). ``dropout`` is the share of the hidden units to drop."""
        *inner, last = self.encoder
        for layer in inner:
            rows = self._activation(layer(rows))
            if dropout:
                rows = rows * (torch.rand(rows.shape, generator=rng) >= dropout) / (1 - dropout)
        return torch.sigmoid(last(rows)) if self.sigmoids else torch.tanh(last(rows))

    def decode(self, codes: Tensor) -> Tensor:
        """(rows, codes) → (rows, inputs)"""
        rows = self.decoder[-1](self.last_hidden(codes))
        return torch.sigmoid(rows) if self.sigmoids else rows

    def last_hidden(self, codes: Tensor) -> Tensor:
        """The activations that the decoder's last layer reads."""
        for layer in list(self.decoder)[:-1]:
            codes = self._activation(layer(codes))
        return codes

    def answer(self, codes: Tensor) -> Tensor:
        """Predict from the codes in the blanket: a logit for each class, or the standardised label."""
        return functional.linear(codes * self.blanket, self.classifier.weight, self.classifier.bias)

    def _activation(self, values: Tensor) -> Tensor:
        return torch.sigmoid(values) if self.sigmoids else torch.relu(values)


def _layer(inputs: int, outputs: int, sigmoids: bool, rng: torch.Generator) -> nn.Linear:
    """A linear layer with weights drawn from ``rng``, by Glorot's rule if sigmoids follow.

    It is built empty, since torch's own initialisation would draw on the global generator.
    """
    layer = nn.Linear(inputs, outputs, device="meta")
    bound = (6 / (inputs + outputs)) ** 0.5 if sigmoids else inputs**-0.5
    layer.weight = nn.Parameter(torch.empty(outputs, inputs).uniform_(-bound, bound, generator=rng))
    layer.bias = nn.Parameter(torch.zeros(outputs))
    return layer
