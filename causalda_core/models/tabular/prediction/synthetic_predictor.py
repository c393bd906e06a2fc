"""The predictor that is trained on rows generated for one domain.

It is a weighted mean of a small network, which is good at smooth trends, and extra trees, which are good at thresholds
and ignore useless columns. A tenth of the rows is held out to choose the weight. Both are kept as plain tensors, so a
model file needs no pickle.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn import functional

from causalda_core.models.optimisation import Report, minimise
from causalda_core.models.recipe import Recipe
from causalda_core.models.tabular import design_matrix
from causalda_core.models.tabular.prediction import trees

_WIDTH = 64
_BATCH = 256
_INPUT_NOISE = 0.1
_WEIGHT_DECAY = 2e-4
_SHRINKAGE = 0.005
_CHUNK = 4096
_ROWS_TO_TELL = 50
"""The real rows that it takes to call a column constant."""


@dataclass(frozen=True)
class SyntheticPredictor:
    """Maps a design matrix, with NaN for missing values, to class probabilities or to one encoded number."""

    tensors: Mapping[str, Tensor]

    @classmethod
    def fit(
        cls,
        design: Tensor,
        labels: Tensor,
        real: Tensor,
        classes: int,
        recipe: Recipe,
        rng: torch.Generator,
        report: Report | None = None,
    ) -> "SyntheticPredictor":
        """Learn from a generated ``design`` and its ``labels``. The domain's ``real`` design sets only the scale.

        ``classes`` is 0 for regression. A run that ``report`` stops leaves it all to the trees.
        """
        centre = design.nanmean(0).nan_to_num()
        spread, real_spread = design_matrix.spread(design), design_matrix.spread(real)
        # Where the real rows never vary, any variety in the generated ones is false. An infinite spread zeroes it.
        constant = (real_spread < 1e-6) & (len(real) >= _ROWS_TO_TELL)
        tensors = {
            "centre": centre,
            "spread": spread.maximum(real_spread).clamp_min(1e-3).masked_fill(constant, torch.inf),
        }
        inputs = _inputs(tensors, design)
        held_out = len(inputs) // 10
        max_features = min(inputs.shape[1], max(3, min(inputs.shape[1] // 3, 60)))
        shape = {"n_estimators": recipe.trees, "min_samples_leaf": 4, "max_features": max_features}
        tensors |= trees.fit(inputs[held_out:], labels[held_out:], classes, rng, None, **shape)
        network, finished = _fit_network(
            inputs[held_out:], labels[held_out:], classes, recipe.network_steps, rng, report
        )
        tensors |= network
        truth = functional.one_hot(labels[:held_out].long(), classes) if classes else labels[:held_out, None]
        share = _network_share(_network(tensors, inputs[:held_out]), trees.answers(tensors, inputs[:held_out]), truth)
        return cls(tensors | {"network_share": share if finished else torch.zeros_like(share)})

    def __call__(self, design: Tensor) -> Tensor:
        tensors, answers = design_matrix.in_double(self.tensors), []
        for chunk in design.double().split(_CHUNK):
            inputs = _inputs(tensors, chunk)
            answers.append(
                torch.lerp(trees.answers(tensors, inputs), _network(tensors, inputs), tensors["network_share"])
            )
        return torch.cat(answers)


def _inputs(tensors: Mapping[str, Tensor], design: Tensor) -> Tensor:
    """The standardised design, and a constant, so that there is an input even when no column is of use."""
    inputs = (design_matrix.filled(design, tensors["centre"]) - tensors["centre"]) / tensors["spread"]
    return functional.pad(inputs.clamp(-10, 10), (0, 1))


def _network_share(network: Tensor, forest: Tensor, truth: Tensor) -> Tensor:
    """The network's weight with the least squared error on held-out rows, shrunk towards a half."""
    difference = network - forest
    shrinkage = _SHRINKAGE * len(truth) * truth.float().var(0).sum() + 1e-9
    best = ((difference * (truth - forest)).sum() + shrinkage / 2) / (difference.square().sum() + shrinkage)
    return best.clamp(0, 1)


def _logits(tensors: Mapping[str, Tensor], inputs: Tensor) -> Tensor:
    hidden = inputs
    for layer in range(2):
        hidden = functional.silu(functional.linear(hidden, tensors[f"weight{layer}"], tensors[f"bias{layer}"]))
    return functional.linear(hidden, tensors["weight2"], tensors["bias2"])


def _network(tensors: Mapping[str, Tensor], inputs: Tensor) -> Tensor:
    """The network's class probabilities, or its number."""
    logits = _logits(tensors, inputs)
    return logits.softmax(1) if logits.shape[1] > 1 else logits


def _fit_network(
    inputs: Tensor, labels: Tensor, classes: int, steps: int, rng: torch.Generator, report: Report | None
) -> tuple[dict[str, Tensor], bool]:
    """Train the network. Returns its weights, and whether it finished without a stop."""
    weights = {}
    for layer, (fan_in, fan_out) in enumerate(pairwise([inputs.shape[1], _WIDTH, _WIDTH, classes or 1])):
        weights[f"weight{layer}"] = (torch.randn(fan_out, fan_in, generator=rng) * 0.5 / fan_in**0.5).requires_grad_()
        weights[f"bias{layer}"] = torch.zeros(fan_out, requires_grad=True)

    def objective(step: int) -> tuple[Tensor, dict[str, float]]:
        batch = torch.randint(len(inputs), (_BATCH,), generator=rng)
        logits = _logits(weights, inputs[batch] + _INPUT_NOISE * torch.randn(_BATCH, inputs.shape[1], generator=rng))
        if classes:
            loss = functional.cross_entropy(logits, labels[batch].long())
        else:
            loss = functional.mse_loss(logits[:, 0], labels[batch])
        figures = {"predictor": loss.item()}
        return loss + _WEIGHT_DECAY * sum(weights[f"weight{layer}"].square().sum() for layer in range(3)), figures

    finished = minimise(objective, weights.values(), steps, 0.01, report)
    return {name: weight.detach() for name, weight in weights.items()}, finished
