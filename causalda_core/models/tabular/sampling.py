"""Generating a table's rows at a θ: draw labels and noise, and run the generator on them.

An *intervention* (``do``) holds some columns at given values, whatever their causes. Their effects follow.
"""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from causalda_core.data.encoding import Encoder
from causalda_core.errors import InputError, quoted
from causalda_core.models.sampling import SampleRequest
from causalda_core.models.schema import Schema
from causalda_core.models.tabular.model import TabularModel

_CANDIDATES_PER_ROW = 20


def sample_rows(schema: Schema, model: TabularModel, request: SampleRequest) -> pd.DataFrame:
    """The generated rows in the user's units, with the label as the last column."""
    weights, do = request.prior_weights, request.do
    shares = None if weights is None else label_shares(weights, schema, model, request.theta)
    held = {} if do is None else held_values(do, schema.encoder, model, request.labels is not None)
    offset, label = label_offset(model, weights, request.domain), model.generator.structure.label
    labels = None if request.labels is None else request.labels - offset
    held = {column: value - offset * (column == label) for column, value in held.items()}
    values = draw(model, request.rows, request.theta, request.domain, labels, request.rng, held, shares)
    values[:, -1] += offset
    frame = schema.decode(values.numpy())
    for name, value in () if do is None else do.items():
        if not schema.encoder.select([str(name)]).columns[0].size:  # as given, even outside the column's range
            frame[str(name)] = pd.to_numeric(value)
    return frame


def label_offset(model: TabularModel, weights: Tensor | None, domain: int | None = None) -> float:
    """What to add to generated labels. A target's offset belongs to its label prior, and is mixed as that is."""
    if weights is not None:
        return sum(float(weights[index]) * own.label_offset for index, own in model.learned.items())
    own = None if domain is None else model.learned.get(domain)
    return own.label_offset if own else 0


def draw(
    model: TabularModel,
    rows: int,
    theta: Tensor,
    domain: int | None,
    labels: Tensor | None,
    rng: torch.Generator,
    held: Mapping[int, float] | None = None,
    shares: Tensor | None = None,
    calibrated: bool = True,
) -> Tensor:
    """Generate encoded rows. Their labels are the ``labels`` given, or else follow ``shares`` or the domain's prior.

    ``held`` is an intervention, as encoded values by column. Unless ``calibrated``, the mechanisms alone make them.
    """
    structure = model.generator.structure
    if labels is not None and not structure.label_is_root:
        return _by_rejection(model, theta, labels, rng, held)
    # What is drawn for the noise must not depend on whether labels are drawn, so it comes first, or has its own seed.
    noise = None if model.calibration and calibrated else model.noise.draw(rows, rng)
    for_noise = (
        rng if noise is not None else torch.Generator().manual_seed(int(torch.randint(2**62, (), generator=rng)))
    )
    if held and structure.label in held:
        labels = torch.full((rows,), held[structure.label])
    elif labels is None:
        labels = model.prior.draw(rows, domain, rng) if shares is None else model.prior.draw_from(shares, rows, rng)
    return model.rows_for(labels, theta, for_noise, held, noise)


def _by_rejection(
    model: TabularModel, theta: Tensor, labels: Tensor, rng: torch.Generator, held: Mapping[int, float] | None
) -> Tensor:
    """Rows with given values of a label that has causes: generate many, and keep those that come out with them."""
    pool = draw(model, max(5000, _CANDIDATES_PER_ROW * len(labels)), theta, None, None, rng, held)
    pool = pool[pool[:, -1].argsort(stable=True)]
    pool_labels = pool[:, -1].contiguous()
    margin = 0.0 if model.generator.structure.sizes[-1] else 0.1
    first, last = (
        torch.searchsorted(pool_labels, labels - margin),
        torch.searchsorted(pool_labels, labels + margin, right=True),
    )
    if (first == last).any():
        raise InputError("At this θ the model hardly ever generates one of the labels asked for. Choose others.")
    chosen = pool[first + torch.randint(2**62, (len(labels),), generator=rng) % (last - first)]
    chosen[:, -1] = labels
    return chosen


def label_shares(weights: Tensor, schema: Schema, model: TabularModel, theta: Tensor) -> Tensor | None:
    """Mix the domains' label priors by ``weights``. Returns None if the label has causes, and so follows from θ."""
    structure = model.generator.structure
    if structure.label_is_root:
        return (weights @ model.prior.shares).clamp_min(0)
    upstream = [
        coordinate
        for module, coordinates in zip(structure.modules, structure.coordinates(), strict=True)
        if structure.label in structure.downstream(module.columns)
        for coordinate in coordinates
    ]
    if not torch.allclose(theta[upstream], (weights @ model.theta)[upstream], atol=1e-4):
        raise InputError(
            f"In this model's graph the label '{schema.label.name}' has causes, so its distribution follows from "
            "θ, and this θ does not give the label_prior asked for. Leave label_prior out, and take the θ of the "
            "label and of its causes from that domain with mix."
        )
    return None


def held_values(do: Any, encoder: Encoder, model: TabularModel, has_labels: bool) -> dict[int, float]:
    """Check a caller's intervention, and return it as encoded values by column."""
    if not isinstance(do, Mapping | pd.Series):
        raise InputError(f"do must map columns to values, such as {{'{encoder.names[0]}': 1}}, but it is {do!r}.")
    held = {}
    for name, value in do.items():
        if str(name) not in encoder.names:
            raise InputError(f"The model generates no column '{name}' to hold. It has {quoted(encoder.names, 12)}.")
        index = encoder.names.index(str(name))
        column = encoder.columns[index]
        if pd.api.types.is_list_like(value) or pd.isna(value):
            raise InputError(f"Hold '{name}' at one value, not at {value!r}.")
        held[index] = float(column.encode(pd.Series([value]), quiet=True)[0])
        if np.isnan(held[index]):
            raise InputError(f"'{name}' is never {value!r}. Choose from {quoted(column.categories or ())}.")
    structure = model.generator.structure
    if has_labels and structure.label in held:
        raise InputError("Give the label either in y or in do, not both.")
    for module in structure.modules:
        if 0 < len(held_names := [encoder.names[c] for c in module.columns if c in held]) < len(module.columns):
            warnings.warn(
                f"The model does not know what {quoted(held_names)} causes among the {len(module.columns)} columns of "
                "its module, so the others stay as they were. C-GDAN with directed edges can tell.",
                stacklevel=5,
            )
    return held
