"""The ways in which the domain maker changes images. Each takes floats of shape (n, h, w, c) and an amount."""

import colorsys
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Factor:
    """One kind of change, with the lowest and the highest amount that it takes."""

    apply: Callable[[np.ndarray, float], np.ndarray]
    low: float
    high: float
    usual: tuple[float, ...]
    """The amounts that the app offers first."""
    pattern: str
    """How an amount appears in a domain's name."""
    meaning: str


def moved(images: np.ndarray, matrix: np.ndarray, shift: tuple[float, float] = (0.0, 0.0)) -> np.ndarray:
    """Apply a 2×2 matrix about the centre and then a shift, both in (row, column) order, in pixels."""
    size = np.array(images.shape[1:3])
    centre = (size[:, None] - 1) / 2
    offsets = np.indices(images.shape[1:3]).reshape(2, -1) - centre - np.array(shift)[:, None]
    places = np.linalg.inv(matrix) @ offsets + centre  # where each output pixel comes from
    background = _background(images)
    flat = (images - background).reshape(len(images), -1, images.shape[3])
    result = np.zeros_like(flat)
    # Bilinear interpolation. All images share each place's four neighbours, so this is many times faster than scipy.
    for corner in np.ndindex(2, 2):
        pixel = np.floor(places).astype(int) + np.array(corner)[:, None]
        weight = (1 - np.abs(places - pixel)).prod(0) * ((pixel >= 0) & (pixel < size[:, None])).all(0)
        result += flat[:, np.ravel_multi_index(tuple(pixel), size, mode="clip")] * weight[:, None].astype(flat.dtype)
    return result.reshape(images.shape) + background


def _background(images: np.ndarray) -> np.ndarray:
    """Each image's median along its edges, of shape (n, 1, 1, c)."""
    edges = np.concatenate([images[:, 0], images[:, -1], images[:, :, 0], images[:, :, -1]], axis=1)
    return np.median(edges, axis=1)[:, None, None]


def _rotation(images: np.ndarray, degrees: float) -> np.ndarray:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return moved(images, np.array([[cos, sin], [-sin, cos]]))


def _slant(images: np.ndarray, degrees: float) -> np.ndarray:
    return moved(images, np.array([[1, 0], [-math.tan(math.radians(degrees)), 1]]))


def _scale(images: np.ndarray, percent: float) -> np.ndarray:
    return moved(images, np.eye(2) * percent / 100)


def _thickness(images: np.ndarray, pixels: float) -> np.ndarray:
    """Widen or thin the strokes, by half the amount on each edge. A pixel takes the extreme on a circle around it."""
    on_light = _background(images).mean() > images.mean()
    extreme = np.maximum if (pixels > 0) != on_light else np.minimum
    result, rounds = images, math.ceil(abs(pixels) / 2)
    for _ in range(rounds):
        radius, before = abs(pixels) / 2 / rounds, result
        for angle in np.arange(8) * math.pi / 4:
            result = extreme(result, moved(before, np.eye(2), (radius * math.sin(angle), radius * math.cos(angle))))
    return result


def _contrast(images: np.ndarray, percent: float) -> np.ndarray:
    return 0.5 + (images - 0.5) * percent / 100


def _tint(images: np.ndarray, hue: float) -> np.ndarray:
    return images * np.array(colorsys.hsv_to_rgb(hue / 360, 0.75, 1), dtype=images.dtype)


# In the order in which they apply: strokes first, then geometry, then tone.
FACTORS = {
    "thickness": Factor(_thickness, -2, 4, (0, 2), "{:+g} px", "Pixels added to the width of each stroke"),
    "slant": Factor(_slant, -45, 45, (0, 30), "slant {:g}°", "Degrees of lean to the right"),
    "scale": Factor(_scale, 40, 150, (100, 65), "size {:g}%", "Per cent of the original size"),
    "rotation": Factor(_rotation, -180, 180, (0, 45), "{:g}°", "Degrees clockwise"),
    "contrast": Factor(_contrast, 10, 100, (100, 40), "contrast {:g}%", "Per cent of the original contrast"),
    "tint": Factor(_tint, 0, 360, (30, 200), "hue {:g}", "Hue: 0 is red, 120 green and 240 blue"),
}
