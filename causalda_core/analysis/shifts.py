"""Which columns differ most between domains."""

import numpy as np
import pandas as pd

from causalda_core.data.encoding import as_floats, is_numeric

_MOST_ROWS = 20_000


def most_shifted(X: pd.DataFrame, domain: pd.Series) -> list[str]:
    """The columns, ordered by how much of their variance lies between the domains."""
    every = 1 + len(X) // _MOST_ROWS
    X, domain = X[::every], domain[::every]

    def between(name: str) -> float:
        values = X[name]
        common = values.value_counts().index[:1]
        numbers = pd.Series(as_floats(values) if is_numeric(values) else values.isin(common), X.index, dtype=float)
        numbers = numbers.where(np.isfinite(numbers))
        return float(numbers.groupby(domain).transform("mean").var() / numbers.var()) if numbers.var() > 0 else 0.0

    return sorted(X.columns, key=between, reverse=True)
