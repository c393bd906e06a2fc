"""From a data set and a structure to a trained generator and a predictor for each domain."""

import copy
from collections.abc import Sequence
from typing import Self

import pandas as pd
import torch
from torch import Tensor

from causalda_core.data.dataset import Dataset
from causalda_core.models import label_shift
from causalda_core.models.fitted import Fitted, chunk_rows
from causalda_core.models.generator import Generator
from causalda_core.models.objective import Objective
from causalda_core.models.predictor import Predictor
from causalda_core.models.prior import LabelPrior
from causalda_core.models.real_rows import Rows
from causalda_core.models.reporter import Reporter
from causalda_core.models.structure import Structure
from causalda_core.models.theta import align_theta, drop_chance_effects
from causalda_core.models.training import minimise
from causalda_core.settings import TrainingSettings

_PREDICTOR_ROWS = 8000
_MOST_CARRIED = 30_000
_LEAST_BLUR = 0.1
_DOUBTS = 32
_FARTHEST = 100
"""In encoded units: far enough for any real value and any category's code, and no further for a wild one."""
_PROBING_ROWS = 200


class Fit:
    """One run of training. ``inputs`` names the columns that the predictors may read."""

    def __init__(self, data: Dataset, structure: Structure, inputs: Sequence[str], seed: int) -> None:
        self.rng, self.structure = torch.Generator().manual_seed(seed), structure
        self.targets = data.is_target.nonzero()[0].tolist()
        self.bounds = torch.tensor([column.encoded_bounds for column in data.encoder.columns]).T
        self.level_gaps = torch.tensor([column.level_gap for column in data.encoder.columns[:-1]] + [0.0])
        values = torch.tensor(data.values, dtype=torch.float32)
        values[:, :-1].clamp_(-_FARTHEST, _FARTHEST)
        self.exact = Rows(values, torch.tensor(data.domain))
        # A few whole values are spread over their gaps, so that a small shift moves a few rows a level up.
        spreading = (torch.rand(data.values.shape, generator=self.rng) - 0.5) * self.level_gaps
        self.rows = Rows(self.exact.values + spreading, self.exact.domain)

        prior = LabelPrior.of(self.exact.values[:, -1], self.exact.domain)
        self.priors_estimated = structure.label_is_root and label_shift.estimate(
            prior, self.exact, self.targets, structure.sizes
        )
        # A column that never varies among the labelled rows can say nothing about the label.
        varies = pd.DataFrame(data.values[data.labelled]).nunique().to_numpy() > 1
        columns = [index for index, name in enumerate(data.features) if name in inputs and varies[index]]
        self.fitted = Fitted(self._new_generator(len(data.domains)), prior, columns)

    @torch.no_grad()
    def run(self, settings: TrainingSettings, reporter: Reporter) -> Self:
        fitted, generator = self.fitted, self.fitted.generator
        objective = Objective(generator, fitted.prior, self.rows, self.targets, settings, self.rng)
        minimise(objective, generator.parameters(), settings.steps, settings.learning_rate, reporter.generator)
        labelled = self.rows.labelled
        chosen = torch.randperm(len(labelled.values), generator=self.rng)[:_MOST_CARRIED]
        self._labelled, domains = labelled.values[chosen], labelled.domain[chosen]
        labels, noise = (
            self._labelled[:_PROBING_ROWS, -1],
            self._explain(self._labelled[:_PROBING_ROWS], domains[:_PROBING_ROWS]),
        )
        drop_chance_effects(generator, labels, noise, self.rows.domain.bincount(), self.rng.initial_seed())
        align_theta(generator, labels, noise)
        self._noise = self._explain(self._labelled, domains)
        fitted.noise.fit(self._noise, self._explain(self._labelled, domains))
        for domain in range(len(generator.raw_theta)):
            count = _PREDICTOR_ROWS // 4 if reporter.stopped else max(_PREDICTOR_ROWS, len(self._noise))
            slots, labels = self._predictor_rows(domain, count)
            real, classes = fitted.slots(self.exact.of(domain)[:, fitted.inputs]), self.structure.sizes[-1]
            fitted.predictors.append(Predictor.fit(slots, labels, real, classes, self.rng, reporter.predictor))
        return self

    def carried(self, domain: int, most: int) -> Tensor:
        """After `run`: labelled rows as they would be in another domain."""
        labels = self._labelled[:, -1]
        rows = self.fitted.prior.resample(labels, domain, min(most, len(labels)), self.rng).unique()
        return self._generate(self.fitted, domain, labels[rows], self._noise[rows])

    def _new_generator(self, domains: int) -> Generator:
        """The θs start apart, since they would learn nothing while both they and their effect are zero."""
        generator = Generator(self.structure, domains, self.rng)
        labels = torch.bincount(self.rows.labelled.domain, minlength=domains).float()
        generator.source_share.copy_(labels / labels.sum())
        start = torch.randn(generator.raw_theta.shape, generator=self.rng)
        start -= generator.source_share @ start
        if labels.count_nonzero() == 1:
            start = start.sign() * (1 + 0.2 * start.abs())
        else:
            start = 0.5 * start / start[labels > 0].square().mean(0).sqrt()
        generator.raw_theta.data.copy_(start)
        generator.bounds.copy_(self.bounds + torch.stack([-self.level_gaps, self.level_gaps]) * 0.499)
        generator.start_from(self.rows.labelled.values)
        return generator

    def _explain(self, values: Tensor, domains: Tensor) -> Tensor:
        generator, size = self.fitted.generator, chunk_rows(values)
        pieces = zip(values.split(size), generator.theta()[domains].split(size), strict=True)
        return torch.cat([generator.explain(*piece, self.rng)[1] for piece in pieces])

    def _predictor_rows(self, domain: int, count: int) -> tuple[Tensor, Tensor]:
        """Generate the slots and labels that a domain's predictor learns from.

        Each row's noise is a real row's, blurred with fresh noise by a random amount. The first keeps
        structure that the generator misses, and the second keeps the predictor from learning rows by heart.
        """
        fitted, labels = self.fitted, self._labelled[:, -1]
        rows = fitted.prior.resample(labels, domain, count, self.rng)
        blur = _LEAST_BLUR + (1 - _LEAST_BLUR) * torch.rand(count, 1, generator=self.rng).square()
        noise = (1 - blur**2).sqrt() * self._noise[rows] + blur * fitted.noise.draw(count, self.rng)
        parts = zip(labels[rows].chunk(_DOUBTS), noise.chunk(_DOUBTS), strict=True)
        values = torch.cat([self._generate(self._doubted(domain), domain, *part) for part in parts])
        # The rows get the domain's own gaps. They get the sources' too, since what those seldom measured the
        # generator mostly invents. Both come from other rows, so that a gap says nothing about the label.
        real = self.exact.of(domain)
        gaps = (
            real[torch.randint(len(real), (count,), generator=self.rng)].isnan() | self._labelled[rows.roll(1)].isnan()
        )
        return fitted.slots(values.masked_fill(gaps, torch.nan)[:, fitted.inputs]), values[:, -1]

    def _doubted(self, domain: int) -> Fitted:
        """The model, or a variant of it where no labels back what θ does.

        With one source, the features alone decided how a target's change depends on the label. A predictor
        that sees rows with and without those effects relies on them only where it must.
        """
        if self.fitted.generator.source_share.count_nonzero() > 1 or domain not in self.targets:
            return self.fitted
        variant = Fitted(copy.deepcopy(self.fitted.generator), self.fitted.prior, self.fitted.inputs)
        for layer in variant.generator.layers:
            layer.bank.doubt(self.rng)
        return variant

    def _generate(self, fitted: Fitted, domain: int, labels: Tensor, noise: Tensor) -> Tensor:
        """Rows of a domain, with the spread whole values put back on their levels."""
        values, lowest = fitted.generate(labels, noise, fitted.generator.theta()[domain]), self.bounds[0]
        on_levels = lowest + ((values - lowest) / self.level_gaps).round() * self.level_gaps
        return on_levels.where(self.level_gaps > 0, values)
