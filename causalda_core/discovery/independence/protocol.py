"""The interface of the conditional independence tests, and the statistics that they share.

The tests return the logarithm of the p-value, so that two very strong dependences can still be ranked.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np
from scipy.special import chdtrc, log_ndtr

FEWEST_ROWS = 10
MOST_KCI_ROWS = 1000
MOST_BINS = 4
BEYOND_DOUBT = math.log(1e-12)
"""Below this log p-value, a test that combines several statistics may skip the remaining ones."""


class IndependenceTest(Protocol):
    def log_p_values(self, pairs: Sequence[tuple[int, int]], given: Sequence[int]) -> list[float]:
        """For each pair, log p of x ⟂ y | given, or NaN where that cannot be tested."""


def has_rows(with_pair: np.ndarray, with_given: np.ndarray) -> bool:
    """Whether enough of a pair's complete rows also have the conditioning set. Losing most would hide a link."""
    return bool(np.count_nonzero(with_pair & with_given) >= max(FEWEST_ROWS, np.count_nonzero(with_pair) / 2))


def simes(log_p_values: Iterable[float]) -> float:
    """Combine several tests of one hypothesis into one log p-value, by Simes's method."""
    ordered = sorted(log_p_values)
    return min(log_p + math.log(len(ordered) / rank) for rank, log_p in enumerate(ordered, start=1))


def log_tail(statistic: float, second: float, third: float) -> float:
    """The log p-value of a statistic with mean 0, from the chi-square with the same second and third cumulants."""
    z = statistic / math.sqrt(second)
    if third <= 1e-3 * second**1.5:
        return float(log_ndtr(-z))
    freedom = 8 * second**3 / third**2
    return log_chi_square_tail(freedom, max(freedom + z * math.sqrt(2 * freedom), 0.0))


def log_chi_square_tail(freedom: float, value: float) -> float:
    """The log of a chi-square's upper tail, with an asymptotic formula where the tail underflows."""
    if (p := float(chdtrc(freedom, value))) > 1e-300:
        return math.log(p)
    shape, x = freedom / 2, value / 2
    return shape * math.log(x) - x - math.lgamma(shape) - math.log(x - shape + 1)
