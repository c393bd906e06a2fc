"""All randomness starts here, from the caller's ``random_state`` and never from a global generator."""

from typing import Any

import numpy as np

from causalda_core.settings import require_whole


def seed_from(random_state: Any) -> int:
    """Turn a whole number or a numpy generator into a seed. None gives a fresh one."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31 - 1))
    require_whole("random_state", random_state, least=0)
    return int(random_state) % 2**32
