import segno
from playwright.sync_api import expect

from tests.browser.driver import App, server, visitor

ODD = "<img src=x onerror=alert(1)> ![a](b) =1+1"


def test_a_teacher_hands_out_a_project_that_each_student_has_alone(executable, tmp_path):
    with server(tmp_path, "--shared") as (url, _), visitor(executable, url, tmp_path) as teacher:
        teacher.open()
        teacher.button("Open this demo").click()
        expect(teacher.text("What is each column for?")).to_be_visible()
        teacher.click("Manage")
        teacher.page.get_by_role("textbox", name="Name").fill(ODD)
        teacher.page.keyboard.press("Enter")
        teacher.settle()
        teacher.click("Make a link for a class")
        link, theirs = teacher.text("?copy=").inner_text(), teacher.project
        assert theirs.manifest().name == ODD and len(link.removeprefix(url)) == len("/?copy=") + 10
        teacher.click("Show the QR code")
        code = teacher.page.get_by_alt_text("The class link as a QR code").get_attribute("src")
        assert code == segno.make_qr(link).png_data_uri(scale=20)

        student = App(teacher.page.context.browser.new_page(reduced_motion="reduce"), url, tmp_path)
        student.open(f"data?project={theirs.id}")
        expect(student.text("not one of yours")).to_be_visible()
        student.open(link.removeprefix(f"{url}/"))
        expect(student.text("What is each column for?")).to_be_visible()
        mine = student.project
        student.open()
        recent = student.page.get_by_role("button", name="onerror")
        assert mine != theirs and recent.count() == 1 and ODD in recent.inner_text().replace("\u2060", "")
        recent.click()
        expect(student.text("What is each column for?")).to_be_visible()
        student.click("Manage")
        exported = student.download_file("Export")
        student.click("Delete…")
        assert mine.folder.exists()
        student.click("Yes, delete")
        expect(student.text("Predict where you have no labels")).to_be_visible()
        assert not mine.folder.exists() and theirs.folder.exists()

        student.open("data")
        student.tab("Import a project")
        student.page.locator("input[type=file]").last.set_input_files(exported)
        expect(student.text("What is each column for?")).to_be_visible()
        assert student.project.manifest().name == ODD and student.script_errors == []
    assert "Traceback" not in (tmp_path / "server.log").read_text()
