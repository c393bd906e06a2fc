"""The arrays in an ``.npz`` or a MATLAB file, and each one's role, as its name shows it."""

import io
import re
import warnings
import zlib
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd

from causalda_core.errors import InputError
from causalda_core.io.archives import open_zip
from causalda_core.io.limits import require_bytes
from causalda_core.names import spelling

_WORDS = {
    "names": "(?:feature|column)_?names|columns|vocab(?:ulary)?",
    "X": "x|images?|imgs?|data|fts|feas?|features?",
    "y": "y|labels?|targets?|class(?:es)?|gnd",
    "domain": "domains?|d|sites?",
}
_NPZ = re.compile(rb"PK\x03\x04.{26}\w{1,80}\.npy", re.DOTALL)
_MAT_HEADER, _MAT_TAG, _MAT_COMPRESSED = 128, 8, 15
_PIECE = 2**16


def is_npz(name: str, content: bytes) -> bool:
    return name.lower().endswith(".npz") or bool(_NPZ.match(content))


def is_mat(name: str, content: bytes) -> bool:
    return name.lower().endswith(".mat") or bool(re.match(rb"MATLAB \d\.\d MAT-file", content))


def by_role(keys: Iterable[str]) -> dict[str, dict[str, str]]:
    """Sort arrays' names into groups, one for each matrix, and within a group by role: X, y, domain or names.

    A group is named by what its keys share, such as "src" for X_src and y_src. That of a plain X is named "".
    """
    groups: dict[str, dict[str, str]] = {}
    parsed = [(key, *_parse_key(key)) for key in keys]
    for key, role, names in sorted(parsed, key=lambda item: item[1] != "X"):
        # "target_labels" may be the labels of "target", or the targets of "labels". The matrices decide.
        if candidates := names[:1] if role == "X" else [name for name in names if name in groups]:
            groups.setdefault(candidates[0], {}).setdefault(role, key)
    return groups


def _parse_key(key: str) -> tuple[str, list[str]]:
    """A key's role, and the groups that it could belong to."""
    for role, words in _WORDS.items():
        glued = [rf"{role}(\d+|s|t|src|tar|source|target|train|test)"] if role in "Xy" else []
        forms = [rf"(?:{words})()", rf"(?:{words})_(.+)", rf"(.+)_(?:{words})", *glued]
        if names := [match[1] for form in forms if (match := re.fullmatch(form, key, re.IGNORECASE))]:
            return role, names
    return "", []


def npz_arrays(name: str, content: bytes) -> dict[str, Any]:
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


def mat_arrays(name: str, content: bytes) -> dict[str, Any]:
    """A MATLAB file's variables. A struct's fields count as variables, and a cell array becomes an object array."""
    from scipy.io import loadmat

    try:
        _require_unpacked_size(name, content)
        with warnings.catch_warnings(action="ignore"):
            stored = loadmat(io.BytesIO(content), simplify_cells=True)
    except InputError:
        raise
    except NotImplementedError:
        raise InputError(f"'{name}' has MATLAB's format 7.3. Save it again with save(..., '-v7').") from None
    except Exception:
        raise InputError(f"'{name}' is damaged, or is not a MATLAB file. Save it again with '-v7'.") from None
    arrays = {key: value for key, value in stored.items() if not key.startswith("__")}
    structs = [key for key, value in arrays.items() if isinstance(value, dict)]
    for key in structs:
        suffix = f"_{key}" if len(structs) > 1 else ""
        arrays |= {field + suffix: value for field, value in arrays.pop(key).items()}
    return {key: value if hasattr(value, "ndim") else np.array(value, dtype=object) for key, value in arrays.items()}


def _require_unpacked_size(name: str, content: bytes) -> None:
    """Refuse a file that unpacks to too much. MATLAB's format 7 compresses each variable, so this counts bytes."""
    order: Literal["big", "little"] = "big" if content[_MAT_HEADER - 2 : _MAT_HEADER] == b"MI" else "little"
    end, size = _MAT_HEADER, 0
    while (start := end + _MAT_TAG) < len(content) and content.startswith(b"MATLAB 5"):
        kind, length = (int.from_bytes(content[place : place + 4], order) for place in (end, end + 4))
        end, stream = min(start + length, len(content)), zlib.decompressobj()
        for place in range(start, end, _PIECE) if kind == _MAT_COMPRESSED else ():
            size += len(stream.decompress(content[place : min(place + _PIECE, end)]))
            require_bytes(size, name, "unpacks to")


def as_texts(values: np.ndarray) -> pd.Series:
    """Each value as a file would spell it."""
    items = [item.decode(errors="replace") if isinstance(item, bytes) else item for item in values.ravel().tolist()]
    texts = pd.Series([spelling(item).strip() for item in items], dtype=object)
    return texts.mask(texts.isin(["", "[]", "nan", "None", "<NA>"]))
