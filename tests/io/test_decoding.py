import pytest

from benchmarks.code_pages import lone_words, tables
from causalda_core import CausalGraph, InputError, read_table
from causalda_core.io.containers import File

# These two are left out of the candidates, where they would spoil more files than they mend.
RARE = ("Spanish in cp850", "Polish in iso8859_2")


def rows_of(text):
    delimiter = next(sign for sign in ";,\t" if sign in text.splitlines()[0])
    return [line.split(delimiter) for line in text.splitlines()]


def read_rows(content, **options):
    frame = read_table(File("a.csv", content), **options).frame
    return [list(frame), *frame.astype(str).to_numpy().tolist()]


@pytest.mark.parametrize("rows", [4, 200])
def test_tables_in_common_code_pages_keep_their_letters(rows):
    cases = {name: case for name, case in tables(rows).items() if name not in RARE} | lone_words()
    assert [name for name, (text, content) in cases.items() if read_rows(content) != rows_of(text)] == []


@pytest.mark.parametrize("name", RARE)
def test_a_rare_code_page_can_be_named(name):
    text, content = tables()[name]
    assert read_rows(content, encoding=name.split()[-1]) == rows_of(text)


@pytest.mark.parametrize("ending", ["\n", "\r"])
@pytest.mark.parametrize(("word", "encoding"), [("Logroño", "utf-8"), ("Logroño", "cp1252"), ("Ярославль", "cp1251")])
def test_a_first_letter_beyond_ascii_may_come_late(word, encoding, ending):
    text = "town,remark\n" + f"Leeds,{'nothing ' * 40}\n" * 3000 + f"{word},new\n"
    table = read_table(File("a.csv", text.replace("\n", ending).encode(encoding)))
    assert table.frame["town"].iloc[-1] == word and f"'{word}'" in table.notes[1]


def test_a_note_names_the_encoding_and_shows_words_as_they_were_read():
    content = tables()["Russian in cp1251"][1]
    assert (
        "In WINDOWS-1251 the letters read as in 'Город', 'Возраст' and 'Вес'."
        in read_table(File("a", content)).notes[1]
    )
    assert "'Ãîðîä'" in read_table(File("a", content), encoding="cp1252").notes[1]
    assert read_table(File("a", b"a,b\n1,2\n")).notes == ["Read as ASCII text, separated by commas."]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_graph_file_is_decoded_as_a_table_is(tmp_path, encoding):
    (tmp_path / "g.txt").write_bytes("año -> tamaño\n".encode(encoding))
    assert CausalGraph.load(tmp_path / "g.txt").directed_edges == (("año", "tamaño"),)


def test_text_that_leaves_its_encoding_far_down_is_refused():
    with pytest.raises(InputError, match="not all of it"):
        read_table(File("a.csv", ("town,n\n" + "León,1\n" * 6000).encode() + "León,2\n".encode("cp1252")))
