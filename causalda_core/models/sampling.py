"""Drawing rows from a fitted model, at the θ and with the labels that a caller asks for."""

import math
import numbers
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from causalda_core.data.encoding import Column, Encoder
from causalda_core.errors import InputError, counted, quoted
from causalda_core.models.images.model import ImageModel
from causalda_core.models.schema import Schema
from causalda_core.models.tabular.model import TabularModel
from causalda_core.names import spelling
from causalda_core.settings import require_whole
from causalda_core.stats.seeds import seed_from
from causalda_core.stats.threads import one_thread

_CANDIDATES_PER_ROW = 20


def sample(
    schema: Schema,
    fitted: TabularModel | ImageModel,
    theta_table: pd.DataFrame,
    n: int,
    *,
    domain: Any,
    theta: Any,
    y: Any,
    do: Mapping[str, Any] | None,
    label_prior: Any,
    random_state: Any,
) -> tuple[Any, pd.Series]:
    """Generate rows or images and their labels. `DomainModel.sample` describes the arguments."""
    require_whole("n", n, least=1)
    if domain is not None and theta is not None:
        raise InputError("Give either domain or theta, not both.")
    label = schema.encoder.columns[-1]
    index = schema.index_of(domain) if theta is None else None
    at = fitted.theta[index] if index is not None else point(theta, theta_table)
    labels = None if y is None else encoded_labels(y, n, label)
    if label_prior is not None and y is not None:
        raise InputError("Give either y, which sets the labels, or label_prior, from which they are drawn; not both.")
    shares = label_shares(label_prior, schema, fitted, at)
    rng = torch.Generator().manual_seed(seed_from(random_state))
    if isinstance(fitted, ImageModel):
        if do is not None:
            raise InputError("This model reads images, and do= is for tables only.")
        with one_thread():
            if shares is not None:
                labels = _image_labels(fitted, shares, n, rng)
            images, labels = fitted.sample(n, at, index, labels, rng)
        return images.reshape(n, *schema.image_shape or ()), label.decode(labels.double().numpy())
    held = {} if do is None else held_values(do, schema.encoder, fitted, y is not None)
    with one_thread():
        frame = schema.decode(draw(fitted, n, at, index, labels, rng, held, shares).numpy())
    for name, value in (do if held and do is not None else {}).items():
        if not schema.encoder.select([str(name)]).columns[0].size:  # as given, even outside the column's range
            frame[str(name)] = pd.to_numeric(value)
    rows, generated = frame.iloc[:, :-1], frame.iloc[:, -1]
    if y is not None and not label.size:
        generated = pd.Series(np.broadcast_to(np.asarray(y, dtype=float), n).copy(), name=generated.name)
    return (rows if schema.named else rows.to_numpy()), generated


def point(theta: Any, table: pd.DataFrame) -> Tensor:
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


def mixed(base: pd.Series, wanted: Mapping[str, pd.Series], modules: Mapping[str, tuple[str, ...]]) -> pd.Series:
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


def label_shares(label_prior: Any, schema: Schema, fitted: TabularModel | ImageModel, theta: Tensor) -> Tensor | None:
    """The share of each label under a caller's ``label_prior``. None if there is none, or if θ sets the shares."""
    if label_prior is None:
        return None
    weights = _domain_weights(label_prior, schema)
    if isinstance(fitted, ImageModel) or fitted.generator.structure.label_is_root:
        return (weights @ fitted.shares[: len(weights)]).clamp_min(0)
    structure = fitted.generator.structure
    upstream = [
        coordinate
        for module, coordinates in zip(structure.modules, structure.coordinates(), strict=True)
        if structure.label in structure.downstream(module.columns)
        for coordinate in coordinates
    ]
    if not torch.allclose(theta[upstream], (weights @ fitted.theta)[upstream], atol=1e-4):
        raise InputError(
            f"In this model's graph the label '{schema.encoder.names[-1]}' has causes, so its distribution follows from "
            "θ, and this θ does not give the label_prior asked for. Leave label_prior out, and take the θ of the "
            "label and of its causes from that domain with mix."
        )
    return None


def _domain_weights(label_prior: Any, schema: Schema) -> Tensor:
    """A weight for each domain, with a sum of 1."""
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


def _image_labels(fitted: ImageModel, shares: Tensor, count: int, rng: torch.Generator) -> Tensor:
    """The classes that `ImageModel.sample` would draw after its noise, from these shares. ``rng`` is unchanged."""
    ahead = torch.Generator().set_state(rng.get_state())
    fitted.generator.noise(count, ahead)
    return torch.multinomial(shares, count, replacement=True, generator=ahead)


def held_values(do: Any, encoder: Encoder, fitted: TabularModel, has_labels: bool) -> dict[int, float]:
    """A caller's intervention, as encoded values by column."""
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
    structure = fitted.generator.structure
    if has_labels and structure.label in held:
        raise InputError("Give the label either in y or in do, not both.")
    for module in structure.modules:
        if 0 < len(inside := [encoder.names[c] for c in module.columns if c in held]) < len(module.columns):
            warnings.warn(
                f"The model does not know what {quoted(inside)} causes among the {len(module.columns)} columns of "
                "its module, so the others stay as they were. C-GDAN with directed edges can tell.",
                stacklevel=4,
            )
    return held


def draw(
    fitted: TabularModel,
    rows: int,
    theta: Tensor,
    domain: int | None,
    labels: Tensor | None,
    rng: torch.Generator,
    held: Mapping[int, float] | None = None,
    shares: Tensor | None = None,
) -> Tensor:
    """Encoded rows. Their labels are the ``labels`` given, or else follow ``shares``, or else the domain's prior."""
    structure = fitted.generator.structure
    if labels is not None and not structure.label_is_root:
        return _matching(fitted, theta, labels, rng, held)
    noise = fitted.noise.draw(rows, rng)
    if held and structure.label in held:
        labels = torch.full((rows,), held[structure.label])
    elif labels is None:
        labels = fitted.prior.draw(rows, domain, rng) if shares is None else fitted.prior.draw_from(shares, rows, rng)
    return fitted.generate(labels, fitted.noise.shaped(noise, labels), theta, held)


def _matching(
    fitted: TabularModel, theta: Tensor, labels: Tensor, rng: torch.Generator, held: Mapping[int, float] | None
) -> Tensor:
    """A label with causes cannot just be set. Generate many rows, and keep those that come out with it."""
    pool = draw(fitted, max(5000, _CANDIDATES_PER_ROW * len(labels)), theta, None, None, rng, held)
    pool = pool[pool[:, -1].argsort(stable=True)]
    found = pool[:, -1].contiguous()
    margin = 0.0 if fitted.generator.structure.sizes[-1] else 0.1
    first, last = (torch.searchsorted(found, labels - margin), torch.searchsorted(found, labels + margin, right=True))
    if (first == last).any():
        raise InputError("At this θ the model hardly ever generates one of the labels asked for. Choose others.")
    chosen = pool[first + torch.randint(2**62, (len(labels),), generator=rng) % (last - first)]
    chosen[:, -1] = labels
    return chosen
