"""The examples in the README and the docs run, and do what they say."""

import re
from pathlib import Path

import pytest

from causalda_core.datasets.simulation import hospital_study
from causalda_core.files import app_folder
from tests.shapes import two_domains


@pytest.mark.parametrize("page", ["README.md", "docs/library.md", "docs/labels.md"])
@pytest.mark.slow
def test_the_example_predicts_the_target(page, tmp_path, monkeypatch):
    code = "\n".join(re.findall(r"```python\n(.*?)```", (app_folder() / page).read_text("utf-8"), re.DOTALL))
    frame = hospital_study().frame  # the demo, whose file the examples name
    monkeypatch.chdir(tmp_path)
    Path("hospitals.csv").write_text(frame.to_csv(index=False))
    names = {}
    exec(code, names)
    assert (names["predictions"] == frame.disease[frame.hospital == "Dunmore"]).mean() > 0.85


def test_the_example_on_images_predicts_the_target(tmp_path, monkeypatch):
    (code,) = re.findall(r"```python\n(.*?)```", (app_folder() / "docs/images.md").read_text("utf-8"), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    Path("shapes.zip").write_bytes(two_domains(30))
    names = {}
    exec(code, names)
    assert (names["predictions"] == names["table"].frame.label[names["site"] == "turned"]).mean() > 0.85


def test_the_example_on_moving_rows_takes_the_sites_out(tmp_path, monkeypatch):
    (code,) = re.findall(r"```python\n(.*?)```", (app_folder() / "docs/moving.md").read_text("utf-8"), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    hospital_study().frame.to_csv("hospitals.csv", index=False)
    names = {}
    exec(code, names)
    before, after = (names[rows].fever.groupby([names["y"], names["site"]]).mean() for rows in ("X", "harmonised"))
    assert after["ill"].std() < before["ill"].std() / 5
    assert (names["predictions"] == names["y_next"]).mean() > 0.85


def test_the_example_on_graphs_mends_its_edit(tmp_path, monkeypatch):
    (code,) = re.findall(r"```python\n(.*?)```", (app_folder() / "docs/graphs.md").read_text("utf-8"), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    hospital_study().frame.to_csv("hospitals.csv", index=False)
    names = {}
    exec(code, names)
    assert names["mended"] == names["graph"] == hospital_study().graph and Path("graph.dot").exists()


@pytest.mark.parametrize("page", ["docs/cae.md", "docs/comparing.md"])
def test_the_examples_without_a_target_run(page, tmp_path, monkeypatch):
    (code,) = re.findall(r"```python\n(.*?)```", (app_folder() / page).read_text("utf-8"), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    hospital_study(rows=100).frame.to_csv("hospitals.csv", index=False)
    names = {}
    exec(code, names)
    assert names["accuracy"] > 80 if "cae" in page else names["results"].runs.score.notna().all()


PAGES = [app_folder() / "README.md", *sorted((app_folder() / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_places_in_the_code_exist(page):
    text, package = page.read_text("utf-8"), app_folder() / "causalda_core"
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], anchor
    for first, second, file in re.findall(r"(?:`(\w+)` and )?`(\w+)` in `([\w/]+\.py)`", text):
        code = (package / file).read_text("utf-8")
        assert all(re.search(rf"(def|class) {name}\b|\b{name}\b.* = ", code) for name in (first, second) if name), file
    for file in re.findall(r"`(\w+/[\w/]+\.(?:py|js))`", text):
        assert (package / file).exists() or (app_folder() / file).exists(), file
