"""The worker's measurement of what an edit of the graph did to a model."""

import numpy as np

from causalda_core.evaluation.realism import separability
from causalda_core.workflows.label_rounds import changed_predictions
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.runs.updating import EditEffect


def measured(earlier: Run, run: Run) -> EditEffect:
    data, models = run.job.data(), (earlier.model(), run.model())
    assert data.domain is not None
    fits = [separability(model, data.X, data.y, data.domain) for model in models]
    rows = data.domain.isin(run.targets or models[1].domains_)
    changed, count = (
        changed_predictions(models[0], models[1], data.X[rows], data.domain[rows]) if data.label else (0, 0)
    )
    scores = {target: score.shown(score.model) for target, score in earlier.result().comparisons.items()}
    return EditEffect(earlier.job.request.number, None if np.isnan(fits).any() else fits, changed, count, scores)
