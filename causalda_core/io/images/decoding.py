"""Decoding one image file, such as a PNG or a JPEG, to pixels."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import ExifTags, Image, ImageOps

from causalda_core.errors import InputError

SUFFIXES = (".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".tif", ".tiff", ".webp", ".gif")
_FORMATS = ["PNG", "JPEG", "BMP", "TIFF", "WEBP", "GIF"]
_MOST_PIXELS = 64_000_000

Size = tuple[int, int]
"""(height, width)"""


def size_of(name: str, content: bytes) -> Size:
    with _opened(name, content) as image:
        on_its_side = "exif" in image.info and image.getexif().get(ExifTags.Base.Orientation, 1) in (5, 6, 7, 8)
        return image.size if on_its_side else (image.height, image.width)


def decode(name: str, content: bytes, size: Size) -> np.ndarray:
    """Pixels of shape (h, w, 1 or 3), as uint8. An image of more than 8 bits stays in its own units, as floats."""
    with _opened(name, content) as opened:
        opened.draft(None, (2 * max(size), 2 * max(size)))
        image = ImageOps.exif_transpose(opened)
        if image.mode.startswith(("I", "F")):
            return resized(np.nan_to_num(np.asarray(image, dtype=np.float32))[..., None], size)
        if image.has_transparency_data:
            image = _flattened(image.convert("RGBA"))
        pixels = np.atleast_3d(np.asarray(image.convert("L" if image.mode in ("1", "L") else "RGB")))
    pixels = resized(pixels, size)
    return pixels[..., :1] if (pixels == pixels[..., :1]).all() else pixels


def resized(pixels: np.ndarray, size: Size) -> np.ndarray:
    """Scale an image to fit a size. It keeps its proportions, and is padded with the colour of its edges."""
    if pixels.shape[:2] == size:
        return pixels
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
    scale = min(size[0] / image.height, size[1] / image.width)
    height, width = (max(1, round(side * scale)) for side in pixels.shape[:2])
    scaled = np.atleast_3d(np.asarray(image.resize((width, height), Image.Resampling.BILINEAR)))
    edges = np.concatenate([scaled[0], scaled[-1], scaled[:, 0], scaled[:, -1]])
    padded = np.full((*size, pixels.shape[2]), np.median(edges, axis=0), dtype=pixels.dtype)
    top, left = (size[0] - height) // 2, (size[1] - width) // 2
    padded[top : top + height, left : left + width] = scaled
    return padded


def _flattened(image: Image.Image) -> Image.Image:
    """Put an image with transparency on a white background, or on a black one if the drawing itself is white."""
    pixels = np.asarray(image)
    white_drawing = pixels[pixels[..., 3] > 0][:, :3].min(initial=255) > 200
    return Image.alpha_composite(Image.new("RGBA", image.size, "black" if white_drawing else "white"), image)


@contextmanager
def _opened(name: str, content: bytes) -> Iterator[Image.Image]:
    too_large = InputError(f"The image '{name}' has more than {_MOST_PIXELS:,} pixels. Shrink it, or remove it.")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            if image.width * image.height > _MOST_PIXELS:
                raise too_large
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except Exception:  # Pillow has no one error for a damaged file
        raise InputError(f"The image '{name}' is broken, or is not an image. Replace it, or remove it.") from None
