"""Finding the columns from which a label follows exactly."""

import numpy as np
import pandas as pd

from causalda_core.io.numeric import as_floats, is_numeric

_LEAKS = 0.999


def gives_away(values: pd.Series, y: pd.Series, classes: bool) -> bool:
    """Whether the label follows from one column: by its categories, by its ranges, or by its order."""
    if values.count() < len(y) / 2 or values.nunique() < 2 or (y := y[values.notna()]).nunique() < 2:
        return False
    values = values.dropna()
    if values.nunique() <= len(y) / 5 and y.groupby(values).nunique().max() == 1:
        return True
    if not is_numeric(values):
        return False
    if classes:
        if y.nunique() > len(y) / 2:  # classes of one row each never overlap
            return False
        ends = values.groupby(y).agg(["min", "max"]).sort_values("min")
        return bool((ends["min"].to_numpy()[1:] > ends["max"].to_numpy()[:-1]).all())
    return bool(abs(values.rank().corr(y.astype(float).rank())) > _LEAKS)


def summands(numbers: pd.DataFrame, y: pd.Series) -> list[str]:
    """The columns of which a numeric label is a weighted sum, if it is one."""
    numbers = numbers.loc[:, numbers.isna().mean() < 0.1].dropna()
    numbers, target = numbers.loc[:, numbers.std() > 0], as_floats(y[numbers.index])
    if not 0 < numbers.shape[1] < len(numbers) / 3 or not target.std() > 0:
        return []
    units, target = ((numbers - numbers.mean()) / numbers.std()).to_numpy(), (target - target.mean()) / target.std()
    weights = np.linalg.lstsq(units, target)[0]
    return list(numbers.columns[np.abs(weights) > 0.01]) if np.var(target - units @ weights) < 1e-5 else []
