"""Orienting an edge between two changing modules by independent changes (Huang, Zhang et al., JMLR 2020).

P(cause) and P(effect | cause) are separate mechanisms, so they change independently from one domain to the next. In the
wrong direction, P(effect) and P(cause | effect) both inherit both changes, and so they change together.

1. For each direction, fit both modules, and summarise each in each domain by its level, its gain on the parents and its
   size of noise.
2. Prefer the direction in which the two modules' summaries are less dependent across the domains.
3. Add a bonus for the direction that fits the rows better. It is capped, and cannot overrule clear evidence of step 2.
"""

import numpy as np
from scipy.special import chdtrc

from causalda_core.discovery.directions.module_fits import BothWays, ModuleFit

FEWEST_DOMAINS = 8
_DECISIVE, _FIT_CAP = 2.0, 4.0
_CHANGE_LEVEL = 0.01


def independent_changes(fits: BothWays) -> float:
    """The evidence for a direction: above 0 for the forward one, below 0 for the backward, and 0 if not decisive."""
    if fits.domains < FEWEST_DOMAINS:
        return 0.0
    evidence = _dependence(*fits.backward) - _dependence(*fits.forward) + float(np.clip(fits.gain, -_FIT_CAP, _FIT_CAP))
    return evidence if abs(evidence) > _DECISIVE else 0.0


def _dependence(first: ModuleFit, second: ModuleFit) -> float:
    """The log likelihood ratio of correlated against independent summaries, less what chance would give."""
    a, b = ([estimate for estimate, error in m.summaries if _varies(estimate, error)] for m in (first, second))
    if not (a and b):
        return 0.0

    def log_volume(rows: list[np.ndarray]) -> float:
        return float(np.linalg.slogdet(np.atleast_2d(np.corrcoef(rows)) + 1e-9 * np.eye(len(rows)))[1])

    weight = len(a[0]) - 1 - (len(a) + len(b) + 1) / 2  # Bartlett's correction
    return (weight * (log_volume(a) + log_volume(b) - log_volume([*a, *b])) - len(a) * len(b)) / 2


def _varies(estimate: np.ndarray, error: np.ndarray) -> bool:
    """Whether an estimate differs between the domains by more than its errors explain (Cochran's Q test)."""
    error = error + 1e-12
    spread = np.square(estimate - np.average(estimate, weights=1 / error)) / error
    return bool(chdtrc(len(estimate) - 1, spread.sum()) < _CHANGE_LEVEL)
