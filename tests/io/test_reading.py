import gzip
import io
from unittest.mock import patch

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from causalda_core import InputError, read_table
from causalda_core.io import limits
from causalda_core.io.containers import File
from causalda_core.io.tables import arrow_csv, type_inference
from causalda_core.io.tables.text import Text
from causalda_core.settings import Reading
from tests.shapes import zipped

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
        CLEAN.replace("-0.25", "(0.25)").replace("1.5", "１．５"),
        CLEAN.replace("-0.25", "0.25-").replace("cat", "\x1b[31mcat\x1b[0m"),
        "Study of 2024, first wave\n\n" + CLEAN + "Source: the registry\n",
        "Study,,,,\n" + CLEAN + "Total,1.25,12,,\n",
        CLEAN.replace("south,", "site,dose,count,smoker,name\nsouth,"),
        CLEAN.replace("name\n", "name\n,mg,-,,\n"),
        CLEAN.replace("name\n", "name\n,-,-,,\n"),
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


ARFF = """% a comment
@RELATION study
@attribute site {north, south}
@attribute 'dose' numeric
@attribute count integer
@attribute smoker {true,false}
@attribute name string
@data
north, 1.5, 3, true, 'émeu'
south,?,4,false,"cat"
{1 -0.25, 2 5, 4 dog}
"""


def workbook(**sheets):
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="openpyxl") as book:
        for title, frame in sheets.items():
            frame.to_excel(book, sheet_name=title, index=False)
    return buffer.getvalue()


PACKED = {
    "a.arff": ARFF.encode(),
    "a.csv.gz": gzip.compress(CLEAN.encode()),
    "a.zip": zipped({"data/a.csv": CLEAN, "README.txt": "Read me", "__MACOSX/._a.csv": b"\0"}),
    "a.parquet": EXPECTED.astype({"site": "category", "count": "uint8"}).set_axis([7, 3, 5]).to_parquet(),
    "a.xlsx": workbook(one=EXPECTED),
}


@pytest.mark.parametrize("name", PACKED)
def test_other_formats_give_the_same_table(name):
    pd.testing.assert_frame_equal(read(PACKED[name], name).frame, EXPECTED)


@given(st.sampled_from(list(PACKED)), st.floats(0, 0.999), st.binary(max_size=3), st.booleans())
def test_any_mutation_of_a_file_gives_rows_or_an_input_error(name, share, noise, cut):
    content, at = PACKED[name], int(share * len(PACKED[name]))
    try:
        assert len(read(content[:at] + noise + content[at + 2 :] * (not cut), name).frame) > 0
    except InputError as error:
        assert "a." in str(error)


def test_sheets_zipped_files_and_stacked_tables_become_domains():
    stacked = f"Ward A\n{CLEAN}Total,1.25,12,,\n\nWard B,,,,\n{CLEAN}"
    for table, column in (
        (read_table(File("a.xlsx", workbook(**{"Ward A": EXPECTED, "Ward B": EXPECTED})), sheet="*"), "domain"),
        (read(zipped({"Ward A.csv": CLEAN, "Ward B.csv.gz": PACKED["a.csv.gz"]}), "a.zip"), "domain"),
        (read(stacked), "table"),
    ):
        assert table.frame.pop(column).tolist() == ["Ward A"] * 3 + ["Ward B"] * 3
        pd.testing.assert_frame_equal(table.frame, pd.concat([EXPECTED] * 2, ignore_index=True))


def test_of_two_different_tables_the_user_chooses():
    file = File("two.csv", f"{CLEAN}\nCosts\nitem,price,tax,net,year\npens,1,2,3,2020\n".encode())
    with pytest.raises(InputError, match="table on line 1, and another with other columns on line 7"):
        read_table(file)
    pd.testing.assert_frame_equal(read_table(file, header=1).frame, EXPECTED)
    assert read_table(file, header=7).frame.to_numpy().tolist() == [["pens", 1, 2, 3, 2020]]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        (b"a;b\n1,234;2\n", {"decimal": "."}, {"a": [1234], "b": [2]}),
        (b"a:b\n1:2\n", {"delimiter": ":"}, {"a": [1], "b": [2]}),
        (b"10,20\n1,2\n", {"header": 1}, {"10": [1], "20": [2]}),
        (b"u,v\nw,x\n", {"header": 0}, {"column_1": ["u", "w"], "column_2": ["v", "x"]}),
        ("a,b\nπ,1\n".encode("cp1253"), {"encoding": "cp1253"}, {"a": ["π"], "b": [1]}),
        (b"a,b\n-999.0,lost\n1.5,2\n", {"gaps": [-999, "lost"]}, {"a": [np.nan, 1.5], "b": [np.nan, 2]}),
        (b"1,,3\n4,,6\n", {}, {"column_1": [1, 4], "column_3": [3, 6]}),
    ],
)
def test_the_user_can_overrule_the_guess(content, options, expected):
    pd.testing.assert_frame_equal(read_table(File("a.csv", content), **options).frame, pd.DataFrame(expected))


@pytest.mark.parametrize(
    "options", [{"encoding": "zip"}, {"encoding": "ascii"}, {"delimiter": ",,"}, {"decimal": ";"}, {"header": 9}]
)
def test_an_option_that_cannot_work_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        read_table(File("a.csv", CLEAN.encode()), **options)


@pytest.mark.parametrize(
    ("form", "count", "noted"), [("${}.50", 12, True), ("{} kg", 200, True), ("{} mg", 3, False), ("t{}", 12, False)]
)
def test_numbers_with_a_unit_stay_text_and_a_note_says_why(form, count, noted):
    table = read("\n".join(["row,dose", *(f"{row},{form.format(row)}" for row in range(count))]).encode())
    assert table.frame.dose[1] == form.format(1) and any("'dose' as text" in note for note in table.notes) == noted


def test_a_stray_cell_far_from_the_table_is_named_before_memory_is_spent(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD2"], book.active["B900000"] = "a", 1, 2
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="column XFD and row 900,000"):
        read_table(tmp_path / "far.xlsx")


def test_a_stray_control_character_is_named_by_its_line():
    with pytest.raises(InputError, match=r"Line 32 .* control character"):
        read(b"a,b\n" + b"1,x\n" * 30 + b"2,y\0z\n")


ODD_CELLS = [
    "",
    "NA",
    "007",
    "1e3",
    "1.0",
    "+5",
    "-0",
    "nan",
    "inf",
    " 7 ",
    "x",
    "1,5",
    "1.234",
    '"',
    "é",
    "-",
    "true",
    ' "q"',
]


@given(
    odd=st.lists(st.tuples(st.integers(0, 599), st.integers(0, 3), st.sampled_from(ODD_CELLS)), max_size=2),
    extra=st.sampled_from(
        [
            None,
            None,
            [],
            ["a", "b", "c", "d"],
            ["Total", "1", "u", "2\na", *"bcd"],
            ["", "", "", ""],
            ["1"],
            ["\ne", *"fgh"],
            ["Other", "", "", "\ne", *"fgh"],
        ]
    ),
    place=st.sampled_from([100, 250, 400, 585]),
    around=st.sampled_from(["{}", "Title\n\n{}\nSource: us\n\n", "\ufeff{}\n", "{}\x1a"]),
    dialect=st.tuples(
        st.sampled_from([*",;\t ", "   "]),
        st.sampled_from(["\n", "\r\n", " \n  "]),
        st.sampled_from(["utf-8", "utf-16"]),
    ),
)
@example([(0, 0, ' "q"')], None, 100, "{}", (",", "\n", "utf-8"))
@example([(300, 0, ' "q"')], None, 100, "{}", (",", " \n  ", "utf-8"))
@example([], ["Total", "1", "u", "2\na", *"bcd"], 400, "{}", (",", "\n", "utf-8"))
@settings(max_examples=60)
def test_the_quick_way_reads_as_the_slow_way_does(odd, extra, place, around, dialect):
    rows = [[str(row % 17), f"{row / 8}", "uv"[row % 2], f"1.{100 + row}"] for row in range(600)]
    for row, column, cell in odd:
        rows[row][column] = cell
    rows[place:place] = [] if extra is None else [extra]
    text = around.format("\n".join(dialect[0].join(row) for row in [list("abcd"), *rows]))
    found = []
    for large, few in ((0, 100), (10**9, 10**9)):
        with patch.object(arrow_csv, "LARGE_BYTES", large), patch.object(type_inference, "_FEW_ROWS", few):
            try:
                table = read(text.replace("\n", dialect[1]).encode(dialect[2]))
                found.append(
                    (table.frame.astype(object).fillna("gap").to_dict("list"), list(table.frame.dtypes), table.notes)
                )
            except InputError as error:
                found.append(str(error))
    assert found[0] == found[1]


@pytest.mark.parametrize("gap", ["\n", "\n\n", "\r\n\r\n\r\n"])
def test_plain_rows_go_the_quick_way_with_or_without_blank_lines(gap, monkeypatch):
    monkeypatch.setattr(arrow_csv, "LARGE_BYTES", 0)
    text = gap.join(["site,dose", *(f"north,{row / 8}" for row in range(700))])
    found, _ = arrow_csv.read_with_arrow("a.csv", Text(text.encode(), "ASCII"), Reading())
    assert found.cells.dose.tolist() == [row / 8 for row in range(700)]
    assert read(text.replace(",50.0", ",050").encode()).frame.dose[400] == "050"
    for frame in (read(text.encode()).frame, read_table(File("a.csv", text.encode()), gaps="lost").frame):
        frame.loc[0, "dose"] = 2.5  # Arrow's own memory could not be written to
        assert frame.dose[0] == 2.5


@pytest.mark.parametrize("line", ["{},{}\n", "  {:>8} {:>9} \r\n", '"{}" {}\n'])
def test_aligned_columns_and_joined_files_go_the_quick_way(line, monkeypatch):
    monkeypatch.setattr(arrow_csv, "LARGE_BYTES", 0)
    monkeypatch.setattr(arrow_csv, "_SCANNED_BYTES", 1000)
    text = line.format("site", "dose") + "".join(line.format("north", row / 8) for row in range(300))
    found, _ = arrow_csv.read_with_arrow("a.csv", Text(text.encode() * 3, "ASCII"), Reading())
    assert found.cells.dose.tolist() == [row / 8 for row in range(300)] * 3 and "2 repeats" in found.notes[-1]


@pytest.mark.parametrize(("limit", "words"), [("ROWS", "rows"), ("COLUMNS", "columns"), ("CELLS", "cells")])
@pytest.mark.parametrize("name", PACKED)
def test_a_limit_is_named_in_every_format(monkeypatch, name, limit, words):
    monkeypatch.setattr(limits, f"MOST_{limit}", 1)
    with pytest.raises(InputError, match=f"{words}, and the limit is 1"):
        read(PACKED[name], name)


def test_a_gzip_is_refused_by_what_it_unpacks_to(monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read(gzip.compress(bytes(5000)), "a.gz")
