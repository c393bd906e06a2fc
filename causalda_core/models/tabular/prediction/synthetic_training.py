"""Teaching a domain's predictor: the rows that it learns from, and for a target the rounds of EM."""

import copy
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from causalda_core.models.tabular import design_matrix
from causalda_core.models.tabular.model import DomainPredictor, TabularModel
from causalda_core.models.tabular.prediction.em import EMStep, Groups
from causalda_core.models.tabular.prediction.ensemble import EQUAL_VOTES, Ensemble, blended, held_out_answers
from causalda_core.models.tabular.prediction.synthetic_predictor import Predictor
from causalda_core.models.tabular.reporter import Reporter

ROWS = 8000
_TRIAL_ROWS = 4000
_MOST_REAL_ROWS = 5000
_FEWEST_REAL_ROWS = 50
_FEWEST_LABELS = 8
_PULL_ROWS = 2.0
_ROUNDS = 2
_LEAST_BLUR = 0.1
_DOUBTS = 32


@dataclass(frozen=True)
class NoiseBank:
    """Labels and noise to generate from: those behind the labelled rows, or else fresh ones."""

    labels: Tensor
    noise: Tensor
    gaps: Tensor

    @classmethod
    def fresh(cls, fitted: TabularModel, rows: int, rng: torch.Generator) -> "NoiseBank":
        labels = fitted.prior.draw(rows, None, rng)
        gaps = torch.zeros(rows, len(fitted.generator.structure.sizes), dtype=torch.bool)
        return cls(labels, fitted.noise.shaped(fitted.noise.draw(rows, rng), labels), gaps)


class Teacher:
    """``real`` holds the domain's own values (rows, columns), with a gap where the label is unknown."""

    def __init__(self, fitted: TabularModel, bank: NoiseBank, domain: int, real: Tensor, rng: torch.Generator) -> None:
        self.fitted, self.bank, self.domain, self.real, self.rng = fitted, bank, domain, real, rng
        self.structure = fitted.generator.structure
        self.classes, self.real_slots = self.structure.sizes[-1], fitted.slots(real[:, fitted.inputs])
        self.refinements: list[EMStep] = []

    def predictor(self, is_target: bool, reporter: Reporter) -> Predictor:
        by_default = is_target and not self.structure.perceptron
        for _ in range(_ROUNDS if by_default and len(self.real) >= _FEWEST_REAL_ROWS and self._free.any() else 0):
            if reporter.stopped or not self._refine(reporter):
                break
        slots, labels = self._rows(ROWS // 4 if reporter.stopped else max(ROWS, len(self.bank.labels)), by_default)
        return Predictor.fit(slots, labels, self.real_slots, self.classes, self.rng, reporter.predictor)

    def with_own_labels(self, panel: DomainPredictor) -> DomainPredictor:
        """Add a committee of the domain's own labelled rows, with as much say as it earns on them."""
        known = self.real[:, -1].isfinite()
        slots, labels = self.real_slots[known], self.real[known, -1]
        if len(labels) < _FEWEST_LABELS or self.structure.perceptron:
            return panel
        order, answers = held_out_answers(slots, labels, self.classes, self.rng)
        truth, others = design_matrix.expand(labels[order, None], [self.classes]), panel(slots[order])
        change, error = blended(answers, EQUAL_VOTES) - others, truth - others
        share = (change * error).sum() / (change.square().sum() + _PULL_ROWS * error.square().sum(1).mean() + 1e-9)
        own = Ensemble.fit(slots, labels, self.classes, self.rng)
        return replace(panel, own=own, own_share=float(share.clamp(0, 1)))

    def carried(self) -> tuple[Tensor, Tensor, Tensor]:
        """After `predictor`: the slots, labels and weights of the stock's own rows, as they would be in the domain."""
        bank = self.bank
        values = self.fitted.on_levels(self.fitted.generate(bank.labels, bank.noise, self.fitted.theta[self.domain]))
        # A gap in a source stays one: what the generator makes in its place is no evidence.
        slots = self._refined(values.masked_fill(bank.gaps, torch.nan))
        return slots, values[:, -1], self.fitted.prior.weights(bank.labels, self.domain)

    @property
    def _free(self) -> Tensor:
        """The slots that EM may move: numbers that are no mere levels, and that the graph lets change."""
        moved, sizes = self.structure.moved_by_theta(), self.structure.sizes
        free = [not sizes[c] and c in moved and not self.fitted.level_gaps[c] for c in self.fitted.inputs]
        widths = [sizes[column] or 1 for column in self.fitted.inputs]
        return torch.tensor(free, dtype=torch.bool).repeat_interleave(torch.tensor(widths, dtype=torch.long))

    def _refine(self, reporter: Reporter) -> bool:
        """One round of EM. Tells whether it found anything to move."""
        slots, labels = self._rows(_TRIAL_ROWS, True)
        guess = Predictor.fit(slots, labels, self.real_slots, self.classes, self.rng, reporter.waiting)
        made, labels = self._rows(_TRIAL_ROWS, True)
        groups, answers = Groups.of(labels, self.classes), guess(made)
        shares = groups.index(labels).bincount(minlength=groups.count) / len(labels)
        error = float((answers[:, 0] - labels).std())
        rows = torch.randperm(len(self.real), generator=self.rng)[:_MOST_REAL_ROWS]
        real, given = self.real_slots[rows], self.real[rows, -1]
        chances, known = groups.chances(guess(real), error, shares), given.isfinite()
        chances[known] = torch.eye(groups.count).double()[groups.index(given[known])]
        made_chances = groups.chances(answers, error, shares)
        shown = torch.rand(len(labels), generator=self.rng) < known.float().mean()
        made_chances[shown] = torch.eye(groups.count).double()[groups.index(labels[shown])]
        refinement = EMStep.of(groups, real, chances, made, made_chances, self._free, len(self.bank.labels))
        self.refinements.append(refinement)
        return len(refinement.slots) > 0

    def _rows(self, count: int, doubting: bool) -> tuple[Tensor, Tensor]:
        """Generate slots and labels to learn from.

        Each row's noise is a real row's, blurred with fresh noise by a random amount. The first keeps
        structure that the generator misses, and the second keeps the predictor from learning rows by heart.
        """
        fitted, bank, rng = self.fitted, self.bank, self.rng
        rows = fitted.prior.resample(bank.labels, self.domain, count, rng)
        blur = _LEAST_BLUR + (1 - _LEAST_BLUR) * torch.rand(count, 1, generator=rng).square()
        noise = (1 - blur**2).sqrt() * bank.noise[rows] + blur * fitted.noise.draw(count, rng)
        parts = zip(bank.labels[rows].chunk(_DOUBTS), noise.chunk(_DOUBTS), strict=True)
        theta = fitted.theta[self.domain]
        values = fitted.on_levels(torch.cat([self._doubted(doubting).generate(*part, theta) for part in parts]))
        # The rows get the domain's own gaps. They get the sources' too, since what those seldom measured the
        # generator mostly invents. Both come from other rows, so that a gap says nothing about the label.
        gaps = self.real[torch.randint(len(self.real), (count,), generator=rng)].isnan() | bank.gaps[rows.roll(1)]
        gaps[:, -1] = False
        return self._refined(values.masked_fill(gaps, torch.nan)), values[:, -1]

    def _refined(self, values: Tensor) -> Tensor:
        slots = self.fitted.slots(values[:, self.fitted.inputs])
        for refinement in self.refinements:
            slots = refinement(slots, values[:, -1])
        return slots

    def _doubted(self, doubting: bool) -> TabularModel:
        """The model, or a variant of it where no labels back what θ does.

        With one source, the features alone decided how a target's change depends on the label. A predictor
        that sees rows with and without those effects relies on them only where it must.
        """
        if not doubting or self.fitted.generator.source_share.count_nonzero() > 1:
            return self.fitted
        variant = TabularModel(copy.deepcopy(self.fitted.generator), self.fitted.prior, self.fitted.inputs)
        for layer in variant.generator.layers:
            layer.bank.doubt(self.rng)
        return variant
