"""θ and the label prior between domains, and past them. A *position* is 0 at the first domain and 1 at the second."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import RBFInterpolator

from causalda_core.errors import InputError
from causalda_core.models.protocols import DomainGenerator, TableGenerator

Module = tuple[str, ...]
"""The names of a module's nodes."""
PAST_THE_ENDS = 0.5
"""How far a slider reaches beyond the two domains."""
FARTHEST = 3.0
"""A slider stretches to take in other domains up to this far from its middle."""


def changing_modules(model: DomainGenerator) -> list[Module]:
    return list(dict.fromkeys(model.theta_modules_.values()))


def between(model: DomainGenerator, first: object, second: object, at: float) -> pd.Series:
    """θ at a position on the line through two domains."""
    if not math.isfinite(at):
        raise InputError(f"The position between two domains must be a number, such as 0.5, but it is {at}.")
    start, end = model.theta_of(first).to_numpy(), model.theta_of(second).to_numpy()
    return pd.Series((1 - at) * start + at * end, model.theta_.columns)  # in this form both ends are exact


def has_label_prior(model: DomainGenerator) -> bool:
    """Whether the label is drawn from a prior. One with causes in the graph is generated from them and θ instead."""
    return not isinstance(model, TableGenerator) or model.tabular_.generator.structure.label_is_root


def prior_between(first: Any, second: Any, at: float) -> dict[Any, float]:
    """The ``label_prior`` at a position on the line through two domains."""
    return {first: 1.0} if first == second else {first: round(1 - at, 12), second: at}


def sample_arguments(model: DomainGenerator, first: Any, second: Any, at: float) -> dict[str, Any]:
    """`sample`'s ``theta`` and ``label_prior`` at a position. At 0 and 1 they give those domains' own rows."""
    theta = between(model, first, second, at)
    return {"theta": theta, "label_prior": prior_between(first, second, at) if has_label_prior(model) else None}


def prior_among(places: pd.DataFrame, spot: Sequence[float]) -> dict[Any, float]:
    """The ``label_prior`` at a spot among the domains' ``places``.

    At a domain's place, that domain has all the weight. Along a line, it passes evenly from each domain to the next.
    """
    # The slight smoothing lets two domains share a place.
    blend = RBFInterpolator(places.to_numpy(), np.eye(len(places)), kernel="linear", smoothing=1e-9)
    weights = blend(np.array([spot]))[0].round(4)
    return {name: float(weight) for name, weight in zip(places.index, weights, strict=True) if weight}


def domain_positions(
    model: DomainGenerator, first: object, second: object, module: Module | None = None
) -> dict[object, float]:
    """Each domain's position, when the whole θ or one module's is projected on the line through two domains."""
    columns = [name for name, nodes in model.theta_modules_.items() if module in (None, nodes)]
    return _projected(model, model.theta_[columns].to_numpy(), first, second)


def prior_positions(model: DomainGenerator, first: object, second: object) -> dict[object, float]:
    """Each domain's position by its label prior: its shares of the classes, or a number's cumulative distribution."""
    shares = model.label_shares_
    return _projected(model, shares if model.task_ == "classification" else shares.cumsum(axis=1), first, second)


def _projected(model: DomainGenerator, points: np.ndarray, first: object, second: object) -> dict[object, float]:
    """Project ``points``, which has a row for each domain, on the line through two of them."""
    start, end = (points[model.domains_.index(model.theta_of(name).name)] for name in (first, second))
    direction, ends = end - start, {first: 0.0, second: 1.0}
    if direction @ direction < 1e-12:
        return ends
    positions = (points - start) @ direction / (direction @ direction)
    return dict(zip(model.domains_, positions.tolist(), strict=True)) | ends
