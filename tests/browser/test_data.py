"""The Data page's history, as a user meets it."""

from playwright.sync_api import expect


def undo(app, action):
    button = app.page.locator(".st-key-undo_bar").get_by_role("button")
    expect(button).to_contain_text(action)
    expect(button).to_be_in_viewport()
    button.click()
    app.settle()


def test_files_of_one_name_are_sites_and_each_change_is_undone_after_a_reload(app, study, tmp_path):
    paths = []
    for name, rows in study.frame.groupby("hospital"):
        (tmp_path / name).mkdir()
        paths.append(tmp_path / name / "export.csv")
        rows.drop(columns="hospital").assign(unit="mg").to_csv(paths[-1], index=False)
    app.open("data")
    app.upload(*paths[:2])
    expect(app.button("Ignore it")).to_be_visible()
    app.settle()
    start = app.project.manifest()
    app.tab("Add or replace files")
    app.upload(paths[2])
    expect(app.text("is called 'export (3).csv'")).to_be_visible()
    app.settle()
    assert app.project.data().targets == ("export (2)",) and len(app.project.data().X) == 750
    app.click("Remove export.csv")
    app.click("Ignore it")
    app.page.reload()
    for action in ("ignore 'unit'", "remove 'export.csv'", "add 'export (3).csv'"):
        undo(app, action)
    assert app.project.manifest() == start
    expect(app.button("Nothing to undo")).to_be_disabled()


def test_the_domain_maker_shows_the_earlier_amounts_after_undo(app):
    app.open("data")
    app.tab("Make domains from digits")
    amounts = app.page.get_by_role("textbox", name="Amounts of rotation")
    for typed, count in (("0, 45", 2), ("0, 30, 60", 3)):
        amounts.fill(typed)
        amounts.press("Enter")
        app.click(f"Make {count} domains")
        expect(app.page.get_by_role("tab", name="Your domains")).to_have_attribute("aria-selected", "true")
        app.tab("Make domains")
    undo(app, "make domains by rotation")
    app.tab("Make domains")
    expect(amounts).to_have_value("0, 45")
    assert app.project.data().targets == ("45°",)
