"""Reporting the progress of a whole fit, through all its stages, to the caller's ``progress`` function."""

from collections.abc import Mapping

from causalda_core.progress import Progress, Step, goes_on
from causalda_core.settings import TYPICAL_STEPS

PREDICTORS = "Training the predictors"
_PREDICTORS_SHARE = TYPICAL_STEPS // 5
_DISCOVERY_SHARE = TYPICAL_STEPS // 2


class Reporter:
    """Counts the steps of a fit, and remembers whether the caller has stopped it.

    The methods that return a boolean tell whether to go on. The total follows the stopping rule's best guess.
    """

    def __init__(self, progress: Progress | None, generator_steps: int | None) -> None:
        self.progress, self.done, self.stopped = progress, 0, False
        self._before, self._steps = 0, generator_steps or TYPICAL_STEPS

    @property
    def total(self) -> int:
        return self._before + self._steps + _PREDICTORS_SHARE

    def discovery(self) -> Progress:
        """Put a discovery in front of training, and give its progress function."""
        self._before = _DISCOVERY_SHARE

        def report(step: Step) -> bool:
            self.done = self._before * step.done // step.total
            return goes_on(self.progress, Step("Discovering the graph", self.done, self.total, step.figures))

        return report

    def generator_at(self, step: int, expected: int) -> None:
        self.done, self._steps = self._before + step, expected

    def predictors_at(self, done: int, count: int) -> None:
        self.done = self._before + self._steps + _PREDICTORS_SHARE * done // count
        self.waiting()

    def waiting(self) -> bool:
        """For work of unknown length among the predictors, which only needs to hear of a stop."""
        return self.report(PREDICTORS, {})

    def report(self, stage: str, figures: Mapping[str, float]) -> bool:
        self.stopped = self.stopped or not goes_on(self.progress, Step(stage, self.done, self.total, figures))
        return not self.stopped
