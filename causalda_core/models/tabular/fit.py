"""A fit on a table, as a list of stages. `adapt` runs the same stages for one more domain."""

from dataclasses import dataclass, field

import torch

from causalda_core.files import PathLike
from causalda_core.models.correcting.source_errors import SourceErrors
from causalda_core.models.tabular.adapting.source_learners import (
    SourceRows,
    fit_source_learners,
    source_predictors,
)
from causalda_core.models.tabular.adapting.target_predictor import TargetPredictor, TargetStage
from causalda_core.models.tabular.calibration.calibration import calibrate
from causalda_core.models.tabular.calibration.fit_check import Misfit, misfits
from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.discovered_graph import revised
from causalda_core.models.tabular.generator.initialisation import initial_generator, predictor_inputs
from causalda_core.models.tabular.generator.noise_bank import NoiseBank, count_generated_labels, recover_noise
from causalda_core.models.tabular.generator.training import TrainingRecord, train_generator, train_modules
from causalda_core.models.tabular.generator.updating import take_over
from causalda_core.models.tabular.invariance_check import constant_columns, unmarked_changes
from causalda_core.models.tabular.model import TabularModel
from causalda_core.models.tabular.plan import Plan
from causalda_core.models.tabular.prediction.parts import Part
from causalda_core.models.tabular.prediction.synthetic_training import SyntheticTraining
from causalda_core.models.tabular.rows import Rows, TrainingRows, as_tensor, level_spacing
from causalda_core.models.tabular.shift.estimation import Shifts, estimate_shifts
from causalda_core.models.tabular.shift.prior import LabelPrior


@dataclass(frozen=True)
class FitResult:
    """The model, and what the stages found on the way. ``unmarked`` are the constant columns that did change."""

    model: TabularModel
    shifts: Shifts
    training: TrainingRecord
    targets: dict[int, TargetPredictor]
    unmarked: list[int] = field(default_factory=list)
    errors: SourceErrors | None = None
    retrained: list[int] | None = None
    """After an update, the columns whose modules were trained again."""
    misfits: list[Misfit] = field(default_factory=list)


@dataclass(frozen=True)
class EarlierFit:
    """A fit of another graph to the same rows. ``names`` are its columns."""

    model: TabularModel
    names: list[str]
    errors: SourceErrors | None

    def reads_as(self, model: TabularModel, names: list[str]) -> bool:
        """Whether its learners read the columns that this model's will. Those of earlier releases are not kept."""
        same_inputs = [self.names[c] for c in self.model.inputs] == [names[c] for c in model.inputs]
        return same_inputs and self.errors is not None


@torch.no_grad()
def fit(
    plan: Plan, context: FitContext, checkpoint: PathLike | None = None, earlier: EarlierFit | None = None
) -> tuple[Plan, FitResult]:
    """Returns the plan as it was carried out, too. What an ``earlier`` fit has in common with this one is kept."""
    data, spacing = plan.data, level_spacing(plan.data.encoder)
    exact = Rows(as_tensor(data.values), torch.tensor(data.domain))
    rows = TrainingRows.of(exact, data.unlabelled_domains, spacing, context.rng)
    prior = LabelPrior.of(exact.values[:, -1], exact.domain)
    prior.is_root = plan.structure.label_is_root

    shifts = estimate_shifts(prior, data.encoder, rows, context)
    plan = revised(plan, prior, rows, context) if data.has_label else plan
    generator = initial_generator(plan.structure, data.encoder, rows, context)
    model = TabularModel(generator, prior, predictor_inputs(data, plan.inputs), spacing)
    model.marked = plan.is_marked_by_user
    sources = SourceRows.of(model, rows)
    names = data.encoder.names
    lender = earlier.model if earlier and earlier.reads_as(model, names) else None
    if not data.has_label:
        errors = None
    elif earlier and lender and lender.movable.equal(model.movable):
        model.in_line, model.source_only, errors = lender.in_line, lender.source_only, earlier.errors
        model.aligning_log_odds = lender.aligning_log_odds
    else:
        errors = fit_source_learners(model, sources, shifts, context, lender)
    if earlier:
        trained = take_over(generator, names, earlier.model.generator, earlier.names)
        training = train_modules(model, rows, model.skill, context, trained)
    else:
        trained = set(range(len(names)))
        training = train_generator(model, rows, model.skill, context, checkpoint)
    bank = recover_noise(model, rows, context, trained)
    count_generated_labels(model, rows, bank, context)
    model.reliance = (1.0,) * len(data.domains)
    targets = _fit_predictors(model, rows, sources, bank, shifts, context, lender) if data.has_label else {}
    unmarked = unmarked_changes(_held_constant(plan), model, rows, bank, context)
    seed = context.rng.initial_seed()
    if context.recipe.calibrates and not context.recipe.perceptrons:
        model.calibration = calibrate(
            model, rows.dequantised, model.with_believed_labels(rows, seed), plan.joins_all_noise, seed
        )
    context.reporter.predictors_at(1, 1)
    retrained, wrong = sorted(trained) if earlier else None, misfits(model, model.rows_for, rows.dequantised, seed)
    return plan, FitResult(model, shifts, training, targets, unmarked, errors, retrained, wrong)


def _fit_predictors(
    model: TabularModel,
    rows: TrainingRows,
    sources: SourceRows,
    bank: NoiseBank,
    shifts: Shifts,
    context: FitContext,
    lender: TabularModel | None,
) -> dict[int, TargetPredictor]:
    """Give each domain its predictor. In the paper's method, even a source's learns from generated rows."""
    domains, targets, predictors = range(len(model.theta)), {}, list[Part]()
    of_sources = source_predictors(model, sources, context, lender) if context.recipe.weighs_readings else {}
    for domain in domains:
        context.reporter.predictors_at(domain, len(domains))
        if domain in rows.targets:
            targets[domain] = TargetStage(model, domain, rows, sources, bank, shifts, context).fit()
            predictors.append(targets[domain].predictor)
        elif domain in of_sources:
            predictors.append(of_sources[domain])
        else:
            training = SyntheticTraining(model, bank, domain, rows.exact.of(domain), context)
            predictors.append(training.fit_ensemble(len(domains)))
    model.predictors = tuple(predictors)
    model.aligned = {domain: target.aligned for domain, target in targets.items()}
    model.reliance = tuple(targets[domain].reliance if domain in targets else 1.0 for domain in domains)
    return targets


def _held_constant(plan: Plan) -> list[int]:
    """The columns that are constant on the user's word. `revised` has already tested the others."""
    evidence, names = plan.graph and plan.graph.evidence, plan.data.encoder.names
    return [c for c in constant_columns(plan.structure) if not (evidence and evidence.found_constant(names[c]))]
