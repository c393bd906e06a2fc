"""The one training loop. It knows no model: only parameters, an objective and a callback."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam

from causalda_core.errors import InputError

Objective = Callable[[int], tuple[Tensor, Mapping[str, float]]]
Report = Callable[[Mapping[str, float]], bool]

_ADAM: dict[str, Any] = dict(beta1=0.9, beta2=0.99, eps=1e-8, weight_decay=0, amsgrad=False, maximize=False)  # noqa: C408


def minimise(
    objective: Objective, parameters: Iterable[Tensor], steps: int, learning_rate: float, report: Report | None = None
) -> bool:
    """Run Adam under a rate that fades to zero. Returns False if ``report`` stopped it."""
    weights = list(parameters)
    # The function, not the class: making a torch optimiser imports the compiler, which takes seconds.
    means, squares = ([torch.zeros_like(weight) for weight in weights] for _ in range(2))
    counts = [torch.zeros(()) for _ in weights]
    for step in range(steps):
        with torch.enable_grad():
            loss, figures = objective(step)
        require_finite(loss, step)
        gradients = [part.contiguous() for part in torch.autograd.grad(loss, weights, materialize_grads=True)]
        rate = learning_rate * math.cos(math.pi / 2 * step / steps)
        with torch.no_grad():
            adam(weights, gradients, means, squares, [], counts, fused=True, lr=rate, **_ADAM)
        if report is not None and not report(figures):
            return False
    return True


def require_finite(loss: Tensor, step: int) -> None:
    if not loss.isfinite():
        raise InputError(
            f"Training broke down at step {step + 1}: the loss is no longer a number. "
            "Lower the learning rate, and check the data for extreme values."
        )
