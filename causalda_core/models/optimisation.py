"""Gradient descent for all models. It knows only weights, a loss and a callback.

A *breakdown* is a loss or a gradient that is not finite, or a loss that has exploded. After one, the descent goes back
to a snapshot of earlier weights, and goes on with a lower learning rate.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.rmsprop import rmsprop

from causalda_core.errors import InputError

LossFunction = Callable[[int], tuple[Tensor, Mapping[str, float]]]
"""Takes the number of the step, and returns the loss and the figures to show."""
Report = Callable[[Mapping[str, float]], bool]
"""Takes those figures, and returns whether to go on."""

_ADAM: dict[str, Any] = dict(beta1=0.9, beta2=0.99, eps=1e-8, weight_decay=0, amsgrad=False, maximize=False)  # noqa: C408
_RMSPROP: dict[str, Any] = dict(alpha=0.99, eps=1e-8, weight_decay=0, momentum=0, centered=False)  # noqa: C408
_STEPS_BETWEEN_SNAPSHOTS = 20
_MOST_BREAKDOWNS = 6
_WILD_LOSS = 1e4
"""A loss has exploded if it is this many times the first."""


class Descent:
    """Adam or RMSProp, with recovery from breakdowns.

    It calls torch's functions, not its classes: making an optimiser imports the compiler, which takes seconds.

    Attributes:
        taken: The number of steps that succeeded.
        pace: The factor on the learning rate. It starts at 1, and falls with each breakdown.
        limit: The size at which a loss counts as exploded.
    """

    def __init__(self, weights: Iterable[Tensor], optimiser: str = "adam") -> None:
        self.weights, self.optimiser = list(weights), optimiser
        self.means, self.squares = ([torch.zeros_like(weight) for weight in self.weights] for _ in range(2))
        self.counts = [weight.new_zeros(()) if optimiser == "adam" else torch.zeros(()) for weight in self.weights]
        self.taken, self.breakdowns, self.pace, self.limit = 0, 0, 1.0, math.inf
        # Two snapshots are kept, since the newer may already be on its way to a breakdown.
        self._older, self._newer = self._snapshot(), self._snapshot()

    def step(self, loss: Tensor, rate: float) -> bool:
        """Take one step at this learning rate. After a breakdown, go back instead and return False."""
        parts = torch.autograd.grad(loss, self.weights, materialize_grads=True)
        gradients, size = [part.contiguous() for part in parts], abs(loss.item())
        with torch.no_grad():
            if not (size < self.limit and torch.stack([part.sum() for part in gradients]).isfinite().all()):
                self._go_back()
                return False
            self.limit = _WILD_LOSS * (size + 1) if self.taken == 0 else self.limit
            self.taken += 1
            if self.taken % _STEPS_BETWEEN_SNAPSHOTS == 0:
                self._older, self._newer = self._newer, self._snapshot()
            rate *= self.pace
            if self.optimiser == "adam":
                adam(self.weights, gradients, self.means, self.squares, [], self.counts, fused=True, lr=rate, **_ADAM)
            else:
                rmsprop(self.weights, gradients, self.squares, [], [], self.counts, foreach=False, lr=rate, **_RMSPROP)
        return True

    def tensors(self) -> list[Tensor]:
        """The weights, the optimiser's state and both snapshots: all that a checkpoint must hold."""
        return [*self._state(), *self._older, *self._newer]

    def _state(self) -> list[Tensor]:
        return [*self.weights, *self.means, *self.squares, *self.counts]

    def _snapshot(self) -> list[Tensor]:
        return [tensor.detach().clone() for tensor in self._state()]

    def _go_back(self) -> None:
        self.breakdowns += 1
        if self.breakdowns > _MOST_BREAKDOWNS:
            raise _breakdown(self.taken, f", even after going back {_MOST_BREAKDOWNS} times with smaller steps")
        for tensor, earlier in zip(self._state(), self._older, strict=True):
            tensor.copy_(earlier)
        self._newer = self._snapshot()
        self.pace /= 2**self.breakdowns


def minimise(
    objective: LossFunction,
    parameters: Iterable[Tensor],
    steps: int,
    learning_rate: float,
    report: Report | None = None,
) -> bool:
    """Run Adam, with a learning rate that falls to zero along a cosine. Returns False if ``report`` stopped it."""
    descent = Descent(parameters)
    while (step := descent.taken) < steps:
        with torch.enable_grad():
            loss, figures = objective(step)
        if descent.step(loss, learning_rate * math.cos(math.pi / 2 * step / steps)) and report and not report(figures):
            return False
    return True


def require_finite(loss: Tensor, step: int) -> None:
    """Raise the error of a breakdown, for a training loop that cannot go back."""
    if not loss.isfinite():
        raise _breakdown(step, "")


def _breakdown(step: int, despite: str) -> InputError:
    return InputError(
        f"Training broke down at step {step + 1}: the loss is no longer a number{despite}. "
        "Lower the learning rate, and check the data for extreme values."
    )
