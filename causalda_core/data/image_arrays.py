"""Images in an ``.npz`` file: X, y and domain, or else X_name and y_name for each domain."""

import io
import re
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import pandas as pd

from causalda_core.data.archives import open_zip
from causalda_core.data.encoding import spelling
from causalda_core.data.images import as_pixels
from causalda_core.errors import InputError, counted, quoted

_WORDS = {"X": "x|images?|imgs?|data", "y": "y|labels?|targets?|class(?:es)?", "domain": "domains?|d|sites?"}
_LAYOUT = "Save images of shape (n, h, w) or (n, h, w, c) with numpy.savez(file, X=X, y=y, domain=domain)."


@dataclass(frozen=True)
class Block:
    pixels: np.ndarray
    frame: pd.DataFrame
    """The columns file, domain and label."""


def read_npz(name: str, content: bytes, among_others: bool) -> tuple[list[Block], list[str]]:
    arrays, stem = _arrays(name, content), PurePath(name).stem
    groups: dict[str, dict[str, str]] = {}
    for key in arrays:
        for role, words in _WORDS.items():
            if found := re.fullmatch(rf"(?:{words})(?:_(.+))?|(.+)_(?:{words})", key, re.IGNORECASE):
                groups.setdefault(found[1] or found[2] or "", {}).setdefault(role, key)
                break
    groups = {group: keys for group, keys in groups.items() if "X" in keys}
    if not groups:
        raise InputError(f"'{name}' has no array named X. It has {quoted(arrays)}. {_LAYOUT}")
    blocks = []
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
        blocks.append(Block(pixels, frame.assign(domain=columns.get("domain", unnamed), label=columns.get("y"))))
    used = {key for keys in groups.values() for key in keys.values()}
    unused = [key for key in arrays if key not in used]
    return blocks, [f"Passed over {quoted(unused)} in '{PurePath(name).name}'."] if unused else []


def npz_bytes(**arrays: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def plain_array(values: pd.Series) -> np.ndarray:
    """Values as numpy stores them without pickle. A gap is NaN among numbers, and empty among text."""
    values = values.infer_objects()
    if values.dtype.kind in "biuf":
        return values.to_numpy(dtype=float, na_value=np.nan) if values.hasnans else np.array(values.tolist())
    return np.array(["" if pd.isna(value) else spelling(value) for value in values], dtype=str)


def _arrays(name: str, content: bytes) -> dict[str, np.ndarray]:
    archive, arrays = open_zip(name, content), {}
    for entry in (entry for entry in archive.namelist() if entry.endswith(".npy")):
        key = entry.removesuffix(".npy")
        try:
            with archive.open(entry) as file:
                arrays[key] = np.lib.format.read_array(file, allow_pickle=False)
        except Exception as error:
            if "allow_pickle" in str(error):
                raise InputError(
                    f"'{key}' in '{name}' holds Python objects, which are not safe to load. Save it as numbers or "
                    "with .astype(str), using NaN or an empty text for a missing label."
                ) from None
            raise InputError(f"'{key}' in '{name}' is damaged. Save the file again.") from None
    return arrays


def _column(name: str, key: str, values: np.ndarray, rows: int) -> pd.Series:
    """Each value as a file would spell it."""
    if values.ndim == 0:
        values = values.repeat(rows)
    if values.shape not in ((rows,), (rows, 1)):
        raise InputError(
            f"'{key}' in '{name}' has the shape {values.shape}, for {counted(rows, 'image')}. Give one value for each."
        )
    items = [item.decode(errors="replace") if isinstance(item, bytes) else item for item in values.ravel().tolist()]
    texts = pd.Series([spelling(item) for item in items], dtype=object)
    return texts.mask(texts.isin(["", "nan", "None", "<NA>"]))
