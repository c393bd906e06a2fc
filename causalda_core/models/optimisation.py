"""Gradient descent that survives a breakdown. It knows no model: only weights, an objective and a callback."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.rmsprop import rmsprop

from causalda_core.errors import InputError

LossFunction = Callable[[int], tuple[Tensor, Mapping[str, float]]]
Report = Callable[[Mapping[str, float]], bool]

_ADAM: dict[str, Any] = dict(beta1=0.9, beta2=0.99, eps=1e-8, weight_decay=0, amsgrad=False, maximize=False)  # noqa: C408
_RMSPROP: dict[str, Any] = dict(alpha=0.99, eps=1e-8, weight_decay=0, momentum=0, centered=False)  # noqa: C408
_SAFE_EVERY = 20
_MOST_SETBACKS = 6
_WILD_LOSS = 1e4
"""A loss this many times the first is as broken as a NaN."""


class Descent:
    """Adam or RMSProp. After a breakdown it goes back to weights that were sound, and goes on more slowly.

    It calls torch's functions, not its classes: making an optimiser imports the compiler, which takes seconds.
    """

    def __init__(self, weights: Iterable[Tensor], optimiser: str = "adam") -> None:
        self.weights, self.optimiser = list(weights), optimiser
        self.means, self.squares = ([torch.zeros_like(weight) for weight in self.weights] for _ in range(2))
        self.counts = [weight.new_zeros(()) if optimiser == "adam" else torch.zeros(()) for weight in self.weights]
        self.taken, self.setbacks, self.pace, self.limit = 0, 0, 1.0, math.inf
        # The newer of the two may already be on its way to a breakdown.
        self._safe, self._newer = self._copy(), self._copy()

    def step(self, loss: Tensor, rate: float) -> bool:
        """Take one step, or else go back and return False."""
        parts = torch.autograd.grad(loss, self.weights, materialize_grads=True)
        gradients, size = [part.contiguous() for part in parts], abs(loss.item())
        with torch.no_grad():
            if not (size < self.limit and torch.stack([part.sum() for part in gradients]).isfinite().all()):
                self._go_back()
                return False
            self.limit = _WILD_LOSS * (size + 1) if self.taken == 0 else self.limit
            self.taken += 1
            if self.taken % _SAFE_EVERY == 0:
                self._safe, self._newer = self._newer, self._copy()
            rate *= self.pace
            if self.optimiser == "adam":
                adam(self.weights, gradients, self.means, self.squares, [], self.counts, fused=True, lr=rate, **_ADAM)
            else:
                rmsprop(self.weights, gradients, self.squares, [], [], self.counts, foreach=False, lr=rate, **_RMSPROP)
        return True

    def tensors(self) -> list[Tensor]:
        """All the tensors that going on from here needs."""
        return [*self._live(), *self._safe, *self._newer]

    def _live(self) -> list[Tensor]:
        return [*self.weights, *self.means, *self.squares, *self.counts]

    def _copy(self) -> list[Tensor]:
        return [tensor.detach().clone() for tensor in self._live()]

    def _go_back(self) -> None:
        self.setbacks += 1
        if self.setbacks > _MOST_SETBACKS:
            raise _breakdown(self.taken, f", even after going back {_MOST_SETBACKS} times with smaller steps")
        for tensor, safe in zip(self._live(), self._safe, strict=True):
            tensor.copy_(safe)
        self._newer = self._copy()
        self.pace /= 2**self.setbacks


def minimise(
    objective: LossFunction,
    parameters: Iterable[Tensor],
    steps: int,
    learning_rate: float,
    report: Report | None = None,
) -> bool:
    """Run Adam under a rate that fades to zero. Returns False if ``report`` stopped it."""
    descent = Descent(parameters)
    while (step := descent.taken) < steps:
        with torch.enable_grad():
            loss, figures = objective(step)
        if descent.step(loss, learning_rate * math.cos(math.pi / 2 * step / steps)) and report and not report(figures):
            return False
    return True


def require_finite(loss: Tensor, step: int) -> None:
    if not loss.isfinite():
        raise _breakdown(step, "")


def _breakdown(step: int, despite: str) -> InputError:
    return InputError(
        f"Training broke down at step {step + 1}: the loss is no longer a number{despite}. "
        "Lower the learning rate, and check the data for extreme values."
    )
