"""The encoded rows that discovery and training work on, and how they are built from X, y and domain."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data import cleaning
from causalda_core.data.arguments import as_frame, as_series, domain_codes, paired_with
from causalda_core.data.encoding import Column, Encoder
from causalda_core.data.labels import label_column, read_labels
from causalda_core.data.seen_ranges import SeenRanges
from causalda_core.errors import InputError, counted, quoted
from causalda_core.io.numeric import as_floats

SMALL_DOMAIN = 20
NO_LABEL = Column("(no label)", categories=("",))
"""Stands in the label's place in a fit without one, so that the generator has the same shape with and without."""


@dataclass(frozen=True)
class Dataset:
    """Encoded rows, with the label as the last column if there is one.

    Rows and domains are sorted by a hash of their content, so that shuffling the rows or renaming the domains changes
    no result.
    """

    encoder: Encoder
    values: np.ndarray
    label: str | None
    domain: np.ndarray
    """Each row's index into ``domains``."""
    domains: list[Any]
    given_order: list[int]
    """The indices of the domains, in the order in which the caller's rows first name them."""
    rows: np.ndarray
    """Where each row stood in the caller's data."""
    seen: SeenRanges
    cleaning_notes: list[str]
    """Sentences on what was mended or left out."""

    @property
    def features(self) -> list[str]:
        return [name for name in self.encoder.names if name != self.label]

    @property
    def has_label(self) -> bool:
        return self.label not in (None, NO_LABEL.name)

    def without_label(self) -> "Dataset":
        """The features alone."""
        return replace(self, label=None).select(self.features)

    @property
    def labelled(self) -> np.ndarray:
        return np.full(len(self.values), True) if self.label is None else ~np.isnan(self.values[:, -1])

    def select(self, features: Sequence[str]) -> "Dataset":
        """The same rows with only these features."""
        names = [*features, *([] if self.label is None else [self.label])]
        columns = [self.encoder.names.index(name) for name in names]
        return replace(self, encoder=self.encoder.select(names), values=self.values[:, columns])

    @property
    def is_target(self) -> np.ndarray:
        return targets_among(np.bincount(self.domain, ~self.labelled) / np.bincount(self.domain))

    @property
    def unlabelled_domains(self) -> list[int]:
        """The targets that have no label at all. Only those are adapted to, and the others are learned from."""
        return np.flatnonzero(np.bincount(self.domain, self.labelled) == 0).tolist()

    @property
    def notes(self) -> list[str]:
        sizes = np.bincount(self.domain)
        return self.cleaning_notes + [
            f"The domain '{self.domains[index]}' has only {counted(sizes[index], 'row')}: "
            "too few to tell how it differs from the others."
            for index in self.given_order
            if sizes[index] < SMALL_DOMAIN and len(self.domains) > 1
        ]


def targets_among(lacking: np.ndarray) -> np.ndarray:
    """For each domain, whether it is a target, given the share of its rows that lack a label.

    A few missing labels should not turn a source into a target. So if some domain lacks all its labels, a target must
    lack over half of its own. If some domain lacks most, a target must lack over a tenth.
    """
    if lacking.max() == 1:
        return lacking > 0.5
    return lacking > (0.1 if lacking.max() > 0.5 else 0)


def prepare(X: Any, y: Any, domain: Any, task: str = "auto") -> Dataset:
    """Check and encode the arguments of ``fit`` or ``discover``. ``y`` and ``domain`` may be None.

    1. Pair X, y and the domain row by row, and check the labels.
    2. Make wild cells missing, and encode each column.
    3. Sort the domains and the rows by their content, and leave out the rows with a wild label.
    """
    frame, (y, domain) = as_frame(X), paired_with(X, y, domain)
    if frame.empty:
        raise InputError(f"The data have no {'rows' if len(frame) == 0 else 'feature columns'} to learn from.")
    codes, names = domain_codes(domain, frame)
    labels, label, notes = None, None, list[str]()
    labelled, wild = np.full(len(frame), True), np.full(len(frame), False)
    if y is not None:
        labels, wild, notes = read_labels(y, frame, codes, task)
        label, labelled = label_column(labels, task, frame), labels.notna().to_numpy()
    _require_shared_columns(frame, labelled, codes, names)
    encoded_labels = None if label is None else label.encode(labels)
    frame, seen, cell_notes = cleaning.without_wild_cells(cleaning.with_numbers_of_text(frame), codes, encoded_labels)

    features = Encoder(tuple(_feature_column(frame[name], labelled, codes) for name in frame))
    notes += [*cell_notes, *cleaning.merging_notes(frame, features.columns)]
    notes += [] if domain is None else cleaning.merging_note("the domains", as_series("domain", domain, frame))
    encoder, values = features, features.encode(frame)
    if label is not None and encoded_labels is not None:
        encoder, values = Encoder((*features.columns, label)), np.column_stack([values, encoded_labels])

    row_keys = content_keys(values).sum(axis=1)
    domain_keys = np.zeros(len(names), dtype=np.uint64)
    np.add.at(domain_keys, codes, row_keys)
    order = np.argsort(domain_keys, kind="stable")
    rank = np.argsort(order)
    rows = np.lexsort((row_keys, rank[codes]))
    rows = rows[~wild[rows]]
    seen = seen.of_domains(order).of_columns([column.name for column in features.columns if not column.size])
    domains, label_name = [names[index] for index in order], None if label is None else label.name
    return Dataset(encoder, values[rows], label_name, rank[codes][rows], domains, rank.tolist(), rows, seen, notes)


def prepare_domains(X: Any, y: Any, domain: Any, task: str) -> Dataset:
    """`prepare` for training, which needs at least two domains. Without ``y``, every row gets `NO_LABEL`."""
    if domain is None:
        raise InputError("Training needs to know each row's domain. Pass domain=, with one name for each row.")
    data = prepare(X, y, domain, task)
    if len(data.domains) < 2:
        raise InputError(
            f"All rows are from one domain, {quoted(data.domains)}, so there is nothing to adapt to. "
            "Add rows from a second domain."
        )
    if y is None:
        encoder, values = Encoder((*data.encoder.columns, NO_LABEL)), np.pad(data.values, [(0, 0), (0, 1)])
        return replace(data, encoder=encoder, values=values, label=NO_LABEL.name)
    return data


def _feature_column(values: pd.Series, labelled: np.ndarray, codes: np.ndarray) -> Column:
    """A feature's encoding, scaled by the labelled rows. The scale widens if a domain lies far from them."""
    column = Column.infer(str(values.name), values, labelled)
    if column.categories is not None or values.isna().all():
        return column
    distances = pd.Series(np.abs(as_floats(values) - column.centre)).groupby(codes).quantile(0.75)
    return column.reaching(float(distances.max()))


def _require_shared_columns(frame: pd.DataFrame, labelled: np.ndarray, codes: np.ndarray, names: list[Any]) -> None:
    """Refuse a target that has other columns than the labelled rows. Merely lacking some is fine."""
    known = frame[labelled].notna().any()
    if not known.any():
        raise InputError("Every feature column is empty in the labelled rows. Check how the data were read.")
    for code, filled in frame.notna().groupby(codes).any().iterrows():
        lacks, adds = frame.columns[known & ~filled], frame.columns[filled & ~known]
        if len(lacks) and (len(adds) or not filled.any()):
            raise InputError(
                f"The domain '{names[code]}' has other columns than the sources: it lacks {quoted(lacks)}"
                + (f", and has {quoted(adds)}" if len(adds) else "")
                + ". Rename the columns to match, or leave them out."
            )


def content_keys(values: np.ndarray) -> np.ndarray:
    """A hash for each cell, salted by its column's content. Their sums give rows and columns a canonical order."""
    keys = np.empty(values.shape, dtype=np.uint64)
    for index, column in enumerate(values.T):
        cells = pd.util.hash_array(np.nan_to_num(column.round(6), nan=np.inf) + 0.0)
        keys[:, index] = pd.util.hash_array(cells + cells.sum())
    return keys
