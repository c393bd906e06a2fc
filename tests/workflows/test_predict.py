"""From a new file to the table of predictions, as the command and the Predict page go."""

import io

import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from causalda_core.io.containers import File
from causalda_core.io.writing import csv_bytes
from causalda_core.settings import Reading
from causalda_core.workflows.predict import NewRows
from causalda_core.workspace.jobs import job
from causalda_core.workspace.runs.added_domain import add_domain
from causalda_core.workspace.runs.predictions import predictions_of
from causalda_core.workspace.store.project import Project
from tests.clinic import FEATURES, clinic
from tests.projects import set_operations
from tests.workspace.test_runs import worked

pytestmark = [pytest.mark.xdist_group("clinic"), pytest.mark.filterwarnings("ignore:In these rows")]
IDS = ["1.10", "1.1", "1E5", "NA", "007", "Total"]


def file(name, rows):
    return File(name, rows.to_csv(index=False).encode())


def downloaded(table):
    return pd.read_csv(io.BytesIO(csv_bytes(table)), dtype=str, keep_default_na=False)


def predicted(model, *files, **options):
    return downloaded(NewRows.read(model, files, Reading()).predictions(**options).table)


@pytest.mark.parametrize("name", ["ashford.csv", "ASH_FORD.csv", "data/Ashford .csv"])
def test_a_files_name_places_it_however_it_is_spelt(clinic_gdan, name):
    rows = clinic().head(40)[FEATURES]
    found = predicted(clinic_gdan, file(name, rows), file("dunmore.csv", rows))
    alone = predicted(clinic_gdan, file(name, rows))
    expected = clinic_gdan.predict_proba(pd.concat([rows, rows]), ["Ashford"] * 40 + ["Dunmore"] * 40)[:, 0]
    np.testing.assert_allclose(found.probability_ill.astype(float), expected, atol=1e-4)
    assert alone.probability_ill.equals(found.probability_ill[:40])


def test_a_domain_that_cannot_be_placed_is_refused(clinic_gdan):
    rows = clinic().head(40)[FEATURES]
    for files, cause in (
        ([file("new.csv", rows.assign(SITE="Ennis"))], "'Ennis'"),
        ([file("brook.csv", rows), file("ennis.csv", rows)], "'ennis'"),
        ([file("brook 2027.csv", rows)], "suggests the domain 'Brook'"),
    ):
        with pytest.raises(cda.InputError, match=cause):
            predicted(clinic_gdan, *files)
        assert (predicted(clinic_gdan, *files, adapted=False).predicted_state != "").all()


def test_own_rows_and_cells_come_back_as_given_with_a_reason_beside_each_empty_prediction(clinic_gdan):
    rows = clinic().tail(6)[[*FEATURES, "site"]].astype(str).assign(pulse=["70.50", "NA", "-999", "<40", "66", "71"])
    rows.insert(0, "id", IDS)
    rows.iloc[4, -1] = ""
    rows = pd.concat([rows, pd.DataFrame({"id": ["last"]})], ignore_index=True).fillna("")
    found = predicted(clinic_gdan, file("new.csv", rows))
    pd.testing.assert_frame_equal(found[list(rows)], rows)
    assert (found.predicted_state != "").tolist() == [True, True, False, False, False, True, False]
    assert ((found.no_prediction_because == "") == (found.probability_ill != "")).all()
    assert found.no_prediction_because[4] == "Its domain is missing."


def test_a_stray_text_among_decimal_commas_costs_only_its_row(clinic_gdan):
    rows = clinic().tail(30)[FEATURES]
    text = rows.to_csv(index=False, sep=";", decimal=",").splitlines()
    text[3] = "high;" + text[3].partition(";")[2]
    found = predicted(clinic_gdan, File("new.csv", "\n".join(text).encode())).probability_ill
    assert found[2] == "" and found.drop(2).equals(
        predicted(clinic_gdan, file("new.csv", rows)).probability_ill.drop(2)
    )


def test_codes_that_look_like_numbers_in_a_small_file_stay_the_categories_that_they_were():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"code": rng.choice(["1.1", "1.10", "other"], 150), "noise": rng.normal(size=150)})
    model = cda.CAE(steps=100, random_state=0).fit(table, (table.code == "1.10").rename("hit"))
    rows = table[table.code != "other"]
    assert predicted(model, file("new.csv", rows)).predicted_hit.tolist() == (rows.code == "1.10").astype(str).tolist()


def test_a_runs_predictions_stand_beside_the_uploaded_cells():
    table = clinic(30).astype(str)
    table.insert(0, "id", [f"{number}.10" for number in range(85)] + IDS[1:])
    table.loc[70, "pulse"] = "-999"
    project = Project.create([file("clinic.csv", table)])
    set_operations(
        project,
        [{"do": "gaps", "column": "pulse", "value": -999}, {"do": "drop", "column": "site", "values": ["Brook"]}],
    )
    run = worked(job.create(project, "train", "gdan", {"steps": 20, "preset": "quick"}))
    kept = table[table.site != "Brook"].reset_index(drop=True)
    pd.testing.assert_frame_equal(downloaded(predictions_of(run, with_sources=True).table)[list(table)], kept)
    found = downloaded(predictions_of(run).table)
    assert found.id.tolist() == table.id[60:].tolist() and (found.predicted_state != "").all()

    more = table[:20].drop(columns="site").rename(columns=str.upper)
    added = worked(add_domain(run, file("more.csv", more), "Ennis", use_labels=False))
    found = downloaded(predictions_of(added).table)
    assert found.id.tolist() == [*table.id[60:], *more.ID] and set(found.site) == {"Dunmore", "Ennis"}
