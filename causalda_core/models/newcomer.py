"""From a caller's rows of a new domain to a model that knows it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from causalda_core.data.dataset import SMALL_DOMAIN, as_frame, as_series, with_gaps
from causalda_core.data.encoding import Encoder, spelling
from causalda_core.errors import InputError, counted, quoted
from causalda_core.models import adaptation, notes
from causalda_core.models.description import Description
from causalda_core.models.fitted import Fitted
from causalda_core.models.fitting import as_tensor
from causalda_core.models.reporter import Reporter
from causalda_core.progress import Progress

_FEWEST_ROWS = 5


def add(
    about: Description, fitted: Fitted, X: Any, y: Any, domain: Any, seed: int, progress: Progress | None
) -> tuple[Description, Fitted]:
    frame, name = as_frame(X, about.features, by_position=not about.named), _name(about, domain)
    values = encoded(about, frame, y)
    if len(frame) < _FEWEST_ROWS or np.isnan(values[:, :-1]).all():
        raise InputError(f"The domain '{name}' needs at least {_FEWEST_ROWS} rows with values, to tell how it differs.")
    reporter = Reporter(progress, adaptation.STEPS, 1)
    ordered = values[np.lexsort(values.T)]  # the order of the rows changes nothing
    fitted, shift = adaptation.with_domain(fitted, as_tensor(ordered), torch.Generator().manual_seed(seed), reporter)
    remarks = [notes.on_prior([name])] if shift and shift.prior_changed else []
    if (weight := fitted.panels[-1].reliance) < 1:
        remarks.append(notes.on_reliance(name, weight, fitted.rehearsed))
    if len(frame) < SMALL_DOMAIN:
        remarks.append(f"The domain '{name}' has only {counted(len(frame), 'row')}: too few to place it well.")
    ranges = zip(about.features, about.ranges, strict=False)
    return replace(
        about,
        domains=[*about.domains, name],
        is_target=[*about.is_target, bool(np.isnan(values[:, -1]).any())],
        given_order=[*about.given_order, len(about.domains)],
        notes=[*about.notes, *remarks],
        stopped=about.stopped or reporter.stopped,
        sizes=[*about.sizes, len(frame)] if about.sizes else [],
        ranges=[held.taking_in(frame[column]) if column in frame else held for column, held in ranges],
    ), fitted


def encoded(about: Description, frame: pd.DataFrame, y: Any) -> np.ndarray:
    """The generated columns and the label, as the model encodes them."""
    *columns, label = about.encoder.columns
    labels = pd.Series(np.nan, frame.index) if y is None else with_gaps(as_series("y", y, frame))
    codes = label.encode(labels, quiet=True)
    if len(unknown := labels[labels.notna().to_numpy() & np.isnan(codes)].unique()):
        raise InputError(
            f"The label has the class {quoted(unknown)}, but the model knows only {quoted(label.categories or ())}. "
            "Correct those labels, or train again with these rows included."
        )
    return np.column_stack([Encoder(tuple(columns)).encode(frame), codes])


def _name(about: Description, domain: Any) -> Any:
    if pd.api.types.is_list_like(domain) and not isinstance(domain, tuple):
        names = pd.Series(domain).unique()
        if len(names) != 1:
            raise InputError(f"Add one domain at a time. These rows are from {quoted(names)}.")
        domain = pd.Series(domain).tolist()[0]
    if not isinstance(domain, tuple) and (pd.isna(domain) or not str(domain).strip()):
        raise InputError("The new domain needs a name.")
    if spelling(domain) in map(spelling, about.domains):
        raise InputError(f"The model already knows the domain '{domain}'. Give the new one another name.")
    return domain
