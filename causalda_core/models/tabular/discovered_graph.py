"""The stage that revises what discovery found, before C-GDAN relies on it. The user's own marks are left alone.

Discovery reads labelled rows, so it cannot see a module that changes only in a target. And with few rows or many
similar columns, it misses edges, so that the blanket lacks columns that tell the label.
"""

from dataclasses import replace
from functools import reduce

import torch

from causalda_core.errors import quoted
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.design_matrix import expand, filled
from causalda_core.models.tabular.invariance_check import MOST_ROWS, constant_columns, differing_columns
from causalda_core.models.tabular.plan import Plan, wiring
from causalda_core.models.tabular.prediction.ensemble import Ensemble
from causalda_core.models.tabular.prediction.regression import ridge
from causalda_core.models.tabular.rows import TrainingRows
from causalda_core.models.tabular.shift.prior import LabelPrior

_MOST_LABELLED_ROWS = 3000
_MOST_LOST = 1 / 3
"""A blanket that leaves out more than this share of the columns is doubtful. The tests that cut so many edges had
little power, and columns that are redundant in the sources are insurance in a target."""


def revised(plan: Plan, prior: LabelPrior, rows: TrainingRows, context: FitContext) -> Plan:
    """The plan, with the modules that change in a target marked, and with all columns if the blanket is doubtful."""
    graph, names = plan.graph, plan.data.encoder.names
    if graph is None or (evidence := graph.evidence) is None or not context.recipe.weighs_readings:
        return plan
    found = [column for column in constant_columns(plan.structure) if evidence.found_constant(names[column])]
    if changed := [names[column] for column in _changed(found, plan, prior, rows, context.rng)]:
        graph = reduce(CausalGraph.mark_changing, changed, graph)
        note = f"Also adapted, for being constant in the sources but not in a target: {quoted(changed)}."
        plan = replace(plan, graph=graph, structure=wiring(graph, plan.data, context), notes=(*plan.notes, note))
    outside = [name for name in plan.data.features if name not in plan.inputs]
    cut_off = [name for name in outside if evidence.found_linked(name, names[-1])]
    features = [name for name in plan.data.features if name not in cut_off]
    if _blanket_is_doubtful(plan, features, rows, context.rng):
        but = f" but {quoted(cut_off)}, which you parted from it" if cut_off else ""
        note = f"The label's blanket may lack columns that tell it, so the predictions read all columns{but}."
        plan = replace(plan, inputs=features, notes=(*plan.notes, note))
    return plan


def _changed(columns: list[int], plan: Plan, prior: LabelPrior, rows: TrainingRows, rng: torch.Generator) -> list[int]:
    """Those that differ between a target and the labelled rows, once these have the target's label prior."""
    known = rows.sources.values

    def labelled_rows(target: int) -> torch.Tensor:
        weights = prior.weights(known[:, -1], target)
        kept = known[torch.rand(len(known), generator=rng) < weights / weights.max()]
        return kept[torch.randperm(len(kept), generator=rng)[:MOST_ROWS]]

    return differing_columns(columns, plan.structure, rows, labelled_rows, rng)


def _blanket_is_doubtful(plan: Plan, features: list[str], rows: TrainingRows, rng: torch.Generator) -> bool:
    """Whether the blanket is small, or a linear model or a kernel predicts the label better from all ``features``."""
    sizes = plan.structure.sizes
    if len(plan.inputs) == len(features):
        return False
    if len(plan.inputs) < (1 - _MOST_LOST) * len(features):
        return True
    known = rows.sources.values[:: 1 + len(rows.sources.values) // _MOST_LABELLED_ROWS]
    truth = expand(known[:, -1:], sizes[-1:]).double()

    def errors(names: list[str]) -> torch.Tensor:
        columns = [plan.data.features.index(name) for name in names]
        design = expand(known[:, columns], [sizes[column] for column in columns]).double()
        kernel = Ensemble.with_left_out_answers(design, known[:, -1], sizes[-1], rng, trees=0)[1]
        linear = ridge(filled(design, design.nanmean(0).nan_to_num()), truth)[1]
        return torch.stack([(answers - truth).square().mean() for answers in (linear, kernel)])

    return bool((errors(features) < errors(plan.inputs)).any())
