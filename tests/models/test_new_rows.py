"""New rows are read as the training rows were, and a row that cannot be read gets no answer."""

import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from causalda_core.data.transforms.preparation import Preparation
from tests.clinic import FEATURES, clinic

pytestmark = [
    pytest.mark.xdist_group("clinic"),
    pytest.mark.filterwarnings("ignore:No prediction", "ignore:In these rows"),
]


@pytest.fixture(params=["gdan", "source only", "cae"])
def way(request, clinic_gdan, clinic_cae):
    """A model, and the options to predict with."""
    return {"gdan": (clinic_gdan, {}), "source only": (clinic_gdan, {"adapted": False}), "cae": (clinic_cae, {})}[
        request.param
    ]


def test_the_rows_own_domain_column_is_used_under_any_spelling(clinic_gdan):
    rows = clinic().query("site == 'Ashford'")
    expected = clinic_gdan.predict_proba(rows[FEATURES], "Ashford")
    assert np.abs(expected - clinic_gdan.predict_proba(rows[FEATURES])).mean() > 0.1
    for spelt in (
        rows,
        rows.rename(columns=lambda name: f" {name.upper()}"),
        rows.assign(site="ash ford ", cough=rows.cough.str.title()),
        rows.rename(columns={"site": "hospital"}),
    ):
        np.testing.assert_array_equal(clinic_gdan.predict_proba(spelt), expected)
    with pytest.raises(cda.InputError, match="does not know the domain 'Ennis'"):
        clinic_gdan.predict(rows.assign(site="Ennis"))


@pytest.mark.parametrize(
    "unit", [lambda c: c * 1.8 + 32, lambda c: c + 273.15, lambda c: c / 100, lambda c: c * 0 - 999]
)
def test_a_column_in_other_units_is_refused_by_name(way, unit):
    (model, options), rows = way, clinic().tail(50)
    with pytest.raises(cda.InputError, match="'fever' is about"):
        model.predict(rows.assign(fever=unit(rows.fever)), **options)
    assert pd.notna(model.predict(rows.assign(fever=unit(rows.fever)), unreadable="guess", **options)).all()


def test_categories_under_other_codes_are_refused_by_name(way):
    (model, options), rows = way, clinic().tail(50)
    with pytest.raises(cda.InputError, match=r"'cough' has .* but training saw 'no' and 'yes'"):
        model.predict(rows.assign(cough=rows.cough.str[0]), **options)


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ({"fever": 101.3}, "'fever' is 101.3"),
        ({"pulse": -99}, "'pulse' is -99"),
        ({"pulse": -1}, "'pulse' is -1"),
        ({"pulse": 999}, "'pulse' is 999"),
        ({"pulse": np.inf}, "no number"),
        ({"pulse": "<40"}, "'pulse' is <40, which is no number"),
        ({"fever": None, "pulse": None, "cough": "perhaps"}, "no value"),
    ],
)
@pytest.mark.filterwarnings("ignore:The column 'cough'")
def test_a_stray_row_is_left_empty_with_its_reason_and_the_others_are_unchanged(way, cells, reason):
    (model, options), rows = way, clinic().tail(30)
    spoilt = rows.astype(object)
    spoilt.loc[rows.index[7], list(cells)] = list(cells.values())
    with pytest.warns(UserWarning, match="No prediction for 1 row. It is row 8"):
        shares = model.predict_proba(spoilt, **options)
    assert np.isnan(shares[7]).all() and model.predict(spoilt, **options)[7] is None
    np.testing.assert_allclose(np.delete(shares, 7, 0), np.delete(model.predict_proba(rows, **options), 7, 0))
    reasons = model.unreadable_rows(spoilt, **options).dropna()
    assert list(reasons.index) == [rows.index[7]] and reason in reasons.iloc[0]


def test_fresh_rows_of_every_domain_are_all_answered(way):
    model, options = way
    assert pd.notna(model.predict(clinic(2000, seed=1), **options)).all()


def test_a_large_shift_that_training_saw_is_answered():
    table = clinic(80)
    target = table.site == "Dunmore"
    table.loc[target, "fever"] = table.fever * 1.8 + 32
    data = table[FEATURES], table.state.mask(target), table.site
    gdan, cae = (
        cda.GDAN(steps=100, preset="quick", random_state=0).fit(*data),
        cda.CAE(steps=5, random_state=0).fit(*data),
    )
    assert pd.notna([*gdan.predict(table), *gdan.predict(table[FEATURES], adapted=False), *cae.predict(table)]).all()
    with pytest.raises(cda.InputError, match="rows of 'Ashford', 'fever' is about 10"):
        gdan.predict(table[target], "Ashford")


def test_a_code_that_fills_most_of_a_target_is_no_value_in_training_or_after():
    table = clinic(80)
    target, coded = table.site == "Dunmore", table.index >= 180
    table.loc[coded, "fever"] = -999
    data = table[FEATURES], table.state.mask(target), table.site
    for model in (
        cda.GDAN(steps=30, preset="quick", random_state=0).fit(*data),
        cda.CAE(steps=5, random_state=0).fit(*data),
    ):
        assert (model.unreadable_rows(table).notna() == coded).all()
        assert cda.score_targets(model, *data, table.state)["Dunmore"].rows == 20
        with pytest.raises(cda.InputError, match="code for a gap"):
            model.predict(table[target])


@pytest.mark.parametrize(
    "model", [cda.GDAN(steps=20, preset="quick", random_state=0), cda.CAE(steps=20, random_state=0)]
)
def test_a_model_of_categories_alone_reads_new_rows(model):
    table = clinic(60).assign(ward=["a", "b"] * 90)
    model.fit(table[["cough", "ward"]], table.state.mask(table.site == "Dunmore"), table.site)
    rows = pd.DataFrame({"COUGH": ["Yes", "no", None], "ward": ["a", "a", None]})
    assert model.predict(rows).tolist() == ["ill", "well", None]


def test_an_added_domain_brings_its_own_ranges_and_names_its_wild_cells(clinic_gdan):
    rows = clinic(60, seed=2).head(60)[FEATURES]
    rows = rows.assign(fever=(rows.fever + 15).mask(rows.index == 3, 1e6))
    model = clinic_gdan.adapt(rows, domain="Ennis")
    assert list(model.unreadable_rows(rows, "ennis").dropna().index) == [3]
    assert any("1 wild value in 'fever'" in note for note in model.notes_)
    with pytest.raises(cda.InputError, match="already knows"):
        model.adapt(rows, domain="ASHFORD")


def test_gap_codes_and_made_columns_apply_in_python_and_survive_saving(clinic_gdan, tmp_path):
    rows = clinic().tail(40)
    steps = [
        {"do": "gaps", "column": "pulse", "value": 0, "within": ["site", "Dunmore"]},
        {"do": "group", "column": "note", "name": "cough", "groups": {"dry": "yes", "clear": "no"}},
    ]
    clinic_gdan.with_preparation(Preparation(["-333"], steps)).save(tmp_path / "first.cda")
    cda.load(tmp_path / "first.cda").save(tmp_path / "second.cda")
    rows.iloc[:3, 0], rows.iloc[3:6, 1] = np.nan, np.nan
    raw = rows[["fever", "pulse"]].fillna({"fever": -333, "pulse": 0})
    raw = raw.assign(Note=rows.cough.map({"yes": "dry", "no": "clear"}))
    np.testing.assert_allclose(cda.load(tmp_path / "second.cda").predict_proba(raw), clinic_gdan.predict_proba(rows))


@pytest.mark.parametrize(
    "new", [lambda: cda.GDAN(steps=100, preset="quick", random_state=0), lambda: cda.CAE(steps=60, random_state=0)]
)
def test_wild_cells_and_a_wild_label_are_named_and_spoil_nothing(new):
    table = clinic().query("site != 'Dunmore'")
    X, known = table[["pulse", "fever"]].copy(), table.site == "Ashford"
    truth = (3 * table.fever).rename("dose")
    y = truth.mask(~known).mask(table.index == 5, 1e7)
    X.loc[::40, "fever"] = 1e9
    model = new().fit(X, y, table.site)
    tame = ~known & (X.fever < 100)
    assert np.abs(model.predict(X[tame]) - truth[tame]).mean() < 0.3 * truth.std()
    assert np.isnan(model.predict(X[~known])).sum() == 5
    notes = " ".join(model.notes_)
    assert "wild values in 'fever'" in notes and "1 row with a wild label 'dose': '10000000', first in row 6" in notes
