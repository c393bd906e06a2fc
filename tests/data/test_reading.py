import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from causalda_core import InputError, read_table
from causalda_core.data.reading import File

CLEAN = "site,dose,count,smoker,name\nnorth,1.5,3,true,émeu\nsouth,,4,false,cat\nnorth,-0.25,5,true,dog\n"
EXPECTED = pd.DataFrame(
    {
        "site": ["north", "south", "north"],
        "dose": [1.5, np.nan, -0.25],
        "count": [3, 4, 5],
        "smoker": [True, False, True],
        "name": ["émeu", "cat", "dog"],
    }
)


def read(content, name="data.csv"):
    return read_table(File(name, content.encode() if isinstance(content, str) else content))


def stack(**texts):
    return read_table([File(f"{name}.csv", text.encode()) for name, text in texts.items()])


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n") + ",,,,\n",
        CLEAN.replace(",,", ",NA,"),
        CLEAN.replace(",,", ",?,"),
        CLEAN.replace(",,", ",#DIV/0!,"),
        CLEAN.replace("-", "−"),
        "Study of 2024, first wave\n\n" + CLEAN + "Source: the registry\n",
        "Study,,,,\n" + CLEAN + "Total,1.25,12,,\n",
        CLEAN.replace("south,", "site,dose,count,smoker,name\nsouth,"),
        CLEAN.replace("name\n", "name\n,mg,-,,\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("cp1252"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(content):
    pd.testing.assert_frame_equal(read(content).frame, EXPECTED)


def test_a_workbook_gives_its_largest_sheet_or_the_one_asked_for(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"about": ["cover"]}).to_excel(book, sheet_name="Cover", index=False)
        EXPECTED.to_excel(book, sheet_name="Rows", index=False, startrow=2, startcol=1)
    table = read_table(tmp_path / "book.xlsx")
    pd.testing.assert_frame_equal(table.frame, EXPECTED)
    assert table.notes == ["Read the sheet 'Rows', and not 'Cover'."]
    assert read_table(tmp_path / "book.xlsx", sheet="Cover").frame["about"].tolist() == ["cover"]
    with pytest.raises(InputError, match="no sheet 'Typo'"):
        read_table(tmp_path / "book.xlsx", sheet="Typo")


def test_an_upload_that_was_read_before_is_read_whole():
    upload = io.BytesIO(CLEAN.encode())
    upload.read()
    pd.testing.assert_frame_equal(read_table(upload).frame, EXPECTED)


def test_a_file_without_a_header_keeps_its_first_row():
    table = read("63,1,?,ill\n67,0,2.5,well\n41,1,0.5,ill\n")
    assert table.frame["column_1"].tolist() == [63, 67, 41]
    assert "Found no header, so the columns are numbered." in table.notes


def test_numbers_can_be_column_names():
    assert read("site,2019,2020\na,1,2\na,3,4\nb,5,6\nb,7,8\n").frame.columns.tolist() == ["site", "2019", "2020"]


def test_codes_words_and_thousands_keep_their_meaning():
    frame = read('id,drug,price,share\n007,none,"1,234",0.5\n010,aspirin,"12,000",0.25\n').frame
    assert frame.iloc[0].tolist() == ["007", "none", 1234, 0.5]
    assert read("a;b\n1.234;0,5\n12.000;0,25\n").frame["a"].tolist() == [1234, 12000]
    assert read("a;b\n1.234;0.5\n12.000;0.25\n").frame["a"].tolist() == [1.234, 12.0]


def test_a_repeated_name_is_numbered_with_a_note():
    table = read("a,a\n1,2\n")
    assert table.frame.to_dict("list") == {"a": [1], "a_2": [2]}
    assert "now 'a_2'" in table.notes[-1]


def test_files_are_matched_by_name_and_named_by_their_stems():
    table = stack(north="a,B,y\n1,2,true\n", south="b,a\n4,3\n")
    assert table.frame[["a", "B", "domain"]].values.tolist() == [[1, 2, "north"], [3, 4, "south"]]
    assert table.frame["y"].tolist() == [True, pd.NA]
    assert table.absent == {"y": ["south"]}


def test_files_that_disagree_on_a_kind_give_text():
    assert stack(a="grade,x\n1,0\n2,0\n", b="grade,x\n2,0\n3b,0\n").frame["grade"].tolist() == ["1", "2", "2", "3b"]


def test_the_users_own_domain_column_is_kept():
    table = stack(a="domain,x\nu,1\n", b="domain,x\nv,2\n")
    assert table.frame.to_dict("list") == {"domain": ["u", "v"], "x": [1, 2], "file": ["a", "b"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n\n,,\n", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "Line 3 .* 2 cells"),
        ("a,b\n1,2\n\n3,4,5\n6,7\n", "Line 4 .* 3 cells"),
        ("a,b\n1,2,3\n4,5,6\n", "Line 2 .* 3 cells"),
        ('a,b\n1,"2\n3,4\n5,6\n', "quotation mark near line 2"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "not a table"),
        (b"PK\x03\x04 cut short", "workbook"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_cause(content, message):
    with pytest.raises(InputError, match=message) as error:
        read(content, "mine.csv")
    assert "mine.csv" in str(error.value)


def test_files_with_nothing_in_common_and_missing_files_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"'b\.csv' has other columns"):
        stack(a="x,y\n1,2\n", b="u,v\n1,2\n")
    with pytest.raises(InputError, match="no file"):
        read_table(tmp_path / "absent.csv")


@given(
    rows=st.lists(
        st.tuples(st.floats(-1e12, 1e12), st.integers(-(10**9), 10**9), st.text('xyé,;"\t 1', max_size=5)),
        min_size=1,
        max_size=8,
    ),
    delimiter=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_table_reads_back_equal(rows, delimiter, encoding):
    frame = pd.DataFrame([(a, b, f"w{c}w") for a, b, c in rows], columns=["real", "whole", "word"])
    pd.testing.assert_frame_equal(read(frame.to_csv(index=False, sep=delimiter).encode(encoding)).frame, frame)


@given(st.binary(max_size=40) | st.text(',;"\n\r a1.#', max_size=40).map(str.encode))
def test_any_bytes_give_rows_or_an_input_error(content):
    try:
        rows = len(read(content).frame)
    except InputError as error:
        assert "data.csv" in str(error)
    else:
        assert rows > 0
