import io
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import causalda_core as cda
from causalda_core.io.containers import File
from causalda_core.io.images.reading import read_any
from tests.shapes import picture, zipped

GREY = np.arange(48, dtype=np.uint8).reshape(6, 8) * 5
PNG = picture(GREY)


def read(files, **options):
    return cda.read_images(File("set.zip", zipped(files)), **options)


def npz(name="set.npz", **arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return File(name, buffer.getvalue())


def places(table):
    return list(zip(table.frame.domain, table.frame.label.astype(object).fillna("?"), strict=True))


@pytest.mark.parametrize("around", ["", "./", "/", "my data/", "home/me/"])
@pytest.mark.parametrize("slash", ["/", "\\"])
def test_folders_name_domains_and_labels_and_strays_are_passed_over(around, slash):
    files = {
        "a/10/x.PNG": PNG,
        "a/2/x.png": PNG,
        "bé/y.png": PNG,
        "a/2/Thumbs.db": b"",
        "a/.DS_Store": b"",
        "notes.txt": b"",
    }
    files = {(around + name).replace("/", slash): content for name, content in files.items()}
    table = read(files | {"__MACOSX/a/2/._x.png": b"junk"})
    assert places(table) == [("a", 2), ("a", 10), ("bé", "?")] and (table.images == GREY).all()
    assert "notes.txt" in table.notes[1] and "Thumbs" not in " ".join(table.notes)


def test_a_folder_and_a_zip_for_each_domain_read_alike(tmp_path):
    for name in ("old/cat/1.png", "old/dog/1.png", "new/1.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(PNG)
    assert places(cda.read_images(tmp_path)) == [("new", "?"), ("old", "cat"), ("old", "dog")]
    classes, loose = zipped({"cat/1.png": PNG, "dog/1.png": PNG}), zipped({"1.png": PNG})
    table = cda.read_images([File("old.zip", classes), File("mid.zip", classes), File("new.zip", loose)])
    assert places(table) == [("old", "cat"), ("old", "dog"), ("mid", "cat"), ("mid", "dog"), ("new", "?")]


def test_mixed_sizes_and_colours_become_one_with_a_note():
    red = np.full((200, 100, 3), (200, 30, 30), dtype=np.uint8)
    table = read({"a/1.png": PNG, "a/2.png": PNG, "b/3.jpg": picture(red, "JPEG")})
    assert table.images.shape == (3, 6, 8, 3) and (table.images[0] == GREY[..., None]).all()
    np.testing.assert_allclose(table.images[2], red[:6, :8], atol=3)
    assert table.notes[1:] == [
        "Resized 1 image from 100×200 to 8×6 pixels.",
        "Padded 1 image of another shape, to keep the proportions.",
        "Converted 2 images to colour.",
    ]
    assert read({"a/3.jpg": picture(red, "JPEG")}).images.shape == (1, 64, 32, 3)
    assert read({"a/3.jpg": picture(red, "JPEG")}, shape=(5, 7)).images.shape == (1, 5, 7)


def test_every_way_to_store_a_picture_gives_the_same_pixels():
    image, on_its_side = Image.fromarray(GREY), Image.Exif()
    on_its_side[0x0112] = 6
    ink = Image.fromarray(np.dstack([0 * GREY] * 3 + [255 - GREY]))
    chalk = Image.fromarray(np.dstack([0 * GREY + 255] * 3 + [GREY]))
    stored = [picture(image.convert(mode)) for mode in ("RGB", "RGBA", "LA", "P")] + [picture(ink), picture(chalk)]
    stored += [picture(np.rot90(GREY).copy(), exif=on_its_side), picture(image.convert("CMYK"), "JPEG", quality=100)]
    for content in stored:
        np.testing.assert_allclose(read({"a/1.png": content}).images[0], GREY, atol=2)
    deep = read({"a/1.png": picture(GREY.astype(np.uint16) * 16)})
    np.testing.assert_allclose(deep.images[0], GREY / GREY.max() * 255, atol=1)


def test_arrays_in_either_layout():
    X = np.stack([GREY] * 4)
    expected = [("s", 0), ("s", 1), ("t", "?"), ("t", "?")]
    for file in (
        npz(X=X, y=[0, 1, np.nan, np.nan], domain=list("sstt")),
        npz(images=X / 255, labels=[0, 1, -1, -1], domains=np.array(list("sstt"), dtype="S")),
        npz(X_s=X[:2, ..., None], y_s=["0", "1"], X_t=X[2:].astype(int)),
        io.BytesIO(npz(X_s=X[:2], y_s=[0, 1], X_t=X[2:]).content),
        [npz("s.npz", x=X[:2], y=[[0], [1]]), npz("t.npz", x=X[2:])],
    ):
        table = cda.read_images(file)
        assert places(table) == expected and (table.images == X).all()
    assert places(cda.read_images(npz(X=X[:2], y=[-1, 1]))) == [("set", -1), ("set", 1)]


def claiming(content, size):
    """A zip whose directory states this size for its one file."""
    at = content.rindex(b"PK\x01\x02") + 24
    return content[:at] + struct.pack("<I", size) + content[at + 4 :]


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (File("s.zip", zipped({"a/1/ok.png": PNG, "a/1/cut.png": PNG[:50]})), "'a/1/cut.png' is broken"),
        (File("s.zip", zipped({"a/1/text.jpg": b"hello"})), "'a/1/text.jpg' is broken"),
        (File("s.zip", zipped({"../../out.png": PNG})), "leads out"),
        (File("s.zip", claiming(zipped({"a/1.png": PNG}), 3 * 10**9)), "3.00 GB, and the limit is 1 GB"),
        (File("s.zip", claiming(zipped({"a/1.png": bytes(10**6)}), 10)), "cannot be unpacked"),
        (File("s.zip", zipped({"a/1.png": picture(Image.new("1", (9000, 9000)))})), "more than 64,000,000 pixels"),
        (File("s.zip", zipped({"a/1.png": PNG})[:40]), "damaged"),
        (File("s.zip", zipped({"paper.pdf": b"%PDF"})), "no table, only 'paper.pdf'"),
        (File("s.zip", zipped({"a/b/c/1.png": PNG, "d/e/f/1.png": PNG})), "too deep"),
        (npz(X=np.zeros((3, 64)), X_b=GREY[None]), r"\(3, 64\), so it is not images"),
        (npz(pictures=GREY[None]), "no array named X"),
        (npz(X=GREY[None], y=[1, 2]), "'y'.*for 1 image"),
        (npz(X=GREY[None], y=np.array([None])), "Python objects"),
        (npz(X=GREY[None] * 1.0), "'X' in 'set.npz'.*0-1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_the_cause(file, cause):
    with pytest.raises(cda.InputError, match=cause):
        read_any([file])


def test_images_and_tables_do_not_mix():
    with pytest.raises(cda.InputError, match="either images or tables"):
        read_any([npz(X=GREY[None]), File("t.csv", b"a,b\n1,2\n")])


@given(st.booleans(), st.integers(0, 10**6), st.integers(0, 255))
def test_a_changed_byte_is_read_or_refused(as_zip, place, value):
    file = File("s.zip", zipped({"a/1/x.png": PNG})) if as_zip else npz(X=GREY[None], y=[1])
    content = bytearray(file.content)
    content[place % len(content)] = value
    try:
        assert (read_any([File(file.name, bytes(content))]).images == GREY).all()
    except cda.InputError as error:
        assert file.name in str(error)


def test_a_photo_of_another_shape_keeps_its_proportions():
    wide = np.full((40, 80), 200, np.uint8)
    wide[10:30, 30:50] = 0  # a square
    Image.fromarray(wide).save(buffer := io.BytesIO(), "PNG")
    table = cda.read_images(File("wide.png", buffer.getvalue()), shape=(20, 20))
    dark = table.images[0] < 110
    assert abs(int(dark.any(0).sum()) - int(dark.any(1).sum())) <= 1 and 4 <= dark.any(0).sum() <= 6
    assert (table.images[0, :4] == 200).all() and "Padded 1 image" in " ".join(table.notes)
