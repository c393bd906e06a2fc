"""From a caller's rows of a new domain to a model that knows it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from causalda_core.data import cleaning
from causalda_core.data.dataset import SMALL_DOMAIN, as_series, with_gaps
from causalda_core.data.encoding import Encoder, as_table_of_floats
from causalda_core.data.names import positions_in
from causalda_core.errors import InputError, counted, quoted
from causalda_core.models import adaptation, notes
from causalda_core.models.description import Description
from causalda_core.models.fitted import Fitted
from causalda_core.models.fitting import as_tensor
from causalda_core.models.images import adaptation as image_adaptation
from causalda_core.models.images.fitted import FittedImages
from causalda_core.models.images.learning import pixels_for
from causalda_core.models.images.real import UNLABELLED
from causalda_core.models.reporter import Reporter
from causalda_core.progress import Progress

_FEWEST_ROWS = 5


def add(
    about: Description, fitted: Fitted | FittedImages, X: Any, y: Any, domain: Any, seed: int, progress: Progress | None
) -> tuple[Description, Fitted | FittedImages]:
    """``X`` is images, or a table that the model's reader has prepared."""
    name, rng, reporter = (
        _name(about, domain),
        torch.Generator().manual_seed(seed),
        Reporter(progress, adaptation.STEPS, 1),
    )
    if isinstance(fitted, FittedImages):
        if fitted.layout["preset"] == "paper":
            raise InputError("On images, the paper's preset cannot add a domain. Train again with these included.")
        pixels = pixels_for(about, X)
        labels = _labels(
            about, pd.DataFrame(index=range(len(pixels))), None if y is None else np.asarray(y, dtype=object)
        )
        _require_rows(name, len(pixels))
        codes = torch.from_numpy(np.nan_to_num(labels, nan=UNLABELLED)).long()
        return _described(about, name, labels, []), image_adaptation.with_domain(fitted, pixels, codes, rng)

    features = Encoder(about.encoder.columns[:-1])
    features.encode(X, quiet=True)  # refuses a missing column, and text among numbers
    codes, labels = np.zeros(len(X), dtype=int), _labels(about, X, y)
    remarks: list[str] = []
    if not about.encoder.columns[-1].size and y is not None:
        wild, remarks = cleaning.wild_labels(as_series("y", y, X).rename(about.encoder.names[-1]), codes)
        labels[wild] = np.nan
    numbers = pd.DataFrame(as_table_of_floats(X.reindex(columns=about.seen.names)), X.index, about.seen.names)
    numbers, seen, said = cleaning.without_wild_cells(numbers, codes, labels)
    frame = X.assign(**numbers)
    values = np.column_stack([features.encode(frame), labels])
    _require_rows(name, int(np.isfinite(values[:, :-1]).any(axis=1).sum()))
    ordered = values[np.lexsort(values.T)]  # the order of the rows changes nothing
    fitted, shift = adaptation.with_domain(fitted, as_tensor(ordered), rng, reporter)
    remarks += [*said, *([notes.on_prior([name])] if shift and shift.prior_changed else [])]
    if (weight := fitted.panels[-1].reliance) < 1:
        remarks.append(notes.on_reliance(name, weight, fitted.rehearsed))
    about = _described(about, name, values[:, -1], remarks)
    ranges = zip(about.features, about.ranges, strict=False)
    about.ranges = [held.taking_in(frame[column]) if column in frame else held for column, held in ranges]
    about.seen, about.stopped = about.seen.followed_by(seen), about.stopped or reporter.stopped
    return about, fitted


def _described(about: Description, name: Any, labels: np.ndarray, remarks: list[str]) -> Description:
    few = f"The domain '{name}' has only {counted(len(labels), 'row')}: too few to place it well."
    return replace(
        about,
        domains=[*about.domains, name],
        is_target=[*about.is_target, bool(np.isnan(labels).any())],
        given_order=[*about.given_order, len(about.domains)],
        notes=[*about.notes, *remarks, *[few] * (len(labels) < SMALL_DOMAIN)],
        sizes=[*about.sizes, len(labels)] if about.sizes else [],
    )


def _require_rows(name: Any, rows: int) -> None:
    if rows < _FEWEST_ROWS:
        raise InputError(f"The domain '{name}' needs at least {_FEWEST_ROWS} rows with values, to tell how it differs.")


def _labels(about: Description, frame: pd.DataFrame, y: Any) -> np.ndarray:
    label = about.encoder.columns[-1]
    labels = pd.Series(np.nan, frame.index) if y is None else with_gaps(as_series("y", y, frame))
    codes = label.encode(labels, quiet=True)
    if len(unknown := labels[labels.notna().to_numpy() & np.isnan(codes)].unique()):
        raise InputError(
            f"The label has the class {quoted(unknown)}, but the model knows only {quoted(label.categories or ())}. "
            "Correct those labels, or train again with these rows included."
        )
    return codes


def _name(about: Description, domain: Any) -> Any:
    if pd.api.types.is_list_like(domain) and not isinstance(domain, tuple):
        names = pd.Series(domain).unique()
        if len(names) != 1:
            raise InputError(f"Add one domain at a time. These rows are from {quoted(names)}.")
        domain = pd.Series(domain).tolist()[0]
    if not isinstance(domain, tuple) and (pd.isna(domain) or not str(domain).strip()):
        raise InputError("The new domain needs a name.")
    if positions_in(about.domains, [domain])[0] >= 0:
        raise InputError(f"The model already knows the domain '{domain}'. Give the new one another name.")
    return domain
