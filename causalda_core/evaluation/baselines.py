"""Source-only baselines: ordinary models that learn from the labelled rows and ignore the domains."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from causalda_core.data.dataset import prepare
from causalda_core.data.encoding import Encoder, unusable_because

_MOST_ROWS = 20_000
_LANDMARKS = 1000
# Cross-validation within the sources likes a tiny ridge, which then fails in another domain. A fair rival
# gets a firmer one.
_RIDGES = np.logspace(0, 3, 4)


def source_only(
    X: pd.DataFrame, y: pd.Series, X_new: pd.DataFrame, task: str = "auto", seed: int = 0
) -> dict[str, np.ndarray]:
    """Each baseline's predictions for ``X_new``. Unlabelled rows are not used, not even for scaling."""
    known = y.notna().to_numpy()
    sources = X[known].dropna(axis=1, how="all")
    data = prepare(sources.loc[:, [not unusable_because(sources[name]) for name in sources]], y[known], None, task)
    label, encoder = data.encoder.columns[-1], data.encoder.select(data.features)
    values = data.values[np.random.default_rng(seed).permutation(len(data.values))[:_MOST_ROWS]]
    train, new = _design(encoder, values[:, :-1]), _design(encoder, encoder.encode(X_new, quiet=True))
    predictions = {}
    for name, model in learners(train, bool(label.size), seed).items():
        encoded = model.fit(train, values[:, -1]).predict(new)
        predictions[name] = label.predictions(encoded)
    return predictions


def learners(train: np.ndarray, classes: bool, seed: int) -> dict[str, Any]:
    """Each baseline by its title, not yet fitted."""
    width = float(np.median(pdist(train[:500]))) or 1.0
    kernel = Nystroem(gamma=0.5 / width**2, n_components=min(_LANDMARKS, len(train)), random_state=seed)
    # Far from every row that it has seen, a kernel is lost. The edge of their range is its best guess.
    in_range = FunctionTransformer(lambda rows: rows.clip(train.min(axis=0), train.max(axis=0)))
    trees = ExtraTreesClassifier if classes else ExtraTreesRegressor
    return {
        "Linear model": LogisticRegression(max_iter=1000) if classes else RidgeCV(_RIDGES),
        "Kernel ridge": make_pipeline(in_range, kernel, (RidgeClassifierCV if classes else RidgeCV)(_RIDGES)),
        "Extra trees": trees(100, min_samples_leaf=2, max_features="sqrt" if classes else 0.5, random_state=seed),
    }


def _design(encoder: Encoder, values: np.ndarray) -> np.ndarray:
    """Categories one-hot, and a number's gaps at its mean."""
    return np.hstack(
        [
            cells[:, None] == np.arange(column.size) if column.size else np.nan_to_num(cells[:, None])
            for column, cells in zip(encoder.columns, values.T, strict=True)
        ],
        dtype=float,
    )
