"""Checking the arguments of `adapt`, and adding the new domain to the schema, for tables and images alike."""

from dataclasses import replace
from typing import Any

import pandas as pd

from causalda_core.data.dataset import SMALL_DOMAIN
from causalda_core.errors import InputError, counted, quoted
from causalda_core.models.schema import Schema
from causalda_core.names import merged

_FEWEST_ROWS = 5


def one_name(domain: Any) -> Any:
    """A domain's name, which may also be given once for each row."""
    if not pd.api.types.is_list_like(domain) or isinstance(domain, tuple):
        return domain
    names = merged(pd.Series(domain)).drop_duplicates().tolist()
    if len(names) != 1:
        raise InputError(f"Give the rows of one domain at a time. These are from {quoted(names)}.")
    return names[0]


def checked_name(domain: Any) -> Any:
    name = one_name(domain)
    if not isinstance(name, tuple) and (pd.isna(name) or not str(name).strip()):
        raise InputError("The new domain needs a name.")
    return name


def require_open_to_labels(schema: Schema, domain: int, has_labels: bool, has_prior: bool) -> None:
    """Refuse `adapt` for a domain that the model knows, unless it brings a target's labels."""
    known = f"The model already knows the domain '{schema.domains[domain]}'"
    if not schema.takes_labels(domain):
        raise InputError(
            f"{known}, and was trained on its labels. Train again with all its labels, or give a new domain another "
            "name."
        )
    if not has_labels:
        raise InputError(f"{known}. Pass y to learn its labels, or give a new domain another name.")
    if has_prior:
        raise InputError(f"{known}, so its prior cannot be stated now. Leave target_prior out, or train again with it.")


def require_rows(name: Any, rows: int) -> None:
    if rows < _FEWEST_ROWS:
        raise InputError(f"The domain '{name}' needs at least {_FEWEST_ROWS} rows with values, to tell how it differs.")


def schema_with(schema: Schema, name: Any, rows: int, notes: list[str]) -> Schema:
    """The schema with one more target, which has so many rows."""
    few = f"The domain '{name}' has only {counted(rows, 'row')}: too few to place it well."
    return replace(
        schema,
        domains=[*schema.domains, name],
        is_target=[*schema.is_target, schema.has_label],
        given_order=[*schema.given_order, len(schema.domains)],
        notes=[*schema.notes, *notes, *([few] if rows < SMALL_DOMAIN else [])],
        sizes=[*schema.sizes, rows] if schema.sizes else [],
        trained_on=[domain for domain in range(len(schema.domains)) if not schema.takes_labels(domain)],
    )
