"""Real images to show beside generated ones."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data.roles import Split
from causalda_core.models.protocols import Predictor
from causalda_core.names import spelling

_CANDIDATES = 300


def examples(data: Split, domain: str, wanted: Sequence[Any], seed: int, model: Predictor | None = None) -> np.ndarray:
    """Pick one of a domain's images for each wanted class. The result has the shape (len(wanted), h, w, c).

    Held-out labels are not read. In a domain without labels, the model's predictions give the classes.
    Where no image is known to be of a class, any image stands in.
    """
    assert data.images is not None and data.domain is not None and data.y is not None
    order = np.random.default_rng(seed).permutation(np.flatnonzero(data.domain == domain))
    labels = data.y.iloc[order].reset_index(drop=True)
    if model is not None and labels.isna().all():
        labels = pd.Series(model.predict(data.images[order[:_CANDIDATES]], domain))
    of_class = {spelling(label): cycle(order[rows]) for label, rows in labels.groupby(labels).indices.items()}
    anything = cycle(order)
    rows = [next(of_class.get(spelling(label), anything)) for label in wanted]
    return data.images[rows].reshape(len(rows), *data.images.shape[1:3], -1)
