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
    codes, found = pd.factorize(labels)
    names = [name if at < 0 else classes[at] for name, at in zip(found, positions_in(classes, found), strict=True)]
    return pd.Series(np.array([*names, None], dtype=object)[codes], labels.index, name=labels.name)


def on_unknown_classes(truth: pd.Series, classes: Sequence[Any]) -> list[str]:
    unknown = truth[~truth.map(spelling).isin([spelling(name) for name in classes])].map(spelling)
    said = (
        f"Training never saw {quoted(unknown.unique(), 3)}, so every method is wrong on {counted(len(unknown), 'row')}."
    )
    return [said] if len(unknown) else []


def on_wild_labels(truth: pd.Series, training: pd.Series) -> list[str]:
    """The training labels show how long the label's tails are, which a small target cannot."""
    numbers = as_floats(truth)
    both = np.concatenate([numbers, as_floats(training.dropna())])
    wild = numbers[wild_cells(both, (np.arange(len(both)) >= len(numbers)).astype(int))[: len(numbers)]]
    if not len(wild):
        return []
    return [
        f"The score includes {counted(len(wild), 'held-out label')} far from all others, "
        f"{quoted(map(spelling, np.unique(wild)), 3)}, which inflates every method's error. Check for a typing error "
        "or a gap code."
    ]
