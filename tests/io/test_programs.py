"""The files of statistics programs and survey tools give the table of their CSV. `programs/make.R` wrote them."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from causalda_core import InputError, read_table
from causalda_core.io.containers import File
from causalda_core.io.tables.reading import read_files
from causalda_core.io.writing import table_bytes
from causalda_core.settings import Reading
from causalda_core.workspace.store.project import Project
from tests.shapes import zipped

FOLDER = Path(__file__).parent / "programs"
CLEAN = read_table(FOLDER / "trial.csv").frame
WHOLE = ["trial.sav", "trial.zsav", "trial.dta", "trial.xpt", "trial.rds", "tibble.rds", "haven.rds", "trial.RData"]


def file(name):
    return File(name, (FOLDER / name).read_bytes())


@pytest.mark.parametrize("name", WHOLE)
def test_a_programs_file_gives_the_table_of_its_csv(name):
    assert_frame_equal(read_table(FOLDER / name).frame, CLEAN)
    assert_frame_equal(read_table(File("unnamed", file(name).content)).frame, CLEAN)
    assert read_files([file(name)], Reading(), as_given=True).given.cells.id.tolist() == ["007", "012", "113", "245"]


def test_sas_takes_its_value_labels_from_a_catalogue_beside_it():
    both = [file("trial.sas7bdat"), file("formats.sas7bcat")]
    assert_frame_equal(Project.create(both).table().frame, CLEAN)
    assert_frame_equal(read_table(File("both.zip", zipped({f.name: f.content for f in both}))).frame, CLEAN)
    alone = read_table(both[0])
    assert alone.frame.smoker.fillna(-1).tolist() == [0, 1, -1, 0] and ".sas7bcat" in " ".join(alone.notes)


def test_a_scale_with_labels_for_its_ends_stays_numbers_and_the_note_names_them():
    assert "1 is 'none', 7 is 'worst'" in " ".join(read_table(FOLDER / "trial.sav").notes)


def test_old_stata_keeps_the_digits_of_its_short_floats_and_two_codes_with_one_label():
    buffer = io.BytesIO()
    frame = pd.DataFrame({"dose": np.float32([0.1, 2.7]), "arm": [1, 2]})
    frame.to_stata(buffer, write_index=False, version=114, value_labels={"arm": {1: "drug", 2: "drug"}})
    found = read_table(File("old.dta", buffer.getvalue())).frame
    assert found.to_dict("list") == {"dose": [0.1, 2.7], "arm": ["drug (1)", "drug (2)"]}


def test_r_keeps_its_row_names_time_zone_and_gaps():
    text = "column_1,when,ill,note,scaled\nfirst,2024-01-31 23:30:00,TRUE,,-1\nsecond,,,x,1\n"
    assert_frame_equal(read_table(FOLDER / "others.rds").frame, read_table(io.StringIO(text)).frame)


@pytest.mark.parametrize(
    ("name", "message"),
    [("two.RData", "'plain' and 'others'"), ("list.rds", "no data frame"), ("formats.sas7bcat", "only SAS's value")],
)
def test_a_file_without_one_table_is_refused_with_the_way_out(name, message):
    with pytest.raises(InputError, match=message):
        read_table(FOLDER / name)


@pytest.mark.parametrize("name", [*WHOLE, "trial.sas7bdat"])
def test_a_file_that_is_cut_short_is_named(name):
    content = file(name).content
    with pytest.raises(InputError, match=name):
        read_table(File(name, content[: len(content) // 2]))


def saved(rows, suffix):
    if suffix == "xlsx":
        return File("survey.xlsx", table_bytes(pd.DataFrame(rows[1:], columns=rows[0]), "survey.xlsx"))
    text = io.StringIO()
    csv.writer(text, delimiter="\t" if suffix == "tsv" else ",").writerows(rows)
    return File(f"survey.{suffix}", text.getvalue().encode("utf-16" if suffix == "tsv" else "utf-8"))


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
@pytest.mark.parametrize("count", [3, 3000])
@pytest.mark.parametrize(
    "extra",
    [
        [
            ["Response ID", "How old are you?\nIn years", "Agree"],
            [f'{{"ImportId":"QID{i}"}}' for i in range(3)],
        ],
        [["Response ID", "How old are you?", "Do you agree?"]],
        [["Response ID", "Age at the visit", "Consent"], ["", "years", ""]],
    ],
    ids=["Qualtrics", "questions", "labels and units"],
)
def test_the_descriptions_under_a_surveys_header_are_no_cases(extra, count, suffix):
    header = ["ResponseId", "Q1", "Q2"]
    rows = [[f"R_{i}", str(20 + i % 50), ["Agree", "Disagree"][i % 2]] for i in range(count)]
    table = read_files([saved([header, *extra, *rows], suffix)], Reading(), as_given=True)
    assert_frame_equal(table.frame, read_table(saved([header, *rows], "csv")).frame)
    assert table.given.cells.iloc[table.given.rows, 0].tolist() == [row[0] for row in rows]


@pytest.mark.parametrize("count", [3, 3000])
def test_surveymonkeys_questions_and_items_name_the_columns_together(count):
    header = [["Respondent ID", "Age?", "Which pets?", ""], ["", "Open-Ended Response", "Cat", "Dog"]]
    rows = [[str(1000 + i), str(20 + i % 50), "Cat" * (i % 2), "Dog"] for i in range(count)]
    names = ["Respondent ID", "Age?", "Which pets? - Cat", "Which pets? - Dog"]
    assert_frame_equal(read_table(saved([*header, *rows], "csv")).frame, read_table(saved([names, *rows], "csv")).frame)


def test_blank_lines_within_a_qualtrics_header_change_nothing():
    rows = [["id", "Q1"], [], ["Response ID", "Age?"], [], ['{"ImportId":"_recordId"}', '{"ImportId":"QID1"}'], []]
    assert read_table(saved([*rows, ["a", "31"], [], ["b", "45"]], "csv")).frame.Q1.tolist() == [31, 45]


@pytest.mark.parametrize("first", [["", "late", "3"], ["p0", "Response", "3"]])
def test_a_first_case_that_resembles_a_second_header_stays_a_case(first):
    rows = [["id", "", "dose"], first, ["p1", "Progression", "4"], ["p2", "Stable", "5"]]
    assert read_table(saved(rows, "csv")).frame.dose.tolist() == [3, 4, 5]
