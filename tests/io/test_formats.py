"""What workbooks, ARFF and R's files say beyond their cells, and rows that look like totals."""

import io
from pathlib import Path
from unittest.mock import patch

import openpyxl
import pytest

from causalda_core import InputError, read_images, read_table
from causalda_core.io.containers import File, is_project_export
from causalda_core.io.tables import arrow_csv
from causalda_core.io.tables.text import Text
from causalda_core.settings import Reading
from tests.shapes import zipped

STORED = Path(__file__).parents[1] / "stored"


def read(content, **options):
    return read_table(File("a", content.encode() if isinstance(content, str) else content), **options)


def columns(content, **options):
    frame = read(content, **options).frame
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


def workbook(rows, merged=(), **other_sheets):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for title, state in other_sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = state
        for row in [["code", "value"], *([n, n] for n in range(30))]:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_merged_cells_hold_for_all_that_they_cover_but_titles_stay_titles():
    rows = [
        ["Study"],
        [],
        ["site", "left", "right"],
        ["North", 1, 2],
        [None, 3],
        ["South", 5, 6],
        [None, 7, 8],
        ["By us"],
    ]
    shifted = [[None, *row] for row in rows]
    found = columns(workbook(shifted, ["B1:D2", "B4:B5", "C5:D5", "B6:B7", "B8:D8"]))
    assert found == {"site": ["North", "North", "South", "South"], "left": [1, 3, 5, 7], "right": [2, 3, 6, 8]}


@pytest.mark.parametrize("merged", [["A1:A2", "B1:C1", "D1:E1"], ["B1:C1", "D1:E1"]])
def test_a_merged_header_names_each_column_below_it(merged):
    rows = [["site", "iron", None, "zinc"], [None, 2019, 2020, 2019, 2020], ["a", 1, 2, 3, 4], ["b", 5, 6, 7, 8]]
    found = columns(workbook(rows, merged))
    assert list(found) == ["site", "iron 2019", "iron 2020", "zinc 2019", "zinc 2020"] and found["site"] == ["a", "b"]


def test_a_merged_title_over_data_takes_no_row_from_it():
    rows = [["name", None, "age"], ["Ann", "Lee", 30], ["Bo", "Wu", 40], ["Cy", "Ng", 50]]
    assert columns(workbook(rows, ["A1:B1"]))["name_2"] == ["Lee", "Wu", "Ng"]


def test_a_workbooks_own_numbers_keep_their_point_beside_text_with_decimal_commas():
    found = columns(workbook([["a", "b", "c"], [1.234, "0,5", "1.234"], [2.125, "1,25", "2.125"]]))
    assert found == {"a": [1.234, 2.125], "b": [0.5, 1.25], "c": [1234, 2125]}


def test_a_groups_title_is_left_out_where_the_columns_own_are_enough():
    rows = [["Details", None, "Blood"], ["id", "site", "iron", "zinc"], ["p", "a", 1, 2], ["q", "b", 3, 4]]
    assert list(columns(workbook(rows, ["A1:B1", "C1:D1"]))) == ["id", "site", "iron", "zinc"]


def test_a_case_that_is_two_rows_high_counts_once():
    content = workbook([["site", "x"], ["a", 1], [], ["b", 2]], ["A2:A3", "B2:B3", "A4:A5", "B4:B5"])
    assert columns(content) == {"site": ["a", "b"], "x": [1, 2]}


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(state):
    content = workbook([["site", "x"], ["a", 1]], lookup=state)
    assert columns(content) == columns(content, sheet="*") == {"site": ["a"], "x": [1]}
    assert "Passed over what is hidden: the sheet 'lookup'." in read(content).notes
    assert len(read(content, sheet="lookup").frame) == 30
    with pytest.raises(InputError, match="choose it by name: the sheet 'lookup'"):
        read(workbook([], lookup=state))


ARFF = """@relation 'a study' % of three
@attribute\tgrade\t{1, 2, 3} % it's a category
@attribute 'the id' string
@attribute day DATE "yyyyMMdd"
@attribute dose real% mg
@attribute region {NA, 'S, 5%', "it's"}
@data % here
1,007,20240102,01.5,NA % a comment, with 'commas
2\t'1.10'\t20240103\t?\t'S, 5%'\t{0.5}
% nothing
3 Total 20240104 1.5 'it\\'s', {2}
{1 'a\\tb', 3 4}, {0.25}
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_arff_keeps_its_declared_types_through_comments_tabs_and_weights(ending):
    assert columns(ARFF.replace("\n", ending)) == {
        "grade": ["1", "2", "3", "1"],
        "the id": ["007", "1.10", "Total", "a\tb"],
        "day": ["20240102", "20240103", "20240104", None],
        "dose": [1.5, None, 1.5, 4],
        "region": ["NA", "S, 5%", "it's", "NA"],
    }
    assert "Passed over the weights of 3 rows: every row counts once." in read(ARFF).notes


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("01.5", "high", "Line 8 .* 'high' in 'dose'"),
        ("007,", "", "Line 8 .* 4 values"),
        ("real", "relational", "Line 5 .* 'relational'"),
        ("day", "grade", "Line 4 .* a second time"),
    ],
)
def test_a_fault_in_arff_is_named_by_its_line(old, new, message):
    with pytest.raises(InputError, match=message):
        read(ARFF.replace(old, new))


@pytest.mark.parametrize("rows", [3, 700])
@pytest.mark.parametrize(
    ("header", "line"),
    [
        ('"age" "y"', '"{}" {} {}'),
        ('"age","y"', '"{}",{},{}'),
        ("age\ty", "{}\t{}\t{}"),
        ("age,y", "case{},{},{}"),
        ('"","age","y"', '"{}",{},{}'),
    ],
)
def test_r_row_names_are_a_text_column_of_their_own(header, line, rows):
    text = "\n".join([header, *(line.format(3 * row + 2, row + 0.5, row % 2) for row in range(rows))])
    with patch.object(arrow_csv, "LARGE_BYTES", 0):
        frame = read(text).frame
        assert bool(arrow_csv.read_with_arrow("a", Text(text.encode(), "ASCII"), Reading())) == (rows == 700)
    assert list(frame) == ["column_1", "age", "y"] and frame["column_1"][1] in ("5", "case5")
    assert frame["age"].tolist() == [row + 0.5 for row in range(rows)]


def test_r_row_names_beside_a_single_column():
    assert columns('"age"\n"1" 50\n"2" 60\n"3" 50\n') == {"column_1": [1, 2, 3], "age": [50, 60, 50]}


def test_unquoted_decimal_commas_are_not_taken_for_row_names():
    with pytest.raises(InputError, match="Line 2"):
        read("weight,sex\n70,5,f\n81,2,m\n65,0,f\n")


@pytest.mark.parametrize(
    ("last", "cases"),
    [
        ("Total,45,1,yes", 4),
        ("Mean,36,0,no", 4),
        ("Sum,30,,no", 4),
        ("Total,45,1,yes\nTotal,155,3,", 4),
        ("Total,110,2,", 3),
        ("Total,110,2,yes", 3),
        ("Total:,36.7,0.67,", 3),
        ("Mean,37,1,", 3),
        ("Total,110,2,\nAverage,36.67,0.67,", 3),
        ("Total,150,5,", 3),
        ("Total,,,", 3),
    ],
)
def test_a_row_is_a_total_by_its_numbers_and_not_by_its_name(last, cases):
    assert len(read(f"id,age,ill,smoker\na,20,1,yes\nb,40,0,no\nc,50,1,no\n{last}\n").frame) == cases


def test_totals_are_known_with_decimal_commas_and_in_stacked_tables():
    table = "id;cost\na;600,5\nb;700,25\n"
    assert len(read(f"{table}Summe;1.300,75\n{table}Total;2.601,5\n").frame) == 4
    assert len(read(f"{table}Total;650\n{table}").frame) == 5


def test_a_project_or_a_model_is_refused_by_what_it_is_under_any_name():
    manifest = next(STORED.rglob("project.json")).read_bytes()
    project = zipped({"project.json": manifest, "tables/t/rows.csv": "a,b\n1,2\n"})
    assert is_project_export(project) and not is_project_export(zipped({"project.json": "{}", "a.csv": "a\n1\n"}))
    for content, kind in ((project, "exported causalda project"), (next(STORED.rglob("*.cda")).read_bytes(), "model")):
        for reader in (read_table, read_images):
            with pytest.raises(InputError, match=f"{kind}, not a data file"):
                reader(File("data.csv", content))


def test_an_open_document_sheet_is_read():
    def row(*cells):
        text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{''.join(map(text.format, cells))}</table:table-row>"

    sheet = f'<table:table table:name="one">{row("site", "dose")}{row("north", 1.5)}</table:table>'
    parts = {
        "mimetype": b"application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": b"<manifest:manifest/>",
        "content.xml": f"<office:document-content>{sheet}</office:document-content>".encode(),
    }
    assert read(zipped(parts)).frame.to_dict("list") == {"site": ["north"], "dose": [1.5]}
