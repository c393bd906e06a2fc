"""The labels that a target brings to `fit`. They are set aside, and learned afterwards as `adapt` learns them.

So both ways give one model, and no part of it has seen a label that the estimate of its score is judged by.
"""

from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data.arguments import as_frame, as_series, domain_codes, paired_with
from causalda_core.data.dataset import targets_among
from causalda_core.data.labels import FEWEST_LABELS, with_gaps

_MOST_LABELLED = 0.75
"""A target with more than this share of labels, beside the best labelled domain, serves better as a source."""
_FEW_GAPS = 0.1
"""A lone target has its labels set aside unless it lacks no more than this share of them."""


def set_aside(X: Any, y: Any, domain: Any) -> tuple[Any, dict[Any, tuple[np.ndarray, pd.Series]]]:
    """The ``y`` to fit with, and for each target that had some labels, its rows' positions and their labels."""
    if y is None or domain is None or (frame := as_frame(X)).empty:
        return y, {}
    paired, paired_domain = paired_with(X, y, domain)
    given, (codes, names) = as_series("y", paired, frame), domain_codes(paired_domain, frame)
    labels = with_gaps(given, codes)
    share = np.bincount(codes, labels.notna()) / np.bincount(codes)
    targets, best = targets_among(1 - share), share.max()
    aside = targets & (share > 0) & (share <= best * (1 - _FEW_GAPS if targets.sum() == 1 else _MOST_LABELLED))
    kept = labels[~aside[codes]].dropna()
    if not aside.any() or len(kept) < FEWEST_LABELS or kept.nunique() < 2:
        return y, {}
    rows = {names[code]: np.flatnonzero(codes == code) for code in np.flatnonzero(aside)}
    masked = given.mask(aside[codes])
    if not isinstance(X, pd.DataFrame) and isinstance(domain, pd.Series | pd.DataFrame):  # the two are paired again
        masked = masked.set_axis(domain.index)
    return masked, {name: (own, labels.iloc[own]) for name, own in rows.items()}
