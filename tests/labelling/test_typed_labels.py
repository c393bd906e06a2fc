"""Labels as people type them, and the sheet that they fill in."""

import numpy as np
import pandas as pd
import pytest

import causalda_core as cda
from causalda_core.data.encoding import Column
from causalda_core.io.containers import File
from causalda_core.io.original_cells import OriginalRows
from causalda_core.models.labelling.estimator import LabelWarning
from causalda_core.models.labelling.given_labels import GivenLabels
from causalda_core.workflows.label_sheets import read_sheet, sheet
from tests.labelling.planted import QUICK, doses
from tests.workspace.test_runs import file_of


def read(typed, classes=None, sources=(2700, 3500, 4200, 5000, 6300)):
    column = Column("y", classes, centre=np.mean(sources), scale=np.std(sources))
    return GivenLabels.read(pd.Series(typed, dtype=object), column, (np.array(sources) - column.centre) / column.scale)


@pytest.mark.parametrize(
    ("typed", "classes", "codes"),
    [
        (["ILL ", "healthy", "", " ", "?", None, "n/a"], ("healthy", "ill"), [1, 0] + [np.nan] * 5),
        (["1", 0.0, True], (0, 1), [1, 0, 1]),
        (["none", "?"], ("none", "some"), [0, np.nan]),
    ],
)
def test_other_spellings_and_blanks_are_no_oddity(typed, classes, codes):
    labels = read(typed, classes)
    np.testing.assert_array_equal(labels.encoded(), codes)
    assert not labels.odd


@pytest.mark.parametrize(
    ("typed", "classes", "action", "words"),
    [
        ("helthy", ("healthy", "ill"), "refuse", "'healthy' mistyped"),
        ("y", ("no", "yes"), "refuse", "'yes' mistyped"),
        ("yes", (0, 1), "refuse", "unlike the classes"),
        (1, ("no", "yes"), "refuse", "unlike the classes"),
        (-1, (0, 1), "refuse", "code for a missing label"),
        ("virginica", ("setosa", "versicolor"), "learn", "no source has"),
        ("grade 2", ("grade 1", "benign"), "learn", "no source has"),
        ("2", (0, 1), "learn", "no source has"),
    ],
)
def test_a_strange_class_is_named(typed, classes, action, words):
    (odd,) = read([classes[0], typed], classes).odd
    assert (odd.rows, odd.by_default) == ([1], action) and words in str(odd) and "row 2" in str(odd)


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ([3000, "5500", 7000, 2000], []),
        ([3.1, 4.4, 5.0, None], [([0, 1, 2], "refuse")]),
        ([3100, 4.4, 5000], [([1], "leave out")]),
        ([3100, 4_400_000, 5000, -999, 4000], [([1, 3], "leave out")]),
        ([9000, 10_000, 11_500], [([0, 1, 2], "learn")]),
    ],
)
def test_numbers_in_other_units_are_named(typed, found):
    assert [(odd.rows, odd.by_default) for odd in read(typed).odd] == found


def test_fractions_among_percentages_are_named_though_they_lie_in_range():
    assert read([0.35, 0.5, 0, 0.8, 0.2], sources=(0, 20, 50, 70, 100)).odd[0].by_default == "refuse"


def test_a_slip_is_never_learned_unasked():
    study, row = doses(), doses().twenty.first_valid_index()
    with pytest.raises(cda.InputError, match=r"other units.*odd_labels='learn'"):
        study.model.adapt(study.X_new, study.twenty * 1000, domain="new")
    with pytest.raises(cda.InputError, match="must hold numbers, but it has '24,5'"):
        study.model.adapt(
            study.X_new, study.twenty.astype(object).mask(study.twenty.index == row, "24,5"), domain="new"
        )
    slipped, without = (study.twenty.mask(study.twenty.index == row, value) for value in (2450.0, np.nan))
    expected = study.model.adapt(study.X_new, without, domain="new").predict(study.X_new)
    with pytest.warns(LabelWarning, match="'2450'.*Left out"):
        adapted = study.model.adapt(study.X_new, slipped, domain="new")
    with pytest.warns(LabelWarning, match="'2450'.*Left out"):
        fitted = cda.GDAN(**QUICK).fit(study.X, study.frame.outcome.mask(study.new).fillna(slipped), study.frame.site)
    for model in (adapted, fitted):
        assert np.array_equal(model.predict(study.X_new), expected) and "'2450'" in " ".join(model.notes_)


def test_a_sheet_hides_the_held_out_labels_and_comes_back_sorted_cut_or_with_commas():
    frame, among = doses().frame, np.arange(200, 600)
    empty = sheet(OriginalRows.of(frame), dict.fromkeys([300, 250, 599]), "outcome")
    assert list(empty) == ["row_number", "outcome", "a", "b", "site"] and empty.outcome.isna().all()
    filled, expected = empty.assign(outcome=[24.5, np.nan, 21.0]), {300: 24.5, 250: None, 599: 21.0}
    german = File("a.csv", filled.to_csv(index=False, sep=";", decimal=",").encode())
    retitled = filled.sort_values("a").rename(columns={"row_number": "Row Number", "outcome": "Outcome"})
    for file in (file_of(retitled), file_of(filled[["outcome", "row_number"]]), german):
        assert read_sheet(file, frame, among, "outcome") == expected
    for wrong, words in [
        (empty, "has no labels"),
        (filled.drop(columns="row_number"), "lacks the column 'row_number'"),
        (filled.assign(row_number=[1, 251, 600]), "sheet of another target"),
        (filled.assign(row_number=[251, 600, 301]), "made from other data"),
        (pd.concat([filled, filled[:1].assign(outcome=3)]), "gives row 301 two labels"),
    ]:
        with pytest.raises(cda.InputError, match=words):
            read_sheet(file_of(wrong), frame, among, "outcome")
