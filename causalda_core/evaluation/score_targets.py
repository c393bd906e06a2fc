"""Did the model help? Its score on the held-out labels."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data.dataset import as_series, beside, domain_codes, with_gaps
from causalda_core.data.roles import Split
from causalda_core.data.source_data import rows_of
from causalda_core.errors import InputError, counted
from causalda_core.evaluation.baselines import source_only
from causalda_core.evaluation.comparison.catalogue import BASELINES, METHODS
from causalda_core.evaluation.comparison.methods import Case, answer
from causalda_core.evaluation.held_out_labels import as_classes, on_unknown_classes, on_wild_labels
from causalda_core.evaluation.image_baseline import same_network
from causalda_core.evaluation.scores import SOURCE_ONLY, TargetScore, score_against
from causalda_core.io.images.pixels import is_images
from causalda_core.io.numeric import as_floats
from causalda_core.models.cae.estimator import CAE
from causalda_core.models.protocols import Predictor
from causalda_core.names import merged
from causalda_core.settings import MODEL_TITLES, SEED

Baselines = dict[str, np.ndarray]


def score_targets(model: Predictor, X: Any, y: Any, domain: Any, truth: Any) -> dict[Any, TargetScore]:
    """Score a fitted model beside source-only baselines, in each domain whose labels it never saw.

    ``X``, ``y`` and ``domain`` are what `fit` was given. ``truth`` has a label for each row, and is read only where
    ``y`` has none. Each result has ``scores``, which maps the methods to their metrics, and a ``verdict()``.
    A row for which the model gives no prediction is scored for no method.
    """
    images = np.asarray(X) if is_images(X) else None
    if images is None:
        frame = model.row_reader().prepared(X.toarray() if hasattr(X, "toarray") else X)
        frame = frame[[name for name in model.row_reader().features if name in frame]]
    else:
        frame = pd.DataFrame(index=range(len(images)))
    given = beside(X, y, ["all rows"] * len(frame) if domain is None else domain, truth)
    y, domain, truth = (
        as_series(name, part, frame) for name, part in zip(("y", "domain", "truth"), given, strict=True)
    )
    domain, codes = merged(domain), domain_codes(domain, frame)[0]
    y, truth = with_gaps(y, codes), with_gaps(truth, codes)
    if (held_out := truth.where(y.isna())).isna().all():
        raise InputError("There is nothing to score. truth needs labels for some of the rows whose y is missing.")
    if not (found := evaluate(model, Split(frame, y, domain, (), held_out, model.task_, images))):
        raise InputError("There is nothing to score: no row has both a prediction and a usable label in truth.")
    return found


def baselines_ahead(kind: str, data: Split) -> Baselines | None:
    """The baselines' predictions, or None where they need the fitted model, or there is nothing to score."""
    if data.held_out is None or data.held_out.isna().all():
        return None
    X = data.inputs[data.held_out.notna().to_numpy()]
    if kind == CAE.kind:
        return _on_the_same_features(data, X)
    return source_only(data.X, data.y, X, data.task, SEED) if data.images is None else None


def evaluate(model: Predictor, data: Split, baselines: Baselines | None = None) -> dict[str, TargetScore]:
    """The model beside the source-only baselines, for each target that has held-out labels."""
    if data.y is None or data.held_out is None or data.domain is None or data.held_out.isna().all():
        return {}
    scored = data.held_out.notna().to_numpy()
    X, domain, truth = data.inputs[scored], data.domain[scored], data.held_out[scored]
    if (baselines := baselines or baselines_ahead(model.kind, data)) is None:
        assert not isinstance(model, CAE)
        baselines = same_network(model, data, X, SEED)
    predictions, classes = _own_predictions(model, X, domain) | baselines, data.task == "classification"
    answered = model.unreadable_rows(X, domain).isna().to_numpy()
    truth = as_classes(truth, list(model.classes_)) if classes else truth
    usable = np.full(len(truth), True) if classes else np.isfinite(as_floats(truth))
    left_out = {"without a prediction": ~answered, "whose label is no number": answered & ~usable}
    comparisons = {}
    for target in domain.unique():
        own = (domain == target).to_numpy()
        if not (rows := own & answered & usable).any():
            continue
        found = score_against(truth[rows], {method: guess[rows] for method, guess in predictions.items()}, classes)
        odd = on_unknown_classes(truth[rows], list(model.classes_)) if classes else on_wild_labels(truth[rows], data.y)
        omitted = [
            f"Every score leaves out {counted(int(count), 'row')} {why}."
            for why, which in left_out.items()
            if (count := (own & which).sum())
        ]
        comparisons[target] = replace(found, warnings=found.warnings + odd, notes=found.notes + omitted)
    return comparisons


def _own_predictions(model: Predictor, X: Any, domain: pd.Series) -> dict[str, np.ndarray]:
    """The model's predictions and, if it has them, its source-only ones."""
    found = {MODEL_TITLES[model.kind]: model.predict(X, domain, unreadable="guess")}
    if model.has_source_only_:
        found[SOURCE_ONLY] = model.predict(X, adapted=False, unreadable="guess")
    return found


def _on_the_same_features(data: Split, X: Any) -> Baselines:
    assert data.y is not None
    known = np.flatnonzero(data.y.notna())
    case = Case(rows_of(data.inputs, known), data.y.iloc[known], np.zeros(len(known)), X, data.task, SEED)
    return {METHODS[name].title: answer(METHODS[name], case)[0] for name in BASELINES}
