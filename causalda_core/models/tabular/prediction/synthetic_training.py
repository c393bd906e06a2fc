"""Synthetic training: a domain's predictor learns from rows generated at that domain's θ.

The rows are made from the noise bank, resampled to the domain's label prior. For a target, rounds of EM (see `em`)
first learn how to correct them.
"""

import copy
import math

import torch
from torch import Tensor

from causalda_core.models.forests.forest import Forest
from causalda_core.models.tabular import design_matrix
from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.generator.generative_model import GenerativeModel
from causalda_core.models.tabular.generator.noise_bank import NoiseBank
from causalda_core.models.tabular.prediction.em import EMStep, Groups
from causalda_core.models.tabular.prediction.ensemble import Ensemble

_MOST_REAL_ROWS = 5000
_FEWEST_ROWS_FOR_EM = 50
_EM_SHARE = 0.6
"""A round's guesses need not be as good as the final predictor, so it generates only this share of the rows."""
_LEAST_BLUR = 0.1
_INPUT_NOISE = 0.1
_DROPOUT_VARIANTS = 8
_MOST_COLUMNS_IN_A_SPLIT = 20
_LEAVES_IN_ALL = 60_000
"""The domains' predictors share this many leaves, so that a model file stays small however many there are."""
_FEWEST_TREES, _FEWEST_LEAVES = 8, 50


class SyntheticTraining:
    """The training for one domain. ``real`` holds its own encoded rows, with NaN where the label is unknown."""

    def __init__(self, model: GenerativeModel, bank: NoiseBank, domain: int, real: Tensor, context: FitContext) -> None:
        self.model, self.bank, self.domain, self.real = model, bank, domain, real
        self.recipe, self.rng, self.reporter = context.recipe, context.rng, context.reporter
        self.real_design = model.design_matrix(real[:, model.inputs])
        self.em_steps: list[EMStep] = []

    def fit_forest(self, sharing: int) -> Forest:
        """Trees alone. A slope on generated rows can put a number far out, where a class's probability would saturate.

        ``sharing`` counts the domains that get a predictor.
        """
        trees, leaves = self._allowance(sharing)
        return self._forest(*self._final_rows(), trees, most_leaves=leaves)

    def fit_ensemble(self, sharing: int) -> Ensemble:
        """A whole ensemble. ``sharing`` is as in `fit_forest`."""
        design, labels = self._final_rows()
        # Where the real rows vary far more than the generated ones, a slope on the generated ones would explode.
        spreads = design_matrix.spread(design), design_matrix.spread(self.real_design)
        design = design + _INPUT_NOISE * torch.maximum(*spreads) * torch.randn(design.shape, generator=self.rng)
        return Ensemble.fit(design, labels, self.model.classes, self.rng, *self._allowance(sharing))

    def counterfactual_rows(self, count: int) -> tuple[Tensor, Tensor]:
        """A design matrix and labels: the noise bank's rows as they would be in the domain, under its prior."""
        model, bank = self.model, self.bank
        rows = model.prior.resample(bank.labels, self.domain, count, self.rng)
        values = model.round_to_levels(model.generate(bank.labels[rows], bank.noise[rows], model.theta[self.domain]))
        # A cell that a source lacks stays missing: what the generator makes in its place is no evidence.
        return model.design_matrix(values.masked_fill(bank.missing[rows], torch.nan)[:, model.inputs]), values[:, -1]

    def _allowance(self, sharing: int) -> tuple[int, int]:
        """The number of trees, and the most leaves in each."""
        leaves = _LEAVES_IN_ALL // sharing
        trees = min(self.recipe.trees // 3, max(_FEWEST_TREES, math.isqrt(leaves // 16)))
        return trees, max(_FEWEST_LEAVES, leaves // trees)

    def _final_rows(self) -> tuple[Tensor, Tensor]:
        """Run EM for a target, while it finds something to move, and then generate the rows to learn from."""
        recipe, is_target = self.recipe, bool(self.real[:, -1].isnan().any())
        can_run_em = is_target and len(self.real) >= _FEWEST_ROWS_FOR_EM and self._movable.any()
        for _ in range(recipe.em_rounds if can_run_em else 0):
            if not (self.reporter.waiting() and self._em_round()):
                break
        count = recipe.synthetic_rows // 4 if self.reporter.stopped else recipe.synthetic_rows
        return self._generated_rows(count, with_dropout=is_target and not recipe.perceptrons)

    def _forest(self, design: Tensor, labels: Tensor, trees: int, **settings: int) -> Forest:
        tried = min(design.shape[1] + 1, max(3, min(design.shape[1] // 3, _MOST_COLUMNS_IN_A_SPLIT)))
        shape = {"n_estimators": trees, "min_samples_leaf": 4, "max_features": tried}
        return Forest.fit(design, labels, self.model.classes, self.rng, **shape, **settings)

    @property
    def _movable(self) -> Tensor:
        """Marks the design columns that EM may move. A few whole values have no quantiles to speak of."""
        model = self.model
        return model.movable & model.by_design_column([not model.level_spacing[column] for column in model.inputs])

    def _em_round(self) -> bool:
        """Run one round of EM, and keep its step. Returns whether any column moved."""
        classes, rng, count = self.model.classes, self.rng, round(_EM_SHARE * self.recipe.synthetic_rows)
        design, labels = self._generated_rows(count, with_dropout=True)
        first_predictor = self._forest(design, labels, max(self.recipe.trees // 6, 1))
        generated, labels = self._generated_rows(count, with_dropout=True)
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
