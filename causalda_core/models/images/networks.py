"""The convolutional networks. Their layouts are part of the model format."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

Shape = tuple[int, int, int]
"""(c, h, w)"""
AnyNetwork = TypeVar("AnyNetwork", bound=nn.Module)

CODE = 20
"""The number of dimensions of an image's code."""
_HIDDEN = 192


def seeded(build: Callable[[], AnyNetwork], rng: torch.Generator) -> AnyNetwork:
    """Build a network with weights from ``rng``. torch's layers would draw on the global generator."""
    with torch.device("meta"):
        network = build()
    network.to_empty(device="cpu")
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.reset_parameters()
        elif isinstance(layer, nn.Linear | nn.Conv2d | nn.ConvTranspose2d):
            nn.init.kaiming_uniform_(layer.weight, a=1.5, generator=rng)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)
    return network


def halvings(shape: Shape, to: int) -> int:
    """How often the longer side must be halved to reach ``to`` pixels or fewer; at least once."""
    return max(1, math.ceil(math.log2(max(shape[1:]) / to)))


def halved(shape: Shape, times: int) -> tuple[int, int]:
    """The height and the width after halving both so many times."""
    return math.ceil(shape[1] / 2**times), math.ceil(shape[2] / 2**times)


def _channels_last(images: Tensor) -> Tensor:
    """The same images, in the memory layout in which convolutions are fastest on a CPU."""
    return images.contiguous(memory_format=torch.channels_last)


class Decoder(nn.Module):
    """Class, code and θ → an image in the common frame, as logits."""

    def __init__(self, shape: Shape, classes: int, theta_dim: int) -> None:
        super().__init__()
        self.shape, self.classes = shape, classes
        times = halvings(shape, 8)
        self.start = halved(shape, times)
        widths = [32, 24, 12][:times]
        self.dense = nn.Sequential(
            nn.Linear(CODE + classes, _HIDDEN),
            nn.SiLU(),
            nn.Linear(_HIDDEN, _HIDDEN),
            nn.SiLU(),
            nn.Linear(_HIDDEN, widths[0] * math.prod(self.start)),
        )
        self.doublings = nn.ModuleList(nn.ConvTranspose2d(a, b, 4, 2, 1) for a, b in pairwise(widths))
        self.last = nn.Conv2d(widths[-1], 4 * shape[0], 3, padding=1)
        # θ shifts whole channels, so it can change how strokes are drawn, but not swap one picture for another.
        self.shifts = nn.ModuleList(nn.Linear(theta_dim, width, bias=False) for width in [*widths, shape[0]])

    def forward(self, labels: Tensor, codes: Tensor, theta: Tensor) -> Tensor:
        shifts = [3 * layer(theta)[:, :, None, None] for layer in self.shifts]
        start = self.dense(torch.cat([codes, 3 * functional.one_hot(labels, self.classes)], dim=1))
        hidden = start.view(len(codes), *self.start, -1).permute(0, 3, 1, 2)
        for doubling, shift in zip(self.doublings, shifts, strict=False):
            hidden = doubling(functional.relu(hidden + shift))
        logits = functional.pixel_shuffle(self.last(functional.relu(hidden + shifts[-2])), 2) + shifts[-1]
        return logits[:, :, : self.shape[1], : self.shape[2]]


class ImageEncoder(nn.Module):
    """An image, its class and θ → the mean and log variance of its code. It serves only in training."""

    def __init__(self, shape: Shape, classes: int, theta_dim: int) -> None:
        super().__init__()
        self.classes, self.pool = classes, 2 if max(shape[1:]) > 32 else 1
        pixels = shape[0] * math.prod(halved(shape, self.pool - 1))
        self.layers = nn.Sequential(
            nn.Linear(pixels + classes + theta_dim, 256),
            nn.SiLU(),
            nn.Linear(256, 256),
            nn.SiLU(),
            nn.Linear(256, 2 * CODE),
        )

    def forward(self, images: Tensor, labels: Tensor, theta: Tensor) -> tuple[Tensor, Tensor]:
        pixels = functional.avg_pool2d(images, self.pool, ceil_mode=True).flatten(1)
        inputs = [pixels - pixels.mean(1, keepdim=True), 3 * functional.one_hot(labels, self.classes), 3 * theta]
        mean, log_variance = self.layers(torch.cat(inputs, dim=1)).chunk(2, dim=1)
        return mean, (log_variance - 2).clamp(-10, 2)


class Classifier(nn.Module):
    """An image in the common frame → a logit for each class. Its inner features also serve the MMD."""

    def __init__(self, shape: Shape, classes: int) -> None:
        super().__init__()
        times = halvings(shape, 8)
        widths = [16, 24, 48][-times:]
        early = [self._block(4 * shape[0], widths[0], 1), *(self._block(a, b, 2) for a, b in pairwise(widths))]
        self.early = nn.Sequential(*early)
        self.late = nn.Sequential(self._block(48, 48, 1), self._block(48, 96, 2), nn.Flatten())
        self.head = nn.Linear(96 * math.prod(halved(shape, times + 1)), classes)

    @staticmethod
    def _block(inputs: int, outputs: int, stride: int) -> nn.Module:
        return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())

    def features(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """An early feature map, which holds strokes and textures, and the last features, which hold shapes."""
        even = functional.pad(images, (0, images.shape[3] % 2, 0, images.shape[2] % 2), mode="replicate")
        early = self.early(_channels_last(functional.pixel_unshuffle(even, 2)))
        return early, self.late(early)

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.features(images)[1])
