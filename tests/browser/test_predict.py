"""The Predict page, from an uploaded model and file to the download."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.clinic import FEATURES, clinic

pytestmark = pytest.mark.xdist_group("browser")
QUESTION = "3. Which domain are they from?"


def upload(app, box, path):
    app.page.get_by_test_id("stFileUploaderDropzoneInput").nth(box).set_input_files(path)
    expect(app.text(path.name)).to_be_visible()
    app.settle()


def on_screen(app):
    """The table is drawn on a canvas. This reads the copy of its visible cells that is kept for screen readers."""
    grid = app.page.get_by_test_id("stDataFrame").locator("table")
    expect(grid.locator("tbody tr").first).to_be_attached()
    header, *rows = grid.evaluate("table => [...table.rows].map(row => [...row.cells].map(cell => cell.textContent))")
    return pd.DataFrame(rows, columns=header)


def test_predict_keeps_its_inputs_explains_a_stray_row_and_refuses_other_units(app, clinic_gdan, tmp_path):
    rows = clinic().tail(40)[FEATURES].reset_index(drop=True)
    clinic_gdan.save(tmp_path / "clinic.cda")
    rows.assign(pulse=rows.pulse.mask(rows.index == 2, -999)).to_csv(tmp_path / "new.csv", index=False)
    rows.assign(fever=rows.fever * 1.8 + 32, site="Dunmore").to_csv(tmp_path / "fahrenheit.csv", index=False)

    app.open("predict")
    upload(app, 0, tmp_path / "clinic.cda")
    upload(app, 1, tmp_path / "new.csv")
    expect(app.text("The files do not say")).to_be_visible()
    app.choose(QUESTION, "Dunmore")
    expect(app.text("Row 3: Its 'pulse' is -999")).to_be_visible()

    app.go("Learn")
    app.go("Predict")
    for kept in ("Using 'clinic.cda'", "Using 'new.csv'", "No prediction for 1 row"):
        expect(app.text(kept)).to_be_visible()
    expect(app.page.get_by_role("combobox", name=QUESTION)).to_have_value("Dunmore")

    shown, saved = on_screen(app), app.download("Download predictions")
    assert "-999" in shown.no_prediction_because[2] and shown.predicted_state[2] == ""
    assert len(shown) > 5 and set(shown) == set(saved)
    for name, cells in shown.items():
        expected = saved[name][: len(shown)]
        if expected.dtype.kind == "f":
            assert pd.to_numeric(cells).tolist() == pytest.approx(expected.tolist(), nan_ok=True)
        else:
            assert cells.tolist() == expected.fillna("").tolist()
    assert saved.predicted_state.drop(2).tolist() == clinic_gdan.predict(rows.drop(2), "Dunmore").tolist()

    upload(app, 1, tmp_path / "fahrenheit.csv")
    expect(app.text("'fever' is about")).to_be_visible()
    expect(app.page.get_by_text("Download predictions")).to_have_count(0)
