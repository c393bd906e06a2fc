import datetime
import io
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from causalda_core.io.containers import File
from causalda_core.io.tables import arrow_csv
from causalda_core.io.tables.reading import read_files
from causalda_core.io.tables.text import Text
from causalda_core.io.writing import table_bytes
from causalda_core.settings import Reading
from tests.shapes import zipped


def read(*contents, **options):
    files = [
        File(f"{stem}.csv", c.encode() if isinstance(c, str) else c) for stem, c in zip("ab", contents, strict=False)
    ]
    table, plain = read_files(files, Reading.of(**options), as_given=True), read_files(files, Reading.of(**options))
    pd.testing.assert_frame_equal(table.frame, plain.frame)
    assert plain.given is None and table.notes == plain.notes
    return table


def test_every_cell_and_row_is_kept_as_the_file_has_it():
    rows = [["", "mg"], ["1.10", "1,5"], ["1.1", "-999"], ["1E5", " 2,5 "], ["NA", "NA"], ["007", "3"], [" x ", "?"]]
    header = [" Patient  id", "dose"]
    lines = ["A title", *(";".join(row) for row in [header, *rows[:3], [], header, *rows[3:]]), "Total;", "17"]
    table = read("\n".join(lines), gaps=-999)
    assert table.given.cells.columns.tolist() == header
    assert table.given.cells.to_numpy().tolist() == [*rows, ["Total", ""], ["17", ""]]
    assert table.given.rows.tolist() == [1, 2, 3, 4, 5, 6]
    assert table.frame["dose"].iloc[0] == 1.5 and np.isnan(table.frame["dose"].iloc[1])


def test_a_note_with_more_cells_than_the_table_loses_none():
    cells = read("a,b\n1,2\n3,4\nTotal,4,6,checked\n").given.cells
    assert cells.iloc[-1].tolist() == ["Total", "4,6,checked"]


def test_a_space_before_a_quotation_mark_is_no_part_of_the_cell():
    assert read('a,b\n1, "x,y"\n2, z\n').given.cells["b"].tolist() == ["x,y", " z"]


def test_several_files_are_matched_whatever_the_case_and_spaces_of_their_headers():
    table = read("id,Body mass\n1.10,70\nSource: us\n", "BODYMASS , ID,note\n80,2.50,new\n")
    assert table.frame["Body mass"].tolist() == [70, 80] and table.given.rows.tolist() == [0, 2]
    assert table.given.cells.fillna("").to_dict("list") == {
        "id": ["1.10", "Source: us", "2.50"],
        "Body mass": ["70", "", "80"],
        "note": ["", "", "new"],
        "domain": ["a", "a", "b"],
    }


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_typed_cells_write_back_unchanged(name):
    days = [datetime.date(2024, 1, 2), datetime.date(2024, 3, 4)]
    frame = pd.DataFrame({"id": [" a ", "1.10"], "day": days, "n": pd.array([2**40 + 1, None]), "x": [-999, 0.1 + 0.2]})
    content = table_bytes(frame, name)
    again = table_bytes(read(content, gaps=-999).given.cells, name)
    reader = partial(pd.read_excel, engine="openpyxl") if name == "a.xlsx" else pd.read_parquet
    assert reader(io.BytesIO(again)).astype(object).to_csv() == reader(io.BytesIO(content)).astype(object).to_csv()


@pytest.mark.parametrize(("last", "cases"), [("Total,{},", 700), ("Total,2.50,u", 701), ("P 17,,", 700)])
def test_a_large_file_gives_the_same_rows_as_a_small_one(last, cases):
    rows = "".join(f"{row}.10,{row / 8:.3f}0, u\n" for row in range(700))
    text = "id,dose,kind\n,mg,\n" + rows + last.format(sum(range(700)) / 8)
    slow = read(text)
    with patch.object(arrow_csv, "LARGE_BYTES", 0):
        quick = read(text)
        assert bool(arrow_csv.read_with_arrow("a.csv", Text(text.encode(), "ASCII"), Reading())) == (cases == 700)
    pd.testing.assert_frame_equal(quick.given.cells, slow.given.cells)
    assert quick.given.cells.iloc[2].tolist() == ["1.10", "0.1250", " u"] and len(quick.given.cells) == 702
    assert quick.given.rows.tolist() == slow.given.rows.tolist() == list(range(1, cases + 1))


def test_a_files_own_options_stand_in_for_those_of_the_call():
    old = File("old.zip", zipped({"old.csv": "x,y\n-999,1\n"}), Reading())
    table = read_files([old, File("new.csv", b"x,y\n-999,2\n5,3\n")], Reading.of(-999))
    assert table.frame["x"].fillna(0).tolist() == [-999, 0, 5]
    assert "'new': Read '-999' as gaps, as you asked." in table.notes
