"""Reading held-out labels as the training labels were read, and naming those that are odd."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data.outliers import wild_cells
from causalda_core.errors import counted, quoted
from causalda_core.io.numeric import as_floats
from causalda_core.names import positions_in, spelling


def as_classes(labels: pd.Series, classes: Sequence[Any]) -> pd.Series:
    """Spell each label as the class that it names, whatever its case and spaces. Other labels stay as they are."""
    codes, given = pd.factorize(labels)
    names = [name if at < 0 else classes[at] for name, at in zip(given, positions_in(classes, given), strict=True)]
    return pd.Series(np.array([*names, None], dtype=object)[codes], labels.index, name=labels.name)


def on_unknown_classes(truth: pd.Series, classes: Sequence[Any]) -> list[str]:
    """A warning if some held-out labels are none of the training classes."""
    unknown = truth[~truth.map(spelling).isin([spelling(name) for name in classes])].map(spelling)
    if unknown.empty:
        return []
    return [
        f"Training never saw {quoted(unknown.unique(), 3)}, so every method is wrong on {counted(len(unknown), 'row')}."
    ]


def on_wild_labels(truth: pd.Series, training: pd.Series) -> list[str]:
    """A warning if some held-out numbers lie far from all others.

    The training labels count among the others, since a small target cannot show how long the label's tails are.
    """
    numbers = as_floats(truth)
    both = np.concatenate([numbers, as_floats(training.dropna())])
    is_training = np.arange(len(both)) >= len(numbers)
    wild = numbers[wild_cells(both, is_training.astype(int))[~is_training]]
    if not len(wild):
        return []
    return [
        f"The score includes {counted(len(wild), 'held-out label')} far from all others, "
        f"{quoted(map(spelling, np.unique(wild)), 3)}, which inflates every method's error. Check for a typing error "
        "or a gap code."
    ]
