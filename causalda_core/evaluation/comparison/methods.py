"""How each method learns and predicts. Only `ceiling` is ever handed a target's labels."""

import warnings
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold

from causalda_core.data.source_data import Sources, flattened, prepare_sources, rows_of
from causalda_core.evaluation.baselines import learners
from causalda_core.evaluation.comparison import feature_selection
from causalda_core.evaluation.comparison.catalogue import METHODS, Method
from causalda_core.evaluation.metrics import ABSOLUTE_ERROR, class_metric, class_names, row_losses, row_weights
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.progress import Progress, Stopped
from causalda_core.settings import MODEL_TITLES

_MOST_ROWS, _MOST_KERNEL_ROWS = 20_000, 1000
_MOST_AXES, _MOST_COMPONENTS = 500, 50
_FOLDS = 5

Answer = tuple[np.ndarray, np.ndarray | None]
"""The predicted labels and, from a method that has one, the probability of each."""


@dataclass(frozen=True, eq=False)
class Case:
    """The labelled source rows, and the target's rows. X is a frame with a default index, or images."""

    X: Any
    y: pd.Series
    domain: np.ndarray
    X_target: Any
    task: str
    seed: int
    progress: Progress | None = None

    @cached_property
    def sources(self) -> Sources:
        """The features that CAE reads, for every method that is not ours."""
        return prepare_sources(flattened(self.X), self.y.reset_index(drop=True), None, self.task)

    @cached_property
    def training(self) -> tuple[np.ndarray, np.ndarray]:
        kept = np.random.default_rng(self.seed).permutation(len(self.y))[:_MOST_ROWS]
        return self.sources.rows[kept], self.sources.labels[kept]

    @cached_property
    def target(self) -> np.ndarray:
        return self.sources.matrix.encode(flattened(self.X_target), quiet=True)

    @property
    def classes(self) -> int:
        return self.sources.label.size


def answer(method: Method, case: Case) -> Answer:
    if method.name in MODEL_TITLES:
        return _ours(method, case)
    (rows, labels), target = case.training, case.target
    if method.name.startswith("skada"):
        return _skada(method.name, case)
    if method.name in ("mrmr", "blanket"):
        label = np.eye(case.classes)[labels.astype(int)] if case.classes else labels[:, None]
        chosen = (feature_selection.mrmr if method.name == "mrmr" else feature_selection.markov_blanket)(rows, label)
        rows, target = rows[:, chosen], target[:, chosen]
    elif method.name == "coral":
        rows, target = coral(rows, target)
    if method.name in ("kernel", "trees"):
        return _read(learners(rows, bool(case.classes), case.seed)[method.title].fit(rows, labels), target, case)
    return _read(_linear(rows, labels, case), target, case)


def ceiling(case: Case, truth: pd.Series) -> Answer:
    """Each fifth of the target is predicted from the other four, by the baseline that does best at that."""
    folds = list(KFold(min(_FOLDS, len(truth)), shuffle=True, random_state=case.seed).split(truth))
    cases = [
        Case(
            rows_of(case.X_target, a), truth.iloc[a], np.zeros(len(a)), rows_of(case.X_target, b), case.task, case.seed
        )
        for a, b in folds
    ]
    back, found = np.argsort(np.concatenate([b for _, b in folds])), []
    for name in ("linear", "trees"):
        labels, chances = zip(*(answer(METHODS[name], fold) for fold in cases), strict=True)
        found.append((np.concatenate(labels)[back], None if chances[0] is None else np.hstack(chances)[back]))
    classes = case.task == "classification"
    weights = row_weights(truth, class_metric(class_names(truth).value_counts()) if classes else ABSOLUTE_ERROR)
    return min(found, key=lambda one: weights @ row_losses(truth, one[0], classes))


def coral(source: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sun, Feng and Saenko (2016): standardise both sides, then give the source the target's covariance."""

    def times(rows: np.ndarray, of: np.ndarray, power: float) -> np.ndarray:
        """``rows`` times a power of the covariance plus I, without forming a matrix as wide as the columns squared."""
        _, sizes, axes = np.linalg.svd(of, full_matrices=False)
        return rows + (rows @ axes.T * ((1 + sizes**2 / max(len(of) - 1, 1)) ** power - 1)) @ axes

    sides = source.astype(float), target.astype(float)
    source, target = ((side - side.mean(0)) / np.nan_to_num(side.std(0, ddof=1)).clip(1e-9) for side in sides)
    return times(times(source, source, -0.5), target, 0.5), target


def _ours(method: Method, case: Case) -> Answer:
    from causalda_core.models.loading import new_model

    model = new_model(method.name, None, task=case.task, random_state=case.seed, **dict(method.settings))
    X, y, domain = case.X, case.y.reset_index(drop=True), case.domain
    if method.name != "cae":
        both = [X, case.X_target]
        X = pd.concat(both, ignore_index=True) if isinstance(X, pd.DataFrame) else np.concatenate(both)
        y, domain = y.astype(object).reindex(range(len(X))), np.append(domain, np.full(len(case.X_target), -1))
    if changes := getattr(model.fit(X, y, domain, progress=case.progress), "unmarked_changes_", ()):
        # As C-GDAN advises its user, when the target's rows differ where the sources' did not.
        model.set_params(graph=reduce(CausalGraph.mark_changing, changes, model.graph_))
        model.fit(X, y, domain, progress=case.progress)
    if model.stopped_:
        raise Stopped
    if case.task == "regression":
        return model.predict(case.X_target, unreadable="guess"), None
    chances = model.predict_proba(case.X_target, unreadable="guess")
    return model.classes_[chances.argmax(axis=1)], chances.max(axis=1)


def _linear(rows: np.ndarray, labels: np.ndarray, case: Case) -> Any:
    """Logistic or ridge regression, with the penalty that cross-validation in the sources prefers."""
    if not case.classes:
        return learners(rows, False, case.seed)["Linear model"].fit(rows, labels)

    def brier(model: Any, rows: np.ndarray, labels: np.ndarray) -> float:
        return -float(np.square(model.predict_proba(rows) - (labels[:, None] == model.classes_)).sum(axis=1).mean())

    grid, folds = {"C": [0.001, 0.01, 0.1, 1, 10]}, KFold(3, shuffle=True, random_state=case.seed)
    with warnings.catch_warnings(action="ignore"):  # of a weak penalty that has not converged, or a one-class fold
        return GridSearchCV(LogisticRegression(), grid, scoring=brier, cv=folds).fit(rows, labels).best_estimator_


def _skada(name: str, case: Case) -> Answer:
    import skada

    (rows, labels), target = case.training, case.target
    if rows.shape[1] > _MOST_AXES:  # each method forms a matrix of the columns squared
        axes = PCA(min(_MOST_AXES, len(rows)), random_state=case.seed).fit(np.vstack([rows, target]))
        rows, target = axes.transform(rows), axes.transform(target)
    most = _MOST_KERNEL_ROWS if name == "skada-tca" else _MOST_ROWS
    rows, labels, seen = rows[:most], labels[:most], np.random.default_rng(case.seed).permutation(target)[:most]
    components = min(_MOST_COMPONENTS, max(1, rows.shape[1] * 3 // 4), len(rows), len(seen))
    adapter = {
        "skada-linear-ot": lambda: skada.LinearOTMappingAdapter(reg=0.1),
        "skada-subspace": lambda: skada.SubspaceAlignmentAdapter(components, random_state=case.seed),
        "skada-tca": lambda: skada.TransferComponentAnalysisAdapter(n_components=components),
        "skada-reweight": lambda: skada.DiscriminatorReweightAdapter(LogisticRegression(C=0.01)),
    }[name]()
    both, sides = np.vstack([rows, seen]).astype(float), np.repeat([1, -2], [len(rows), len(seen)])
    moved = adapter.fit_transform(both, sample_domain=sides)
    if name == "skada-reweight":
        weights = moved[1]["sample_weight"][: len(rows)]
        return _read(clone(_linear(rows, labels, case)).fit(rows, labels, weights / weights.mean()), target, case)
    rows, target = moved[: len(rows)], adapter.transform(target.astype(float), sample_domain=np.full(len(target), -2))
    scale = np.real(rows).std().clip(1e-12)
    return _read(_linear(np.real(rows) / scale, labels, case), np.real(target) / scale, case)


def _read(model: Any, target: np.ndarray, case: Case) -> Answer:
    chances = model.predict_proba(target).max(axis=1) if hasattr(model, "predict_proba") else None
    return case.sources.label.predictions(model.predict(target)), chances
