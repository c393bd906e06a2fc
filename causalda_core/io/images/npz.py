"""Images in an ``.npz`` file: X, y and domain, or else X_name and y_name for each domain."""

import io
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import pandas as pd

from causalda_core.errors import InputError, counted, quoted
from causalda_core.io.archives import open_zip
from causalda_core.io.images.pixels import as_pixels
from causalda_core.io.named_arrays import as_texts, by_role, npz_arrays
from causalda_core.names import spelling

_LAYOUT = "Save images of shape (n, h, w) or (n, h, w, c) with numpy.savez(file, X=X, y=y, domain=domain)."


@dataclass(frozen=True)
class ImageArray:
    """The images of one array in the file, and a row for each."""

    pixels: np.ndarray
    frame: pd.DataFrame
    """The columns file, domain and label."""


def read_npz(name: str, content: bytes, among_others: bool) -> tuple[list[ImageArray], list[str]]:
    """The file's arrays of images, and notes. With ``among_others``, its stem is part of each domain's name."""
    arrays, stem = npz_arrays(name, content), PurePath(name).stem
    groups = {group: {r: key for r, key in keys.items() if r != "names"} for group, keys in by_role(arrays).items()}
    if not groups:
        raise InputError(f"'{name}' has no array named X. It has {quoted(arrays)}. {_LAYOUT}")
    image_arrays = []
    for group, keys in groups.items():
        images = arrays[keys["X"]]
        if images.ndim < 3:
            raise InputError(f"'{keys['X']}' in '{name}' has the shape {images.shape}, so it is not images. {_LAYOUT}")
        try:
            pixels = as_pixels(images)
        except InputError as error:
            raise InputError(f"'{keys['X']}' in '{name}': {error}") from None
        columns = {role: _column(name, key, arrays[key], len(pixels)) for role, key in keys.items() if role != "X"}
        unnamed = f"{stem} {group}".strip() if among_others or not group else group
        frame = pd.DataFrame({"file": [f"{PurePath(name).name}: {keys['X']}[{row}]" for row in range(len(pixels))]})
        image_arrays.append(
            ImageArray(pixels, frame.assign(domain=columns.get("domain", unnamed), label=columns.get("y")))
        )
    used = {key for keys in groups.values() for key in keys.values()}
    unused = [key for key in arrays if key not in used]
    return image_arrays, [f"Passed over {quoted(unused)} in '{PurePath(name).name}'."] if unused else []


def holds_table(name: str, content: bytes) -> bool:
    """Whether an ``.npz`` has a matrix, and nothing of more axes. Only the arrays' headers are read."""
    archive, axes = open_zip(name, content), set()
    for entry in archive.namelist():
        with suppress(Exception), archive.open(entry) as file:  # either reader says what is wrong
            shape = re.search(rb"'shape': \((.*?)\)", file.read(256))
            axes.add(len(re.findall(rb"\d+", shape[1])) if shape else 0)
    return max(axes, default=0) == 2 or "format.npy" in archive.namelist()


def npz_bytes(**arrays: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def plain_array(values: pd.Series) -> np.ndarray:
    """Values as numpy stores them without pickle. A missing value is NaN among numbers, and empty among text."""
    values = values.infer_objects()
    if values.dtype.kind in "biuf":
        return values.to_numpy(dtype=float, na_value=np.nan) if values.hasnans else np.array(values.tolist())
    return np.array(["" if pd.isna(value) else spelling(value) for value in values], dtype=str)


def _column(name: str, key: str, values: np.ndarray, rows: int) -> pd.Series:
    if values.ndim == 0:
        values = values.repeat(rows)
    if values.shape not in ((rows,), (rows, 1)):
        raise InputError(
            f"'{key}' in '{name}' has the shape {values.shape}, for {counted(rows, 'image')}. Give one value for each."
        )
    return as_texts(values)
