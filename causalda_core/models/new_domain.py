"""Checking the arguments of `adapt`, and adding the new domain to the schema, for tables and images alike."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data.arguments import as_series
from causalda_core.data.dataset import SMALL_DOMAIN
from causalda_core.data.labels import with_gaps
from causalda_core.errors import InputError, counted, quoted
from causalda_core.models.schema import Schema
from causalda_core.names import merged, positions_in

_FEWEST_ROWS = 5


def checked_name(schema: Schema, domain: Any) -> Any:
    """The new domain's name, which may also be given once for each row."""
    if pd.api.types.is_list_like(domain) and not isinstance(domain, tuple):
        names = merged(pd.Series(domain)).drop_duplicates().tolist()
        if len(names) != 1:
            raise InputError(f"Add one domain at a time. These rows are from {quoted(names)}.")
        domain = names[0]
    if not isinstance(domain, tuple) and (pd.isna(domain) or not str(domain).strip()):
        raise InputError("The new domain needs a name.")
    if positions_in(schema.domains, [domain])[0] >= 0:
        raise InputError(f"The model already knows the domain '{domain}'. Give the new one another name.")
    return domain


def encoded_labels(schema: Schema, frame: pd.DataFrame, y: Any) -> np.ndarray:
    """The label of each of the frame's rows, with NaN where it is unknown."""
    label = schema.label
    labels = pd.Series(np.nan, frame.index) if y is None else with_gaps(as_series("y", y, frame))
    codes = label.encode(labels, quiet=True)
    if len(unknown := labels[labels.notna().to_numpy() & np.isnan(codes)].unique()):
        raise InputError(
            f"The label has the class {quoted(unknown)}, but the model knows only {quoted(label.categories or ())}. "
            "Correct those labels, or train again with these rows included."
        )
    return codes


def require_rows(name: Any, rows: int) -> None:
    if rows < _FEWEST_ROWS:
        raise InputError(f"The domain '{name}' needs at least {_FEWEST_ROWS} rows with values, to tell how it differs.")


def schema_with(schema: Schema, name: Any, labels: np.ndarray, notes: list[str]) -> Schema:
    """The schema with one more domain, whose rows have these encoded labels."""
    few = f"The domain '{name}' has only {counted(len(labels), 'row')}: too few to place it well."
    return replace(
        schema,
        domains=[*schema.domains, name],
        is_target=[*schema.is_target, bool(np.isnan(labels).any())],
        given_order=[*schema.given_order, len(schema.domains)],
        notes=[*schema.notes, *notes, *([few] if len(labels) < SMALL_DOMAIN else [])],
        sizes=[*schema.sizes, len(labels)] if schema.sizes else [],
    )
