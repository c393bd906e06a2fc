"""Checking a caller's images, labels and domains, and putting them in the form that the models use."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data.arguments import as_series, paired_with
from causalda_core.data.dataset import Dataset, prepare_domains
from causalda_core.data.labels import is_classification
from causalda_core.errors import InputError, counted
from causalda_core.io.images.pixels import LARGEST_SIDE, SMALLEST_SIDE, as_pixels


@dataclass(frozen=True)
class ImageData:
    table: Dataset
    """The labels and the domains."""
    pixels: np.ndarray
    """Bytes of shape (n, h, w, c), in the order of the table's rows."""


def prepare_images(X: Any, y: Any, domain: Any, task: str) -> ImageData:
    """Check and order the arguments of ``fit``, under the same rules for labels and domains as a table's."""
    pixels = as_pixels(X)
    if not len(pixels):
        raise InputError("There are no images to learn from.")
    if not SMALLEST_SIDE <= min(pixels.shape[1:3]) <= max(pixels.shape[1:3]) <= LARGEST_SIDE:
        raise InputError(
            f"The images are {pixels.shape[2]}×{pixels.shape[1]} pixels, and each side must be from {SMALLEST_SIDE} "
            f"to {LARGEST_SIDE}. Resize them, as read_images does for files."
        )
    # Each image's hash serves as its feature columns, so that `prepare` sorts the images by their content.
    digests = b"".join(hashlib.blake2b(image.tobytes(), digest_size=8).digest() for image in pixels)
    frame = pd.DataFrame(np.frombuffer(digests, "<u2").reshape(-1, 4).astype(float)).add_prefix("\0")
    y, domain = paired_with(X, y, domain)
    if y is not None and not is_classification(labels := as_series("y", y, frame), task):
        raise InputError(
            f"Images need classes for labels, but the label is taken as a number, with "
            f"{counted(labels.nunique(), 'value')}. If those are classes, pass task='classification'; "
            "otherwise group the values into a few ranges."
        )
    table = prepare_domains(frame, y, domain, task).select([])
    return ImageData(table, pixels[table.rows])
