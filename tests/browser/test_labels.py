from playwright.sync_api import expect

from causalda_core.workspace.jobs import job as jobs
from causalda_core.workspace.runs.labelling import Labelling
from tests.app.test_priors import cars, project_of
from tests.browser.driver import JOB_MS
from tests.labelling.planted import QUICK
from tests.workspace.test_runs import worked


def type_label(app, line, text):
    """The table is a canvas, so its first row is clicked, and the keys do the rest."""
    table = app.page.get_by_test_id("stDataFrame").filter(visible=True).first
    table.scroll_into_view_if_needed()
    box = table.bounding_box()
    app.page.mouse.dblclick(box["x"] + 160, box["y"] + 35 * (line + 1.5))
    editor = app.page.locator("#portal textarea")
    editor.fill(text)
    editor.press("Enter")
    app.settle()


def test_labels_are_typed_kept_uploaded_learned_and_give_intervals(app, monkeypatch, tmp_path):
    monkeypatch.setenv("CAUSALDA_HOME", str(app.home))
    project = project_of(frame := cars(), label="mpg", domain="origin", targets=("*new*",))
    labelling = Labelling(worked(jobs.create(project, "train", "gdan", QUICK)), "*new*")
    app.open(f"evaluate?project={project.id}")
    app.page.get_by_role("button", name="Label a few rows").click()
    expect(app.text("Each label is stored as you type it")).to_be_visible()
    app.settle()
    type_label(app, 0, "29")
    type_label(app, 1, "2900")
    app.open(f"evaluate?project={project.id}")
    app.tab("Label a few rows")
    expect(app.text("That looks like other units")).to_be_visible()
    type_label(app, 1, "")
    assert list(labelling.draft().known.values()) == ["29"]

    app.text("Fill them in with a spreadsheet").click()
    sheet = app.download("Download the sheet")
    assert sheet.mpg.count() == 1 and len(sheet) == 20
    sheet.assign(mpg=frame.mpg[sheet.row_number - 1].to_numpy()).to_csv(tmp_path / "filled.csv", index=False)
    app.upload(tmp_path / "filled.csv")
    app.click("Learn from 20 labels")
    expect(app.text("Estimated mean absolute error")).to_be_visible(timeout=JOB_MS)
    app.settle()
    app.tab("Score")
    table = app.download("Download predictions")
    assert table.mpg.between(table.lower_90_mpg, table.upper_90_mpg).mean() > 0.8
    assert (table.upper_90_mpg - table.lower_90_mpg).mean() < 6
