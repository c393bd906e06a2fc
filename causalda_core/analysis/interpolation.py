"""θ between two domains, and past them. A *position* is 0 at the first domain and 1 at the second."""

import math

import pandas as pd

from causalda_core.errors import InputError
from causalda_core.models.estimator import DomainModel

Module = tuple[str, ...]
PAST_THE_ENDS = 0.5
"""How far a slider reaches beyond the two domains."""
FARTHEST = 3.0
"""A slider stretches to take in other domains up to this far from its middle."""


def changing_modules(model: DomainModel) -> list[Module]:
    return list(dict.fromkeys(model.theta_modules_.values()))


def between(model: DomainModel, first: object, second: object, at: float) -> pd.Series:
    """θ at a position on the line through two domains."""
    if not math.isfinite(at):
        raise InputError(f"The position between two domains must be a number, such as 0.5, but it is {at}.")
    start, end = model.theta_of(first), model.theta_of(second)
    return start + (end - start) * at


def domain_positions(
    model: DomainModel, first: object, second: object, module: Module | None = None
) -> dict[object, float]:
    """Where each domain falls on that line, or nearest to it, in the whole θ or in one module's."""
    columns = [name for name, nodes in model.theta_modules_.items() if module in (None, nodes)]
    start = model.theta_of(first)[columns]
    step = model.theta_of(second)[columns] - start
    ends = {first: 0.0, second: 1.0}
    if step @ step < 1e-12:
        return ends
    return ((model.theta_[columns] - start) @ step / (step @ step)).to_dict() | ends
