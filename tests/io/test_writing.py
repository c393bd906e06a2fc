import datetime
import gzip
import io
from unittest.mock import patch

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from causalda_core import InputError, read_table
from causalda_core.io import xlsx_writing
from causalda_core.io.containers import File
from causalda_core.io.formula_guard import guarded, unguarded
from causalda_core.io.tables import arrow_csv
from causalda_core.io.tables.reading import read_files
from causalda_core.io.writing import csv_bytes, require_table_name, table_bytes, write_table
from causalda_core.settings import Reading

FRAME = pd.DataFrame({"=name": ["=1+1", "émeu", "'@x"], "dose": [0.1 + 0.2, np.nan, -3.5], "count": [3, 4, 5]})
CELLS = st.text("'=+-@ \t\n\r,;\"1.xé", max_size=6)


def sheet_rows(frame):
    return list(openpyxl.load_workbook(io.BytesIO(table_bytes(frame, "a.xlsx"))).active.iter_rows())


@pytest.mark.parametrize(
    ("name", "other_reader"),
    [
        ("a.csv", pd.read_csv),
        ("a", pd.read_csv),
        ("a.TSV", pd.read_table),
        ("a.txt", pd.read_table),
        ("a.tsv.gz", lambda path: pd.read_table(io.BytesIO(gzip.decompress(path.read_bytes())))),
        ("a.xlsx", lambda path: pd.read_excel(path, engine="openpyxl")),
        ("a.parquet", pd.read_parquet),
    ],
)
def test_a_table_has_the_format_of_its_name_and_reads_back(tmp_path, name, other_reader):
    write_table(tmp_path / name, FRAME)
    assert other_reader(tmp_path / name)["count"].tolist() == [3, 4, 5]
    pd.testing.assert_frame_equal(read_table(tmp_path / name).frame, FRAME, check_exact=True)


@pytest.mark.parametrize("name", ["a.xls", "a.json", "a.xlsx.gz", "a.ods"])
def test_a_format_that_cannot_be_written_is_refused_with_the_way_out(name):
    with pytest.raises(InputError, match=r"End the name in \.csv"):
        require_table_name(name)


@given(st.text() | CELLS)
def test_the_guard_is_undone_for_any_text(text):
    assert unguarded(guarded(text)) == text


@pytest.mark.parametrize("text", ["=1+1", " @SUM(A1)", "+cmd|x", "-2+3", "\t=x", "-1\n=2"])
def test_a_formula_is_guarded(text):
    assert guarded(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-1,5", "-1.5e-3", "+7", " -2 ", "-1 234,5", "-5%", "-", "'s-Hertogenbosch", "'-5"])
def test_numbers_and_other_text_need_no_guard(text):
    assert guarded(text) == text


@given(title=CELLS, cells=st.lists(CELLS, min_size=1, max_size=4), name=st.sampled_from(["a.csv", "a.tsv", "a.xlsx"]))
@example("=", ["'=x", " '=x", "a\rb", "= "], "a.csv")
def test_any_text_reads_back_as_it_was_written(title, cells, name):
    frame = pd.DataFrame({"n": range(len(cells) + 1), f"{title}x": [*cells, "word"], "y": 1})
    options = Reading(header=1, delimiter="\t" if name == "a.tsv" else ",")
    found = read_files([File(name, table_bytes(frame, name))], options, as_given=True).given.cells
    assert (found.columns[1], found.iloc[:, 1].tolist()) == (f"{title}x", [*cells, "word"])


def test_the_guard_is_undone_in_a_large_file_too():
    frame = pd.concat([FRAME] * 300, ignore_index=True)
    with patch.object(arrow_csv, "LARGE_BYTES", 0):
        pd.testing.assert_frame_equal(read_table(File("a.csv", csv_bytes(frame))).frame, frame)


def test_in_a_workbook_text_stays_text_unless_it_is_plain_numbers():
    columns = {
        "id": ["1.10", "1.1", "12"],
        "code": ["007", "1E5", "8"],
        "long": ["1234567890123456789", "1", "2"],
        "twins": ["1", "1.0", "2"],
        "risky": ["=1+1", "<r>x</r>", "http://a.example"],
    }
    _, *rows = sheet_rows(pd.DataFrame(columns | {"fever": ["36.8", "NA", "-2"]}))
    assert [[cell.value for cell in column] for column in zip(*rows, strict=True)] == [
        *columns.values(),
        [36.8, "NA", -2],
    ]
    assert rows[0][4].data_type == "s"


def test_a_workbook_keeps_dates_truth_values_and_what_excel_has_no_number_for():
    moment = datetime.datetime(2024, 2, 1, 8, 30)
    frame = pd.DataFrame({"when": [moment], "ill": [True], "far": [np.inf], "id": [2**60], "gap": [pd.NA], "n": [1]})
    assert [cell.value for cell in sheet_rows(frame)[1]] == [moment, True, "inf", str(2**60), None, 1]


@pytest.mark.parametrize(("limit", "words"), [("ROWS", "3 rows"), ("COLUMNS", "3 columns"), ("LETTERS", "characters")])
def test_what_excel_cannot_hold_is_refused(monkeypatch, limit, words):
    monkeypatch.setattr(xlsx_writing, f"MOST_{limit}", 2)
    with pytest.raises(InputError, match=f"{words}, and Excel holds 2"):
        table_bytes(FRAME, "a.xlsx")


def test_parquet_takes_a_column_of_numbers_and_text():
    frame = pd.DataFrame({"id": pd.Series([1, "b", None], dtype=object)})
    assert pd.read_parquet(io.BytesIO(table_bytes(frame, "a.parquet")))["id"].tolist()[:2] == ["1", "b"]
