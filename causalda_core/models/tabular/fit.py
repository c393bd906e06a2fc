"""From a data set and a structure to a trained generator and a predictor for each domain."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from causalda_core.data.dataset import Dataset
from causalda_core.data.encoding import Encoder
from causalda_core.files import PathLike
from causalda_core.models.optimisation import Descent
from causalda_core.models.tabular import design_matrix
from causalda_core.models.tabular.generator.checkpoints import Checkpoint
from causalda_core.models.tabular.generator.devices import device_for
from causalda_core.models.tabular.generator.network import Generator
from causalda_core.models.tabular.generator.objective import Objective, PaperObjective
from causalda_core.models.tabular.generator.real_rows import Rows
from causalda_core.models.tabular.generator.schedule import Schedule
from causalda_core.models.tabular.generator.structure import Structure
from causalda_core.models.tabular.generator.theta import align_theta, drop_chance_effects
from causalda_core.models.tabular.model import REACH, DomainPredictor, TabularModel, chunk_rows
from causalda_core.models.tabular.prediction.blending import rehearse, reliance, sources_of
from causalda_core.models.tabular.prediction.ensemble import EQUAL_VOTES, Ensemble, cross_validated
from causalda_core.models.tabular.prediction.synthetic_training import ROWS, NoiseBank, Teacher
from causalda_core.models.tabular.reporter import Reporter
from causalda_core.models.tabular.shift.label_shift import Shift
from causalda_core.models.tabular.shift.prior import LabelPrior
from causalda_core.settings import TrainingSettings

_MOST_CARRIED = 30_000
_FARTHEST = 100
"""In encoded units: far enough for any real value and any category's code, and no further for a wild one."""
_PROBING_ROWS = 200
# The paper gives its batch, but neither its rate nor its length.
_PAPER_BATCH, _PAPER_RATE, _PAPER_STRETCH = 128, 0.002, 3


def as_tensor(values: np.ndarray) -> Tensor:
    tensor = torch.tensor(values, dtype=torch.float32)
    tensor[:, :-1].clamp_(-_FARTHEST, _FARTHEST)
    return tensor


def level_gaps(encoder: Encoder) -> Tensor:
    return torch.tensor([column.level_gap for column in encoder.columns[:-1]] + [0.0])


def spread_out(values: Tensor, gaps: Tensor, rng: torch.Generator) -> Tensor:
    """A few whole values are spread over their gaps, so that a small shift moves a few rows a level up."""
    return values + (torch.rand(values.shape, generator=rng) - 0.5) * gaps


class Fit:
    """One run of training. ``inputs`` names the columns that the predictors may read."""

    def __init__(self, data: Dataset, structure: Structure, inputs: Sequence[str], seed: int) -> None:
        self.rng, self.structure = torch.Generator().manual_seed(seed), structure
        self.targets = data.is_target.nonzero()[0].tolist()
        gaps = level_gaps(data.encoder)
        self.exact = Rows(as_tensor(data.values), torch.tensor(data.domain))
        self.rows = Rows(spread_out(self.exact.values, gaps, self.rng), self.exact.domain)
        # A column that never varies among the labelled rows can say nothing about the label.
        varies = pd.DataFrame(data.values[data.labelled]).nunique().to_numpy() > 1
        columns = [index for index, name in enumerate(data.features) if name in inputs and varies[index]]
        generator = self._new_generator(len(data.domains))
        bounds = torch.tensor([column.encoded_bounds for column in data.encoder.columns]).T
        generator.bounds.copy_(bounds + torch.stack([-gaps, gaps]) * REACH)
        self.fitted = TabularModel(generator, LabelPrior.of(self.exact.values[:, -1], self.exact.domain), columns)
        self.fitted.level_gaps = gaps
        self.shifts: dict[int, Shift] = {}
        self.alike = False
        """Whether the sources agree with one another."""
        self._votes, self._skill = EQUAL_VOTES, 0.0
        self.setbacks, self.steps, self.ran_out = 0, 0, False

    @torch.no_grad()
    def run(self, settings: TrainingSettings, reporter: Reporter, checkpoint: PathLike | None = None) -> Self:
        by_default = not self.structure.perceptron
        if by_default:
            self._estimate_priors()
            self._votes, self._skill = cross_validated(*self._source_slots(), self.structure.sizes[-1], self.rng)
        self._train(settings, reporter, checkpoint)
        self.bank = self._tidy() if by_default else NoiseBank.fresh(self.fitted, ROWS, self.rng)
        if not self.structure.label_is_root:
            self._count_generated_labels()
        self._teach(reporter, by_default and not reporter.stopped)
        return self

    def carried(self, domain: int, most: int) -> Tensor:
        """After `run`: labelled rows as they would be in another domain."""
        fitted, bank = self.fitted, self.bank
        rows = fitted.prior.resample(bank.labels, domain, min(most, len(bank.labels)), self.rng).unique()
        return fitted.on_levels(fitted.generate(bank.labels[rows], bank.noise[rows], fitted.theta[domain]))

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
        generator.start_from(self.rows.labelled.values)
        return generator

    def _sources(self) -> Rows:
        """The labelled rows, without the few that a target may have, if there are any others."""
        labelled = self.exact.labelled
        inside = ~torch.isin(labelled.domain, torch.tensor(self.targets, dtype=torch.long))
        return Rows(labelled.values[inside], labelled.domain[inside]) if inside.any() else labelled

    def _source_slots(self) -> tuple[Tensor, Tensor]:
        values = self._sources().values
        return self.fitted.slots(values[:, self.fitted.inputs]), values[:, -1]

    def _estimate_priors(self) -> None:
        rows, sizes, prior = self._sources(), list(self.structure.sizes), self.fitted.prior
        slots = design_matrix.expand(rows.values[:, :-1], sizes[:-1])
        sources = sources_of(slots, sizes, rows.values[:, -1], rows.domain, prior)
        self.alike = sources.are_alike
        for target in self.targets:
            values = self.exact.of(target)
            unknown = values[:, -1].isnan()
            shift = sources.shift(design_matrix.expand(values[unknown, :-1].double(), sizes[:-1]).numpy())
            self.shifts[target] = shift
            if shift.prior_changed and self.structure.label_is_root:
                prior.assume(target, float(unknown.float().mean()), torch.from_numpy(shift.shares).float())

    def _train(self, settings: TrainingSettings, reporter: Reporter, path: PathLike | None) -> None:
        fitted, rng, device = self.fitted, self.rng, device_for(settings.device)
        recipe = (self.structure, replace(settings, device="cpu"), rng.initial_seed())
        checkpoint = None if path is None else Checkpoint(path, [self.exact.values, self.exact.domain], recipe)
        kind, optimiser, stretch = Objective, "adam", 1
        if self.structure.perceptron:
            kind, optimiser, stretch = PaperObjective, "rmsprop", _PAPER_STRETCH
            batch = max(8, round(_PAPER_BATCH * settings.batch_size / TrainingSettings.batch_size))
            rate = _PAPER_RATE * settings.learning_rate / TrainingSettings.learning_rate
            settings = replace(settings, batch_size=batch, learning_rate=rate)
        generator = fitted.generator.to(device)
        objective = kind(generator, fitted.prior, self.rows.to(device), self.targets, settings, rng, self._skill)
        descent = Descent(generator.parameters(), optimiser)
        schedule = (checkpoint and checkpoint.restore(descent, rng)) or Schedule.of(settings.steps, stretch)
        while not (schedule.finished or reporter.stopped):
            with torch.enable_grad():
                loss, figures = objective(schedule)
            if descent.step(loss, settings.learning_rate * schedule.rate):
                schedule.advance(figures)
                reporter.generator(figures, schedule)
                if checkpoint and (checkpoint.due or schedule.finished or reporter.stopped):
                    checkpoint.write(descent, schedule, rng)
        reporter.generator_ended(schedule)
        generator.cpu()
        self.setbacks, self.steps, self.ran_out = descent.setbacks, schedule.step, schedule.ran_out

    def _tidy(self) -> NoiseBank:
        """Tidy θ, and learn the noise's distribution from the noise behind the labelled rows."""
        generator, labelled = self.fitted.generator, self.rows.labelled
        chosen = torch.randperm(len(labelled.values), generator=self.rng)[:_MOST_CARRIED]
        values, domains = labelled.values[chosen], labelled.domain[chosen]
        labels, noise = values[:_PROBING_ROWS, -1], self._explain(values[:_PROBING_ROWS], domains[:_PROBING_ROWS])
        drop_chance_effects(generator, labels, noise, self.rows.domain.bincount(), self.rng.initial_seed())
        align_theta(generator, labels, noise)
        noise = self._explain(values, domains)
        self.fitted.noise.fit(noise, self._explain(values, domains))
        self.fitted.noise.fit_shapes(noise.masked_fill(values.isnan(), torch.nan), values[:, -1])
        return NoiseBank(values[:, -1], noise, values.isnan())

    def _explain(self, values: Tensor, domains: Tensor) -> Tensor:
        generator, size = self.fitted.generator, chunk_rows(values)
        pieces = zip(values.split(size), generator.theta()[domains].split(size), strict=True)
        return torch.cat([generator.abduct(*piece, self.rng)[1] for piece in pieces])

    def _count_generated_labels(self) -> None:
        """A label with causes has no prior of its own: its distribution follows from theirs."""
        fitted, bank = self.fitted, self.bank
        for target in self.targets:
            labels = fitted.generate(bank.labels, bank.noise, fitted.theta[target])[:, -1]
            unlabelled = float(self.exact.of(target)[:, -1].isnan().float().mean())
            fitted.prior.assume(target, unlabelled, fitted.prior.count(labels))

    def _teach(self, reporter: Reporter, thorough: bool) -> None:
        fitted, rows, rng, classes = self.fitted, self._sources(), self.rng, self.structure.sizes[-1]
        (slots, labels), votes, rehearsal = self._source_slots(), self._votes, None
        # A graph in which the label has causes already says which shifts are the cases' own.
        if thorough and self.structure.label_is_root and not self.alike and reporter.waiting({}):
            sizes = [*(self.structure.sizes[column] for column in fitted.inputs), classes]
            rehearsal = rehearse(slots, sizes, labels, rows.domain, fitted.prior, rng)
        fitted.rehearsed = rehearsal.odds if rehearsal else 0.0
        # A few domains choose votes unsteadily, so the rows' own choice counts for half.
        plain = votes.lerp(rehearsal.votes, 0.5) if rehearsal else votes
        fitted.source_only = Ensemble.fit(slots, labels, classes, rng, plain)
        for domain in range(len(fitted.theta)):
            teacher, is_target = Teacher(fitted, self.bank, domain, self.exact.of(domain), rng), domain in self.targets
            panel = DomainPredictor(teacher.predictor(is_target, reporter))
            if is_target and thorough and not reporter.stopped:
                moved, moved_labels, weights = teacher.carried()
                carried = Ensemble.fit(moved, moved_labels, classes, rng, votes, weights)
                panel = teacher.with_own_labels(
                    DomainPredictor(panel.generated, carried, self._reliance(domain, teacher))
                )
            fitted.panels.append(panel)

    def _reliance(self, target: int, teacher: Teacher) -> float:
        """A target's own labels speak for adapting. Where nothing at all has changed, there is nothing to gain."""
        shift = self.shifts[target]
        if teacher.real[:, -1].isfinite().any():
            return 1.0
        refined = any(refinement.is_clear for refinement in teacher.refinements)
        unchanged = self.alike and not (shift.prior_changed or shift.modules_changed or refined)
        return 0.0 if unchanged else reliance(shift if self.structure.label_is_root else None, self.fitted.rehearsed)
