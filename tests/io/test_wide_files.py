import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

import causalda_core as cda
from causalda_core.data.role_guessing import guess_roles
from causalda_core.io import limits
from causalda_core.io.containers import File
from causalda_core.io.images.reading import read_any

X = np.array([[0, 2, 0, 1.5], [3, 0, 0, 0], [0, 0, 7, 4]])
Y = np.array([1, -1, 1])


def written(name, write):
    write(buffer := io.BytesIO())
    return File(name, buffer.getvalue())


def mat(name="a.mat", **arrays):
    return written(name, lambda file: savemat(file, arrays))


def npz(name="a.npz", **arrays):
    return written(name, lambda file: np.savez(file, **arrays))


SAME = [
    mat(fts=X, labels=Y * 1.0),
    mat(X_src=sparse.csc_array(X.T), Y_src=Y[:, None]),
    mat(study={"X": X, "y": Y}),
    mat("renamed.bin", spectra=X, grade=Y),
    npz(X=X.astype(">f4"), y=Y, comment="hello"),
    npz(arr_0=X, arr_1=Y),
    npz(X=X, outcome=Y),
    npz(target_data=X, target_labels=Y),
    written("a.txt", lambda file: dump_svmlight_file(X, Y, file, zero_based=False, comment="a note")),
    File("a.svm", "\ufeff+1 qid:3 2:2 4:1.5 # one\r\n-1 qid:3 1:3\r\n\r\n1 qid:4 3:7\t4:4".encode()),
]


@pytest.mark.parametrize("file", SAME, ids=range(len(SAME)))
def test_each_form_gives_the_same_table(file):
    frame = read_any([file]).frame
    assert list(frame) == ["x1", "x2", "x3", "x4", "label"] and frame.label.dtype.kind == "i"
    np.testing.assert_array_equal(frame, np.c_[X, Y])


def test_groups_of_arrays_are_domains_and_one_may_lack_labels():
    table = cda.read_table(mat(Xs=X.T, Ys=np.array(["a", "long", "a"]), Xt=X[:2].T))
    roles = guess_roles(table)
    assert (roles.label, roles.domain, roles.targets) == ("label", "domain", ("t",))
    assert table.frame.label.fillna("?").tolist() == ["a", "long", "a", "?", "?"] and "turning" in table.notes[1]
    np.testing.assert_array_equal(table.frame.iloc[:, :4], np.r_[X, X[:2]])


def test_names_one_hot_labels_and_scipys_sparse_file_are_read():
    frame = cda.read_table(npz(X=X, y=np.eye(2)[[1, 0, 1]], feature_names=list("abcd"), domain=list("uuv"))).frame
    assert frame.iloc[2].to_dict() == {"a": 0, "b": 0, "c": 7, "d": 4, "label": 1, "domain": "v"}
    alone = written("a.npz", lambda file: sparse.save_npz(file, sparse.csr_array(X)))
    np.testing.assert_array_equal(read_any([alone]).frame, X)


def test_no_column_of_counts_is_guessed_to_be_the_domain():
    counts = np.eye(400, dtype=int)[::2].repeat(2, axis=0)
    roles = guess_roles(cda.read_table(npz(X=counts, y=np.arange(400) // 200)))
    assert (roles.label, roles.domain, roles.targets) == ("label", None, ())


def test_what_an_svmlight_file_leaves_out_is_zero():
    first, second = File("a.svm", b"1 1:5 3:2\n"), File("b.svm", b"0 0:1 2:9\n")
    assert cda.read_table([first, second]).frame.to_numpy().tolist() == [[0, 5, 0, 2, 1, "a"], [1, 0, 9, 0, 0, "b"]]
    assert cda.read_table(second).with_columns(["x2", "x3"]).frame[["x2", "x3"]].to_numpy().tolist() == [[9, 0]]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ([File("a.txt", b"1 1:1 2:1\n\n1 2:1\n0 3:1 2:1\n1 1:1")], "Line 4 of 'a.txt'"),
        ([File("a.svm", b"1 900000000:1")], "columns, and the limit is 100,000"),
        ([File("a.mat", b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM" + bytes(400))], "-v7"),
        ([mat(a=X, b=X)], "not clear which array"),
        ([mat(X=X, y=[1, 2])], "for 3 rows"),
        ([mat(X=X * 1j)], "real numbers"),
        ([mat(X=X), npz("b.npz", X=X[:, :2])], "2 against 4"),
        ([npz(X=X, y=np.array([{}, {}, {}]))], "not safe to load"),
    ],
)
def test_what_cannot_be_read_says_why(files, words):
    with pytest.raises(cda.InputError, match=words):
        read_any(files)


def test_a_compressed_mat_is_refused_by_what_all_its_variables_unpack_to(monkeypatch):
    file = written("a.mat", lambda to: savemat(to, dict.fromkeys(["Xs", "Xt"], np.ones((100, 5))), do_compression=True))
    monkeypatch.setattr(limits, "MOST_BYTES", 9000)
    assert cda.read_table(file).frame.shape == (200, 6)
    monkeypatch.setattr(limits, "MOST_BYTES", 7000)
    with pytest.raises(cda.InputError, match="unpacks to more than the limit"):
        cda.read_table(file)


@given(st.sampled_from([file for file in SAME if file.name.endswith((".mat", ".npz", ".svm"))]), st.floats(0, 1))
def test_a_file_cut_short_is_read_or_refused_by_name(file, share):
    try:
        assert len(cda.read_table(File(file.name, file.content[: int(share * len(file.content))])).frame) <= 3
    except cda.InputError as error:
        assert file.name in str(error)
