from dataclasses import replace

from playwright.sync_api import expect

from causalda_core.workspace.store import history
from tests.browser.driver import JOB_MS


def test_from_a_file_without_a_target_to_codes_and_a_comparison(app, study, tmp_path):
    study.frame.to_csv(tmp_path / "sites.csv", index=False)
    app.open("data")
    app.upload(tmp_path / "sites.csv")
    expect(app.text("What is each column for?")).to_be_visible(timeout=JOB_MS)
    app.settle()
    history.change_roles(app.project, lambda roles: replace(roles, targets=()))
    app.go("Train")
    expect(app.page.get_by_role("radio", name="CAE")).to_be_checked()
    app.click("Train")
    app.await_training()
    expect(app.text("Codes in the blanket")).to_be_visible()

    app.go("Explore")
    app.tab("What a code stands for")
    before = app.text("With the slider:").inner_text()
    slider = app.page.get_by_role("slider")
    slider.press("Home" if float(slider.input_value()) > 0 else "End")
    expect(app.text("With the slider:")).not_to_have_text(before)

    app.go("Evaluate")
    app.tab("Compare methods")
    for title in ("CAE", "Kernel ridge", "Extra trees", "Ceiling"):
        app.page.get_by_role("button", name=f"Remove {title}").click()
        app.settle()
    app.page.get_by_role("spinbutton", name="Seeds").fill("1")
    app.page.keyboard.press("Enter")
    expect(app.text("12 runs")).to_be_visible()
    app.click("Compare")
    expect(app.text("What each true class was taken for")).to_be_visible(timeout=JOB_MS)
    app.settle()
    west = app.download("CSV").query("task == 'others → west'").set_index("method")["mean"]
    assert west["CORAL"] > west["Linear model"] + 5
    app.tab("Are the differences real?")
    expect(app.text("critical difference:")).to_be_visible()
