"""Checking ``target_prior``: what a user knows of the label's distribution in a target."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from causalda_core.data.encoding import Column
from causalda_core.errors import InputError, quoted
from causalda_core.names import folded, plain, positions_in

SAME: Literal["same"] = "same"
StatedPrior = Literal["same"] | dict[Any, float] | float
"""The sources' distribution; or the shares of some or all classes; or the mean of a numeric label."""

_ROUNDING = 0.02
"""Shares that people have rounded may miss a sum of 1 by this much."""
_FARTHEST_MEAN = 30
"""In the label's standard deviations. A mean beyond this is in other units, or a slip of the keys."""


def checked_priors(target_prior: Any, targets: Sequence[Any], label: Column) -> dict[Any, StatedPrior]:
    """The caller's ``target_prior``, with targets and classes spelt as the model has them. None means unknown."""
    if target_prior is None:
        return {}
    if not isinstance(target_prior, Mapping | pd.Series):
        example = {plain(targets[0]) if targets else "new": SAME}
        raise InputError(f"target_prior must map each target to what is known of it, as in {example}.")
    given, checked = dict(target_prior.items()), {}
    for (name, value), position in zip(given.items(), positions_in(targets, given), strict=True):
        if position < 0:
            known = f"The targets are {quoted(targets)}." if targets else "Every domain has all its labels."
            raise InputError(f"A prior is given for '{name}', which is not a target. {known}")
        if targets[position] in checked:
            raise InputError(f"Two priors are given for '{targets[position]}'. Keep one.")
        if value is not None:
            checked[targets[position]] = checked_prior(value, targets[position], label)
    return checked


def checked_prior(value: Any, target: Any, label: Column) -> StatedPrior:
    """One target's prior."""
    if isinstance(value, str) and folded(value) == SAME:
        return SAME
    return _shares(value, target, label.categories) if label.categories else _mean(value, target, label)


def all_shares(stated: Mapping[Any, float], classes: Sequence[Any], of_sources: np.ndarray) -> np.ndarray:
    """A share for every class. Those not stated divide what is left as they do in the sources."""
    shares = np.array([stated.get(name, np.nan) for name in classes], dtype=float)
    rest = of_sources * np.isnan(shares)
    shares = np.nan_to_num(shares) + max(1 - np.nansum(shares), 0) * rest / max(rest.sum(), 1e-12)
    return np.asarray(shares / shares.sum())


def _shares(value: Any, target: Any, classes: Sequence[Any]) -> dict[Any, float]:
    if isinstance(value, list | tuple | np.ndarray) and np.shape(value) == (len(classes),):
        value = dict(zip(classes, value, strict=True))
    if not isinstance(value, Mapping | pd.Series) or not len(value):
        raise InputError(
            f"The label has classes, so the prior for '{target}' must be 'same' or the classes' shares, "
            f"such as {{{classes[-1]!r}: 0.3}}. It is {value!r}."
        )
    given, shares = dict(value.items()), {}
    for (name, share), position in zip(given.items(), positions_in(classes, map(plain, given)), strict=True):
        if position < 0:
            raise InputError(f"The prior for '{target}' names '{name}', but the classes are {quoted(classes)}.")
        if classes[position] in shares:
            raise InputError(f"The prior for '{target}' gives two shares for '{classes[position]}'. Keep one.")
        if not (_is_number(share) and 0 <= share <= 1):
            raise InputError(
                f"The share of '{name}' in '{target}' must be from 0 to 1, such as 0.3 for 30%. It is {plain(share)!r}."
            )
        shares[classes[position]] = float(share)
    total = round(sum(shares.values()), 9)
    if total > 1 + _ROUNDING or (len(shares) == len(classes) and total < 1 - _ROUNDING):
        raise InputError(f"The shares for '{target}' add up to {total:.0%}. Correct them, so that they make 100%.")
    return shares


def _mean(value: Any, target: Any, label: Column) -> float:
    if not _is_number(value):
        raise InputError(
            f"The label '{label.name}' is a number, so the prior for '{target}' must be 'same' or its mean there. "
            f"It is {value!r}."
        )
    if abs(value - label.centre) > _FARTHEST_MEAN * label.scale:
        raise InputError(
            f"A mean of {value:g} in '{target}' is far from every known '{label.name}', whose mean is "
            f"{label.centre:.4g}. Give it in the same units."
        )
    return float(value)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number) and not isinstance(value, bool) and math.isfinite(value)
