"""Arrays of images, checked and converted to bytes of shape (n, height, width, channels)."""

from typing import Any

import numpy as np

from causalda_core.errors import InputError

LARGEST_SIDE = 64
SMALLEST_SIDE = 4
_ROUNDING = 0.01
"""How far past 0 and 1 a float may lie, as resampling leaves it."""
_CHUNK = 4096


def is_images(X: Any) -> bool:
    """Whether X has more than a table's two axes. A list of images counts too."""
    if isinstance(X, list | tuple):
        return len(X) > 0 and np.asarray(X[0], dtype=object).ndim > 1
    return getattr(X, "ndim", 0) > 2


def as_pixels(X: Any) -> np.ndarray:
    """Images as bytes of shape (n, h, w, c), with one channel or three."""
    try:
        array = np.asarray(X)
    except ValueError:
        raise InputError("The images differ in size. Bring them to one, as read_images does for files.") from None
    if array.ndim not in (3, 4):
        raise InputError(f"Images must have the shape (n, h, w) or (n, h, w, c), but the shape is {array.shape}.")
    array = array[..., None] if array.ndim == 3 else array
    if array.shape[3] not in (1, 3):
        way_out = "Drop the alpha channel, with X[..., :3]." if array.shape[3] == 4 else "Convert them to grey or RGB."
        if array.shape[1] in (1, 3):
            way_out = "Move the channels last, with X.transpose(0, 2, 3, 1)."
        raise InputError(f"Images need 1 or 3 channels on their last axis, but the shape is {array.shape}. {way_out}")
    return as_bytes(array)


def as_bytes(array: np.ndarray) -> np.ndarray:
    """Convert pixels to uint8. Integers are taken to run from 0 to 255, and floats from 0 to 1."""
    if array.dtype == np.uint8 or array.size == 0:
        return array.astype(np.uint8, copy=False)
    if array.dtype.kind not in "biuf":
        raise InputError(f"Pixels must be numbers, but they are of type {array.dtype}. Give uint8, or floats in 0-1.")
    low, high = float(array.min()), float(array.max())
    if not np.isfinite([low, high]).all():
        raise InputError("Some pixels are missing or infinite. Fill them in, or leave those images out.")
    full = 255 if array.dtype.kind in "iu" and high > 1 else 1
    if low < -_ROUNDING or high > full + _ROUNDING:
        raise InputError(
            f"The pixels run from {low:.4g} to {high:.4g}. Give uint8, or floats in 0-1: "
            f"{'subtract the least value and divide by the range' if low < 0 else 'divide by the value of white'}."
        )
    pixels = np.empty(array.shape, dtype=np.uint8)
    for start in range(0, len(array), _CHUNK):
        piece = array[start : start + _CHUNK].astype(np.float32) * (255 / full)
        pixels[start : start + _CHUNK] = piece.round().clip(0, 255)
    return pixels


def size_text(shape: tuple[int, ...]) -> str:
    """An image's (h, w) or (h, w, c) in words, with the width first as people give it."""
    return f"{shape[1]}×{shape[0]} {'colour' if shape[2:] == (3,) else 'grey'}"
