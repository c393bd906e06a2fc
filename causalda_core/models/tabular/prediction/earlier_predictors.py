"""The predictors in model files up to version 5. They are only ever read, and answer as they did when stored."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from causalda_core.models.forests import trees
from causalda_core.models.tabular import design_matrix
from causalda_core.models.tabular.prediction.regression import applied

_CHUNK = 4096


@dataclass(frozen=True)
class NetworkAndTrees:
    """A weighted mean of a small network and extra trees, which learned from generated rows."""

    tensors: Mapping[str, Tensor]

    def __call__(self, design: Tensor) -> Tensor:
        tensors = design_matrix.in_double(self.tensors)
        return torch.cat([self._answers(tensors, _inputs(tensors, chunk, 10)) for chunk in design.split(_CHUNK)])

    @staticmethod
    def _answers(tensors: Mapping[str, Tensor], inputs: Tensor) -> Tensor:
        hidden = inputs
        for layer in range(2):
            hidden = functional.silu(functional.linear(hidden, tensors[f"weight{layer}"], tensors[f"bias{layer}"]))
        logits = functional.linear(hidden, tensors["weight2"], tensors["bias2"])
        network = logits.softmax(1) if logits.shape[1] > 1 else logits
        return torch.lerp(trees.answers(tensors, inputs), network, tensors["network_share"])


@dataclass(frozen=True)
class VotingEnsemble:
    """A linear model, kernel ridge and extra trees. ``votes`` has their weights, and last a power for probabilities."""

    tensors: Mapping[str, Tensor]

    def __call__(self, design: Tensor) -> Tensor:
        tensors = design_matrix.in_double(self.tensors)
        return torch.cat([self._answers(tensors, _inputs(tensors, chunk, 30)) for chunk in design.split(_CHUNK)])

    @staticmethod
    def _answers(tensors: Mapping[str, Tensor], inputs: Tensor) -> Tensor:
        angles = inputs.clamp(tensors["low"], tensors["high"]) @ tensors["frequencies"]
        waves = torch.cat([angles.cos(), angles.sin()], dim=1) / angles.shape[1] ** 0.5
        linear, kernel = applied(tensors["linear"], inputs), applied(tensors["kernel"], waves)
        if has_classes := linear.shape[1] > 1:
            linear, kernel = linear.softmax(1), functional.normalize(kernel.clamp_min(1e-6), p=1)
        answers = torch.stack([linear, kernel, trees.answers(tensors, inputs)], dim=2) @ tensors["votes"][:-1]
        return functional.normalize(answers ** tensors["votes"][-1], p=1) if has_classes else answers


def _inputs(tensors: Mapping[str, Tensor], design: Tensor, farthest: float) -> Tensor:
    inputs = (design_matrix.filled(design.double(), tensors["centre"]) - tensors["centre"]) / tensors["spread"]
    return functional.pad(inputs.clamp(-farthest, farthest), (0, 1))
