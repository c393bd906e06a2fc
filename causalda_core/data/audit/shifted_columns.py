"""Which columns differ most between domains."""

import numpy as np
import pandas as pd

from causalda_core.io.numeric import as_floats, is_numeric

_MOST_ROWS = 20_000


def most_shifted(X: pd.DataFrame, domain: pd.Series) -> list[str]:
    """The columns, ordered by how much of their variance lies between the domains."""
    every = 1 + len(X) // _MOST_ROWS
    X, domain = X[::every], domain[::every]

    def as_numbers(values: pd.Series) -> np.ndarray:
        return as_floats(values) if is_numeric(values) else values.isin(values.value_counts().index[:1]).to_numpy(float)

    numbers = pd.DataFrame(np.array([as_numbers(values) for _, values in X.items()]).T.reshape(len(X), -1))
    numbers = numbers.where(np.isfinite(numbers))
    between = (numbers.groupby(domain.to_numpy()).transform("mean").var() / numbers.var()).where(numbers.var() > 0, 0)
    return list(X.columns[np.argsort(-between.to_numpy(), kind="stable")])
