"""How each method of a comparison learns and predicts. Only `ceiling` is ever handed a target's labels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from causalda_core.data.source_data import rows_of
from causalda_core.evaluation import BASELINES
from causalda_core.evaluation.baselines import MOST_ROWS, BaselineInputs, fit_baseline
from causalda_core.evaluation.comparison import feature_selection
from causalda_core.evaluation.comparison.catalogue import METHODS, Method
from causalda_core.evaluation.metrics import ABSOLUTE_ERROR, class_metric, class_names, row_losses, row_weights
from causalda_core.models.catalogue import MODEL_KINDS
from causalda_core.progress import Progress, Stopped
from causalda_core.stats.penalties import penalty

_MOST_KERNEL_ROWS = 1000
_MOST_AXES, _MOST_COMPONENTS = 500, 50
_FOLDS = 5
_SELECTIONS = {"mrmr": feature_selection.mrmr, "blanket": feature_selection.markov_blanket}

Predicted = tuple[np.ndarray, np.ndarray | None]
"""The predicted labels and, from a method that gives probabilities, its confidence in each."""


@dataclass(frozen=True, eq=False)
class Case:
    """What a method is given: labelled source rows, and the target's rows. X has a default index, or is images."""

    X: Any
    y: pd.Series
    domain: np.ndarray
    X_target: Any
    task: str
    seed: int
    progress: Progress | None = None

    @cached_property
    def inputs(self) -> BaselineInputs:
        """The encoded rows, for every method but our own models."""
        return BaselineInputs.of(self.X, self.y, self.X_target, self.task, self.seed)


def answer(method: Method, case: Case) -> Predicted:
    """Fit a method and predict the target's rows. A selection or an adapter is followed by the linear baseline."""
    if method.name in MODEL_KINDS:
        return _our_model(method, case)
    inputs = case.inputs
    if method.name.startswith("skada"):
        return _skada(method.name, inputs)
    if method.name in _SELECTIONS:
        classes = inputs.label.size
        label = np.eye(classes)[inputs.labels.astype(int)] if classes else inputs.labels[:, None]
        chosen = _SELECTIONS[method.name](inputs.rows, label)
        inputs = replace(inputs, rows=inputs.rows[:, chosen], target=inputs.target[:, chosen])
    elif method.name == "coral":
        rows, target = coral(inputs.rows, inputs.target)
        inputs = replace(inputs, rows=rows, target=target)
    return _predict(fit_baseline(method.name if method.name in BASELINES else "linear", inputs), inputs)


def ceiling(case: Case, truth: pd.Series) -> Predicted:
    """Predict each fifth of the target from the other four, with the linear model or the trees, whichever is better."""
    X, folds = case.X_target, list(KFold(min(_FOLDS, len(truth)), shuffle=True, random_state=case.seed).split(truth))
    cases = [
        Case(rows_of(X, train), truth.iloc[train], np.zeros(len(train)), rows_of(X, test), case.task, case.seed)
        for train, test in folds
    ]
    order, candidates = np.argsort(np.concatenate([test for _, test in folds])), []
    for name in ("linear", "trees"):
        labels, confidence = zip(*(answer(METHODS[name], fold) for fold in cases), strict=True)
        candidates.append((np.hstack(labels)[order], None if confidence[0] is None else np.hstack(confidence)[order]))
    classes = case.task == "classification"
    weights = row_weights(truth, class_metric(class_names(truth).value_counts()) if classes else ABSOLUTE_ERROR)
    return min(candidates, key=lambda candidate: weights @ row_losses(truth, candidate[0], classes))


def coral(source: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sun, Feng and Saenko (2016): standardise both sides, then give the source the target's covariance."""

    def times(rows: np.ndarray, of: np.ndarray, power: float) -> np.ndarray:
        """rows · (covariance + I)^power, by an SVD, which avoids a matrix of columns × columns."""
        _, sizes, axes = np.linalg.svd(of, full_matrices=False)
        return rows + (rows @ axes.T * ((1 + sizes**2 / max(len(of) - 1, 1)) ** power - 1)) @ axes

    sides = source.astype(float), target.astype(float)
    source, target = ((side - side.mean(0)) / np.nan_to_num(side.std(0, ddof=1)).clip(1e-9) for side in sides)
    return times(times(source, source, -0.5), target, 0.5), target


def _our_model(method: Method, case: Case) -> Predicted:
    from causalda_core.models.loading import new_model  # here, so that other methods do not wait for torch

    model = new_model(method.name, None, task=case.task, random_state=case.seed, **dict(method.settings))
    X, y, domain = case.X, case.y.reset_index(drop=True), case.domain
    if MODEL_KINDS[method.name].adapts:  # the target's rows join as one more domain, without labels
        both = [X, case.X_target]
        X = pd.concat(both, ignore_index=True) if isinstance(X, pd.DataFrame) else np.concatenate(both)
        y, domain = y.astype(object).reindex(range(len(X))), np.append(domain, np.full(len(case.X_target), -1))
    model.fit(X, y, domain, progress=case.progress)
    if model.stopped_:
        raise Stopped
    answers = model.answer(case.X_target, unreadable="guess").after_warning()
    return answers.predictions, None if answers.classes is None else answers.values.max(axis=1)


def _skada(name: str, inputs: BaselineInputs) -> Predicted:
    import skada

    rows, target, seed = inputs.rows, inputs.target, inputs.seed
    if rows.shape[1] > _MOST_AXES:  # each method forms a matrix of columns × columns
        axes = PCA(min(_MOST_AXES, len(rows)), random_state=seed).fit(np.vstack([rows, target]))
        rows, target = axes.transform(rows), axes.transform(target)
    most = _MOST_KERNEL_ROWS if name == "skada-tca" else MOST_ROWS
    rows, seen = rows[:most], np.random.default_rng(seed).permutation(target)[:most]
    inputs = replace(inputs, rows=rows, labels=inputs.labels[:most], target=target)
    components = min(_MOST_COMPONENTS, max(1, rows.shape[1] * 3 // 4), len(rows), len(seen))
    adapter = {
        "skada-linear-ot": lambda: skada.LinearOTMappingAdapter(reg=0.1),
        "skada-subspace": lambda: skada.SubspaceAlignmentAdapter(components, random_state=seed),
        "skada-tca": lambda: skada.TransferComponentAnalysisAdapter(n_components=components),
        "skada-reweight": lambda: skada.DiscriminatorReweightAdapter(LogisticRegression(**penalty(100))),
    }[name]()
    sides = np.repeat([1, -2], [len(rows), len(seen)])  # skada marks a target by a negative number
    moved = adapter.fit_transform(np.vstack([rows, seen]).astype(float), sample_domain=sides)
    if name == "skada-reweight":
        weights = moved[1]["sample_weight"][: len(rows)]
        model = clone(fit_baseline("linear", inputs))
        return _predict(model.fit(rows, inputs.labels, weights / weights.mean()), inputs)
    rows = np.real(moved[: len(rows)])
    target = np.real(adapter.transform(target.astype(float), sample_domain=np.full(len(target), -2)))
    scale = rows.std().clip(1e-12)
    inputs = replace(inputs, rows=rows / scale, target=target / scale)
    return _predict(fit_baseline("linear", inputs), inputs)


def _predict(estimator: Any, inputs: BaselineInputs) -> Predicted:
    confidence = estimator.predict_proba(inputs.target).max(axis=1) if hasattr(estimator, "predict_proba") else None
    return inputs.label.predictions(estimator.predict(inputs.target)), confidence
