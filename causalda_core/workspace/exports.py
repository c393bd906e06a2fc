"""Tables for the user to take away."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causalda_core.data.encoding import spelling
from causalda_core.data.image_arrays import npz_bytes, plain_array
from causalda_core.plots import sheets

if TYPE_CHECKING:
    from causalda_core.models.estimator import DomainModel
    from causalda_core.models.loading import Model


def with_predictions(
    model: "Model", frame: pd.DataFrame, domain: Any, images: np.ndarray | None = None, adapted: bool = True
) -> pd.DataFrame:
    """The user's own rows and columns, then the prediction and, for classes, each one's probability."""
    X, name = frame if images is None else images, f"predicted_{model.label_}"
    options = {} if model.kind == "cae" else {"adapted": adapted}
    if model.task_ == "classification":
        shares = model.predict_proba(X, domain, **options)
        added = {name: model.classes_[shares.argmax(axis=1)]}
        added |= {f"probability_{spelling(c)}": shares[:, index].round(4) for index, c in enumerate(model.classes_)}
    else:
        added = {name: model.predict(X, domain, **options)}
    result = frame.copy()
    for name, values in added.items():
        while name in result.columns:
            name += "_new"
        result[name] = values
    return result


def has_source_only(model: "Model") -> bool:
    """CAE, models of images and those of the first releases have no prediction without adapting."""
    return getattr(getattr(model, "_fitted", None), "source_only", None) is not None


def generated_rows(model: "DomainModel", n: int, **where: Any) -> pd.DataFrame:
    """Generated rows with their label as the last column. ``where`` goes to `sample`."""
    X, y = model.sample(n, **where)
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X).add_prefix("x")
    return pd.concat([frame, y], axis=1)


def generated_images(model: "DomainModel", n: int, **where: Any) -> bytes:
    """An ``.npz`` of generated images X and their labels y, which `read_images` reads back."""
    X, y = model.sample(n, **where)
    return npz_bytes(X=X, y=plain_array(y))


def generated_sheet(model: "DomainModel", n: int, **where: Any) -> bytes:
    """A PNG of generated images, in a grid that is about square."""
    X, columns = model.sample(n, **where)[0], math.ceil(n**0.5)
    tiles = np.zeros((math.ceil(n / columns) * columns, *X.shape[1:]), dtype=X.dtype)
    tiles[:n] = X
    return sheets.png(sheets.tiled(tiles.reshape(len(tiles) // columns, columns, *X.shape[1:3], -1)))
