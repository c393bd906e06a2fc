"""Checking the labels: which rows have none, and whether the others are classes or numbers."""

from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data import cleaning
from causalda_core.data.arguments import as_series
from causalda_core.data.encoding import MOST_CATEGORIES, Column
from causalda_core.data.outliers import looks_like_a_code
from causalda_core.errors import InputError, quoted
from causalda_core.io.numeric import as_floats, is_numeric
from causalda_core.names import column_name, folded, spelling
from causalda_core.settings import TASKS, require_choice

MOST_WHOLE_CLASSES = 20
FEWEST_LABELS = 5
_WORDS = {"?", "-", "na", "n/a", "none", "null", "missing", "unknown", "unlabelled", "unlabeled", "tbd"}
_MANY_VALUES = 20


def read_labels(y: Any, frame: pd.DataFrame, codes: np.ndarray, task: str) -> tuple[pd.Series, np.ndarray, list[str]]:
    """Check y. Returns the labels with unknown and wild ones missing, a mask of the wild ones, and notes."""
    given = as_series("y", y, frame)
    given = given.rename("y" if given.name is None else column_name(given.name))
    labels, notes = with_gaps(given, codes), cleaning.merging_note(given.name, given)
    if (value := placeholder(with_gaps(given), codes)) is not None:
        notes.append(f"The label '{spelling(value)}' fills a domain and occurs in no other, so it means unlabelled.")
    if is_classification(labels, task):
        return labels, np.full(len(labels), False), notes
    wild, wild_notes = cleaning.wild_labels(labels, codes)
    return labels.mask(wild), wild, [*notes, *wild_notes]


def is_classification(labels: pd.Series, task: str = "auto") -> bool:
    """Whether the labels are classes. With the task "auto", they are if they are text or a few whole numbers."""
    require_choice("task", task, TASKS)
    if task != "auto":
        return task == "classification"
    if not is_numeric(labels):
        return True
    distinct = np.unique(as_floats(labels.dropna()))
    return len(distinct) <= MOST_WHOLE_CLASSES and bool((distinct == np.round(distinct)).all())


def label_column(labels: pd.Series, task: str, frame: pd.DataFrame) -> Column:
    """The encoding of the label. Labels that nothing can be learnt from are refused."""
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


def with_gaps(labels: pd.Series, domain: np.ndarray | pd.Series | None = None) -> pd.Series:
    """The labels, with a missing value in place of empty text and, given the domains, of a `placeholder`.

    An array of text cannot hold a missing value, so numpy writes "nan" for one, and people write "".
    """
    blank = labels.isin(["", "nan"])
    labels = labels.mask(blank) if blank.any() else labels
    if domain is None or (value := placeholder(labels, domain)) is None:
        return labels
    return labels.astype("Int64" if labels.dtype.kind == "i" else labels.dtype).mask(labels == value)


def placeholder(labels: pd.Series, domain: np.ndarray | pd.Series) -> object | None:
    """The value that stands for "no label", such as -1 or "unknown", or None if there is none.

    It fills whole domains, and occurs in no other. If the label has many different numbers, any number that does so
    counts. Otherwise it must also look like a code or a word for "unknown".
    """
    codes, values = pd.factorize(labels)
    domains = pd.factorize(np.asarray(domain))[0][codes >= 0]
    codes, sizes = codes[codes >= 0], np.bincount(domains)
    many = len(values) > _MANY_VALUES and labels.dtype.kind in "iuf"
    for code in np.flatnonzero(np.bincount(codes) > max(sizes[sizes > 0].min(initial=len(codes)) / 2, 1)):
        if not (many or may_mean_unknown(values[code])):
            continue
        counts = np.bincount(domains[codes == code], minlength=len(sizes))
        if len(np.unique(codes[counts[domains] == 0])) < 2:
            continue
        if (counts == sizes)[counts > 0].all():
            return values[code]
        if spelling(values[code]) == "-1" and (counts > sizes / 2)[counts > 0].all():
            raise InputError(
                "The label is -1 in most rows of some domains, and in no row of the others. If -1 means unlabelled, "
                "empty those cells. If it is a class, give it another name."
            )
    return None


def may_mean_unknown(value: object) -> bool:
    """Whether it is a word for "unknown", or looks like a code for a missing value."""
    number = pd.to_numeric(pd.Series([spelling(value)]), errors="coerce").to_numpy(dtype=float)
    return folded(value) in _WORDS or bool(looks_like_a_code(number)[0])
