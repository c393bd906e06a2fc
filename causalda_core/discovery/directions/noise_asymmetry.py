"""Orienting an edge between two numbers by the shape of their noise (Shimizu et al., 2006; Hoyer et al., 2009).

An effect is often a curve of its cause plus noise that does not depend on the cause. Unless the curve is straight and
the noise Gaussian, no such model fits the other way round. So the direction that makes the rows more likely wins. With
a straight line this is LiNGAM's pairwise likelihood ratio, and with a curve the additive noise model's.
"""

import numpy as np

from causalda_core.discovery.directions.module_fits import BothWays

_DECISIVE = 2.5
"""Where both directions fit alike, `BothWays.gain` has a spread of about 0.5."""
_FEWEST_ROWS = 100
_MOST_IN_A_HEAP, _MOST_SKEW = 0.25, 2.0


def noise_asymmetry(fits: BothWays) -> float:
    """The evidence for a direction: above 0 for the forward one, below 0 for the backward, and 0 if not decisive."""
    if len(fits.ends) < _FEWEST_ROWS or abs(fits.gain) <= _DECISIVE or any(map(_looks_like_a_cause, fits.ends.T)):
        return 0.0
    return fits.gain


def _looks_like_a_cause(numbers: np.ndarray) -> bool:
    """No curve plus noise gives a heap of equal values or one very long tail, so such a column would always win."""
    heap = np.unique(numbers, return_counts=True)[1].max() / len(numbers)
    return bool(heap > _MOST_IN_A_HEAP or abs(np.mean(((numbers - numbers.mean()) / numbers.std()) ** 3)) > _MOST_SKEW)
