import pandas as pd
import pytest

from causalda_core import InputError, read_table
from causalda_core.data.role_guessing import guess_roles
from causalda_core.data.roles import Roles, split, with_choice
from causalda_core.datasets.demos import DEMOS
from causalda_core.io.containers import File
from causalda_core.io.tables.reading import Table


def test_a_targets_labels_are_held_out(study, data):
    west = study.frame.hospital == "west"
    assert data.y[west].isna().all() and data.held_out[~west].isna().all()
    assert data.y.fillna(data.held_out).tolist() == study.frame.disease.tolist()
    assert not {"disease", "hospital"} & set(data.X.columns)


def test_the_guess_finds_the_roles_and_ignores_identifiers(study):
    frame = study.frame.assign(id=[f"p{i}" for i in study.frame.index], row=study.frame.index)
    assert guess_roles(Table(frame, [])) == Roles("disease", "hospital", ("west",), ("id", "row"))


def test_without_telling_names_the_guess_uses_blocks_and_gaps(study):
    frame = study.frame.set_axis(list("abcdefghi"), axis=1)
    frame = frame.assign(d=frame.d.mask(frame.a == "south"))
    assert guess_roles(Table(frame, [])) == Roles("d", "a", ("south",))


def test_another_domain_column_brings_its_own_target():
    table = read_table(DEMOS["penguins"].file())
    assert with_choice(table, DEMOS["penguins"].roles, "domain", "year") == Roles("sex", "year", ("2009",), ("island",))


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        (Roles("illness", "hospital"), "label column 'illness' is missing"),
        (Roles("disease", "site"), "domain column 'site' is missing"),
        (Roles("disease", "disease"), "both the label and the domain"),
        (Roles("disease", "hospital", ("east",)), "no domain 'east'"),
        (Roles("disease", "hospital", ("north", "south", "west")), "Every domain is a target"),
        (Roles("disease", "marker"), "different values"),
    ],
)
def test_impossible_roles_are_refused(study, roles, message):
    with pytest.raises(InputError, match=message):
        split(Table(study.frame, []), roles)


def test_a_column_that_a_file_lacks_is_refused_until_it_is_ignored():
    table = read_table([File("old.csv", b"a,b,y\n1,2,0\n3,4,1\n"), File("new.csv", b"a\n5\n")])
    with pytest.raises(InputError, match="'b' is missing from 'new'"):
        split(table, Roles("y", "domain"))
    data = split(table, Roles("y", "domain", ignored=("b",)))
    assert data.targets == ("new",)
    pd.testing.assert_frame_equal(data.X, pd.DataFrame({"a": [1, 3, 5]}))


def test_an_hour_is_no_index_and_a_year_is_no_label():
    table = read_table(DEMOS["penguins"].file())
    roles = guess_roles(Table(table.frame.assign(hour=table.frame.index % 24)[["hour", *table.frame]], []))
    assert (roles.label, roles.domain, roles.ignored) == ("sex", "species", ())
