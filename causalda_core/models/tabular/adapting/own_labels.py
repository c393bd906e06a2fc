"""What a target's own few labels add: evidence on the readings of its shift, and a learner of their own."""

import torch
from torch import Tensor

from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.design_matrix import expand
from causalda_core.models.tabular.model import TabularModel
from causalda_core.models.tabular.prediction.ensemble import Ensemble
from causalda_core.models.tabular.prediction.parts import Part, mixed

_FEWEST_LABELS = 8
_MOST_LABELS = 10_000
_SHRINKAGE_ROWS = 2.0


def log_likelihood_ratio(first: Part, second: Part, model: TabularModel, real: Tensor) -> float:
    """How much better the first predicts the labelled rows, with errors taken as Gaussian of unknown size."""
    design, truth = _labelled(model, real)
    if not len(truth):
        return 0.0
    errors = [(part(design) - truth).square().sum() + 0.1 for part in (first, second)]
    return len(truth) / 2 * float((errors[1] / errors[0]).log())


def with_own_labels(predictor: Part, model: TabularModel, real: Tensor, sharing: int, context: FitContext) -> Part:
    """Add an ensemble of the domain's own labelled rows, with the weight that leaving each of them out gives it."""
    design, truth = _labelled(model, real)
    if len(truth) < _FEWEST_LABELS or not context.recipe.weighs_readings:
        return predictor
    labels, trees = truth.argmax(1) if model.classes else truth[:, 0], max(8, context.recipe.trees // 2 // sharing)
    own, left_out = Ensemble.with_left_out_answers(design, labels, model.classes, context.rng, trees)
    without_own = predictor(design)
    change, error = left_out - without_own, truth - without_own
    share = (change * error).sum() / (change.square().sum() + _SHRINKAGE_ROWS * error.square().sum(1).mean() + 1e-9)
    return mixed(predictor, own, float(share.clamp(0, 1)))


def _labelled(model: TabularModel, real: Tensor) -> tuple[Tensor, Tensor]:
    labelled = real[real[:, -1].isfinite()]
    labelled = labelled[:: 1 + len(labelled) // (_MOST_LABELS + 1)]
    return model.design_matrix(labelled[:, model.inputs]), expand(labelled[:, -1:], [model.classes]).to(torch.float64)
