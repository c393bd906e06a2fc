"""The labelled rows alone, checked and encoded for a model that uses no target data, such as CAE."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data import cleaning
from causalda_core.data.arguments import as_frame, domain_codes
from causalda_core.data.encoding import Column
from causalda_core.data.labels import label_column, read_labels
from causalda_core.data.seen_ranges import SeenRanges
from causalda_core.data.source_matrix import Matrix
from causalda_core.errors import InputError
from causalda_core.io.images.pixels import as_pixels, is_images, size_text
from causalda_core.io.limits import require_room
from causalda_core.io.numeric import as_table_of_floats


class _NotValues(InputError, TypeError):
    """Cells that hold objects. scikit-learn's checks expect a TypeError for those."""


@dataclass(frozen=True, eq=False)
class Sources:
    """The encoded labelled rows, sorted by a hash of their content so that their given order changes no result."""

    matrix: Matrix
    label: Column
    rows: np.ndarray
    labels: np.ndarray
    """A class's index, or a standardised number."""
    domain: np.ndarray
    unlabelled: int
    """How many rows were left out."""
    seen: SeenRanges
    """The ranges of all rows, unlabelled ones too, so that those are not refused later. Only the checks use it."""
    notes: list[str]


def prepare_sources(
    frame: pd.DataFrame, y: Any, domain: Any, task: str, scaling: str = "auto", images: bool = False
) -> Sources:
    """Check and encode the labelled rows. Wild cells are made missing, except in ``images`` and in counts."""
    if y is None:
        raise InputError("Training requires y to be passed, but the target y is None. Pass the label of each row.")
    if not frame.shape[1]:
        raise InputError(f"X has 0 feature(s) (shape={frame.shape}) while a minimum of 1 is required. Give a column.")
    if len(frame) < 2:
        raise InputError(f"X has {len(frame)} sample(s), which is too few to learn from. Give more rows.")
    codes = domain_codes(domain, frame)[0]
    labels, wild, notes = read_labels(y, frame, codes, task)
    known, label = labels.notna().to_numpy(), label_column(labels, task, frame)
    frame, encoded = cleaning.with_numbers_of_text(frame), label.encode(labels)
    matrix, seen = Matrix.of(frame[known], scaling), SeenRanges.unlimited()
    sources = frame[known]
    if not images and matrix.scaling == "counts":
        seen = SeenRanges.of_counts(matrix.numeric)
    elif not images:
        sources, seen, wild_notes = cleaning.without_wild_cells(sources, pd.factorize(codes[known])[0], encoded[known])
        if wild_notes:
            matrix, notes = Matrix.of(sources, matrix.scaling), [*notes, *wild_notes]
        if not known.all():  # each domain's unlabelled rows count as a domain of their own
            groups = pd.factorize(2 * codes + known)[0]
            seen = SeenRanges.of(seen.names, as_table_of_floats(frame[seen.names]), groups, encoded)
        seen = seen.of_columns(matrix.numeric).pooled()
    notes += cleaning.merging_notes(sources, matrix.categories.columns)
    if not matrix.scale.any():
        raise InputError("No feature column varies among the labelled rows. Check how the data were read.")
    rows = matrix.encode(sources)
    salt = np.random.default_rng(0).integers(1, 2**31, rows.shape[1], dtype=np.uint32)
    order = np.argsort(((rows.round(3) + 0).view(np.uint32) * salt).sum(axis=1), kind="stable")
    unlabelled = int((~known & ~wild).sum())
    return Sources(matrix, label, rows[order], encoded[known][order], codes[known][order], unlabelled, seen, notes)


def flattened(X: Any) -> pd.DataFrame:
    """Like `as_frame`, but it also takes sparse matrices, and images, whose pixels become columns."""
    if hasattr(X, "toarray"):
        require_room(X.shape, "X")
        X = X.toarray()
    elif not isinstance(X, pd.DataFrame | np.ndarray | list | tuple):
        X = np.asarray(X)
    if is_images(X):
        pixels = as_pixels(X)
        X = pixels.reshape(len(pixels), math.prod(pixels.shape[1:])) / np.float32(255)
    if isinstance(X, np.ndarray) and X.dtype.kind == "c":
        raise InputError("Complex data not supported. Give the real and imaginary parts as columns of their own.")
    frame = as_frame(X)
    for name in frame.columns[frame.dtypes == "object"]:
        if not frame[name].map(pd.api.types.is_hashable).all():
            raise _NotValues(
                f"The column '{name}' holds lists or other objects, but each cell of the argument must be a string "
                "or a number. Correct it, or leave it out."
            )
    return frame


def image_shape(X: Any, expected: tuple[int, ...] | None = None) -> tuple[int, ...] | None:
    """The shape of one image of X, or None for a table. Images of another shape than ``expected`` are refused."""
    if not is_images(X):
        return None
    shape = np.shape(X[0]) if isinstance(X, list | tuple) else X.shape[1:]
    if expected and (shape[:2] != expected[:2] or math.prod(shape) != math.prod(expected)):
        raise InputError(f"The images are {size_text(shape)}, but the model reads {size_text(expected)}. Convert them.")
    return tuple(shape)


def rows_of(X: Any, rows: np.ndarray) -> Any:
    return X.iloc[rows].reset_index(drop=True) if isinstance(X, pd.DataFrame) else X[rows]
