"""The one place where a caller's X, y and domain are checked and encoded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data import cleaning
from causalda_core.data.encoding import MOST_CATEGORIES, Column, Encoder
from causalda_core.data.seen_ranges import SeenRanges
from causalda_core.data.unlabelled import placeholder
from causalda_core.data.unlabelled import with_gaps as with_gaps
from causalda_core.errors import InputError, counted, quoted
from causalda_core.io.numeric import as_floats, is_numeric
from causalda_core.names import column_name, merged, spelling, with_names
from causalda_core.settings import TASKS, require_choice

MOST_WHOLE_CLASSES = 20
FEWEST_LABELS = 5
SMALL_DOMAIN = 20


@dataclass(frozen=True)
class Dataset:
    """Encoded rows, with the label as the last column if there is one.

    Rows and domains stand in an order that follows from their content, so that shuffling the rows or
    renaming the domains changes no result.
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
    def labelled(self) -> np.ndarray:
        return np.full(len(self.values), True) if self.label is None else ~np.isnan(self.values[:, -1])

    def select(self, features: Sequence[str]) -> "Dataset":
        """The same rows with only these features."""
        names = [*features, *([] if self.label is None else [self.label])]
        columns = [self.encoder.names.index(name) for name in names]
        return replace(self, encoder=self.encoder.select(names), values=self.values[:, columns])

    @property
    def is_target(self) -> np.ndarray:
        """For each domain, whether it is a target.

        A target lacks some of its labels. Where a domain lacks all, those that lack under half are taken
        for sources with gaps; likewise, where one lacks most, those that lack under a tenth.
        """
        lacking = np.bincount(self.domain, ~self.labelled) / np.bincount(self.domain)
        return lacking > (0.5 if lacking.max() == 1 else 0.1 if lacking.max() > 0.5 else 0)

    @property
    def notes(self) -> list[str]:
        sizes = np.bincount(self.domain)
        return self.cleaning_notes + [
            f"The domain '{self.domains[index]}' has only {counted(sizes[index], 'row')}: "
            "too few to tell how it differs from the others."
            for index in self.given_order
            if sizes[index] < SMALL_DOMAIN and len(self.domains) > 1
        ]


def prepare(X: Any, y: Any, domain: Any, task: str = "auto") -> Dataset:
    """Check and encode the arguments of ``fit`` or ``discover``. ``y`` and ``domain`` may be None."""
    frame, (y, domain) = as_frame(X), beside(X, y, domain)
    if frame.empty:
        raise InputError(f"The data have no {'rows' if len(frame) == 0 else 'feature columns'} to learn from.")
    codes, names = domain_codes(domain, frame)
    labels, wild, notes = (None, np.full(len(frame), False), []) if y is None else read_labels(y, frame, codes, task)
    labelled = np.full(len(frame), True) if labels is None else labels.notna().to_numpy()
    label = None if labels is None else label_column(labels, task, frame)
    _require_shared_columns(frame, labelled, codes, names)
    encoded_labels = None if label is None else label.encode(labels)
    frame, seen, said = cleaning.without_wild_cells(cleaning.with_numbers_of_text(frame), codes, encoded_labels)

    features = Encoder(tuple(_feature_column(frame[name], labelled, codes) for name in frame))
    notes += [*said, *cleaning.merging_notes(frame, features.columns)]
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


def read_labels(y: Any, frame: pd.DataFrame, codes: np.ndarray, task: str) -> tuple[pd.Series, np.ndarray, list[str]]:
    """The labels, missing where they are unknown or wild; which rows' are wild; and notes on both."""
    given = as_series("y", y, frame)
    given = given.rename("y" if given.name is None else column_name(given.name))
    labels, notes = with_gaps(given, codes), cleaning.merging_note(given.name, given)
    if (value := placeholder(with_gaps(given), codes)) is not None:
        notes.append(f"The label '{spelling(value)}' fills a domain and occurs in no other, so it means unlabelled.")
    if is_classification(labels, task):
        return labels, np.full(len(labels), False), notes
    wild, said = cleaning.wild_labels(labels, codes)
    return labels.mask(wild), wild, [*notes, *said]


def prepare_domains(X: Any, y: Any, domain: Any, task: str) -> Dataset:
    """`prepare` for training, which needs a label and at least two domains."""
    if y is None:
        raise InputError("Training needs a label. Pass y, with missing values where it is unknown.")
    if domain is None:
        raise InputError("Training needs to know each row's domain. Pass domain=, with one name for each row.")
    data = prepare(X, y, domain, task)
    if len(data.domains) < 2:
        raise InputError(
            f"All rows are from one domain, {quoted(data.domains)}, so there is nothing to adapt to. "
            "Add rows from a second domain."
        )
    return data


def as_frame(X: Any, names: Sequence[str] | None = None, by_position: bool = False) -> pd.DataFrame:
    """X as a frame with text for column names. An array's columns take ``names``, or x0, x1, …

    ``by_position`` is for a model that was fitted on an array, and so knows no names to match.
    """
    if isinstance(X, pd.DataFrame) and not (by_position and set(X.columns) != set(names or ())):
        frame = X.set_axis([column_name(name) for name in X.columns], axis=1)
        if len(repeated := frame.columns[frame.columns.duplicated()].unique()):
            raise InputError(f"More than one column is named {quoted(repeated)}. Give each its own name.")
        return with_names(frame, names or ())
    array = X if isinstance(X, np.ndarray) else np.asarray(X, dtype=object)
    if array.ndim != 2:
        raise InputError(
            f"X must be a DataFrame or a 2-D array with a row for each case, but its shape is {array.shape}."
            + " Reshape your data with X.reshape(1, -1) for one row, or (-1, 1) for one column." * (array.ndim == 1)
            + (
                " Images have no causal graph: fit GDAN on them, which needs none."
                if array.ndim > 2 and not names
                else ""
            )
        )
    if names is not None and array.shape[1] != len(names):
        raise InputError(f"X has {counted(array.shape[1], 'column')}, but the model was fitted on {len(names)}.")
    index = X.index if isinstance(X, pd.DataFrame) else None
    return pd.DataFrame(array, index, names or [f"x{i}" for i in range(array.shape[1])]).infer_objects()


def as_series(argument: str, values: Any, frame: pd.DataFrame) -> pd.Series:
    """One value for each row of the frame. A pandas input is paired by its index, and any other by position."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if hasattr(values, "__array__") and not hasattr(values, "ndim"):
        values = np.asarray(values)
    if isinstance(values, np.ndarray) and values.shape[1:] == (1,):
        values = values[:, 0]
    if not pd.api.types.is_list_like(values) or getattr(values, "ndim", 1) != 1:
        raise InputError(f"{argument} must hold one value for each row. Pass a single column, not its name.")
    series = pd.Series(values)
    if len(series) != len(frame):
        raise InputError(
            f"{argument} has {counted(len(series), 'value')} for {counted(len(frame), 'row')}. Give one a row."
        )
    return _aligned(argument, series, frame.index) if isinstance(values, pd.Series) else series.set_axis(frame.index)


def _aligned(argument: str, series: pd.Series, index: pd.Index) -> pd.Series:
    """The series in the order of ``index``. A default index may also mean "by position", so it is never reordered."""
    if series.index.equals(index):
        return series
    same_rows = index.is_unique and set(series.index) == set(index)
    if same_rows and not any(each.equals(pd.RangeIndex(len(index))) for each in (index, series.index)):
        return series.reindex(index)
    cause = "the rows of X in another order" if same_rows else "another index than X"
    by_index = f" To pair them by index, pass {argument}.loc[X.index]." * same_rows
    raise InputError(f"{argument} has {cause}.{by_index} To pair them by position, pass {argument}.to_numpy().")


def beside(X: Any, *parts: Any) -> list[Any]:
    """y and the domain, ready for `as_series`. Where X has no index, they must still agree with each other."""
    if isinstance(X, pd.DataFrame):
        return list(parts)
    parts = tuple(p.iloc[:, 0] if isinstance(p, pd.DataFrame) and p.shape[1] == 1 else p for p in parts)
    indexed = [part for part in parts if isinstance(part, pd.Series)]
    if any(len(part) == len(indexed[0]) and not part.index.equals(indexed[0].index) for part in indexed):
        raise InputError(
            "The labels and the domains differ in their index or its order, and X has none to go by. "
            "Put them in the order of X, and pass each with .to_numpy()."
        )
    return [part.reset_index(drop=True) if isinstance(part, pd.Series) else part for part in parts]


def domain_codes(domain: Any, frame: pd.DataFrame) -> tuple[np.ndarray, list[Any]]:
    """Each row's domain as a code, and the domains' names in order of appearance."""
    if domain is None:
        return np.zeros(len(frame), dtype=int), ["all"]
    codes, names = pd.factorize(merged(as_series("domain", domain, frame)))
    if (codes < 0).any():
        raise InputError(
            f"The domain is missing in {counted(int((codes < 0).sum()), 'row')}, first in row "
            f"{np.argmax(codes < 0) + 1}. Fill it in, or remove those rows."
        )
    return codes, names.tolist()


def is_classification(labels: pd.Series, task: str = "auto") -> bool:
    require_choice("task", task, TASKS)
    if task != "auto":
        return task == "classification"
    if not is_numeric(labels):
        return True
    distinct = np.unique(as_floats(labels.dropna()))
    return len(distinct) <= MOST_WHOLE_CLASSES and bool((distinct == np.round(distinct)).all())


def _feature_column(values: pd.Series, labelled: np.ndarray, codes: np.ndarray) -> Column:
    """Scaled by the labelled rows, unless some domain is then out of training's reach, as in other units."""
    column = Column.infer(str(values.name), values, labelled)
    if column.categories is not None or values.isna().all():
        return column
    distances = pd.Series(np.abs(as_floats(values) - column.centre)).groupby(codes).quantile(0.75)
    return column.reaching(float(distances.max()))


def label_column(labels: pd.Series, task: str, frame: pd.DataFrame) -> Column:
    name = "y" if labels.name is None else str(labels.name)
    present = labels.dropna()
    if name in frame.columns:
        raise InputError(f"The label '{name}' is also a column of X. Drop it from X, or rename y.")
    if present.empty:
        raise InputError(f"The label '{name}' has no values to learn from. At least one source domain needs labels.")
    if present.nunique() == 1:
        raise InputError(
            f"The label '{name}' has only one class, '{present.iloc[0]}', in the labelled rows. "
            "Choose another label, or add rows with a second value."
        )
    if len(present) < FEWEST_LABELS:
        raise InputError(f"Only {len(present)} rows have the label '{name}'. Give at least {FEWEST_LABELS}.")
    if not is_classification(labels, task):
        return Column.of_numbers(name, labels, labels.notna().to_numpy())
    if present.nunique() > MOST_CATEGORIES:
        text = present[np.isnan(as_floats(present))].unique()
        hint = f"correct its text, such as {quoted(text[:2])}" if len(text) else "treat it as regression"
        raise InputError(
            f"The label '{name}' has {present.nunique():,} different values, and at most {MOST_CATEGORIES} "
            f"classes work. Choose another label or, if it is a quantity, {hint}."
        )
    return Column.of_categories(name, labels)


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
    """A hash for each cell, salted by its column's content. Sums of them order rows and columns."""
    keys = np.empty(values.shape, dtype=np.uint64)
    for index, column in enumerate(values.T):
        cells = pd.util.hash_array(np.nan_to_num(column.round(6), nan=np.inf) + 0.0)
        keys[:, index] = pd.util.hash_array(cells + cells.sum())
    return keys
