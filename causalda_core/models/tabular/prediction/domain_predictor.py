"""One domain's predictor, and the stage that fits it. For a target:

1. Train a predictor on rows generated at the target's θ, after rounds of EM (`synthetic_training`).
2. Train an ensemble on the labelled rows' counterfactuals in the target (`ensemble`), and average the two.
3. Choose the weight of that average beside the source-only prediction (`blending`).
4. If the target has some labels of its own, add an ensemble of those rows.

A source gets only the first step, without EM.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.design_matrix import expand
from causalda_core.models.tabular.generator.generative_model import GenerativeModel
from causalda_core.models.tabular.generator.noise_bank import NoiseBank
from causalda_core.models.tabular.prediction.blending import adapted_weight
from causalda_core.models.tabular.prediction.ensemble import EQUAL_VOTES, Ensemble, blended, held_out_answers
from causalda_core.models.tabular.prediction.source_only import CrossValidation
from causalda_core.models.tabular.prediction.synthetic_predictor import SyntheticPredictor
from causalda_core.models.tabular.prediction.synthetic_training import SyntheticTraining
from causalda_core.models.tabular.rows import TrainingRows
from causalda_core.models.tabular.shift.estimation import Shifts

_COUNTERFACTUAL_SHARE = 0.5
_FEWEST_OWN_LABELS = 8
_SHRINKAGE_ROWS = 2.0


@dataclass(frozen=True)
class DomainPredictor:
    """A weighted ensemble of one domain's predictors. A source has only the first.

    Attributes:
        synthetic: Trained on rows generated for the domain.
        counterfactual: Trained on the sources' real rows, as they would be in the domain.
        reliance: The weight of this whole predictor beside the source-only one.
        own: Trained on the domain's own few labelled rows.
        own_share: The weight of ``own`` beside the other two.
    """

    synthetic: SyntheticPredictor
    counterfactual: Ensemble | None = None
    reliance: float = 1.0
    own: Ensemble | None = None
    own_share: float = 0.0

    def __call__(self, design: Tensor) -> Tensor:
        answers = self.synthetic(design)
        if self.counterfactual is not None:
            answers = answers.lerp(self.counterfactual(design), _COUNTERFACTUAL_SHARE)
        return answers if self.own is None else answers.lerp(self.own(design), self.own_share)


def fit_domain_predictor(
    model: GenerativeModel,
    domain: int,
    rows: TrainingRows,
    bank: NoiseBank,
    shifts: Shifts,
    validation: CrossValidation,
    adapting_log_odds: float,
    context: FitContext,
) -> DomainPredictor:
    """Fit a domain's predictor. After a stop, even a target gets only the quick one from generated rows."""
    real, is_target = rows.exact.of(domain), domain in rows.targets
    training = SyntheticTraining(model, bank, domain, real, context)
    synthetic = training.fit_predictor(is_target)
    if not (is_target and context.recipe.real_row_ensembles) or context.reporter.stopped:
        return DomainPredictor(synthetic)

    design, labels, weights = training.counterfactual_rows()
    counterfactual = Ensemble.fit(design, labels, model.classes, context.rng, validation.votes, weights)
    shift = shifts.by_target.get(domain)
    changed = shift is None or shift.prior_changed or shift.modules_changed or training.em_found_a_change
    if real[:, -1].isfinite().any():  # a target's own labels speak for adapting
        reliance = 1.0
    elif shifts.sources_alike and not changed:  # there is nothing to gain
        reliance = 0.0
    else:
        reliance = adapted_weight(shift if model.prior.is_root else None, adapting_log_odds)
    return _with_own_labels(DomainPredictor(synthetic, counterfactual, reliance), model, real, context.rng)


def _with_own_labels(
    predictor: DomainPredictor, model: GenerativeModel, real: Tensor, rng: torch.Generator
) -> DomainPredictor:
    """Add an ensemble of the domain's own labelled rows, with the weight that cross-validation on them gives it."""
    labelled = real[real[:, -1].isfinite()]
    if len(labelled) < _FEWEST_OWN_LABELS:
        return predictor
    design, labels = model.design_matrix(labelled[:, model.inputs]), labelled[:, -1]
    held_out, answers = held_out_answers(design, labels, model.classes, rng)
    truth, without_own = expand(labels[held_out, None], [model.classes]), predictor(design[held_out])
    change, error = blended(answers, EQUAL_VOTES) - without_own, truth - without_own
    share = (change * error).sum() / (change.square().sum() + _SHRINKAGE_ROWS * error.square().sum(1).mean() + 1e-9)
    return replace(predictor, own=Ensemble.fit(design, labels, model.classes, rng), own_share=float(share.clamp(0, 1)))
