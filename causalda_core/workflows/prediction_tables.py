"""The table that a user takes away: their own rows and cells as given, with a prediction beside each."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from causalda_core.errors import counted
from causalda_core.io.original_cells import OriginalRows
from causalda_core.models.targets.fork import Fork
from causalda_core.names import spelling

if TYPE_CHECKING:
    from causalda_core.models.base import Answers

REASON = "no_prediction_because"
_NOT_A_CASE = "It is a note, a total or a row without values."
_DECIMALS = 4


@dataclass(frozen=True, eq=False)
class Predictions:
    table: pd.DataFrame
    added: list[str]
    """The columns after the user's own: the prediction, its interval or set, the probabilities, and any reason."""
    remarks: list[str]
    reasons: pd.Series
    """For each row without a prediction, by its position in the table, why it has none."""
    forks: dict[str, Fork] = field(default_factory=dict)
    """The forks of the domains that were adapted to just now, where their readings disagree."""


def predictions_beside(
    given: OriginalRows, answers: "Answers", label: str, source_only: "Answers | None" = None
) -> Predictions:
    """Add the model's answers to the user's own table, as columns whose names it does not have yet.

    ``answers`` has a row for each of ``given.rows``. Other rows, such as a line of totals, get an empty prediction.
    ``source_only`` has the answers without adapting, which get one more column.
    """
    columns = {f"predicted_{label}": _predicted(given, answers)} | _region(given, answers, label)
    for index, name in enumerate(() if answers.classes is None else answers.classes):
        columns[f"probability_{spelling(name)}"] = pd.Series(answers.values[:, index].round(_DECIMALS), given.rows)
    if source_only is not None:
        columns[f"source_only_{label}"] = _predicted(given, source_only)
    all_rows = pd.RangeIndex(len(given.cells))
    reasons = pd.Series(answers.reasons, given.rows, dtype="str").reindex(all_rows, fill_value=_NOT_A_CASE)
    remarks = list(answers.doubts)
    if unanswered := int(reasons.count()):
        columns[REASON] = reasons
        remarks.append(f"No prediction for {counted(unanswered, 'row')}: the column '{REASON}' says why.")

    table, added = given.cells.reset_index(drop=True), []
    for name, values in columns.items():
        while name in table.columns:
            name += "_new"
        table[name] = values.reindex(all_rows)
        added.append(name)
    return Predictions(table, added, remarks, reasons.dropna())


def _region(given: OriginalRows, answers: "Answers", label: str) -> dict[str, pd.Series]:
    """The columns of each row's interval, or the one that lists its set with the likeliest class first."""
    if answers.region is None or answers.coverage is None:
        return {}
    ending = f"{100 * answers.coverage:g}_{label}"
    if answers.classes is None:
        low, high = answers.region.T
        return {f"lower_{ending}": pd.Series(low, given.rows), f"upper_{ending}": pd.Series(high, given.rows)}
    names, orders = np.array([*map(spelling, answers.classes)]), np.argsort(-answers.values, axis=1, kind="stable")
    sets = [" | ".join(names[order[held[order]]]) or None for held, order in zip(answers.region, orders, strict=True)]
    return {f"set_{ending}": pd.Series(sets, given.rows, dtype="str")}


def _predicted(given: OriginalRows, answers: "Answers") -> pd.Series:
    predicted = pd.Series(answers.predictions, given.rows)
    if answers.classes is None:
        return predicted
    # Whole numbers and booleans keep their kind beside an empty prediction.
    kind = {"i": "Int64", "u": "Int64", "b": "boolean"}.get(answers.classes.dtype.kind)
    return predicted.astype(kind or predicted.dtype)
