import numpy as np
import pandas as pd
import pytest

from causalda_core.data.audit.checks import audit
from causalda_core.data.audit.gap_codes import gap_codes
from causalda_core.data.roles import Roles, split
from causalda_core.data.transforms.stray_cells import stray_spellings
from causalda_core.io.containers import File
from causalda_core.io.tables.reading import Table
from causalda_core.io.writing import csv_bytes
from causalda_core.workspace.store import history, project_files
from causalda_core.workspace.store.project import Project
from causalda_core.workspace.store.project_files import add_files
from causalda_core.workspace.views import data_overview
from tests.projects import set_operations

ROLES = Roles("disease", "hospital", ("west",))
EVERY_TENTH = np.arange(750) % 10 == 0
RARELY = np.arange(750) % 150 == 3
FAULTS = {
    "leak by category": lambda f: f.assign(ward=f.disease.map({"ill": "red", "healthy": "green"}).fillna("green")),
    "leak by range": lambda f: f.assign(days=(f.disease == "ill") * 200 + f.age),
    "code -999": lambda f: f.assign(fever=f.fever.mask(EVERY_TENTH, -999)),
    "code -333 in two columns": lambda f: f.assign(fever=f.fever.mask(EVERY_TENTH, -333), age=f.age.mask(RARELY, -333)),
    "wild cell": lambda f: f.assign(fever=f.fever.mask(f.index == 7, 3712.5)),
    "text among numbers": lambda f: f.assign(fever=f.fever.astype(str).mask(RARELY, "<35")),
    "spelling of a class": lambda f: f.assign(disease=f.disease.mask(RARELY, "il").mask(f.index == 1, "ill.")),
    "spelling of a domain": lambda f: f.assign(hospital=f.hospital.mask(f.index == 1, "nroth")),
    "code 0 for a site": lambda f: f.assign(fever=f.fever.mask(f.hospital == "south", 0)),
    "identifier": lambda f: f.assign(patient_id=np.random.default_rng(0).permutation(750) * 7),
    "identifier, a date": lambda f: f.assign(seen=np.where(EVERY_TENTH, "2024-01-02", "2024-03-04")),
    "constant": lambda f: f.assign(unit="mg"),
    "copy": lambda f: f.assign(years=f.age),
    "gaps": lambda f: f.assign(fever=f.fever.mask(f.hospital == "west")),
    "category": lambda f: f.assign(kit=np.where(EVERY_TENTH & (f.hospital != "west"), "old", "new")),
    "repeat": lambda f: pd.concat([f, f[:3].assign(hospital="west")]),
    "tiny": lambda f: pd.concat([f[4:], f[:4].assign(hospital="isle")]),
    "class, which the domain gives away": lambda f: pd.concat(
        [f, f[:30].assign(hospital="isle", disease="ill", age=f.age[:30] + 0.5)]
    ),
    "class": lambda f: f.assign(disease=f.disease.mask(EVERY_TENTH & (f.hospital == "north"), "other")),
}


def test_a_clean_table_has_no_finding_and_held_out_labels_are_not_read(study):
    frame = study.frame.assign(disease=study.frame.disease.mask(study.frame.hospital == "west", "ill"))
    assert audit(split(Table(frame, []), ROLES)) == []


@pytest.mark.parametrize("fault", FAULTS)
def test_each_planted_fault_is_found_alone_and_its_remedy_mends_it(study, fault):
    project = Project.create([File("a.csv", csv_bytes(FAULTS[fault](study.frame)))])
    history.change_roles(project, lambda _: ROLES)
    (finding,) = data_overview.overview(project).findings
    assert fault.startswith(finding.kind)
    data_overview.mend(project, finding)
    left = [found.kind for found in data_overview.overview(project).findings]
    assert left == ["gaps"] * (fault == "code 0 for a site") and len(project.data().X) > 700


def test_a_label_that_is_a_sum_of_columns_is_a_leak(study):
    frame = study.frame.assign(total=study.frame.age + 10 * study.frame.fever)
    (finding,) = audit(split(Table(frame, []), Roles("total", "hospital")))
    assert set(finding.ignore) == {"age", "fever"}


def test_made_columns_take_their_role_outlast_new_files_and_can_be_undone(study):
    files = [
        File(f"{name}.csv", csv_bytes(rows.drop(columns="hospital"))) for name, rows in study.frame.groupby("hospital")
    ]
    project = Project.create(files[:2])
    before = project.manifest().table
    data_overview.make_column(project, {"do": "ranges", "column": "fever", "cuts": [37.5], "name": "hot"}, "label")
    add_files(project, files[2:])
    data = project.data()
    assert "fever" not in data.X and data.all_labels.eq("over 37.5").sum() == (study.frame.fever > 37.5).sum()
    set_operations(project, [])
    assert "hot" not in project.table().frame and project.manifest().roles.label is None
    project_files.replace_all(project, files[:2])
    assert project.manifest().table == before


def project_of(frame, roles=None):
    project = Project.create([File("a.csv", csv_bytes(frame))])
    history.change_roles(project, lambda guessed: roles or guessed)
    return project


def found(project, kind):
    return [finding for finding in data_overview.overview(project).findings if finding.kind == kind]


RNG = np.random.default_rng(0)
FEVER, AGE, COST = RNG.normal(37, 1, 600).round(1), RNG.integers(18, 80, 600), RNG.lognormal(3, 1.5, 600).round()


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (FEVER, [-333]),
        (FEVER, [99.9]),
        (FEVER, [0]),
        (FEVER, [123.4]),
        (FEVER, [-4242, 7777]),
        (FEVER, [997, 998, 999]),
        (AGE, [99]),
        (AGE, [-9, -1]),
        (COST, [-1]),
        (COST, [99999]),
        (AGE % 4, [9]),
        (AGE % 2, [-77]),
        (np.where(AGE > 40, COST, 0), []),
        (np.where(AGE > 40, AGE, 0), []),
        (np.minimum(COST, 99), []),
        (np.maximum(FEVER, 36), []),
        (np.round(AGE / 3 - 7), []),
        (10.0 ** (AGE % 4), []),
        (np.array([0, 1, 2, 5, 20])[AGE % 5], []),
    ],
)
def test_gap_codes_are_known_by_their_look_and_real_heaps_are_not(values, codes):
    values = values.astype(float)
    for start, code in enumerate(codes):
        values[start::40] = code
    assert gap_codes(values, np.arange(600) // 300) == codes


def test_a_cap_on_a_long_tail_that_goes_with_the_label_is_no_code():
    values, domain = np.where(np.arange(600) % 40 == 0, 9999, np.minimum(COST, 2500)), np.zeros(600, int)
    values[1] = 2500
    assert gap_codes(values, domain, (values > 100).astype(float)) == []
    assert gap_codes(values, domain, (AGE > 50).astype(float)) == [9999]


@pytest.mark.parametrize(
    ("usual", "rare", "is_stray"),
    [
        *[("ill", rare, True) for rare in ("Ill", "ill ", "il", "ill.", "iill", "lil")],
        ("not ill", "not_ill", True),
        *[(*pair, False) for pair in [("type A", "type B"), ("stage II", "stage III"), ("A+", "A-"), ("G1", "G2")]],
        *[(*pair, False) for pair in [("male", "female"), ("<=50K", ">50K"), ("able", "unable"), ("1.5", "15")]],
    ],
)
def test_a_slip_in_spelling_is_told_from_another_class(usual, rare, is_stray):
    values = pd.Series([usual] * 100 + ["other"] * 100 + [rare] * 3)
    assert stray_spellings(values) == ({rare: usual} if is_stray else {})


@pytest.mark.parametrize("decimal", [".", ","])
def test_a_column_that_was_set_aside_for_a_stray_cell_becomes_a_feature_again(study, decimal):
    cells = study.frame.marker.astype(str).str.replace(".", decimal)
    project = project_of(study.frame.assign(marker=cells.mask(cells.index == 4, "<100").mask(cells.index == 9, "lost")))
    (finding,) = found(project, "text")
    assert "'<100' and 'lost' in 2 cells, first in row 5" in finding.text and "marker" not in project.data().X
    data_overview.mend(project, finding)
    expected = study.frame.marker.mask(cells.index == 4, 100).mask(cells.index == 9)
    np.testing.assert_allclose(project.data().X.marker, expected)


def test_a_code_or_a_wild_value_in_a_numeric_label_is_mended_behind_its_classes_too(study):
    fever = study.frame.fever.mask(EVERY_TENTH, 7777).mask(study.frame.index == 1, -3712.5)
    project = project_of(study.frame.assign(fever=fever), Roles("fever", "hospital", ("west",)))
    assert "The label 'fever' has 1 wild value: -3712.5" in found(project, "wild")[0].text
    data_overview.make_column(project, {"do": "ranges", "column": "fever", "cuts": [37.5], "name": "hot"}, "label")
    for kind in ("code", "wild"):
        data_overview.mend(project, found(project, kind)[0])
    assert project.data().all_labels.isna().sum() == EVERY_TENTH.sum() + 1


def test_a_wild_value_stays_in_a_domain_where_it_is_usual(study):
    age = study.frame.age.round() + 5000 * (study.frame.hospital == "south")
    project = project_of(study.frame.assign(age=age.mask(age.index == 0, age[300])), ROLES)
    data_overview.mend(project, found(project, "wild")[0])
    assert project.data().X.age.isna().tolist() == [True] + [False] * 749


def test_a_leak_is_remembered_when_the_label_is_cut_and_then_grouped(study):
    frame = study.frame.assign(total=study.frame.age + 10 * study.frame.fever)
    project = project_of(frame, Roles("total", "hospital", ("west",)))
    for step in (
        {"do": "ranges", "column": "total", "cuts": [420, 430], "name": "band"},
        {"do": "group", "column": "band", "groups": {"up to 420": "ends", "over 430": "ends"}, "name": "far"},
    ):
        data_overview.make_column(project, step, "label")
        (finding,) = found(project, "leak")
        assert set(finding.ignore) == {"age", "fever"} and f"'total', and so the label '{step['name']}'" in finding.text


def test_a_leak_is_found_behind_classes_that_came_with_the_file(study):
    frame = study.frame.assign(total=study.frame.age + 10 * study.frame.fever)
    project = project_of(frame.assign(high=frame.total > 425), Roles("high", "hospital", ("west",), ("total",)))
    assert set(found(project, "leak")[0].ignore) == {"age", "fever"}


def with_a_class_that_south_lacks(frame):
    return frame.assign(disease=frame.disease.mask(EVERY_TENTH & (frame.hospital != "south"), "other"))


def test_held_out_labels_change_no_finding_no_row_and_nothing_that_is_shown(study):
    frame, outcomes = with_a_class_that_south_lacks(study.frame), []
    west = frame.hospital == "west"
    for labels in (frame.disease[west], RNG.permutation(frame.disease[west]), RNG.choice(["other", "il"], 250)):
        changed = frame.copy()
        changed.loc[west, "disease"] = labels
        project, texts = project_of(changed, ROLES), []
        while findings := data_overview.overview(project).findings:
            texts += [finding.text for finding in findings]
            data_overview.mend(project, findings[0])
        seen = data_overview.overview(project)
        shown = seen.shown, seen.columns, seen.visible("disease", as_label=False), project.data().X
        outcomes.append([texts, project.table().notes, *(part.to_csv() for part in shown)])
        assert (project.data().domain == "west").sum() == 250 and "other" not in set(project.data().y.dropna())
    assert outcomes[0] == outcomes[1] == outcomes[2]


def test_a_class_that_is_left_out_stays_in_whichever_domain_is_the_target(study):
    frame = with_a_class_that_south_lacks(study.frame)
    project = project_of(frame, ROLES)
    data_overview.mend(project, found(project, "class")[0])

    def where_kept():
        data = project.data()
        return set(data.domain[data.all_labels == "other"])

    data_overview.choose(project, "targets", ["north"])
    assert where_kept() == {"north"}
    add_files(project, [File("east.csv", csv_bytes(frame[500:].drop(columns="hospital")))])
    data_overview.choose(project, "targets", ["east"])
    assert where_kept() == {"east"}
    data_overview.make_column(project, {"do": "ranges", "column": "age", "cuts": [55], "name": "band"}, "domain")
    assert where_kept() == set(project.data().targets)


def test_an_old_step_that_left_a_class_out_gives_the_same_rows_until_the_target_changes(study):
    project = project_of(with_a_class_that_south_lacks(study.frame), ROLES)
    set_operations(project, [{"do": "drop", "column": "disease", "values": ["other"]}])
    data_overview.choose(project, "ignored", ["age"])
    assert len(project.data().X) == 700
    data_overview.choose(project, "targets", ["north"])
    assert (project.data().domain == "north").sum() == 250


def test_repeated_rows_are_not_matched_by_a_column_that_has_become_the_label(study):
    frame = pd.concat([study.frame, study.frame[:6].assign(hospital="west")], ignore_index=True)
    kept = []
    for fever in (frame.fever, frame.fever.mask(frame.index > 752, 36.0)):
        project = project_of(frame.assign(fever=fever), ROLES)
        data_overview.mend(project, found(project, "repeat")[0])
        data_overview.choose(project, "label", "fever")
        kept.append(project.data().X)
    pd.testing.assert_frame_equal(*kept)


@pytest.mark.parametrize("row", [0, 749])
def test_a_stray_cell_in_a_numeric_label_is_the_only_finding_even_if_it_is_held_out(study, row):
    marker = study.frame.marker.astype(str).mask(study.frame.index == row, "<0.1")
    project = project_of(study.frame.assign(marker=marker), Roles("marker", "hospital", ("west",)))
    (finding,) = data_overview.overview(project).findings
    assert ("'<0.1'" in finding.text) == (row == 0)
    data_overview.mend(project, finding)
    assert project.data().task == "regression"
