"""The progress of a whole fit, through all its stages."""

from collections.abc import Mapping

from causalda_core.models.predictor import NETWORK_STEPS
from causalda_core.progress import Progress, Step, goes_on
from causalda_core.settings import TrainingSettings

_PREDICTOR_STEPS_PER_REPORT = 4


class Reporter:
    """Counts the steps of a whole fit, and remembers a stop."""

    def __init__(self, progress: Progress | None, settings: TrainingSettings, domains: int) -> None:
        self.progress, self.done, self.stopped = progress, 0, False
        self.total = settings.steps + domains * NETWORK_STEPS // _PREDICTOR_STEPS_PER_REPORT
        self._predictor_steps = 0

    def discovery(self) -> Progress:
        """Put a discovery in front of training, and give its callback."""
        share = self.total // 2
        self.total += share

        def report(step: Step) -> bool:
            self.done = share * step.done // step.total
            return goes_on(self.progress, Step("Discovering the graph", self.done, self.total, step.figures))

        return report

    def generator(self, figures: Mapping[str, float]) -> bool:
        return self._report("Training the generator", figures)

    def predictor(self, figures: Mapping[str, float]) -> bool:
        self._predictor_steps += 1
        if self._predictor_steps % _PREDICTOR_STEPS_PER_REPORT:
            return not self.stopped
        return self._report("Training the predictors", figures)

    def _report(self, stage: str, figures: Mapping[str, float]) -> bool:
        self.done += 1
        self.stopped = self.stopped or not goes_on(self.progress, Step(stage, self.done, self.total, figures))
        return not self.stopped
