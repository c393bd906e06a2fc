import pytest

from causalda_core.io.writing import csv_bytes
from causalda_core.workspace.jobs import job
from causalda_core.workspace.runs.predictions import predictions_of
from causalda_core.workspace.store.project import Project
from tests.app.test_pages import page, said
from tests.projects import set_operations
from tests.workspace.test_runs import file_of, worked

pytestmark = pytest.mark.xdist_group("fitted models")


@pytest.fixture
def given(gdan, tmp_path):
    gdan.save(tmp_path / "model.cda")

    def upload(frame, model=None):
        app = page("predict")
        app.file_uploader[0].set_value(("model.cda", model or (tmp_path / "model.cda").read_bytes(), ""))
        app.file_uploader[1].set_value([("new.csv", csv_bytes(frame), "text/csv")]).run()
        assert not app.exception
        return app

    return upload


def test_a_saved_model_predicts_for_the_domain_that_is_named_chosen_or_found(given, gdan, study):
    rows = study.frame[study.frame.hospital == "west"]
    expected = gdan.predict(rows, "west").tolist()
    assert given(rows).dataframe[0].value.predicted_disease.tolist() == expected

    app = given(rows.drop(columns=["hospital", "disease"]))
    assert "The files do not say" in said(app.info) and not app.dataframe
    assert app.selectbox[-1].select(2).run().dataframe[0].value.predicted_disease.tolist() == expected

    app = given(rows.assign(hospital="![a](b)"))
    assert "has not met '![a](b)'" in said(app.info)
    adapted, plain = (app.selectbox[-1].select(choice).run().dataframe[0].value for choice in (-2, -3))
    assert (
        (adapted.predicted_disease == adapted.disease).mean() > 0.85 > (plain.predicted_disease == plain.disease).mean()
    )


def test_a_new_domain_is_asked_about_and_other_rows_start_without_an_answer(given, gdan, study):
    rows = study.frame[study.frame.hospital == "west"].assign(hospital="east")
    app = given(rows).selectbox[-1].select(-2).run()
    app.radio[0].set_value("I know the shares roughly").run()
    next(box for box in app.number_input if "'ill" in box.label).set_value(90).run()
    expected = gdan.adapt(rows, domain="east", target_prior={"east": {"ill": 0.9}}).predict_proba(rows, "east")[:, 1]
    assert app.dataframe[-1].value.probability_ill.tolist() == pytest.approx(expected, abs=1e-4)
    app.file_uploader[1].set_value([("other.csv", csv_bytes(rows[:100]), "text/csv")]).run()
    assert app.selectbox[-1].select(-2).run().radio[0].value == "I don't know"


def test_a_column_in_other_units_is_refused_and_a_stray_row_is_left_empty(given, study):
    assert not given(study.frame).warning
    frame = study.frame.assign(fever=study.frame.fever.mask(study.frame.hospital == "west", lambda c: c * 1.8 + 32))
    app = given(frame)
    assert "In these rows of 'west', 'fever' is about" in said(app.error) and not app.dataframe
    app = given(study.frame.assign(fever=study.frame.fever.mask(study.frame.index == 2, -999)))
    shown = app.dataframe[0].value
    assert list(shown.index[shown.predicted_disease.isna()]) == [2] and "-999" in shown.no_prediction_because[2]
    assert "No prediction for 1 row" in said(app.warning)


def test_a_wrong_model_or_file_is_named(given, study):
    assert "'model.cda' is damaged" in said(given(study.frame, b"a,b\n1,2\n").error)
    assert "'fever'" in said(given(study.frame.drop(columns="fever")).error)


def test_a_runs_model_reads_the_gap_codes_that_its_table_did_and_names_new_categories(given, study):
    frame = study.frame.assign(fever=study.frame.fever.mask(study.frame.index % 9 == 0, -999), ward=["a", "b"] * 375)
    project = Project.create([file_of(frame)])
    set_operations(project, [{"do": "gaps", "column": "fever", "value": -999}])
    run, rows = worked(job.create(project, "train", "cae", {"steps": 5})), frame[frame.hospital == "west"]
    expected = predictions_of(run).table.probability_ill.tolist()
    assert given(rows, run.model().to_bytes()).dataframe[0].value.probability_ill.tolist() == expected
    app = page("predict", project)
    app.file_uploader[1].set_value([("new.csv", csv_bytes(rows.assign(ward="c")), "text/csv")]).run()
    assert "'ward' has 'c', which training never saw" in said(app.warning) and "-999 in 'fever'" in said(app.caption)
