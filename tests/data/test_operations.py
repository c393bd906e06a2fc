import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causalda_core import InputError
from causalda_core.data.roles import Roles, merging_notes, split
from causalda_core.data.transforms import operations
from causalda_core.io.tables.reading import Table


@pytest.mark.parametrize(
    ("dates", "day_first"),
    [
        (["2023-12-03", "2024-04-25"], None),
        (["2023-12-03", "2024-04-25"], True),
        (["03/12/2023", "25/04/2024"], None),
        ([45263, 45407.5], None),
        (["12/03/23", "4/25/24"], None),
        (["3.12.2023 14:05", "1.4.2024 09:00"], True),
        (["3 Dec 2023", "April 25, 2024"], None),
        (["2023-12-01T00:10:00+09:00", "2024-04-30T23:50:00-05:00"], None),
    ],
)
def test_dates_give_the_same_parts_however_they_are_written(dates, day_first):
    values = pd.Series([*dates, None], name="when")
    found = [operations.date_part(values, part, day_first).fillna("?").tolist() for part in operations.DATE_PARTS]
    assert found == [
        ["2023", "2024", "?"],
        ["Dec-Feb", "Mar-May", "?"],
        ["12", "04", "?"],
        ["2023Q4", "2024Q2", "?"],
        ["2023-12", "2024-04", "?"],
    ]


@pytest.mark.parametrize(
    ("dates", "day_first", "words"),
    [
        (["03/04/2024"], None, "day or the month first"),
        (["25/04/2024", "04/25/2024"], None, "Check the order"),
        (["04/25/2024"], True, "Check the order"),
        (["2024-01-01", "soon"], None, "'soon', which is no date"),
        (["March"], None, "no date"),
    ],
)
def test_a_date_that_is_unclear_is_not_guessed(dates, day_first, words):
    with pytest.raises(InputError, match=words):
        operations.date_part(pd.Series(dates, name="when"), "month", day_first)


def test_steps_make_columns_and_say_what_they_did():
    table = Table(pd.DataFrame({"age": [18, 19, -999, 70], "ward": list("abca")}), [])
    made = operations.applied(
        table,
        [
            {"do": "gaps", "column": "age", "value": -999},
            {"do": "ranges", "column": "age", "cuts": operations.cuts_in("65, 18"), "name": "band"},
            {"do": "group", "column": "ward", "groups": {"a": "east", "c": "east"}, "name": "wing"},
            {"do": "drop", "column": "band", "values": []},
        ],
    )
    assert made.frame.band.tolist() == ["up to 18", "over 18, up to 65", "over 65"]
    assert made.frame.wing.tolist() == ["east", "b", "east"] and table.frame.age[2] == -999
    assert made.notes[::3] == ["Read -999 in 'age' as a gap, 1 time.", "Left out 1 row whose 'band' is missing."]


@given(st.lists(st.integers(-9, 9), min_size=1), st.lists(st.integers(-9, 9), min_size=1))
def test_two_numbers_share_a_range_unless_a_cut_parts_them(numbers, cuts):
    names = operations.ranges(pd.Series(numbers), cuts)
    low, high = sorted([numbers[0], numbers[-1]])
    assert (names.iloc[0] == names.iloc[-1]) == (not any(low <= cut < high for cut in cuts))


def test_labels_and_domains_that_differ_in_case_or_spaces_are_merged_unless_refused():
    frame = pd.DataFrame({"x": range(5), "y": ["ill", "Ill", "ill", "well", "well"]})
    table = Table(frame.assign(site=["St Ann", "St Ann", "st  ann", "Kew", "Kew"]), [])
    data = split(table, Roles("y", "site"))
    assert set(data.y) == {"ill", "well"} and set(data.domain) == {"St Ann", "Kew"}
    assert "'Ill' counts as 'ill'" in merging_notes(table.frame, Roles("y", "site"))[0]
    assert split(table, Roles("y", "site", merge=False)).y.nunique() == 3


def test_groups_take_new_rows_whatever_their_case_but_an_old_step_stays_exact():
    values = pd.Series(["AA", "Aa", " north", "SOUTH", "isle"])
    groups = {"AA": "one", "North": "one"}
    assert operations.grouped(values, groups, ["Aa", "South"]).tolist() == ["one", "Aa", "one", "South", "isle"]
    assert operations.grouped(values, groups).tolist() == ["one", *values[1:]]
