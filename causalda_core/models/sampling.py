"""Checking and encoding the arguments of `sample` and `mix`, for tables and images alike."""

import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from causalda_core.data.encoding import Column
from causalda_core.errors import InputError, counted, quoted
from causalda_core.models.schema import Schema
from causalda_core.names import spelling


@dataclass(frozen=True)
class SampleRequest:
    """What to generate.

    Attributes:
        rows: How many rows or images.
        theta: The θ to generate at.
        domain: The index of the domain whose θ that is, or None for a free θ.
        labels: The encoded label of each row, if the caller set them.
        prior_weights: The weight of each domain's label prior, if the caller gave a ``label_prior``.
        do: The caller's intervention, not yet checked.
    """

    rows: int
    theta: Tensor
    domain: int | None
    labels: Tensor | None
    prior_weights: Tensor | None
    do: Mapping[str, Any] | None
    rng: torch.Generator


def theta_vector(theta: Any, table: pd.DataFrame) -> Tensor:
    """A caller's θ as a vector in the order of the table's columns."""
    if isinstance(theta, pd.DataFrame) and len(theta) == 1:
        theta = theta.iloc[0]
    if isinstance(theta, Mapping | pd.Series):
        if set(theta.keys()) != set(table.columns):
            raise InputError(
                f"theta must give {quoted(table.columns)}, but it gives {quoted(theta.keys())}. "
                "Start from a row of theta_."
            )
        theta = [theta[name] for name in table.columns]
    try:
        vector = np.array(theta, dtype=np.float32).reshape(-1)
    except (TypeError, ValueError):
        vector = None
    if vector is None or len(vector) != table.shape[1] or not np.isfinite(vector).all():
        raise InputError(
            f"theta must be {counted(table.shape[1], 'finite number')}, one for each column of theta_. "
            "Start from one of its rows."
        )
    return torch.from_numpy(vector)


def mixed_theta(base: pd.Series, wanted: Mapping[str, pd.Series], modules: Mapping[str, tuple[str, ...]]) -> pd.Series:
    """The ``base`` θ, with the coordinates of each ``wanted`` node from that node's own θ."""
    theta, taken = base.rename(None).copy(), dict[str, float]()
    for node, other in wanted.items():
        if not (driving := [name for name, nodes in modules.items() if node in nodes]):
            changing = dict.fromkeys(node for nodes in modules.values() for node in nodes)
            raise InputError(f"'{node}' has no θ to take. The nodes that have one are {quoted(changing, 12)}.")
        if any(taken.setdefault(name, other[name]) != other[name] for name in driving):
            raise InputError(f"{quoted(modules[driving[0]])} form one module, with one θ. Take them from one domain.")
        theta[driving] = other[driving]
    return theta


def encoded_labels(y: Any, rows: int, label: Column) -> Tensor:
    labels = pd.Series(y if pd.api.types.is_list_like(y) else [y] * rows)
    if len(labels) != rows or labels.isna().any():
        raise InputError(f"y must be one label, or one for each of the {rows} rows, without gaps.")
    if label.categories is not None:
        known = {spelling(category) for category in label.categories}
        if unknown := [value for value in labels.unique() if spelling(value) not in known]:
            raise InputError(f"The label has no class {quoted(unknown)}. Choose from {quoted(label.categories)}.")
    return torch.tensor(label.encode(labels), dtype=torch.float32)


def domain_weights(label_prior: Any, schema: Schema) -> Tensor:
    """A caller's ``label_prior`` as a weight for each domain, with a sum of 1."""
    if not (isinstance(label_prior, Mapping | pd.Series) or schema.is_one_name(label_prior)):
        raise InputError(
            f"label_prior must be a domain's name, or map domains to weights, such as {{{schema.domains[0]!r}: 1}}."
        )
    weights = torch.zeros(len(schema.domains), dtype=torch.float64)
    for name, weight in label_prior.items() if isinstance(label_prior, Mapping | pd.Series) else [(label_prior, 1)]:
        if not isinstance(weight, numbers.Real) or not math.isfinite(weight):
            raise InputError(f"In label_prior, the weight of '{name}' must be a finite number, but it is {weight!r}.")
        weights[schema.index_of(name)] += float(weight)
    if weights.sum() < 1e-9:
        raise InputError("The weights in label_prior must add up to more than 0. Make them add up to 1.")
    return (weights / weights.sum()).float()
