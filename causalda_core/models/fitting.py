"""From a data set and a structure to a trained generator and a predictor for each domain."""

from collections.abc import Mapping, Sequence

import pandas as pd
import torch
from torch import Tensor, nn

from causalda_core.data.dataset import Dataset
from causalda_core.models import features
from causalda_core.models.generator import Generator
from causalda_core.models.noise import Noise
from causalda_core.models.objective import Objective, Rows
from causalda_core.models.predictor import NETWORK_STEPS, Predictor
from causalda_core.models.prior import LabelPrior
from causalda_core.models.structure import Structure
from causalda_core.models.training import minimise
from causalda_core.progress import Progress, Step, goes_on
from causalda_core.settings import TrainingSettings

_POOL = 8000
_MOST_CARRIED = 30_000
_CHUNK_CELLS = 100_000
_PREDICTOR_STEPS_PER_REPORT = 4
J_LOW = 0.15
J_HIGH = 1.0


class Fitted(nn.Module):
    """All that a fitted model has learned, in the encoder's form. Domains are given by index."""

    def __init__(self, generator: Generator, prior: LabelPrior, inputs: list[int]) -> None:
        super().__init__()
        self.generator, self.prior, self.noise = generator, prior, Noise(generator.structure)
        self.inputs = inputs
        """The columns that the predictors read."""
        self.predictors: list[Predictor] = []

    @torch.no_grad()
    def generate(self, labels: Tensor, noise: Tensor, theta: Tensor) -> Tensor:
        size = _chunk(noise)
        pieces = zip(labels.split(size), noise.split(size), strict=True)
        return torch.cat([self.generator.generate(*piece, theta[None])[0] for piece in pieces])

    def slots(self, inputs: Tensor) -> Tensor:
        return features.expand(inputs, [self.generator.structure.sizes[column] for column in self.inputs])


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


class Fit:
    """One run of training. Afterwards it can carry the labelled rows into any domain."""

    def __init__(self, data: Dataset, structure: Structure, inputs: Sequence[str], seed: int) -> None:
        self.rng = torch.Generator().manual_seed(seed)
        self.rows = Rows(torch.tensor(data.values, dtype=torch.float32), torch.tensor(data.domain))
        self.is_target = torch.tensor(data.is_target)
        prior = LabelPrior.of(self.rows.values[:, -1], self.rows.domain)
        # A column that never varies among the labelled rows can say nothing about the label.
        varies = pd.DataFrame(data.values[data.labelled]).nunique().to_numpy() > 1
        columns = [index for index, name in enumerate(data.features) if name in inputs and varies[index]]
        self.fitted = Fitted(self._start(structure), prior, columns)

    @torch.no_grad()
    def run(self, settings: TrainingSettings, reporter: Reporter) -> Fitted:
        fitted, generator = self.fitted, self.fitted.generator
        objective = Objective(
            generator, self.rows, self.is_target.nonzero()[:, 0].tolist(), settings, self.rng
        )
        minimise(
            objective, generator.parameters(), settings.steps, settings.learning_rate, reporter.generator
        )
        generator.align_theta()
        values, self.noise = self._explain_labelled_rows()
        self.labels, self.gaps = values[:, -1], values.isnan()
        fitted.noise.fit(self.noise)
        for domain in range(len(self.is_target)):
            slots, labels = self._training_rows(domain, _POOL // 4 if reporter.stopped else _POOL)
            real, classes = (
                fitted.slots(self.rows.of(domain)[:, fitted.inputs]),
                generator.structure.sizes[-1],
            )
            fitted.predictors.append(
                Predictor.fit(slots, labels, real, classes, self.rng, reporter.predictor)
            )
        return fitted

    def carried(self, domain: int) -> Tensor:
        """The labelled rows as they would be in another domain."""
        return self.fitted.generate(self.labels, self.noise, self.fitted.generator.theta()[domain])

    def _start(self, structure: Structure) -> Generator:
        """The θs start apart, since they would learn nothing while both they and their effect are zero."""
        generator = Generator(structure, len(self.is_target), self.rng)
        labels = torch.bincount(self.rows.labelled.domain, minlength=len(self.is_target)).float()
        generator.source_share.copy_(labels / labels.sum())
        start = torch.randn(generator.raw_theta.shape, generator=self.rng)
        start -= generator.source_share @ start
        lone_source = int((labels > 0).sum()) == 1
        if lone_source:
            start = start.sign() * (1 + 0.2 * start.abs())
        else:
            start = 0.5 * start / start[labels > 0].square().mean(0).sqrt()
            start[labels == 0] *= 0.1
        generator.raw_theta.data.copy_(start)
        generator.start_from(self.rows.labelled.values)
        return generator

    def _explain_labelled_rows(self) -> tuple[Tensor, Tensor]:
        labelled, generator = self.rows.labelled, self.fitted.generator
        chosen = torch.randperm(len(labelled.values), generator=self.rng)[:_MOST_CARRIED]
        theta = generator.theta()
        noise = [
            generator.explain(labelled.values[rows], theta[labelled.domain[rows]], self.rng)[1]
            for rows in chosen.split(_chunk(labelled.values))
        ]
        return labelled.values[chosen], torch.cat(noise)

    def _training_rows(self, domain: int, count: int) -> tuple[Tensor, Tensor]:
        """Generate a predictor's rows, with the gaps that the domain's real rows have.

        Each row's noise is a real row's, blurred with fresh noise by a random amount. The first keeps
        structure that the generator misses, and the second keeps the predictor from learning rows by heart.
        """
        fitted, count = self.fitted, max(count, len(self.labels) * count // _POOL)
        weights = fitted.prior.weights(self.labels, domain)
        if not fitted.generator.structure.label_is_root:
            weights = torch.ones_like(weights)
        rows = torch.multinomial(weights, count, replacement=True, generator=self.rng)
        blur = torch.empty(count, 1).uniform_(J_LOW, J_HIGH, generator=self.rng)
        noise = (1 - blur**2).sqrt() * self.noise[rows] + blur * fitted.noise.draw(count, self.rng)
        values = fitted.generate(self.labels[rows], noise, fitted.generator.theta()[domain])
        real = self.rows.of(domain)[:, fitted.inputs]
        gaps = real.isnan()[torch.randint(len(real), (count,), generator=self.rng)]
        # What the sources seldom measured, the generator mostly invents: it is withheld as often. The
        # pattern comes from other rows, since having a gap must not come to say anything about the label.
        gaps |= self.gaps[:, fitted.inputs][rows.roll(1)]
        return fitted.slots(values[:, fitted.inputs].masked_fill(gaps, torch.nan)), values[:, -1]


def _chunk(values: Tensor) -> int:
    """How many rows to run at once, so that memory stays small however wide the table."""
    return max(32, _CHUNK_CELLS // values.shape[1])
