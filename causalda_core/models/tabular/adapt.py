"""One more domain for a fitted model, by the stages of `fit`.

There are two differences. A model keeps none of its training rows, so generated rows stand in for the sources'. And
only the new domain's θ is trained, so that every earlier domain stays as it was.
"""

import copy

import torch
from torch import Tensor

from causalda_core.data.encoding import Encoder
from causalda_core.models.tabular.adapting.source_learners import SourceRows, with_stand_ins
from causalda_core.models.tabular.adapting.target_predictor import TargetStage
from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.fit import FitResult
from causalda_core.models.tabular.generator.noise_bank import NoiseBank, count_generated_labels
from causalda_core.models.tabular.generator.training import train_new_theta
from causalda_core.models.tabular.model import TabularModel
from causalda_core.models.tabular.rows import Rows, TrainingRows
from causalda_core.models.tabular.shift.estimation import Shifts, estimate_shifts

_FEWEST_STAND_INS = 100
"""Of one source, however small its share."""


@torch.no_grad()
def adapt(fitted: TabularModel, values: Tensor, encoder: Encoder, context: FitContext) -> FitResult:
    """Fit a copy of the model to a new domain's encoded rows, whose last column, the label, is NaN."""
    model, domain = copy.deepcopy(fitted), len(fitted.theta)
    stand_ins, bank = _stand_ins(model, context)
    exact = Rows(
        torch.cat([stand_ins.values, values]), torch.cat([stand_ins.domain, torch.full((len(values),), domain)])
    )
    rows = TrainingRows.of(exact, [domain], model.level_spacing, context.rng)
    model.generator.add_domain()
    model.prior.add_domain()

    if not fitted.predictors:
        training = train_new_theta(model, rows, context)
        model.reliance += (1.0,)
        return FitResult(_calibrated(model, rows, context), Shifts({}), training, {})
    shifts = estimate_shifts(model.prior, encoder, rows, context)
    sources = with_stand_ins(model, SourceRows.of(model, rows), context)
    training = train_new_theta(model, rows, context)
    count_generated_labels(model, rows, bank, context)
    target = TargetStage(model, domain, rows, sources, bank, shifts, context).fit()
    context.reporter.predictors_at(1, 1)
    model.predictors += (target.predictor,)
    model.aligned = {**model.aligned, domain: target.aligned}
    model.reliance += (target.reliance,)
    return FitResult(_calibrated(model, rows, context), shifts, training, {domain: target})


def _calibrated(model: TabularModel, rows: TrainingRows, context: FitContext) -> TabularModel:
    if model.calibration:
        (domain,), seed = rows.targets, context.rng.initial_seed()
        real = model.with_believed_labels(rows, seed).of(domain)
        model.calibration = model.calibration.with_domain(model, domain, real, seed)
    return model


def _stand_ins(model: TabularModel, context: FitContext) -> tuple[Rows, NoiseBank]:
    """Generated rows of each source, in proportion to its labelled rows, and the labels and noise behind them."""
    shares, parts, banks = model.generator.source_share, [], []
    sources = shares.nonzero()[:, 0]
    counts = (shares[sources] * context.recipe.stand_in_rows).long().clamp_min(_FEWEST_STAND_INS)
    for source, count in zip(sources.tolist(), counts.tolist(), strict=True):
        banks.append(bank := NoiseBank.fresh(model, count, context.rng, source))
        parts.append(model.round_to_levels(model.generate(bank.labels, bank.noise, model.theta[source])))
    values = torch.cat(parts)
    bank = NoiseBank(values[:, -1], torch.cat([bank.noise for bank in banks]), values.isnan())
    return Rows(values, sources.repeat_interleave(counts)), bank
