import pytest

from causalda_core.data.writing import csv_bytes
from tests.app.test_pages import page, said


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
    assert app.selectbox[0].select(2).run().dataframe[0].value.predicted_disease.tolist() == expected

    app = given(rows.assign(hospital="![a](b)"))
    assert "has not met '![a](b)'" in said(app.info)
    adapted, plain = (app.selectbox[0].select(choice).run().dataframe[0].value for choice in (-2, -3))
    assert (
        (adapted.predicted_disease == adapted.disease).mean() > 0.85 > (plain.predicted_disease == plain.disease).mean()
    )


def test_a_wrong_model_or_file_is_named(given, study):
    assert "'model.cda' is damaged" in said(given(study.frame, b"a,b\n1,2\n").error)
    assert "'fever'" in said(given(study.frame.drop(columns="fever")).error)
