import numpy as np
import pandas as pd
import pytest

from causalda_core.analysis.audit import audit
from causalda_core.data.reading import File, Table
from causalda_core.data.roles import Roles, split
from causalda_core.data.writing import csv_bytes
from causalda_core.workspace import preparing
from causalda_core.workspace.project import Project
from causalda_core.workspace.project_files import add_files

ROLES = Roles("disease", "hospital", ("west",))
EVERY_TENTH = np.arange(750) % 10 == 0
FAULTS = {
    "leak by category": lambda f: f.assign(ward=f.disease.map({"ill": "red", "healthy": "green"}).fillna("green")),
    "leak by range": lambda f: f.assign(days=(f.disease == "ill") * 200 + f.age),
    "code -999": lambda f: f.assign(fever=f.fever.mask(EVERY_TENTH, -999)),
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
    project.change_roles(lambda _: ROLES)
    (finding,) = preparing.overview(project).findings
    assert fault.startswith(finding.kind)
    preparing.mend(project, finding)
    left = [found.kind for found in preparing.overview(project).findings]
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
    preparing.make_column(project, {"do": "ranges", "column": "fever", "cuts": [37.5], "name": "hot"}, "label")
    add_files(project, files[2:])
    data = project.data()
    assert "fever" not in data.X and data.all_labels.eq("over 37.5").sum() == (study.frame.fever > 37.5).sum()
    project.set_steps([])
    assert "hot" not in project.table().frame and project.manifest().roles.label is None
    project.set_uploads(files[:2])
    assert project.manifest().table == before
