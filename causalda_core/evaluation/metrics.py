"""The metrics: which one leads, how it is computed from each row's loss, and how its figures are written."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from causalda_core.io.numeric import as_floats
from causalda_core.names import spelling

ACCURACY, BALANCED_ACCURACY = "Accuracy", "Balanced accuracy"
ABSOLUTE_ERROR, SQUARED_ERROR = "Mean absolute error", "Root mean squared error"

IMBALANCED = 0.9
"""When the commonest class has at least this share of the rows, accuracy says little about any predictor."""
NEARLY_ALWAYS = 0.95
"""A predictor that gives one class for this share of the rows *nearly always* gives it."""
_FLATTERING = 0.7
"""When a class has at least this share of the rows, accuracy flatters a predictor that nearly always gives it."""
_MOST_EXTRA_DIGITS = 6


def is_share(metric: str) -> bool:
    """Whether a metric is a share of right answers, so that higher is better. The others are errors."""
    return metric in (ACCURACY, BALANCED_ACCURACY)


def class_metric(
    true_counts: pd.Series, predicted_counts: pd.Series | None = None, imbalanced: float = IMBALANCED
) -> str:
    """Choose accuracy, or balanced accuracy where accuracy would hide the rare classes. The counts are by class."""
    shares = true_counts[true_counts > 0] / true_counts.sum()
    if len(shares) < 2:
        return ACCURACY
    constant = (
        predicted_counts is not None
        and predicted_counts.get(shares.idxmax(), 0) >= NEARLY_ALWAYS * predicted_counts.sum()
    )
    return BALANCED_ACCURACY if shares.max() >= (_FLATTERING if constant else imbalanced) else ACCURACY


def class_names(labels: pd.Series | np.ndarray) -> pd.Series:
    """The labels as text, so that 1, 1.0 and "1" are one class."""
    return pd.Series([spelling(label) for label in labels], dtype=object)


def row_losses(truth: pd.Series, predicted: np.ndarray, classes: bool) -> np.ndarray:
    """For each row, 1 if the class is wrong, or the absolute error of a number."""
    if classes:
        return (class_names(truth) != class_names(predicted)).to_numpy(dtype=float)
    return np.abs(as_floats(truth) - predicted)


def row_weights(truth: pd.Series, metric: str) -> np.ndarray:
    """Each row's weight in the metric; they sum to 1. Balanced accuracy gives each class the same total."""
    if metric != BALANCED_ACCURACY:
        return np.full(len(truth), 1 / len(truth))
    codes, classes = pd.factorize(class_names(truth))
    return 1 / (len(classes) * np.bincount(codes)[codes])


def written(value: float, metric: str, apart: Sequence[tuple[float, float]] = ()) -> str:
    """A score as text, with enough digits to tell apart the two scores of each pair in ``apart``."""

    def text(number: float, extra: int) -> str:
        if is_share(metric):
            return f"{number:.{1 + extra}%}"
        size = int(np.floor(np.log10(number))) if number > 0 else 0
        return f"{number:,.{max(0, 2 - size + extra)}f}" if size > -5 else f"{number:.{3 + extra}g}"

    enough = (extra for extra in range(_MOST_EXTRA_DIGITS) if all(text(a, extra) != text(b, extra) for a, b in apart))
    return text(value, next(enough, _MOST_EXTRA_DIGITS))


def percent(share: float) -> str:
    """A share of rows in whole percent, with more digits where that would round it to all or none."""
    digits = next((d for d in range(_MOST_EXTRA_DIGITS) if 0 < round(100 * share, d) < 100), 0)
    return f"{share:.{digits}%}"
