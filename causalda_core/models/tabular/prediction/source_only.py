"""The stages that learn from the labelled rows as they are, without the generator. *Source-only* means just that."""

from dataclasses import dataclass

from torch import Tensor

from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.generator.generative_model import GenerativeModel
from causalda_core.models.tabular.prediction.blending import leave_one_domain_out
from causalda_core.models.tabular.prediction.ensemble import EQUAL_VOTES, Ensemble, cross_validated
from causalda_core.models.tabular.rows import TrainingRows
from causalda_core.models.tabular.shift.estimation import Shifts


@dataclass(frozen=True)
class CrossValidation:
    votes: Tensor
    """The weights of an ensemble's members that did best."""
    skill: float
    """The share of the label's variance that the ensemble explains with them."""


def cross_validate_sources(model: GenerativeModel, rows: TrainingRows, context: FitContext) -> CrossValidation:
    """Cross-validate an ensemble on the labelled rows, unless the recipe has no such ensembles."""
    if not context.recipe.real_row_ensembles:
        return CrossValidation(EQUAL_VOTES, 0.0)
    return CrossValidation(*cross_validated(*_design_and_labels(model, rows), model.classes, context.rng))


def fit_source_only(
    model: GenerativeModel, rows: TrainingRows, shifts: Shifts, validation: CrossValidation, context: FitContext
) -> tuple[Ensemble, float]:
    """The source-only predictor, and the log odds from leaving each source out that adapting pays."""
    (design, labels), reporter, left_out = _design_and_labels(model, rows), context.reporter, None
    # A graph in which the label has causes already says which shifts are the cases' own.
    worth_trying = context.recipe.real_row_ensembles and model.prior.is_root and not shifts.sources_alike
    if worth_trying and not reporter.stopped and reporter.waiting({}):
        sizes = [*(model.generator.structure.sizes[column] for column in model.inputs), model.classes]
        left_out = leave_one_domain_out(design, sizes, labels, rows.sources.domain, model.prior, context.rng)
    # A few domains choose votes unsteadily, so the rows' own choice counts for half.
    votes = validation.votes.lerp(left_out.votes, 0.5) if left_out else validation.votes
    return Ensemble.fit(design, labels, model.classes, context.rng, votes), left_out.log_odds if left_out else 0.0


def _design_and_labels(model: GenerativeModel, rows: TrainingRows) -> tuple[Tensor, Tensor]:
    values = rows.sources.values
    return model.design_matrix(values[:, model.inputs]), values[:, -1]
