"""An independence test for time series, as in PCMCI (Runge et al., 2019).

Two unrelated series that each change slowly look related. So each test also holds the two variables' previous values
fixed, and asks whether what is new in one goes with what is new in the other.
"""

from collections.abc import Mapping, Sequence

from causalda_core.discovery.independence.protocol import IndependenceTest


class GivenThePast:
    """Wraps a test. ``previous`` gives, for each variable but the domain, the variable that holds its last value."""

    def __init__(self, test: IndependenceTest, previous: Mapping[int, int]) -> None:
        self._test, self._previous = test, previous

    def log_p_values(self, pairs: Sequence[tuple[int, int]], given: Sequence[int]) -> list[float]:
        pasts = ([self._previous[end] for end in pair if end in self._previous] for pair in pairs)
        return [self._test.log_p_values([pair], [*given, *past])[0] for pair, past in zip(pairs, pasts, strict=True)]
