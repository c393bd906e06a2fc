"""The scale on which discovery reads a number. A strongly skewed column is read as its logarithm."""

import numpy as np

from causalda_core.data.encoding import Column

_STRONG_SKEW, _CLEARLY_LESS = 1.0, 0.75


def on_natural_scale(encoded: np.ndarray, column: Column) -> np.ndarray:
    """An encoded column, standardised on the log scale if it has no negative value and that makes it far less skewed.

    A column with zeros gets log(1 + x), as is usual for counts. The step is repeated, so that a column and its
    logarithm end on the same scale.
    """
    if column.size or (skew := _skew(encoded)) < _STRONG_SKEW:
        return encoded
    numbers, taken = encoded * column.scale + column.centre, False
    rounding = 1e-14 * max(abs(column.centre), column.scale)  # of the way through the encoding and back
    while skew >= _STRONG_SKEW and (lowest := np.nanmin(numbers)) > -rounding:
        logs = np.log(numbers) if lowest > rounding else np.log1p(numbers)
        if abs(_skew(logs)) > _CLEARLY_LESS * skew:
            break
        numbers, skew, rounding, taken = logs, _skew(logs), 1e-12, True
    return (numbers - np.nanmean(numbers)) / np.nanstd(numbers) if taken else encoded


def _skew(numbers: np.ndarray) -> float:
    present = numbers[~np.isnan(numbers)]
    if not len(present) or not np.ptp(present):
        return 0.0
    return float(np.mean(((present - present.mean()) / present.std()) ** 3))
