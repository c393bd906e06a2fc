"""A run's predictions for its own table: for the targets' rows, or ``with_sources`` for all."""

from dataclasses import replace
from functools import partial

import numpy as np

from causalda_core.data.source_data import rows_of
from causalda_core.io.original_cells import OriginalRows
from causalda_core.workflows.prediction_tables import Predictions, predictions_beside
from causalda_core.workspace.runs import own_rows
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.store.caching import cached


@cached(2)
def predictions_of(
    run: Run,
    with_sources: bool = False,
    source_only: bool = False,
    most: int | None = None,
    coverage: float | None = None,
) -> Predictions:
    """The user's own rows, or the first ``most`` of them, with a prediction beside each.

    With ``source_only``, one more column has the prediction without adapting. A ``coverage`` adds intervals or sets.
    """
    data, model, given = run.job.data(), run.model(), given_rows(run, with_sources)
    if most is not None:
        given = replace(given, cells=given.cells[:most], rows=given.rows[given.rows < most])
    rows = _positions(run, with_sources)[: len(given.rows)]
    domain = None if data.domain is None else data.domain.to_numpy()[rows]
    X = rows_of(data.inputs, rows)
    answer = partial(model.answer, X, domain, unreadable="never refuse")
    answers = answer() if coverage is None else model.answer_with_coverage(X, domain, coverage, "never refuse")
    predictions = predictions_beside(given, answers, model.label_, answer(adapted=False) if source_only else None)
    if data.images is None:
        return predictions
    return replace(predictions, table=predictions.table.set_axis(rows))  # thumbnails are found by this index


def given_rows(run: Run, with_sources: bool) -> OriginalRows:
    """The rows that the predictions stand beside, as the user gave them."""
    given, column = own_rows.own_rows(run.job), run.job.request.roles.domain
    if with_sources or column is None:
        return given
    return own_rows.in_domains(given, _positions(run, with_sources), column, run.targets)


def _positions(run: Run, with_sources: bool) -> np.ndarray:
    """Where those rows are in the run's table."""
    data = run.job.data()
    if with_sources or data.domain is None:
        return np.arange(len(data.X))
    return np.flatnonzero(data.domain.isin(run.targets))
