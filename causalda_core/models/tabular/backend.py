"""From a caller's rows of a new domain to a model that knows it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from causalda_core.data import cleaning
from causalda_core.data.dataset import SMALL_DOMAIN, as_series, with_gaps
from causalda_core.data.encoding import Encoder
from causalda_core.errors import InputError, counted, quoted
from causalda_core.io.numeric import as_table_of_floats
from causalda_core.models.images import adapt as image_adaptation
from causalda_core.models.images.backend import pixels_for
from causalda_core.models.images.model import ImageModel
from causalda_core.models.images.real_images import UNLABELLED
from causalda_core.models.schema import Schema
from causalda_core.models.tabular import adapt, notes
from causalda_core.models.tabular.fit import as_tensor
from causalda_core.models.tabular.model import TabularModel
from causalda_core.models.tabular.reporter import Reporter
from causalda_core.names import positions_in
from causalda_core.progress import Progress

_FEWEST_ROWS = 5


def add(
    schema: Schema, fitted: TabularModel | ImageModel, X: Any, y: Any, domain: Any, seed: int, progress: Progress | None
) -> tuple[Schema, TabularModel | ImageModel]:
    """``X`` is images, or a table that the model's reader has prepared."""
    name, rng, reporter = (
        _name(schema, domain),
        torch.Generator().manual_seed(seed),
        Reporter(progress, adapt.STEPS, 1),
    )
    if isinstance(fitted, ImageModel):
        if fitted.layout["preset"] == "paper":
            raise InputError("On images, the paper's preset cannot add a domain. Train again with these included.")
        pixels = pixels_for(schema, X)
        labels = _labels(
            schema, pd.DataFrame(index=range(len(pixels))), None if y is None else np.asarray(y, dtype=object)
        )
        _require_rows(name, len(pixels))
        codes = torch.from_numpy(np.nan_to_num(labels, nan=UNLABELLED)).long()
        return _described(schema, name, labels, []), image_adaptation.with_domain(fitted, pixels, codes, rng)

    features = Encoder(schema.encoder.columns[:-1])
    features.encode(X, quiet=True)  # refuses a missing column, and text among numbers
    codes, labels = np.zeros(len(X), dtype=int), _labels(schema, X, y)
    remarks: list[str] = []
    if not schema.encoder.columns[-1].size and y is not None:
        wild, remarks = cleaning.wild_labels(as_series("y", y, X).rename(schema.encoder.names[-1]), codes)
        labels[wild] = np.nan
    numbers = pd.DataFrame(as_table_of_floats(X.reindex(columns=schema.seen.names)), X.index, schema.seen.names)
    numbers, seen, said = cleaning.without_wild_cells(numbers, codes, labels)
    frame = X.assign(**numbers)
    values = np.column_stack([features.encode(frame), labels])
    _require_rows(name, int(np.isfinite(values[:, :-1]).any(axis=1).sum()))
    ordered = values[np.lexsort(values.T)]  # the order of the rows changes nothing
    fitted, shift = adapt.with_domain(fitted, as_tensor(ordered), rng, reporter)
    remarks += [*said, *([notes.on_prior([name])] if shift and shift.prior_changed else [])]
    if (weight := fitted.panels[-1].reliance) < 1:
        remarks.append(notes.on_reliance(name, weight, fitted.rehearsed))
    schema = _described(schema, name, values[:, -1], remarks)
    ranges = zip(schema.features, schema.ranges, strict=False)
    schema.ranges = [held.taking_in(frame[column]) if column in frame else held for column, held in ranges]
    schema.seen, schema.stopped = schema.seen.followed_by(seen), schema.stopped or reporter.stopped
    return schema, fitted


def _described(schema: Schema, name: Any, labels: np.ndarray, remarks: list[str]) -> Schema:
    few = f"The domain '{name}' has only {counted(len(labels), 'row')}: too few to place it well."
    return replace(
        schema,
        domains=[*schema.domains, name],
        is_target=[*schema.is_target, bool(np.isnan(labels).any())],
        given_order=[*schema.given_order, len(schema.domains)],
        notes=[*schema.notes, *remarks, *[few] * (len(labels) < SMALL_DOMAIN)],
        sizes=[*schema.sizes, len(labels)] if schema.sizes else [],
    )


def _require_rows(name: Any, rows: int) -> None:
    if rows < _FEWEST_ROWS:
        raise InputError(f"The domain '{name}' needs at least {_FEWEST_ROWS} rows with values, to tell how it differs.")


def _labels(schema: Schema, frame: pd.DataFrame, y: Any) -> np.ndarray:
    label = schema.encoder.columns[-1]
    labels = pd.Series(np.nan, frame.index) if y is None else with_gaps(as_series("y", y, frame))
    codes = label.encode(labels, quiet=True)
    if len(unknown := labels[labels.notna().to_numpy() & np.isnan(codes)].unique()):
        raise InputError(
            f"The label has the class {quoted(unknown)}, but the model knows only {quoted(label.categories or ())}. "
            "Correct those labels, or train again with these rows included."
        )
    return codes


def _name(schema: Schema, domain: Any) -> Any:
    if pd.api.types.is_list_like(domain) and not isinstance(domain, tuple):
        names = pd.Series(domain).unique()
        if len(names) != 1:
            raise InputError(f"Add one domain at a time. These rows are from {quoted(names)}.")
        domain = pd.Series(domain).tolist()[0]
    if not isinstance(domain, tuple) and (pd.isna(domain) or not str(domain).strip()):
        raise InputError("The new domain needs a name.")
    if positions_in(schema.domains, [domain])[0] >= 0:
        raise InputError(f"The model already knows the domain '{domain}'. Give the new one another name.")
    return domain
