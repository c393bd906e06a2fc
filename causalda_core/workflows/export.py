"""Generated rows and images, in the forms in which a user takes them away. ``where`` holds arguments of `sample`."""

import math
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.io.images.npz import npz_bytes, plain_array
from causalda_core.models.protocols import ImageGenerator, TableGenerator
from causalda_core.plots import sheets


def generated_rows(model: TableGenerator, n: int, **where: Any) -> pd.DataFrame:
    """Generated rows, with their label as the last column if there is one."""
    X, y = model.sample(n, **where)
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X).add_prefix("x")
    return frame if y is None else pd.concat([frame, y], axis=1)


def generated_images(model: ImageGenerator, n: int, **where: Any) -> bytes:
    """An ``.npz`` of generated images X and their labels y, which `read_images` reads back."""
    X, y = model.sample(n, **where)
    return npz_bytes(X=X, y=plain_array(y))


def generated_sheet(model: ImageGenerator, n: int, **where: Any) -> bytes:
    """A PNG of generated images, in a grid that is about square."""
    X, _ = model.sample(n, **where)
    columns = math.ceil(n**0.5)
    tiles = np.zeros((math.ceil(n / columns) * columns, *X.shape[1:]), dtype=X.dtype)
    tiles[:n] = X
    return sheets.png(sheets.tiled(tiles.reshape(len(tiles) // columns, columns, *X.shape[1:3], -1)))
