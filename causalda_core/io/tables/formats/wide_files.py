"""Wide data, which have many unnamed numeric columns: MATLAB ``.mat``, ``.npz`` and svmlight files."""

import io
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.errors import InputError, counted, quoted
from causalda_core.io.limits import require_room
from causalda_core.io.named_arrays import as_texts, by_role, is_mat, is_npz, mat_arrays, npz_arrays

LABEL, DOMAIN = "label", "domain"
_LAYOUT = "Save the rows as a matrix X and the labels as y, or as X_name and y_name for each domain."
_SVMLIGHT_SUFFIXES = (".svm", ".svmlight", ".libsvm")
_SVMLIGHT_LINE = re.compile(r"[-+.,\deE]+(\s+qid:\d+)?(\s+\d+:[-+.\deE]+)*")


@dataclass(frozen=True, eq=False)
class WideTable:
    frame: pd.DataFrame
    """The features, then the label if there is one, then the domain if the file has several."""
    notes: list[str]
    sparse: bool = False
    """Whether a column that the file does not mention is 0, as in svmlight."""


def read_arrays(name: str, content: bytes) -> WideTable | None:
    """A ``.mat`` or ``.npz`` file, or None if it is of another kind."""
    if is_mat(name, content):
        return _of_arrays(name, mat_arrays(name, content))
    if is_npz(name, content):
        return _of_arrays(name, _with_sparse_matrix(name, content, npz_arrays(name, content)))
    return None


def _with_sparse_matrix(name: str, content: bytes, arrays: dict[str, Any]) -> dict[str, Any]:
    """Rebuild the matrix, if the arrays are the parts of one that scipy.sparse.save_npz wrote."""
    from scipy import sparse

    if not {"format", "shape", "data"} <= arrays.keys():
        return arrays
    try:
        matrix = sparse.load_npz(io.BytesIO(content))
    except Exception:
        raise InputError(f"The sparse matrix in '{name}' is damaged. Save the file again.") from None
    return {"X": matrix} | {key: arrays[key] for key in by_role(["X", *arrays])[""].values() if key != "X"}


def _of_arrays(name: str, arrays: dict[str, Any]) -> WideTable:
    groups = _with_lone_label(by_role(arrays) or _lone_matrix(name, arrays), arrays)
    used = {key for keys in groups.values() for key in keys.values()}
    names = next((keys["names"] for keys in [*groups.values(), by_role(["X", *arrays])[""]] if "names" in keys), None)
    frames: dict[str, pd.DataFrame] = {}
    notes, width = [], None
    for group, keys in sorted(groups.items(), key=lambda item: "y" not in item[1]):
        rows, turned = _rows(name, keys, arrays, width)
        if width not in (None, rows.shape[1]):
            raise InputError(f"'{keys['X']}' in '{name}' has {rows.shape[1]:,} columns, and another has {width:,}.")
        width = rows.shape[1]
        frame = pd.DataFrame(rows, columns=_column_names(name, arrays.get(names or ""), width))
        beside = {LABEL: keys.get("y"), DOMAIN: keys.get("domain")}
        added = {role: _values(name, key, arrays[key], len(rows)) for role, key in beside.items() if key}
        frames[group] = frame.assign(**({DOMAIN: group or keys["X"]} if len(groups) > 1 else {}) | added)
        notes.append(
            f"Read '{keys['X']}' as {counted(len(rows), 'row')} of {counted(width, 'column')}"
            + (", by turning it" if turned else "")
            + (f", with '{keys['y']}' as the label." if "y" in keys else ", without a label.")
        )
    if unused := [key for key in arrays if key not in (*used, names)]:
        notes.append(f"Passed over {quoted(unused)}.")
    return WideTable(in_order(pd.concat([frames[group] for group in groups], ignore_index=True)), notes)


def in_order(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy with the label and the domain last. Copying also joins the columns' memory into few blocks."""
    return frame[sorted(frame.columns, key=lambda name: (name == DOMAIN, name == LABEL))].copy()


def _lone_matrix(name: str, arrays: dict[str, Any]) -> dict[str, dict[str, str]]:
    matrices = [key for key, array in arrays.items() if array.ndim == 2 and min(array.shape) > 1]
    if len(matrices) != 1:
        raise InputError(f"It is not clear which array in '{name}' holds the rows. It has {quoted(arrays)}. {_LAYOUT}")
    return {"": by_role(["X", *arrays])[""] | {"X": matrices[0]}}


def _with_lone_label(groups: dict[str, dict[str, str]], arrays: dict[str, Any]) -> dict[str, dict[str, str]]:
    """Whatever its name, the only vector with a value for each row of the only matrix is its label."""
    (group, keys), *others = groups.items()
    rows = arrays[keys["X"]].shape[:1]
    vectors = [key for key, array in arrays.items() if key not in keys.values() and (np.prod(array.shape),) == rows]
    return groups if others or len(vectors) != 1 else {group: {"y": vectors[0]} | keys}


def _rows(name: str, keys: dict[str, str], arrays: dict[str, Any], width: int | None) -> tuple[np.ndarray, bool]:
    """The matrix with a row for each case, and whether it was transposed for that.

    MATLAB code often keeps a case in each column. The labels' length shows that, or else the other matrices' width.
    """
    rows = arrays[keys["X"]]
    if rows.ndim > 2:
        raise InputError(
            f"'{keys['X']}' in '{name}' has the shape {rows.shape}, so it is no table. Flatten each case to a row, "
            "or save images as an .npz and read them with read_images."
        )
    if rows.ndim == 0 or 0 in rows.shape or rows.dtype.kind not in "biuf":
        raise InputError(f"'{keys['X']}' in '{name}' is not a matrix of real numbers. {_LAYOUT}")
    rows = rows.reshape(rows.shape[0], -1) if rows.ndim == 1 else rows
    require_room(rows.shape, name)
    if hasattr(rows, "toarray"):
        try:
            if hasattr(rows, "check_format"):  # only the compressed sparse formats have it
                rows.check_format(True)
        except ValueError:
            raise InputError(f"'{keys['X']}' in '{name}' is damaged. Save the file again.") from None
        rows = rows.toarray()
    if "y" in keys:
        lengths = arrays[keys["y"]].shape or (1,)
        turned = rows.shape[0] not in lengths and rows.shape[1] in lengths
    else:
        turned = rows.shape[1] != width and rows.shape[0] == width
    # Small types would overflow in sums, and pandas needs this machine's byte order.
    return (rows.T if turned else rows).astype(float if rows.dtype.kind == "f" else np.int64), turned


def _column_names(name: str, given: np.ndarray | None, width: int) -> list[str]:
    if given is None:
        return [f"x{number}" for number in range(1, width + 1)]
    names = as_texts(given)
    if names.nunique() != width or len(names) != width:
        raise InputError(
            f"'{name}' has {names.nunique():,} different column names for {width:,} columns. Correct them."
        )
    return [f"{text} (column)" if text in (LABEL, DOMAIN) else text for text in names]


def _values(name: str, key: str, values: Any, rows: int) -> pd.Series:
    """The labels or domains as one value a row. A single value is repeated, and one-hot rows become class numbers."""
    values = values.toarray() if hasattr(values, "toarray") else values
    values = values.repeat(rows) if values.ndim == 0 else values
    if values.ndim == 2 and values.size != rows and rows in values.shape:
        marks = values if len(values) == rows else values.T
        if np.isin(marks, (0, 1)).all() and (marks.sum(axis=1) == 1).all():
            values = marks.argmax(axis=1)
    if values.size != rows or rows not in values.shape:
        raise InputError(
            f"'{key}' in '{name}' has the shape {values.shape}, for {counted(rows, 'row')}. Give one value for each."
        )
    return _numbers(values.ravel()) if values.dtype.kind in "biuf" else as_texts(values).astype("str")


def _numbers(values: np.ndarray) -> pd.Series:
    """The values as integers if all are whole, since MATLAB and svmlight store classes as floats."""
    values = values.astype(float)
    whole = np.isfinite(values).all() and (values == values.round()).all() and np.abs(values).max() < 2**53
    return pd.Series(values.astype(np.int64) if whole else values)


def _lines(utf8: bytes) -> list[str]:
    return [line.partition("#")[0].strip() for line in utf8.decode(errors="ignore").splitlines()]


def is_svmlight(name: str, content: bytes) -> bool:
    """Whether the suffix or most of the first lines say so. A file with a faulty line must not be read as CSV."""
    if name.lower().endswith(_SVMLIGHT_SUFFIXES):
        return True
    if b":" not in content[:4096]:
        return False
    start = [line for line in _lines(content[: 2**18]) if line]
    valid = [line for line in start[:20] if _SVMLIGHT_LINE.fullmatch(line)]
    return 2 * len(valid) >= len(start[:20]) and any(line.count(":") > 1 for line in valid)


def read_svmlight(name: str, content: bytes) -> WideTable:
    """Parse svmlight text. If that fails, find the first faulty line by bisection, and name it."""
    from sklearn.datasets import load_svmlight_file

    def load(lines: list[str]) -> tuple[Any, np.ndarray]:
        return load_svmlight_file(io.BytesIO("\n".join(lines).encode()), zero_based=True)

    lines = _lines(content)
    if not any(lines):
        raise InputError(f"'{name}' is empty. Choose a file with at least one row.")
    try:
        rows, labels = load(lines)
    except (ValueError, OverflowError):
        good, bad = 0, len(lines)
        while bad - good > 1:
            try:
                load(lines[good : (middle := (good + bad) // 2)])
                good = middle
            except (ValueError, OverflowError):
                bad = middle
        raise InputError(
            f"Line {bad} of '{name}' is not svmlight: '{lines[bad - 1][:40]}'. Each line needs one number as its "
            "label, then index:value pairs with rising indices."
        ) from None
    require_room(rows.shape, name)
    first = 0 if (rows.indices == 0).any() else 1
    frame = pd.DataFrame(rows[:, first:].toarray(), columns=[f"x{index}" for index in range(first, rows.shape[1])])
    notes = ["Read as svmlight. Index 7 is the column 'x7', and what a line leaves out is 0."]
    return WideTable(frame.assign(**{LABEL: _numbers(labels)}), notes, sparse=True)
