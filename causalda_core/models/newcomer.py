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

    frame = as_frame(X, about.features, by_position=not about.named)
    values = np.column_stack([Encoder(about.encoder.columns[:-1]).encode(frame), _labels(about, frame, y)])
    _require_rows(name, int(np.isfinite(values[:, :-1]).any(axis=1).sum()))
    ordered = values[np.lexsort(values.T)]  # the order of the rows changes nothing
    fitted, shift = adaptation.with_domain(fitted, as_tensor(ordered), rng, reporter)
    remarks = [notes.on_prior([name])] if shift and shift.prior_changed else []
    if (weight := fitted.panels[-1].reliance) < 1:
        remarks.append(notes.on_reliance(name, weight, fitted.rehearsed))
    about = _described(about, name, values[:, -1], remarks)
    ranges = zip(about.features, about.ranges, strict=False)
    about.ranges = [held.taking_in(frame[column]) if column in frame else held for column, held in ranges]
    about.stopped = about.stopped or reporter.stopped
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
    if spelling(domain) in map(spelling, about.domains):
        raise InputError(f"The model already knows the domain '{domain}'. Give the new one another name.")
    return domain
