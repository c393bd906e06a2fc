"""Synthetic training: a domain's predictor learns from rows generated at that domain's θ.

The rows are made from the noise bank, resampled to the domain's label prior. For a target, rounds of EM (see `em`)
first learn how to correct them.
"""

import copy

import torch
from torch import Tensor

from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.generator.generative_model import GenerativeModel
from causalda_core.models.tabular.generator.noise_bank import NoiseBank
from causalda_core.models.tabular.prediction.em import EMStep, Groups
from causalda_core.models.tabular.prediction.synthetic_predictor import SyntheticPredictor

_MOST_REAL_ROWS = 5000
_FEWEST_ROWS_FOR_EM = 50
_LEAST_BLUR = 0.1
_DROPOUT_VARIANTS = 32


class SyntheticTraining:
    """The training for one domain. ``real`` holds its own encoded rows, with NaN where the label is unknown."""

    def __init__(self, model: GenerativeModel, bank: NoiseBank, domain: int, real: Tensor, context: FitContext) -> None:
        self.model, self.bank, self.domain, self.real = model, bank, domain, real
        self.recipe, self.rng, self.reporter = context.recipe, context.rng, context.reporter
        self.real_design = model.design_matrix(real[:, model.inputs])
        self.em_steps: list[EMStep] = []

    @property
    def em_found_a_change(self) -> bool:
        return any(step.is_clear for step in self.em_steps)

    def fit_predictor(self, is_target: bool) -> SyntheticPredictor:
        """Run EM for a target, while it finds something to move, and then fit the predictor."""
        recipe, reporter = self.recipe, self.reporter
        can_run_em = is_target and len(self.real) >= _FEWEST_ROWS_FOR_EM and self._movable.any()
        for _ in range(recipe.em_rounds if can_run_em else 0):
            if reporter.stopped or not self._em_round():
                break
        count = recipe.synthetic_rows // 4 if reporter.stopped else max(recipe.synthetic_rows, len(self.bank.labels))
        design, labels = self._generated_rows(count, with_dropout=is_target and not recipe.perceptrons)
        return SyntheticPredictor.fit(
            design, labels, self.real_design, self.model.classes, recipe, self.rng, reporter.predictor
        )

    def counterfactual_rows(self) -> tuple[Tensor, Tensor, Tensor]:
        """The noise bank's rows as they would be in the domain: a design matrix, labels, and weights for its prior.

        Call it after `fit_predictor`, so that EM's corrections apply.
        """
        model, bank = self.model, self.bank
        values = model.round_to_levels(model.generate(bank.labels, bank.noise, model.theta[self.domain]))
        # A cell that a source lacks stays missing: what the generator makes in its place is no evidence.
        design = self._corrected_design(values.masked_fill(bank.missing, torch.nan))
        return design, values[:, -1], model.prior.weights(bank.labels, self.domain)

    @property
    def _movable(self) -> Tensor:
        """Marks the design columns that EM may move: continuous numbers that the graph lets change."""
        model, structure = self.model, self.model.generator.structure
        moved, sizes = structure.moved_by_theta(), structure.sizes
        movable = [not sizes[c] and c in moved and not model.level_spacing[c] for c in model.inputs]
        widths = [sizes[column] or 1 for column in model.inputs]
        return torch.tensor(movable, dtype=torch.bool).repeat_interleave(torch.tensor(widths, dtype=torch.long))

    def _em_round(self) -> bool:
        """Run one round of EM, and keep its step. Returns whether any column moved."""
        classes, rng = self.model.classes, self.rng
        design, labels = self._generated_rows(self.recipe.em_rows, with_dropout=True)
        first_predictor = SyntheticPredictor.fit(
            design, labels, self.real_design, classes, self.recipe, rng, self.reporter.waiting
        )
        generated, labels = self._generated_rows(self.recipe.em_rows, with_dropout=True)
        groups, answers = Groups.of(labels, classes), first_predictor(generated)
        shares = groups.index(labels).bincount(minlength=groups.count) / len(labels)
        error, one_hot = float((answers[:, 0] - labels).std()), torch.eye(groups.count).double()

        rows = torch.randperm(len(self.real), generator=rng)[:_MOST_REAL_ROWS]
        real, real_labels = self.real_design[rows], self.real[rows, -1]
        of_real, known = groups.responsibilities(first_predictor(real), error, shares), real_labels.isfinite()
        of_real[known] = one_hot[groups.index(real_labels[known])]
        # The same share of generated rows shows its label, so that both sides are treated alike.
        of_generated = groups.responsibilities(answers, error, shares)
        shown = torch.rand(len(labels), generator=rng) < known.float().mean()
        of_generated[shown] = one_hot[groups.index(labels[shown])]

        step = EMStep.of(groups, real, of_real, generated, of_generated, self._movable, len(self.bank.labels))
        self.em_steps.append(step)
        return len(step.columns) > 0

    def _generated_rows(self, count: int, with_dropout: bool) -> tuple[Tensor, Tensor]:
        """Generate a design matrix and its labels to learn from.

        Each row's noise is a real row's, blurred with fresh noise by a random amount. The first keeps
        structure that the generator misses, and the second keeps the predictor from learning rows by heart.
        """
        model, bank, rng = self.model, self.bank, self.rng
        rows = model.prior.resample(bank.labels, self.domain, count, rng)
        blur = _LEAST_BLUR + (1 - _LEAST_BLUR) * torch.rand(count, 1, generator=rng).square()
        noise = (1 - blur**2).sqrt() * bank.noise[rows] + blur * model.noise.draw(count, rng)
        parts = zip(bank.labels[rows].chunk(_DROPOUT_VARIANTS), noise.chunk(_DROPOUT_VARIANTS), strict=True)
        theta = model.theta[self.domain]
        values = torch.cat([(self._with_dropout() if with_dropout else model).generate(*part, theta) for part in parts])
        values = model.round_to_levels(values)
        # The rows lack cells as the domain's own do, and as the sources' do, since what those seldom measured the
        # generator mostly invents. Both patterns come from other rows, so that they say nothing about the label.
        missing = self.real[torch.randint(len(self.real), (count,), generator=rng)].isnan() | bank.missing[rows.roll(1)]
        missing[:, -1] = False
        return self._corrected_design(values.masked_fill(missing, torch.nan)), values[:, -1]

    def _corrected_design(self, values: Tensor) -> Tensor:
        """The design matrix of generated rows, after all EM steps so far."""
        design = self.model.design_matrix(values[:, self.model.inputs])
        for step in self.em_steps:
            design = step(design, values[:, -1])
        return design

    def _with_dropout(self) -> GenerativeModel:
        """The model, without a random half of those effects of θ that no labels support.

        With one source, the features alone decided how a target's change depends on the label. A predictor
        that sees rows with and without those effects relies on them only where it must.
        """
        model = self.model
        if model.generator.source_share.count_nonzero() > 1:
            return model
        variant = GenerativeModel(copy.deepcopy(model.generator), model.prior, model.inputs, model.level_spacing)
        for layer in variant.generator.layers:
            layer.mechanisms.drop_effects(self.rng)
        return variant
