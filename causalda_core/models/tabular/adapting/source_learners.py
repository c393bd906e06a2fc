"""The stage that learns from the sources' real rows, once for all domains."""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from causalda_core.models.tabular.adapting import alignment
from causalda_core.models.tabular.adapting.left_out import aligning_log_odds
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


def fit_source_learners(model: TabularModel, sources: SourceRows, shifts: Shifts, context: FitContext) -> float:
    """Give the model its source-only ensemble, the one for aligned rows, and the evidence from leaving sources out.

    Returns the second ensemble's skill.
    """
    recipe, rng, labels = context.recipe, context.rng, sources.labels
    model.source_only = model.in_line = Ensemble.fit(sources.design, labels, model.classes, rng, recipe.trees)
    if len(sources.domain.unique()) > 1 and recipe.weighs_readings:
        model.in_line = Ensemble.fit(sources.in_line, labels, model.classes, rng, recipe.trees // 2)
    if recipe.weighs_readings and recipe.leaves_sources_out and not shifts.sources_alike:
        model.aligning_log_odds = aligning_log_odds(
            sources.design, labels, sources.domain, model.classes, model.movable, rng
        )
    return model.in_line.skill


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


def source_predictors(model: TabularModel, sources: SourceRows, context: FitContext) -> dict[int, Part]:
    """Each source's own predictor. Several share one ensemble, which is told the domain beside the columns."""
    known = sources.domain.unique()
    if len(known) == 1 and model.source_only is not None:
        return {int(known): model.source_only}
    design = torch.cat([sources.design, (sources.domain[:, None] == known).float()], dim=1)
    shared = Ensemble.fit(design, sources.labels, model.classes, context.rng, context.recipe.trees // 3)
    return {int(domain): InDomain(shared, (known == domain).float()) for domain in known}
