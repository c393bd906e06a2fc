"""What can be done with a run: stop and go on, add a domain, and set θ."""

import numpy as np
import pandas as pd
import pytest

from causalda_core.datasets.simulation import hospital_study
from causalda_core.errors import InputError
from causalda_core.io.containers import File
from causalda_core.workspace import tasks
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.runs.added_domain import add_domain
from causalda_core.workspace.runs.predictions import predictions_of
from causalda_core.workspace.runs.retraining import can_resume, resume
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.runs.state import outdated_by
from causalda_core.workspace.store.project import Project
from causalda_core.workspace.views.explore import SliderPositions, live_curves


def file_of(frame, name="new.csv"):
    return File(name, frame.to_csv(index=False).encode())


def worked(job, progress=None):
    tasks.TASKS[job.request.kind](job, progress, lambda stage: None)
    job.report(jobs.Status("done"))
    return Run(job)


@pytest.mark.slow
def test_a_run_goes_on_after_a_stop_takes_a_new_file_and_is_explored():
    study = hospital_study({"1": 0, "2": 2}, rows=200)
    project = Project.create([file_of(study.frame)])
    job = jobs.create(project, "train", "cgdan", {"steps": 150, "random_state": 0}, study.graph)
    stopped, steps = worked(job, lambda step: step.done < 100), []
    assert stopped.result().stopped and can_resume(stopped) and not stopped.trust()
    run = worked(resume(stopped), steps.append)
    assert steps[0].done == 101 and not run.result().stopped and not can_resume(run)
    assert run.trust()["2"].verdict == "sound" and run.trust()["2"].checks[0].state == "passed"

    new = hospital_study({"x": -1.5}, rows=200, seed=4).frame.drop(columns="hospital")
    for frame, name, message in [
        (new, "2", "name of its own"),
        (new.drop(columns="fever"), "3", "lacks the column 'fever'"),
        (new.assign(age="old"), "3", "'age' must hold numbers"),
        (study.frame, "3", "one domain at a time"),
        (new.assign(disease=1), "3", "'disease' holds numbers"),
    ]:
        with pytest.raises(InputError, match=message):
            add_domain(run, file_of(frame), name, False)
    added = worked(add_domain(run, file_of(new.rename(columns=str.upper).assign(ward="b")), " east ", False))
    assert added.title == "Run 3: C-GDAN, with east" and outdated_by(added) is None and added.pair == ("1", "east")
    assert added.result().comparisons["east"].outcome == "better" and set(added.trust()) == {"2", "east"}
    old, both = predictions_of(run).table, predictions_of(added).table
    np.testing.assert_array_equal(both.probability_ill[: len(old)], old.probability_ill)
    assert len(both) == 400 and len(project.table().frame) == 400
    beside = predictions_of(added, source_only=True).table
    assert beside.drop(columns="source_only_disease").equals(both)
    assert not beside.source_only_disease.equals(both.predicted_disease)

    model, setting = added.model(), SliderPositions(added.model(), "1", "2", at=0, modules={"0": "east"}, run=added)
    (node,) = next(iter(model.theta_modules_.values()))
    pd.testing.assert_series_equal(setting.theta, model.mix("1", {node: "east"}), check_names=False)
    curves = live_curves(setting, ["fever", "heart_rate", "marker", "smoker"])
    assert "label" not in curves["frames"]  # both domains have the same share of ill patients
    assert sorted(map(sorted, curves["frames"].values())) == [
        ["fever", "heart_rate"],
        ["fever", "heart_rate", "marker"],
        ["marker"],
    ]
    assert sum(curves["now"]["smoker"]) == pytest.approx(1, abs=1e-3)
