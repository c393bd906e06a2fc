"""The source-only baselines: ordinary models that learn from the labelled rows and ignore the domains.

They are defined here alone. A run of any model, a comparison and the benchmarks all use these learners and features.
"""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV, RidgeCV
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from causalda_core.data.encoding import Column, unusable_because
from causalda_core.data.labels import is_classification
from causalda_core.data.source_data import flattened, prepare_sources, rows_of
from causalda_core.errors import InputError
from causalda_core.evaluation import BASELINES
from causalda_core.io.numeric import as_floats
from causalda_core.stats.blas import one_blas_thread
from causalda_core.stats.penalties import penalty

MOST_ROWS = 20_000
_LANDMARKS = 1000
_FOLDS = 3
_PENALTIES = [1000, 100, 10, 1, 0.1]
_RIDGES = np.logspace(0, 3, 4)
"""Cross-validation within the sources would choose a tiny ridge, which fails in another domain, so none is offered."""


@dataclass(frozen=True, eq=False)
class BaselineInputs:
    """What a baseline learns from and predicts for. The columns are scaled as CAE scales them, by the sources alone.

    Attributes:
        rows: The design matrix of the labelled rows, shuffled, and cut to `MOST_ROWS`.
        labels: For each of those rows, its class's index or its standardised number.
        target: The design matrix of the rows to predict.
        label: The encoding of the label.
    """

    rows: np.ndarray
    labels: np.ndarray
    target: np.ndarray
    label: Column
    seed: int

    @classmethod
    def of(cls, X: Any, y: pd.Series, X_target: Any, task: str, seed: int, scaling: str = "auto") -> Self:
        """Encode labelled rows and a target's rows. ``X`` is a frame with a default index, or images."""
        sources = prepare_sources(flattened(X), y.reset_index(drop=True), None, task, scaling)
        kept = np.random.default_rng(seed).permutation(len(sources.rows))[:MOST_ROWS]
        target = sources.matrix.encode(flattened(X_target), quiet=True)
        return cls(sources.rows[kept], sources.labels[kept], target, sources.label, seed)


def source_only(X: Any, y: pd.Series, X_new: Any, task: str = "auto", seed: int = 0) -> dict[str, np.ndarray]:
    """Each baseline's predictions for ``X_new``, by its title. Unlabelled rows are not used, not even for scaling."""
    known = np.flatnonzero(y.notna())
    X, y = rows_of(X, known), y.iloc[known]
    if isinstance(X, pd.DataFrame):
        X = X.loc[:, [values.notna().any() and not unusable_because(values) for _, values in X.items()]]
        if all(values.nunique() == 1 for _, values in X.items()):  # CAE's scaling refuses this, but GDAN fits it
            constant = y.mode().iloc[0] if is_classification(y, task) else np.nanmean(as_floats(y))
            return {title: np.full(len(X_new), constant) for title in BASELINES.values()}
    try:
        inputs = BaselineInputs.of(X, y, X_new, task, seed)
    except InputError:  # the sources' columns passed for counts, but a new row has a negative value
        inputs = BaselineInputs.of(X, y, X_new, task, seed, "standard")
    with one_blas_thread():
        return {
            title: inputs.label.predictions(fit_baseline(name, inputs).predict(inputs.target))
            for name, title in BASELINES.items()
        }


def fit_baseline(name: str, inputs: BaselineInputs) -> Any:
    """Fit the baseline with this name in `BASELINES`, and return the scikit-learn estimator."""
    return {"linear": _linear_model, "kernel": _kernel_ridge, "trees": _extra_trees}[name](inputs)


def _linear_model(inputs: BaselineInputs) -> Any:
    """Logistic or ridge regression, with the penalty that cross-validation in the sources prefers."""
    if not inputs.label.size:
        return RidgeCV(_RIDGES).fit(inputs.rows, inputs.labels)
    folds = KFold(_FOLDS, shuffle=True, random_state=inputs.seed)
    grid = [{name: [value] for name, value in penalty(strength).items()} for strength in _PENALTIES]
    search = GridSearchCV(LogisticRegression(), grid, scoring=_negative_brier_score, cv=folds)
    with warnings.catch_warnings(action="ignore"):  # of a weak penalty that has not converged, or a one-class fold
        return search.fit(inputs.rows, inputs.labels).best_estimator_


def _negative_brier_score(model: Any, rows: np.ndarray, labels: np.ndarray) -> float:
    return -float(np.square(model.predict_proba(rows) - (labels[:, None] == model.classes_)).sum(axis=1).mean())


def _kernel_ridge(inputs: BaselineInputs) -> Any:
    """Ridge on a Nyström approximation of a Gaussian kernel, whose width is the median distance between rows."""
    rows = inputs.rows
    width = float(np.median(pdist(rows[:500]))) or 1.0
    kernel = Nystroem(gamma=0.5 / width**2, n_components=min(_LANDMARKS, len(rows)), random_state=inputs.seed)
    # A kernel knows nothing far from the training rows, so new rows are clipped to their range.
    in_range = FunctionTransformer(lambda new: new.clip(rows.min(axis=0), rows.max(axis=0)))
    ridge = RidgeClassifierCV if inputs.label.size else RidgeCV
    return make_pipeline(in_range, kernel, ridge(_RIDGES)).fit(rows, inputs.labels)


def _extra_trees(inputs: BaselineInputs) -> Any:
    trees, tried = (ExtraTreesClassifier, "sqrt") if inputs.label.size else (ExtraTreesRegressor, 0.5)
    return trees(100, min_samples_leaf=2, max_features=tried, random_state=inputs.seed).fit(inputs.rows, inputs.labels)
