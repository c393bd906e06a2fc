"""An image model's two predictors, in the form in which ``assets/drawing.js`` runs them on a user's drawing."""

import base64
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from causalda_core.models.images.networks import Classifier
from causalda_core.models.protocols import ImageGenerator
from causalda_core.names import spelling
from causalda_core.settings import SEED
from causalda_core.stats.threads import one_thread

_EXAMPLES = 100
_INK = 0.25
"""A pixel that differs from the background by this much is part of the drawing."""


def readers(model: ImageGenerator, source_only: Classifier | None) -> dict[str, Any]:
    """The networks, and how large a drawing must be to look like the model's own images."""
    networks = model.image_networks_
    channels, height, width = networks.generator.shape
    return {
        "shape": [height, width, channels],
        "classes": [spelling(name) for name in model.schema_.label.categories or ()],
        "extent": _extent(model),
        "adapted": _layers(networks.predictor.network),
        "sourceOnly": source_only and _layers(source_only),
    }


def _extent(model: ImageGenerator) -> float | None:
    """The pixels that a typical drawing spans, in the common frame. None for photos, which have no plain background."""
    networks, rng = model.image_networks_, torch.Generator().manual_seed(SEED)
    generator, labels = networks.generator, torch.arange(_EXAMPLES) % networks.shares.shape[1]
    with one_thread():
        images = generator.common(labels, generator.noise(_EXAMPLES, rng), generator.theta[:1].expand(_EXAMPLES, -1))
    apart = (images - networks.predictor.views.tones(torch.tensor([0]))[2]).abs().amax(1)
    if apart.median() > _INK / 2 or not (apart > _INK).any():
        return None
    return float(torch.maximum((apart > _INK).any(1).sum(1), (apart > _INK).any(2).sum(1)).median())


def _layers(network: Classifier) -> list[dict[str, Any]]:
    """Each convolution with its batch normalisation folded in, and last the linear layer."""
    convolutions = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d)]
    norms = [layer for layer in network.modules() if isinstance(layer, nn.BatchNorm2d)]
    folded = [nn.utils.fuse_conv_bn_eval(*pair) for pair in zip(convolutions, norms, strict=True)]
    layers = [_packed(layer.weight, layer.bias) | {"stride": layer.stride[0]} for layer in folded]
    return [*layers, _packed(network.head.weight, network.head.bias)]


def _packed(weight: Tensor, bias: Tensor | None) -> dict[str, Any]:
    """The weights as 16-bit multiples of a unit."""
    assert bias is not None
    unit = float(weight.abs().max()) / np.iinfo(np.int16).max or 1.0
    whole = (weight.detach() / unit).round().numpy().astype("<i2")
    return {"weights": base64.b64encode(whole.tobytes()).decode(), "unit": unit, "bias": bias.tolist()}
