"""Finding the rows that have no label, however that was written down."""

import numpy as np
import pandas as pd

from causalda_core.data.outliers import looks_like_a_code
from causalda_core.errors import InputError
from causalda_core.names import folded, spelling

_WORDS = {"?", "-", "na", "n/a", "none", "null", "missing", "unknown", "unlabelled", "unlabeled", "tbd"}
_MANY_VALUES = 20


def with_gaps(labels: pd.Series, domain: np.ndarray | pd.Series | None = None) -> pd.Series:
    """The labels, with a missing value in place of empty text and, given the domains, of a `placeholder`.

    An array of text cannot hold a missing value: numpy writes "nan" for one, and people write nothing.
    """
    blank = labels.isin(["", "nan"])
    labels = labels.mask(blank) if blank.any() else labels
    if domain is None or (value := placeholder(labels, domain)) is None:
        return labels
    return labels.astype("Int64" if labels.dtype.kind == "i" else labels.dtype).mask(labels == value)


def placeholder(labels: pd.Series, domain: np.ndarray | pd.Series) -> object | None:
    """A value such as -1 or "unknown" that fills whole domains and occurs in no other, and so stands for no label.

    Among many different numbers, any value that does so is one.
    """
    codes, values = pd.factorize(labels)
    domains = pd.factorize(np.asarray(domain))[0][codes >= 0]
    codes, sizes = codes[codes >= 0], np.bincount(domains)
    many = len(values) > _MANY_VALUES and labels.dtype.kind in "iuf"
    for code in np.flatnonzero(np.bincount(codes) > max(sizes[sizes > 0].min(initial=len(codes)) / 2, 1)):
        if not (many or _may_mean_unknown(values[code])):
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


def _may_mean_unknown(value: object) -> bool:
    number = pd.to_numeric(pd.Series([spelling(value)]), errors="coerce").to_numpy(dtype=float)
    return folded(value) in _WORDS or bool(looks_like_a_code(number)[0])
