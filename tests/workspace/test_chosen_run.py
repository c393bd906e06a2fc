from causalda_core.workspace import housekeeping
from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.runs.chosen_run import choose_run, chosen_run
from causalda_core.workspace.store.project import Project
from tests.seasons import seasons
from tests.workspace.test_runs import file_of, worked


def test_the_choice_lasts_until_there_is_a_new_run():
    project = Project.create([file_of(seasons(30))])
    assert chosen_run(project) is None
    first = worked(jobs.create(project, "train", "cae", {"steps": 2}))
    second = housekeeping.copy_run(first)
    assert chosen_run(project) == second

    choose_run(first)
    first.view.update({"name": "renamed"})
    assert chosen_run(Project(project.folder)) == first

    housekeeping.delete_run(second)
    third = housekeeping.copy_run(first)  # as many runs as before, and with the same numbers
    assert chosen_run(project) == third

    job = jobs.create(project, "train", "cae", {"steps": 2})
    choose_run(first)  # while the job has not finished
    assert chosen_run(project) == first
    fourth = worked(job)
    assert chosen_run(project) == fourth

    choose_run(third)
    housekeeping.delete_run(third)
    assert chosen_run(project) == fourth
