"""Moving a target's θ to where the generator makes its rows likeliest, once labels have settled what those rows are."""

import torch
from torch import Tensor

from causalda_core.models.tabular.generator.generative_model import GenerativeModel

_STEPS = 12
_PULL = 0.005
"""Towards the θ that was found without labels. It only decides directions in which the likelihood is flat."""


def settle_theta(model: GenerativeModel, domain: int, values: Tensor, seed: int) -> None:
    """``values`` are the target's encoded rows, each with a label: its own, or one drawn from the model's belief."""
    generator, start = model.generator, model.theta[domain]
    if not len(start) or not len(values) or not generator.uses_theta or generator.structure.perceptron:
        return  # the paper's mechanisms have no likelihood
    rng = torch.Generator().manual_seed(seed)
    values = values + (torch.rand(values.shape, generator=rng) - 0.5) * model.level_spacing
    move = torch.zeros_like(start, requires_grad=True)
    optimiser = torch.optim.LBFGS([move], max_iter=_STEPS, tolerance_change=1e-4, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        total = generator.abduct(values, (start + move)[None], rng.manual_seed(seed))[0] + _PULL * move.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    generator.raw_theta[domain] += move.detach().nan_to_num(0, 0, 0)
