"""Columns that tell the label in the sources, but are empty, constant or of unseen categories in a target.

The two-sample check misses these, since it copies the target's missing values and the generator can learn a constant.
So the cost is measured in the sources: hide the same cells there, and see how much worse the predictions get.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from causalda_core.data.encoding import Column
from causalda_core.evaluation.metrics import percent
from causalda_core.models.protocols import TableGenerator
from causalda_core.models.tabular import design_matrix
from causalda_core.stats.threads import one_thread

_FILLED = 0.75
"""A column is lost if its share of filled cells in the target is below this multiple of the sources' share."""
_VARIED = {"number": 0.4, "category": 0.1}
"""A column is nearly constant if its share of cells off the commonest value is below this multiple of the sources'."""
_FEWEST_CELLS = 10
_MOST_ROWS = 2000
_LEAST_LEAD = 0.05
"""Predictors that remove a smaller share of the error of guessing have no lead to lose."""


@dataclass(frozen=True)
class LostColumns:
    faults: dict[str, str]
    """What is wrong with each column in the target, such as "is empty in 90% of the rows". The costliest is first."""
    cost: float
    """The share of their lead over guessing that the sources' predictors lose without those cells."""


def lost_columns(
    model: TableGenerator, frame: pd.DataFrame, values: np.ndarray, labels: np.ndarray, domain: np.ndarray, target: int
) -> LostColumns | None:
    """Find a target's lost columns and their cost, or None if it has lost none.

    ``values`` and ``labels`` are the frame's rows, encoded. ``domain`` is each row's index among the domains.
    """
    schema, in_target = model.schema_, domain == target
    known = np.flatnonzero(~in_target & np.isfinite(labels))
    known = known[:: 1 + len(known) // _MOST_ROWS]
    lost, faults = np.zeros_like(values[in_target], dtype=bool), {}
    for index in model.tabular_.inputs if len(known) else ():
        column = schema.encoder.columns[index]
        sources = [values[known, index][domain[known] == source] for source in np.unique(domain[known])]
        if fault := _fault(values[in_target, index], frame[column.name][in_target], sources, column):
            lost[:, index], faults[index] = fault
    if not faults:
        return None
    # Each source row loses the cells that some row of the target has lost.
    hidden = lost[np.random.default_rng(0).integers(len(lost), size=len(known))]
    truth = design_matrix.expand(torch.from_numpy(labels[known, None]).float(), [model.schema_.label.size]).numpy()

    def error(columns: list[int]) -> float:
        """The squared error in the sources, with the lost cells of these columns hidden."""
        rows = np.where(hidden & np.isin(np.arange(hidden.shape[1]), columns), np.nan, values[known])
        return float(np.square(_answers(model, rows, domain[known]) - truth).mean())

    guessing, intact = float(truth.var(axis=0).mean()), error([])
    cost = (error(list(faults)) - intact) / (guessing - intact) if intact < (1 - _LEAST_LEAD) * guessing else 0.0
    worst = sorted(faults, key=lambda index: -error([index]))
    return LostColumns({schema.encoder.names[index]: faults[index] for index in worst}, float(np.clip(cost, 0, 1)))


def _fault(
    cells: np.ndarray, given: pd.Series, sources: list[np.ndarray], column: Column
) -> tuple[np.ndarray, str] | None:
    """Which of the target's cells tell nothing, and why. None if the column is about as useful as in the sources."""
    pooled = np.concatenate(sources)
    missing = ~np.isin(cells, pooled) if column.size else np.isnan(cells)
    if 1 - missing.mean() < _FILLED * np.isfinite(pooled).mean():
        unseen = (missing & given.notna().to_numpy()).sum() > missing.sum() / 2
        what = "has values that the sources never have" if unseen else "is empty"
        return missing, f"{what} in {percent(missing.mean())} of the rows"
    varied = [1 - _commonest(part).sum() / np.isfinite(part).sum() for part in sources if np.isfinite(part).any()]
    if (~missing).sum() < _FEWEST_CELLS or not varied:
        return None
    same = _commonest(np.where(missing, np.nan, cells))
    kind = "category" if column.size or column.level_spacing else "number"
    if 1 - same.sum() / (~missing).sum() < _VARIED[kind] * np.mean(varied):
        return same | missing, f"has one and the same value in {percent(same.mean())} of the rows"
    return None


def _commonest(cells: np.ndarray) -> np.ndarray:
    """Which cells hold the commonest value."""
    levels, counts = np.unique(cells[np.isfinite(cells)], return_counts=True)
    return cells == levels[counts.argmax()]


def _answers(model: TableGenerator, values: np.ndarray, domain: np.ndarray) -> np.ndarray:
    """Each row's class probabilities or number, from its own domain's predictor."""
    fitted = model.tabular_
    design = fitted.design_matrix(torch.from_numpy(values[:, fitted.inputs]))
    answers = np.empty((len(values), model.schema_.label.size or 1))
    with one_thread():
        for index in np.unique(domain):
            answers[domain == index] = fitted.answers(design[domain == index], index).numpy()
    return answers
