"""Images side by side: sheets, the strip figure and the animated sweep. Tiles are bytes, or floats in 0-1."""

import base64
import io
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from causalda_core.files import package_folder
from causalda_core.graph.drawing.scene import NEUTRAL
from causalda_core.io.images.pixels import as_bytes
from causalda_core.plots.style import GENERATED

_TILE = 84
_FRAME_MS, _REST_MS = 50, 600


def tiled(tiles: np.ndarray, side: int | None = None) -> Image.Image:
    """(rows, columns, h, w, c) → one picture. With ``side``, each tile is enlarged until its longer side is that."""
    tiles = as_bytes(tiles)
    if side is not None:
        size = [max(1, round(length * side / max(tiles.shape[2:4]))) for length in tiles.shape[3:1:-1]]
        larger = [_picture(tile).resize(size, Image.Resampling.BICUBIC) for row in tiles for tile in row]
        tiles = np.array(larger).reshape(*tiles.shape[:2], size[1], size[0], -1)
    rows, columns, height, width, channels = tiles.shape
    return _picture(tiles.swapaxes(1, 2).reshape(rows * height, columns * width, channels))


def png(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "PNG")
    return buffer.getvalue()


def data_url(picture: Image.Image) -> str:
    return "data:image/png;base64," + base64.b64encode(png(picture)).decode()


def strip(frames: np.ndarray, first: Any, second: Any) -> bytes:
    """The paper's figure: a row for each position from one domain to the other. (rows, columns, h, w, c) → PNG"""
    sheet, rows = tiled(frames, _TILE), len(frames)
    names = [_short(first), *(f"{row / (rows - 1):.0%}" for row in range(1, rows - 1)), _short(second)]
    margin = 32 + round(max(_font(24).getlength(name) for name in names))
    figure = Image.new("RGB", (margin + sheet.width, sheet.height), "white")
    figure.paste(sheet, (margin, 0))
    for row, name in enumerate(names):
        place, colour = (margin - 16, (row + 0.5) * sheet.height / rows), "#666" if 0 < row < rows - 1 else "black"
        ImageDraw.Draw(figure).text(place, name, colour, _font(24), "rm")
    return png(figure)


def gif(frames: np.ndarray, positions: np.ndarray, first: Any, second: Any) -> bytes:
    """Animate a sweep there and back, above a slider. ``frames`` is (positions, rows, columns, h, w, c)."""
    pictures = [
        _with_slider(tiled(frame, _TILE), at, first, second) for frame, at in zip(frames, positions, strict=True)
    ]
    # One palette for all frames, or the colours would flicker.
    sample = Image.fromarray(np.concatenate([pictures[index] for index in (0, len(pictures) // 2, -1)]))
    palette = sample.quantize(32 if frames.shape[-1] == 1 else 256, Image.Quantize.MAXCOVERAGE, kmeans=1)
    pictures = [picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures]
    lasting = [_REST_MS, *[_FRAME_MS] * (len(pictures) - 2)] * 2
    buffer = io.BytesIO()
    pictures[0].save(
        buffer, "GIF", save_all=True, append_images=pictures[1:] + pictures[-2:0:-1], duration=lasting, loop=0
    )
    return buffer.getvalue()


def _with_slider(sheet: Image.Image, at: float, first: Any, second: Any) -> Image.Image:
    picture = Image.new("RGB", (sheet.width, sheet.height + 56), "black")
    picture.paste(sheet)
    draw, left, right, y = ImageDraw.Draw(picture), 24, sheet.width - 24, sheet.height + 16
    draw.line([(left, y), (right, y)], NEUTRAL, 3)
    draw.circle((left + at * (right - left), y), 9, GENERATED)
    for x, name, anchor in ((left - 8, first, "lm"), (right + 8, second, "rm"), (sheet.width / 2, "θ", "mm")):
        draw.text((x, y + 24), _short(name), "white", _font(17), anchor)
    return picture


def _picture(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def _short(name: Any, most: int = 24) -> str:
    text = " ".join(str(name).split())
    return text if len(text) <= most else text[: most - 1] + "…"


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """matplotlib's font, since Pillow's own lacks θ and most accents."""
    return ImageFont.truetype(package_folder("matplotlib") / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)
