"""A fit on a table, as a list of stages. `adapt` runs the same stages for one more domain."""

from dataclasses import dataclass

import torch

from causalda_core.data.dataset import Dataset
from causalda_core.files import PathLike
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.generator.initialisation import initial_generator, predictor_inputs
from causalda_core.models.tabular.generator.noise_bank import NoiseBank, count_generated_labels, recover_noise
from causalda_core.models.tabular.generator.structure import Structure
from causalda_core.models.tabular.generator.training import TrainingRecord, train_generator
from causalda_core.models.tabular.model import TabularModel
from causalda_core.models.tabular.prediction.domain_predictor import fit_domain_predictor
from causalda_core.models.tabular.prediction.source_only import cross_validate_sources, fit_source_only
from causalda_core.models.tabular.rows import Rows, TrainingRows, as_tensor, level_spacing
from causalda_core.models.tabular.shift.estimation import Shifts, estimate_shifts
from causalda_core.models.tabular.shift.prior import LabelPrior


@dataclass(frozen=True)
class Plan:
    """What to fit: GDAN's or C-GDAN's choice for a data set.

    Attributes:
        data: The rows, with only the columns to generate.
        structure: The generator's wiring.
        inputs: The columns that the predictors may read.
        graph: The causal graph that the wiring follows, if any.
        notes: Sentences on that choice.
    """

    data: Dataset
    structure: Structure
    inputs: list[str]
    graph: CausalGraph | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class FitResult:
    """The model, and what the stages found on the way, for the notes and the checks."""

    model: TabularModel
    rows: TrainingRows
    shifts: Shifts
    training: TrainingRecord
    bank: NoiseBank


@torch.no_grad()
def fit(plan: Plan, context: FitContext, checkpoint: PathLike | None = None) -> FitResult:
    data, spacing = plan.data, level_spacing(plan.data.encoder)
    exact = Rows(as_tensor(data.values), torch.tensor(data.domain))
    rows = TrainingRows.of(exact, data.is_target.nonzero()[0].tolist(), spacing, context.rng)
    generator = initial_generator(plan.structure, data.encoder, rows, context)
    prior = LabelPrior.of(exact.values[:, -1], exact.domain)
    model = TabularModel(generator, prior, predictor_inputs(data, plan.inputs), spacing)

    shifts = estimate_shifts(prior, plan.structure.sizes, rows, context.recipe)
    validation = cross_validate_sources(model, rows, context)
    training = train_generator(model, rows, validation.skill, context, checkpoint)
    bank = recover_noise(model, rows, context)
    count_generated_labels(model, rows, bank)
    model.source_only, model.adapting_log_odds = fit_source_only(model, rows, shifts, validation, context)
    model.predictors = tuple(
        fit_domain_predictor(model, domain, rows, bank, shifts, validation, model.adapting_log_odds, context)
        for domain in range(len(data.domains))
    )
    return FitResult(model, rows, shifts, training, bank)
