"""θ and the label prior between domains, and past them. A *position* is 0 at the first domain and 1 at the second."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import RBFInterpolator
from scipy.optimize import nnls

from causalda_core.errors import InputError, quoted
from causalda_core.models.protocols import CausalGenerator, DomainGenerator, TableGenerator

Module = tuple[str, ...]
"""The names of a module's nodes."""
PAST_THE_ENDS = 0.5
"""How far a slider reaches beyond the two domains."""
FARTHEST = 3.0
"""A slider stretches to take in other domains up to this far from its middle."""
_NEGLIGIBLE = 0.02
"""In units of θ, which are about standard deviations."""
_LEAST_SHARE = 0.005
_SUM_TO_ONE = 1000.0
"""The weight of the demand that a mix's weights add up to 1."""


def changing_modules(model: DomainGenerator) -> list[Module]:
    return list(dict.fromkeys(model.theta_modules_.values()))


def between(model: DomainGenerator, first: object, second: object, at: float) -> pd.Series:
    """θ at a position on the line through two domains."""
    if not math.isfinite(at):
        raise InputError(f"The position between two domains must be a number, such as 0.5, but it is {at}.")
    start, end = model.theta_of(first).to_numpy(), model.theta_of(second).to_numpy()
    return pd.Series((1 - at) * start + at * end, model.theta_.columns)  # in this form both ends are exact


def beyond_the_data(model: DomainGenerator, theta: pd.Series) -> str | None:
    """A sentence if some module's θ lies outside the known domains', so that no mix of them gives it."""
    outside = []
    for nodes in changing_modules(model):
        columns = [name for name, own in model.theta_modules_.items() if own == nodes]
        known = np.vstack([model.theta_[columns].to_numpy().T, np.full(len(model.theta_), _SUM_TO_ONE)])
        if nnls(known, np.append(theta[columns], _SUM_TO_ONE))[1] > _NEGLIGIBLE:
            outside.append(" + ".join(nodes))
    which = f"The θ of {quoted(outside, 3)}" if isinstance(model, CausalGenerator) else "This θ"
    return f"{which} lies beyond all the known domains, so these rows are an extrapolation." if outside else None


def differs(model: TableGenerator, first: object, second: object, nodes: Module) -> bool:
    """Whether the way from one domain to the other moves a module at all."""
    columns = [name for name, own in model.theta_modules_.items() if own == nodes]
    if np.abs(model.theta_of(first) - model.theta_of(second))[columns].max() > _NEGLIGIBLE:
        return True
    if (calibration := model.tabular_.calibration) is None:
        return False
    a, b = (calibration.of_domain(model.schema_.index_of(name)) for name in (first, second))
    own = [model.schema_.encoder.names.index(node) for node in nodes]
    return (
        float(max(((a.real - a.made) - (b.real - b.made))[own].abs().mean(2).max(), (a.odds - b.odds)[own].abs().max()))
        > _NEGLIGIBLE
    )


def has_label_prior(model: DomainGenerator) -> bool:
    """Whether the label is drawn from a prior. One with causes in the graph is generated from them and θ instead."""
    is_root = not isinstance(model, TableGenerator) or model.tabular_.generator.structure.label_is_root
    return model.has_label_ and is_root


def priors_differ(model: TableGenerator, first: object, second: object) -> bool:
    """Whether the label has a prior, and that differs visibly between the two domains."""
    a, b = (model.schema_.index_of(name) for name in (first, second))
    shares, learned = model.tabular_.prior.shares, model.tabular_.learned
    has_offset = any(learned[index].label_offset for index in (a, b) if index in learned)
    return has_label_prior(model) and (
        has_offset or float((shares[a] - shares[b]).cumsum(0).abs().max()) > _LEAST_SHARE
    )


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
