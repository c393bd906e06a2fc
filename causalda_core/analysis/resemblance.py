"""Whether new rows can be from the domain that they are said to be from."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causalda_core.data.encoding import as_floats
from causalda_core.settings import SEED

if TYPE_CHECKING:
    from causalda_core.models.estimator import DomainModel

_GENERATED, _FEWEST_CELLS = 1000, 5
_MARGIN = 0.5
"""In the sources' standard deviations, for a column that hardly varies in this domain."""


def far_columns(model: "DomainModel", rows: pd.DataFrame, domain: Any) -> dict[str, tuple[float, float]]:
    """The columns whose median lies past nearly all generated values, farthest first, with both medians."""
    generated, far = model.sample(_GENERATED, domain=domain, random_state=SEED)[0], []
    for column in model._description.encoder.columns[:-1]:
        if column.size or column.name not in rows or column.name not in generated:
            continue
        given, usual = as_floats(rows[column.name]), as_floats(generated[column.name])
        if np.isfinite(given).sum() >= _FEWEST_CELLS:
            (low, middle, high), median = np.quantile(usual, [0.005, 0.5, 0.995]), np.nanmedian(given)
            if not low - _MARGIN * column.scale <= median <= high + _MARGIN * column.scale:
                far.append((abs(median - middle) / column.scale, column.name, float(median), float(middle)))
    return {name: (median, middle) for _, name, median, middle in sorted(far, reverse=True)}
