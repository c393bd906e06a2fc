"""The real server, driven with the mouse, in a browser that can reach no other host."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from causalda_core.datasets.simulation import hospital_study
from causalda_core.workspace.runs.run import runs_of
from causalda_core.workspace.store.editor import load_editor

pytestmark = pytest.mark.xdist_group("browser")


def graph_of(app):
    return load_editor(app.project).current.graph


def test_from_a_file_to_adapted_predictions_through_a_reverse_proxy(hosted, tmp_path):
    app, frame = hosted, hospital_study(seed=3).frame.sample(frac=1, random_state=0)
    frame.insert(0, "patient", [f"{number:05d}p" for number in frame.index])
    frame.to_csv(tmp_path / "study.csv", index=False)

    app.open("data")  # as the server's first visit, this also tries a deep link
    app.upload(tmp_path / "study.csv")
    expect(app.text("2,000 rows and 10 columns")).to_be_visible()
    app.settle()
    (guessed,) = app.project.manifest().roles.targets
    app.page.get_by_role("button", name=f"Remove {guessed}").click()
    app.settle()
    assert app.project.manifest().roles.targets == ()
    app.page.keyboard.press("Escape")
    app.choose("Targets", "Dunmore")
    app.page.keyboard.press("Escape")
    roles = app.project.manifest().roles
    assert (roles.label, roles.domain, roles.targets, roles.ignored) == (
        "disease",
        "hospital",
        ("Dunmore",),
        ("patient",),
    )

    app.go("Graph")
    app.discover()
    found = graph_of(app)
    assert found.changing == ("fever", "marker")
    app.draw_edge("smoker", "heart_rate")
    app.select_edge("smoker", "oxygen")
    app.click("Reverse")
    edited = found.add_edge("smoker", "heart_rate").reverse_edge("smoker", "oxygen")
    assert graph_of(app) == edited

    app.go("Train")
    app.train(steps=300)
    expect(app.text("Training the generator")).to_be_visible(timeout=90_000)
    app.go("Data")
    app.page.reload()
    app.go("Train")
    app.await_training()
    (run,) = runs_of(app.project)
    assert run.model().graph_ == edited and not run.result().stopped

    app.go("Explore")
    app.choose("From", "Brook")
    app.choose("From", "Ashford")
    expect(app.page.locator(".whole .mark")).to_have_text(["Ashford", "Brook", "Carlow", "Dunmore"])
    real = frame.groupby("hospital")[["fever", "marker"]].mean()

    def assert_generated_like(fever, marker):
        rows = app.download("Download generated rows")
        assert rows.fever.mean() == pytest.approx(fever, abs=0.12)
        assert rows.marker.mean() == pytest.approx(marker, abs=1.6)

    app.slide("θ, all changing modules", 0)
    assert_generated_like(*real.loc["Ashford"])
    app.slide("θ, all changing modules", 1)
    assert_generated_like(*real.loc["Dunmore"])
    app.slide("θ of fever", 0)
    app.page.reload()
    expect(app.text("set for each module")).to_be_visible()
    app.settle()
    assert_generated_like(real.fever["Ashford"], real.marker["Dunmore"])

    def medians():
        return {
            panel.locator("figcaption").inner_text(): panel.get_attribute("data-median")
            for panel in app.page.locator(".panel").all()
        }

    before = medians()
    app.page.mouse.move(*app.on_slider("θ of fever"))
    app.page.mouse.down()
    app.page.mouse.move(*app.on_slider("θ of fever", 1), steps=6)
    app.settle()  # the button is still down, and the server has heard nothing
    assert [name for name, median in medians().items() if median != before[name]] == ["fever", "heart_rate"]
    assert float(medians()["fever"]) == pytest.approx(real.fever["Dunmore"], abs=0.15)
    expect(app.page.locator(".graph .lit[data-node]")).to_have_text(["fever θ", "heart_rate"])
    app.page.mouse.up()
    app.page.get_by_role("combobox", name="Origin of θ of marker").select_option("Brook")
    app.settle()
    assert_generated_like(real.fever["Dunmore"], real.marker["Brook"])

    app.tab("Map of the domains")
    app.click_on_the_map(run.model().domains_.index("Ashford"))
    assert_generated_like(*real.loc["Ashford"])
    app.tab("Intervene")
    app.choose("Hold", "fever")
    (held,) = set(app.download("Download generated rows").fever)
    assert abs(held - np.quantile(frame.fever, 0.95)) < 0.1

    app.go("Evaluate")
    predictions = app.download("Download predictions")
    target = frame[frame.hospital == "Dunmore"].reset_index(drop=True)
    pd.testing.assert_frame_equal(predictions[frame.columns], target)
    accuracy = (predictions.predicted_disease == target.disease).mean()
    comparison = run.result().comparisons["Dunmore"]
    assert accuracy > 0.85 and accuracy > comparison.scores[comparison.best_baseline]["Accuracy"] + 0.1
    expect(app.text(f"Adapting helped: accuracy {accuracy:.1%}")).to_be_visible()

    model, report = app.download_file("Download the model"), tmp_path / "report.html"
    report.write_bytes(app.download_file("Download the report").read_bytes())
    app.go("Predict")
    target.to_csv(tmp_path / "new.csv", index=False)
    for box, path in zip(app.page.locator("input[type=file]").all(), [model, tmp_path / "new.csv"], strict=True):
        box.set_input_files(path)
        app.settle()
    pd.testing.assert_frame_equal(app.download("Download predictions"), predictions)
    app.page.goto(report.as_uri())
    expect(app.page.locator(".figure").first.locator(".bartext").first).to_have_text(f"{accuracy:.1%}")


def test_each_edit_of_the_canvas_and_a_stop(app):
    app.open()
    app.click("Open this demo")
    app.go("Graph")
    app.discover()
    found = graph_of(app)

    app.draw_edge("heart_rate", "disease")
    expect(app.page.locator(".message.refused")).to_contain_text("heart_rate → disease → fever → heart_rate")
    assert graph_of(app) == found

    app.select_edge("fever", "heart_rate")
    app.click("Delete")
    app.page.mouse.click(*app.spot("oxygen"))
    app.click("Mark changing")
    edited = found.remove_edge("fever", "heart_rate").mark_changing("oxygen")
    assert graph_of(app) == edited

    before = load_editor(app.project).current.places["heart_rate"]
    x, y = app.spot("heart_rate")
    app.drag((x, y), (x + 120, y))
    assert load_editor(app.project).current.places["heart_rate"][0] > before[0] + 60

    app.page.reload()
    app.button("Undo").dblclick()
    app.settle()
    assert graph_of(app) == found
    app.button("Redo").dblclick()
    app.settle()
    assert graph_of(app) == edited

    app.go("Train")
    app.train(steps=20_000)
    expect(app.text("Training the generator")).to_be_visible(timeout=90_000)
    expect(app.text(" left")).to_be_visible()
    app.click("Stop")
    expect(app.text("Stopped early.")).to_be_visible(timeout=90_000)
    assert runs_of(app.project)[0].job.status().history["likelihood"][-1][0] < 10_000
    expect(app.button("Go on training")).to_be_enabled()


def test_names_show_as_typed_and_a_bad_file_loses_nothing(app, tmp_path):
    name = "![a](b) <b>*x*</b> :smile: $z$"
    frame = hospital_study(rows=60).frame.drop(columns="hospital").rename(columns={"fever": name})
    frame[:120].to_csv(tmp_path / "old.csv", index=False)
    frame[120:].drop(columns=[name, "disease"]).to_csv(tmp_path / "new.csv", index=False)
    (tmp_path / "empty.csv").touch()

    app.open("data")
    app.upload(tmp_path / "old.csv", tmp_path / "new.csv")
    expect(app.text("is missing from")).to_be_visible()
    assert f"'{name}' is missing from 'new'" in app.text("is missing from").inner_text().replace("\u2060", "")
    app.settle()
    before = app.project.manifest()
    app.page.get_by_role("tab", name="Add or replace files").click()
    app.upload(tmp_path / "empty.csv")
    expect(app.text("'empty.csv' is empty")).to_be_visible()
    assert app.project.manifest() == before
