"""The autoencoder (equation 2 of the CAE paper), and the classifier on its codes."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

HIDDEN = 128


class Network(nn.Module):
    """The paper's has a sigmoid after every layer. The default has ReLUs, codes in ±1 and a linear output."""

    blanket: Tensor
    """1 for each code that the classifier reads, and else 0."""

    def __init__(self, slots: int, codes: int, layers: int, outputs: int, paper: bool, rng: torch.Generator) -> None:
        super().__init__()
        widths = [slots, *[max(HIDDEN, codes)] * (layers - 1), codes]
        self.paper = paper
        self.encoder = nn.ModuleList(_layer(a, b, paper, rng) for a, b in pairwise(widths))
        self.decoder = nn.ModuleList(_layer(a, b, paper, rng) for a, b in pairwise(widths[::-1]))
        self.classifier = _layer(codes, outputs, paper, rng)
        self.register_buffer("blanket", torch.ones(codes))

    def encode(self, rows: Tensor, dropout: float = 0.0, rng: torch.Generator | None = None) -> Tensor:
        *inner, last = self.encoder
        for layer in inner:
            rows = self._bend(layer(rows))
            if dropout:
                rows = rows * (torch.rand(rows.shape, generator=rng) >= dropout) / (1 - dropout)
        return torch.sigmoid(last(rows)) if self.paper else torch.tanh(last(rows))

    def decode(self, codes: Tensor) -> Tensor:
        rows = self.decoder[-1](self.unfold(codes))
        return torch.sigmoid(rows) if self.paper else rows

    def unfold(self, codes: Tensor) -> Tensor:
        """What the decoder's last layer reads."""
        for layer in list(self.decoder)[:-1]:
            codes = self._bend(layer(codes))
        return codes

    def answer(self, codes: Tensor) -> Tensor:
        """Logits, or the standardised label."""
        return functional.linear(codes * self.blanket, self.classifier.weight, self.classifier.bias)

    def _bend(self, values: Tensor) -> Tensor:
        return torch.sigmoid(values) if self.paper else torch.relu(values)


def _layer(inputs: int, outputs: int, paper: bool, rng: torch.Generator) -> nn.Linear:
    """Glorot's start suits sigmoids. Built empty, since torch's own start draws on the global generator."""
    layer = nn.Linear(inputs, outputs, device="meta")
    reach = (6 / (inputs + outputs)) ** 0.5 if paper else inputs**-0.5
    layer.weight = nn.Parameter(torch.empty(outputs, inputs).uniform_(-reach, reach, generator=rng))
    layer.bias = nn.Parameter(torch.zeros(outputs))
    return layer
