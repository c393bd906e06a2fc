"""The progress of a whole fit, through all its stages."""

from collections.abc import Mapping

from causalda_core.models.tabular.generator.schedule import Schedule
from causalda_core.models.tabular.prediction.synthetic_predictor import NETWORK_STEPS
from causalda_core.progress import Progress, Step, goes_on
from causalda_core.settings import TYPICAL_STEPS

PREDICTORS = "Training the predictors"
_PREDICTOR_STEPS_PER_REPORT = 4
_DISCOVERY_SHARE = TYPICAL_STEPS // 2


class Reporter:
    """Counts the steps of a whole fit, and remembers a stop. The total follows the stopping rule's best guess."""

    def __init__(self, progress: Progress | None, steps: int | None, predictors: int) -> None:
        self.progress, self.done, self.stopped = progress, 0, False
        self._before, self._steps = 0, steps or TYPICAL_STEPS
        self._after = predictors * NETWORK_STEPS // _PREDICTOR_STEPS_PER_REPORT
        self._predictor_steps = 0

    @property
    def total(self) -> int:
        return self._before + self._steps + self._after

    def discovery(self) -> Progress:
        """Put a discovery in front of training, and give its callback."""
        self._before = _DISCOVERY_SHARE

        def report(step: Step) -> bool:
            self.done = self._before * step.done // step.total
            return goes_on(self.progress, Step("Discovering the graph", self.done, self.total, step.figures))

        return report

    def generator(self, figures: Mapping[str, float], schedule: Schedule) -> bool:
        self.done, self._steps = self._before + schedule.step, schedule.expected
        return self._report("Training the generator", figures)

    def generator_ended(self, schedule: Schedule) -> None:
        self.done, self._steps = self._before + schedule.step, schedule.expected

    def placing(self, figures: Mapping[str, float]) -> bool:
        self.done += 1
        return self._report("Finding the domain's θ", figures)

    def predictor(self, figures: Mapping[str, float]) -> bool:
        self._predictor_steps += 1
        if self._predictor_steps % _PREDICTOR_STEPS_PER_REPORT:
            return not self.stopped
        self.done += 1
        return self._report(PREDICTORS, figures)

    def waiting(self, figures: Mapping[str, float]) -> bool:
        """For work of unknown length, which only needs to hear of a stop."""
        return self._report(PREDICTORS, {})

    def _report(self, stage: str, figures: Mapping[str, float]) -> bool:
        self.stopped = self.stopped or not goes_on(self.progress, Step(stage, self.done, self.total, figures))
        return not self.stopped
