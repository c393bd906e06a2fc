"""The learning rate of the generator's training, and its stopping rule. Neither looks at a target's labels.

1. During the *opening*, the targets join and gain their freedoms (see `objective`), and the rate falls along a cosine.
2. After it, the rate is held, and the losses are averaged over windows of steps.
3. Once no loss has clearly fallen from one window to the next, *cooling* takes the rate to 0 in a straight line.

If the caller gives a number of steps, the rate just follows the cosine down to 0.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from causalda_core.settings import TYPICAL_STEPS

_OPENING = 0.6
"""This and the next three are shares of the planned steps."""
_WINDOW = 1 / 15
_COOLING = 0.2
_LONGEST = 2.5
_CLEAR = 2.0
"""A loss is still falling if a window's mean is this many standard errors below that of the one before."""


@dataclass
class Schedule:
    """How far training has come.

    Attributes:
        planned: The nominal number of steps, in which the phases are measured.
        end: The step at which training ends. The stopping rule may bring it forward.
        by_rule: Whether the stopping rule applies.
        cooling_from: The step at which cooling began, if it has.
        recent, earlier: Each loss's values in this window, and in the one before.
    """

    planned: int
    end: int
    by_rule: bool
    step: int = 0
    cooling_from: int | None = None
    recent: dict[str, list[float]] = field(default_factory=dict)
    earlier: dict[str, list[float]] = field(default_factory=dict)

    @classmethod
    def of(cls, steps: int | None, length: float = 1.0) -> "Schedule":
        """Exactly ``steps`` steps, or if that is None, the stopping rule at ``length`` times the typical length."""
        planned = steps or round(TYPICAL_STEPS * length)
        return cls(planned, steps or round(_LONGEST * planned), steps is None)

    @property
    def finished(self) -> bool:
        return self.step >= self.end

    @property
    def progress(self) -> float:
        """The share of the planned steps that is done. It may pass 1."""
        return self.step / self.planned

    @property
    def expected(self) -> int:
        """A guess at the number of steps in all."""
        if self.by_rule and self.cooling_from is None:
            return max(self.planned, self.step + round(_COOLING * self.planned))
        return self.end

    @property
    def ran_out(self) -> bool:
        """Whether the losses were still falling at the most steps that the rule allows."""
        return self.by_rule and self.step >= round(_LONGEST * self.planned)

    @property
    def rate(self) -> float:
        """The factor on the learning rate at this step."""
        if not self.by_rule:
            return math.cos(math.pi / 2 * self.progress)
        rate = math.cos(math.pi / 2 * min(self.progress, _OPENING + _WINDOW))
        return rate if self.cooling_from is None else rate * (self.end - self.step) / (self.end - self.cooling_from)

    def advance(self, figures: Mapping[str, float]) -> None:
        """Count a step with these losses, and apply the stopping rule at the end of a window."""
        self.step += 1
        if not self.by_rule or self.cooling_from is not None or self.progress <= _OPENING:
            return
        for name, value in figures.items():
            self.recent.setdefault(name, []).append(value)
        if (self.step - round(_OPENING * self.planned)) % round(_WINDOW * self.planned) == 0:
            falling = not self.earlier or any(_falls(self.earlier[name], self.recent[name]) for name in self.earlier)
            self.earlier, self.recent = self.recent, {}
            last = self.step + round(_COOLING * self.planned)
            if not falling or last >= self.end:
                self.cooling_from, self.end = self.step, min(last, self.end)


def _falls(before: list[float], after: list[float]) -> bool:
    error = math.sqrt(np.var(before) / len(before) + np.var(after) / len(after))
    return bool(np.mean(before) - np.mean(after) > _CLEAR * error)
