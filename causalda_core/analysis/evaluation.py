"""Did the model help? Its score on the held-out labels."""

from typing import Any

import numpy as np
import pandas as pd

from causalda_core.analysis.baselines import source_only
from causalda_core.analysis.comparison.catalogue import BASELINES, METHODS
from causalda_core.analysis.comparison.methods import Case, answer
from causalda_core.analysis.image_baseline import same_network
from causalda_core.analysis.scores import TargetScore, score_against
from causalda_core.data.dataset import as_frame, as_series, beside, with_gaps
from causalda_core.data.images import is_images
from causalda_core.data.roles import Split
from causalda_core.data.sources import rows_of
from causalda_core.errors import InputError
from causalda_core.models.cae.estimator import CAE
from causalda_core.models.loading import Model
from causalda_core.settings import MODEL_TITLES, SEED

Baselines = dict[str, np.ndarray]


def score_targets(model: Model, X: Any, y: Any, domain: Any, truth: Any) -> dict[Any, TargetScore]:
    """Score a fitted model beside source-only baselines, in each domain whose labels it never saw.

    ``X``, ``y`` and ``domain`` are what `fit` was given. ``truth`` has a label for each row, and is read only where
    ``y`` has none. Each result has ``scores``, which maps the methods to their metrics, and a ``verdict()``.
    """
    images = np.asarray(X) if is_images(X) else None
    names = list(getattr(model, "feature_names_in_", ())) or None
    frame = (
        as_frame(X.toarray() if hasattr(X, "toarray") else X, names)
        if images is None
        else pd.DataFrame(index=range(len(images)))
    )
    given = beside(X, y, ["all rows"] * len(frame) if domain is None else domain, truth)
    y, domain, truth = (
        as_series(name, part, frame) for name, part in zip(("y", "domain", "truth"), given, strict=True)
    )
    y, truth = with_gaps(y), with_gaps(truth)
    if (held_out := truth.where(y.isna())).isna().all():
        raise InputError("There is nothing to score. truth needs labels for some of the rows whose y is missing.")
    return evaluate(model, Split(frame, y, domain, (), held_out, model.task_, images))


def baselines_ahead(kind: str, data: Split) -> Baselines | None:
    """The baselines' predictions, or None where they need the fitted model, or there is nothing to score."""
    if data.held_out is None or data.held_out.isna().all():
        return None
    X = data.inputs[data.held_out.notna().to_numpy()]
    if kind == CAE.kind:
        return _on_the_same_features(data, X)
    return source_only(data.X, data.y, X, data.task, SEED) if data.images is None else None


def evaluate(model: Model, data: Split, baselines: Baselines | None = None) -> dict[str, TargetScore]:
    """The model beside the source-only baselines, for each target that has held-out labels."""
    if data.held_out is None or data.domain is None or data.held_out.isna().all():
        return {}
    scored = data.held_out.notna().to_numpy()
    X, domain, truth = data.inputs[scored], data.domain[scored], data.held_out[scored]
    if (baselines := baselines or baselines_ahead(model.kind, data)) is None:
        assert not isinstance(model, CAE)
        baselines = same_network(model, data, X, SEED)
    predictions = {MODEL_TITLES[model.kind]: model.predict(X, domain)} | baselines
    comparisons = {}
    for target in domain.unique():
        rows = (domain == target).to_numpy()
        in_target = {method: predicted[rows] for method, predicted in predictions.items()}
        comparisons[target] = score_against(truth[rows], in_target, data.task == "classification")
    return comparisons


def _on_the_same_features(data: Split, X: Any) -> Baselines:
    assert data.y is not None
    known = np.flatnonzero(data.y.notna())
    case = Case(rows_of(data.inputs, known), data.y.iloc[known], np.zeros(len(known)), X, data.task, SEED)
    return {METHODS[name].title: answer(METHODS[name], case)[0] for name in BASELINES}
