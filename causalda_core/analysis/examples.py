"""Real images to show beside generated ones."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from causalda_core.data.encoding import spelling
from causalda_core.data.roles import Split


def examples(data: Split, domain: str, wanted: Sequence[Any], seed: int) -> np.ndarray:
    """A domain's image for each wanted class, of shape (len(wanted), h, w, c).

    Where no label that training may see has that class, any of the domain's images stands in.
    """
    assert data.images is not None and data.domain is not None and data.y is not None
    order = np.random.default_rng(seed).permutation(np.flatnonzero(data.domain == domain))
    labels = data.y.iloc[order].reset_index(drop=True)
    of_class = {spelling(label): cycle(order[rows]) for label, rows in labels.groupby(labels).indices.items()}
    anything = cycle(order)
    rows = [next(of_class.get(spelling(label), anything)) for label in wanted]
    return data.images[rows].reshape(len(rows), *data.images.shape[1:3], -1)
