from playwright.sync_api import expect

from causalda_core.workspace.jobs.job import jobs_of
from causalda_core.workspace.store.priors import load_answers
from tests.app.test_priors import cars, project_of


def test_an_answer_outlasts_a_reload_can_be_emptied_and_counts_without_enter(app, monkeypatch):
    monkeypatch.setenv("CAUSALDA_HOME", str(app.home))
    project = project_of(cars(), label="mpg", domain="origin", targets=("*new*",))
    app.open(f"train?project={project.id}")
    expect(app.text("What do you know of 'mpg' in '*new*'?")).to_be_visible()
    app.text("I know the mean roughly").click()
    mean = app.page.get_by_role("spinbutton", name="Mean of")
    for typed, stored in (("28.5", {"*new*": 28.5}), ("", {})):
        mean.fill(typed)
        mean.press("Enter")
        app.settle()
        assert load_answers(project).current == stored
        if typed:
            app.open(f"train?project={project.id}")
            expect(mean).to_have_value(typed)
    mean.fill("29")
    app.click("Train")
    app.await_training()
    assert jobs_of(project)[-1].request.target_prior == {"*new*": 29}
    app.go("Evaluate")
    expect(app.text("You stated a mean of 29")).to_be_visible()
