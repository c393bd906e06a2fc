"""Real files, as their makers saved them, from upload to prediction with only what the Data page offers."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.tasks import DATA
from causalda_core.data.dataset import prepare
from causalda_core.data.new_rows.screening import screen
from causalda_core.data.roles import with_choice
from causalda_core.io.containers import File
from causalda_core.workspace import worker
from causalda_core.workspace.jobs import job
from causalda_core.workspace.runs.predictions import predictions_of
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.store import history
from causalda_core.workspace.store.project import Project
from causalda_core.workspace.views import data_overview

CASES = {
    "heart_disease/*.data": ("column_14", {"cuts": [0]}, "'column_5' is 0 in every row", 200),
    "wine_quality/*.csv": ("quality", {"cuts": [5]}, "in another domain too", 4898),
    "sachs/conditions/*.xls": ("pjnk", None, "", 707),
    "penguins/penguins_raw.csv": ("Sex", None, "'Date Egg' holds dates", 68),
    "bike_sharing/hour.csv": ("cnt", None, "'casual' and 'registered' together give away", 4232),
}


@pytest.mark.parametrize("pattern", CASES)
@pytest.mark.slow
def test_from_upload_to_prediction(pattern):
    label, classes, finding, rows = CASES[pattern]
    if not (paths := sorted(DATA.glob(pattern))):
        pytest.skip("the benchmarks' data are not here")
    project = Project.create([File(path.name, path.read_bytes()) for path in paths])
    history.change_roles(project, lambda roles: with_choice(project.table(), roles, "label", label))
    if classes:
        data_overview.make_column(project, {"do": "ranges", "column": label, "name": "class"} | classes, "label")
    assert finding in " ".join(found.text for found in data_overview.overview(project).findings)
    while findings := data_overview.overview(project).findings:
        data_overview.mend(project, findings[0])
    run = Run(job.create(project, "train", "cae", {"steps": 10, "random_state": 0}))
    worker.work(run.job)
    predictions, added = predictions_of(run).table, predictions_of(run).added
    assert len(predictions) == rows and predictions[added[0]].nunique() > 1 and run.result().comparisons


def test_every_real_target_that_training_saw_can_be_read():
    if not (listing := DATA / "shifts" / "tasks.csv").exists():
        pytest.skip("The benchmarks' data are absent.")
    for task in pd.read_csv(listing).itertuples():
        table = pd.read_csv(listing.with_stem(task.set))
        table = table[table.domain.isin([*task.sources.split("|"), task.target])]
        X, target = table.drop(columns=["label", "domain"]), table.domain == task.target
        data = prepare(X, table.label.mask(target), table.domain, task.task)
        categorical = [column for column in data.encoder.columns[:-1] if column.size]
        indices = np.full(target.sum(), data.domains.index(task.target))
        rows = screen(X[target], data.seen.names, categorical, data.seen, indices, data.domains)
        assert pd.isna(rows.reasons).all() and len(data.rows) == len(table), task
