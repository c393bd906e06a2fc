"""Names match however they are spelt, rows pair by their index, and a placeholder is no class."""

import numpy as np
import pandas as pd
import pytest

from causalda_core.data.dataset import prepare
from causalda_core.data.roles import Roles, split
from causalda_core.data.source_data import prepare_sources
from causalda_core.errors import InputError
from causalda_core.io.tables.reading import Table
from causalda_core.names import positions_in
from tests.clinic import FEATURES, clinic


def test_an_exact_name_comes_first_and_an_ambiguous_one_matches_nothing():
    known = ["AA", "Aa", "New York", 1, "07", "é"]
    asked = ["Aa", "aa", " new york", "1", 1.0, 7, "E\u0301", "Boston"]
    assert positions_in(known, asked).tolist() == [1, -1, 2, 3, 3, 4, 5, -1]


def test_spellings_of_a_category_class_or_domain_are_one_and_are_named():
    table = clinic(30)
    messy = table.copy()
    for name in ("cough", "state", "site"):
        messy.loc[::7, name] = messy[name][::7].str.upper() + " "
    clean, data = (prepare(rows[FEATURES], rows.state, rows.site) for rows in (table, messy))
    np.testing.assert_array_equal(data.values, clean.values)
    assert data.encoder == clean.encoder and data.domains == clean.domains and len(data.notes) == 3


def test_case_is_kept_where_it_is_all_that_differs_or_the_categories_are_declared():
    X = pd.DataFrame({"gene": ["AA", "Aa", "aa"] * 9, "dose": pd.Categorical(["mg", "Mg", "g"] * 9)})
    assert [column.size for column in prepare(X, None, None).encoder.columns] == [3, 3]
    frame = clinic(30).assign(cough=["yes", "Yes", "no"] * 30, site=["a", "A", "b"] * 30)
    for merge, count in ((True, 2), (False, 3)):
        data = split(Table(frame, []), Roles("state", "site", ("b",), merge=merge))
        prepared = prepare(data.X, data.y, data.domain)
        assert prepared.encoder.columns[2].size == len(prepared.domains) == count


def test_held_out_labels_do_not_decide_how_a_class_is_spelt():
    table = clinic(30).query("site != 'Brook'").assign(state=["ill", "well", "well"] * 10 + ["ILL"] * 29 + ["well"])
    data = split(Table(table, []), Roles("state", "site", ("Dunmore",)))
    assert set(data.y.dropna()) == set(data.held_out.dropna()) == {"ill", "well"}


def test_numbers_stored_as_text_at_one_site_are_the_same_numbers():
    table = clinic(60).assign(grade=[1, 2, 3] * 60)[["pulse", "grade"]]
    mixed = pd.concat([table[:90].astype(object), table[90:].astype(str).astype(object)])
    columns = prepare(mixed, None, None).encoder.columns
    assert columns[0].centre == pytest.approx(table.pulse.mean()) and columns[1].size == 3


def test_two_levels_of_column_names_become_one():
    X = clinic(10)[["fever", "pulse"]].set_axis(pd.MultiIndex.from_tuples([("body", "fever"), ("pulse", "")]), axis=1)
    assert prepare(X, None, None).features == ["body fever", "pulse"]


def test_rows_pair_by_a_telling_index_and_are_refused_where_it_may_mean_position():
    table = clinic(30)
    named = table.set_axis([f"p{number}" for number in range(90)])
    expected = prepare(table[FEATURES], table.state, table.site).values
    paired = prepare(named[FEATURES].sort_values("pulse"), named.state, named.site.iloc[::-1])
    np.testing.assert_array_equal(paired.values, expected)
    shuffled = table.sort_values("pulse")
    for X, y, domain in (
        (shuffled[FEATURES], table.state, None),
        (table[FEATURES], shuffled.state, None),
        (table[FEATURES], table.state, shuffled[["site"]]),
        (table[FEATURES][30:], table.state[30:].reset_index(drop=True), None),
        (table[FEATURES].to_numpy(), shuffled.state, table.site),
    ):
        with pytest.raises(InputError, match=r"index|order"):
            prepare(X, y, domain)


@pytest.mark.parametrize(
    ("labels", "mark"), [([0, 1], -1), ([0, 1], -999), (["ill", "well"], "unknown"), (np.arange(30) + 0.5, 0.0)]
)
def test_a_placeholder_for_a_whole_domain_marks_a_target(labels, mark):
    table = clinic(30).assign(state=[*np.resize(labels, 60), *[mark] * 30])
    data = prepare(table[FEATURES], table.state, table.site)
    assert [name for name, target in zip(data.domains, data.is_target, strict=True) if target] == ["Dunmore"]
    assert mark not in (data.encoder.columns[-1].categories or ()) and "means unlabelled" in data.notes[0]
    assert prepare_sources(table[FEATURES], table.state, table.site, "auto").unlabelled == 30
    parts = split(Table(table, []), Roles("state", "site"))
    assert parts.targets == ("Dunmore",) and parts.held_out.isna().all()


def test_minus_one_is_a_class_where_other_domains_have_it_and_is_refused_where_it_may_be_either():
    table = clinic(30)
    data = prepare(table[FEATURES], [-1, 1] * 30 + [-1] * 30, table.site)
    assert data.encoder.columns[-1].categories == (-1, 1)
    with pytest.raises(InputError, match="-1 in most rows"):
        prepare(table[FEATURES], [0, 1] * 32 + [-1] * 26, table.site)
