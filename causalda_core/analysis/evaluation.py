"""Did the model help? Its score on the held-out labels."""

from typing import Any

import numpy as np

from causalda_core.analysis.baselines import source_only
from causalda_core.analysis.comparison.catalogue import BASELINES, METHODS
from causalda_core.analysis.comparison.methods import Case, answer
from causalda_core.analysis.image_baseline import same_network
from causalda_core.analysis.scores import Comparison, compare
from causalda_core.data.roles import Split
from causalda_core.data.sources import rows_of
from causalda_core.models.cae.estimator import CAE
from causalda_core.models.loading import Model
from causalda_core.settings import MODEL_TITLES, SEED


def evaluate(model: Model, data: Split) -> dict[str, Comparison]:
    """The model beside the source-only baselines, for each target that has held-out labels."""
    if data.held_out is None or data.domain is None or data.held_out.isna().all():
        return {}
    scored = data.held_out.notna().to_numpy()
    X, domain, truth = data.inputs[scored], data.domain[scored], data.held_out[scored]
    if isinstance(model, CAE):
        baselines = _on_the_same_features(data, X)
    elif data.images is None:
        baselines = source_only(data.X, data.y, X, data.task, SEED)
    else:
        baselines = same_network(model, data, X, SEED)
    predictions = {MODEL_TITLES[model.kind]: model.predict(X, domain)} | baselines
    comparisons = {}
    for target in domain.unique():
        rows = (domain == target).to_numpy()
        in_target = {method: predicted[rows] for method, predicted in predictions.items()}
        comparisons[target] = compare(truth[rows], in_target, data.task == "classification")
    return comparisons


def _on_the_same_features(data: Split, X: Any) -> dict[str, np.ndarray]:
    assert data.y is not None
    known = np.flatnonzero(data.y.notna())
    case = Case(rows_of(data.inputs, known), data.y.iloc[known], np.zeros(len(known)), X, data.task, SEED)
    return {METHODS[name].title: answer(METHODS[name], case)[0] for name in BASELINES}
