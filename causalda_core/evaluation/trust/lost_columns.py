"""Columns that tell the label in the sources, but are empty, constant or of unseen categories in a target.

The generator copies a target's gaps and can learn a constant, so generated rows look right in these cases. What is
lost shows only in the sources: hide the same cells there, and see how much worse the predictions get.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from causalda_core.data.encoding import Column
from causalda_core.evaluation.metrics import percent
from causalda_core.models.domain_model import DomainModel
from causalda_core.models.tabular import design_matrix
from causalda_core.stats.threads import one_thread

_FILLED = 0.75
"""A column is lacking if the target fills less than this, as a share of what the sources fill."""
_VARIED = {"number": 0.4, "category": 0.1}
"""A column is nearly constant if its share of rows off the commonest value is below this, beside the sources'."""
_FEWEST_CELLS = 10
_MOST_ROWS = 2000
_LEAST_LEAD = 0.05


@dataclass(frozen=True)
class LostColumns:
    findings: dict[str, str]
    """What is wrong with each column in the target, such as "is empty in 90% of the rows". The costliest is first."""
    cost: float
    """The share of their lead over guessing that the sources' predictors lose without those cells."""


def lost_columns(
    model: DomainModel, frame: pd.DataFrame, values: np.ndarray, labels: np.ndarray, domain: np.ndarray, target: int
) -> LostColumns:
    """``values`` and ``labels`` are the frame's rows, encoded. ``domain`` is each row's index among the domains."""
    schema, own = model.schema_, domain == target
    known = np.flatnonzero(~own & np.isfinite(labels))
    known = known[:: 1 + len(known) // _MOST_ROWS]
    lost, findings = np.zeros_like(values[own], dtype=bool), {}
    for index in model.tabular_.inputs if len(known) else ():
        column = schema.encoder.columns[index]
        sources = [values[known, index][domain[known] == source] for source in np.unique(domain[known])]
        if found := _fault(values[own, index], frame[column.name][own], sources, column):
            lost[:, index], findings[index] = found
    if not findings:
        return LostColumns({}, 0.0)
    # Each source row loses the cells that some row of the target has lost.
    hidden = lost[np.random.default_rng(0).integers(len(lost), size=len(known))]
    truth = design_matrix.expand(torch.from_numpy(labels[known, None]).float(), [model.schema_.label.size]).numpy()

    def error(columns: list[int]) -> float:
        rows = np.where(hidden & np.isin(np.arange(hidden.shape[1]), columns), np.nan, values[known])
        return float(np.square(_answers(model, rows, domain[known]) - truth).mean())

    guess, whole = float(truth.var(axis=0).mean()), error([])
    cost = (error(list(findings)) - whole) / (guess - whole) if whole < (1 - _LEAST_LEAD) * guess else 0.0
    worst = sorted(findings, key=lambda index: -error([index]))
    return LostColumns({schema.encoder.names[index]: findings[index] for index in worst}, float(np.clip(cost, 0, 1)))


def _fault(
    cells: np.ndarray, given: pd.Series, sources: list[np.ndarray], column: Column
) -> tuple[np.ndarray, str] | None:
    """Which of the target's cells tell nothing, and why. None if the column is about as useful as in the sources."""
    pooled = np.concatenate(sources)
    gaps = ~np.isin(cells, pooled) if column.size else np.isnan(cells)
    if 1 - gaps.mean() < _FILLED * np.isfinite(pooled).mean():
        unseen = (gaps & given.notna().to_numpy()).sum() > gaps.sum() / 2
        what = "has values that the sources never have" if unseen else "is empty"
        return gaps, f"{what} in {percent(gaps.mean())} of the rows"
    varied = [1 - _commonest(part).sum() / np.isfinite(part).sum() for part in sources if np.isfinite(part).any()]
    if (~gaps).sum() < _FEWEST_CELLS or not varied:
        return None
    same, kind = (
        _commonest(np.where(gaps, np.nan, cells)),
        "category" if column.size or column.level_spacing else "number",
    )
    if 1 - same.sum() / (~gaps).sum() < _VARIED[kind] * np.mean(varied):
        return same | gaps, f"has one and the same value in {percent(same.mean())} of the rows"
    return None


def _commonest(cells: np.ndarray) -> np.ndarray:
    """Which cells hold the commonest value."""
    found, counts = np.unique(cells[np.isfinite(cells)], return_counts=True)
    return cells == found[counts.argmax()]


def _answers(model: DomainModel, values: np.ndarray, domain: np.ndarray) -> np.ndarray:
    """Each row's class probabilities or number, from its own domain's predictor."""
    fitted = model.tabular_
    slots = fitted.design_matrix(torch.from_numpy(values[:, fitted.inputs]))
    answers = np.empty((len(values), model.schema_.label.size or 1))
    with one_thread():
        for index in np.unique(domain):
            answers[domain == index] = fitted.answers(slots[domain == index], index).numpy()
    return answers
