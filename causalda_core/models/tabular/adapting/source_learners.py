"""The stage that learns from the sources' real rows, once for all domains."""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from causalda_core.models.correcting.source_errors import SourceErrors
from causalda_core.models.tabular.adapting import alignment
from causalda_core.models.tabular.adapting.left_out import aligning_log_odds, leave_sources_out
from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.model import TabularModel
from causalda_core.models.tabular.prediction.ensemble import Ensemble
from causalda_core.models.tabular.prediction.parts import InDomain, Part
from causalda_core.models.tabular.rows import TrainingRows
from causalda_core.models.tabular.shift.estimation import Shifts


@dataclass(frozen=True)
class SourceRows:
    """The labelled rows as the predictors read them: as they are, and ``in_line``, with each source aligned."""

    design: Tensor
    in_line: Tensor
    labels: Tensor
    domain: Tensor

    @classmethod
    def of(cls, model: TabularModel, rows: TrainingRows) -> Self:
        values, domain = rows.sources.values, rows.sources.domain
        design, labels = model.design_matrix(values[:, model.inputs]), values[:, -1]
        return cls(design, alignment.pooled(design, labels, domain, model.classes, model.movable), labels, domain)


def fit_source_learners(
    model: TabularModel, sources: SourceRows, shifts: Shifts, context: FitContext, lender: TabularModel | None
) -> SourceErrors:
    """Give the model its source-only ensemble, the one for aligned rows, and the evidence from leaving sources out.

    Returns the errors on what was left out: for whole sources, under the reading that did better there. A
    ``lender`` is an earlier fit to the same design matrix.
    """
    recipe, rng, labels, classes = context.recipe, context.rng, sources.labels, model.classes
    aligns, folds = len(sources.domain.unique()) > 1 and recipe.weighs_readings, []
    if lender and aligns:
        model.source_only = lender.source_only
    else:
        model.in_line, answers = Ensemble.with_left_out_answers(sources.design, labels, classes, rng, recipe.trees)
        model.source_only = model.in_line
    if aligns:
        model.in_line, answers = Ensemble.with_left_out_answers(
            sources.in_line, labels, classes, rng, recipe.trees // 2
        )
    if recipe.weighs_readings and recipe.leaves_sources_out and not shifts.sources_alike:
        folds = leave_sources_out(sources.design, labels, sources.domain, classes, model.movable, rng, context.periods)
    model.aligning_log_odds = aligning_log_odds(folds)
    left_out = [(fold.aligned if model.aligning_log_odds > 0 else fold.plain, fold.labels) for fold in folds]
    judged = answers.isfinite().all(1)
    rows = answers[judged].numpy(), labels[judged].numpy()
    return SourceErrors.of(rows, [(own.numpy(), truth.numpy()) for own, truth in left_out if len(truth)])


def with_stand_ins(model: TabularModel, stand_ins: SourceRows, context: FitContext) -> SourceRows:
    """Generated rows in the sources' place, with the means and spreads that the real ones had.

    A model from before file version 6 lacks the ensemble for aligned rows, and gets one from these.
    """
    if model.in_line is None:
        trees = context.recipe.trees // 2
        model.in_line = Ensemble.fit(stand_ins.in_line, stand_ins.labels, model.classes, context.rng, trees)
    mean, spread = (model.in_line.tensors[name].double().nan_to_num(posinf=0) for name in ("centre", "spread"))
    gain, offset = alignment.moves(stand_ins.in_line, mean, spread, model.movable)
    return replace(stand_ins, in_line=stand_ins.in_line * gain + offset)


def source_predictors(
    model: TabularModel, sources: SourceRows, context: FitContext, lender: TabularModel | None
) -> dict[int, Part]:
    """Each source's own predictor. Several share one ensemble, which is told the domain beside the columns."""
    known = sources.domain.unique()
    if len(known) == 1 and model.source_only is not None:
        return {int(known): model.source_only}
    if lender:
        return {domain: lender.predictors[domain] for domain in known.tolist()}
    design = torch.cat([sources.design, (sources.domain[:, None] == known).float()], dim=1)
    shared = Ensemble.fit(design, sources.labels, model.classes, context.rng, context.recipe.trees // 3)
    return {int(domain): InDomain(shared, (known == domain).float()) for domain in known}
