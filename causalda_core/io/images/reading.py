"""`read_images`: zips, folders and ``.npz`` files, as a table with an image for each row."""

import io
import os
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from causalda_core.errors import InputError, counted, quoted
from causalda_core.io.archives import Member, folder_members, zip_members
from causalda_core.io.containers import File, is_archive, require_data
from causalda_core.io.images import decoding
from causalda_core.io.images.decoding import Size
from causalda_core.io.images.npz import holds_table, read_npz
from causalda_core.io.images.pixels import LARGEST_SIDE, SMALLEST_SIDE, size_text
from causalda_core.io.limits import MOST_BYTES
from causalda_core.io.named_arrays import is_npz
from causalda_core.io.original_cells import OriginalRows
from causalda_core.io.tables.reading import Source, Table, loaded, read_files
from causalda_core.settings import Reading

_LAYOUT = "Arrange the images as domain/label/file.png, or as domain/file.png where they have no label."


@dataclass(frozen=True)
class _Picture:
    """One image that has not been decoded yet. ``at`` gives its pixels at a size."""

    file: str
    domain: str | None
    label: str | None
    size: Size
    at: Callable[[Size], np.ndarray]


def read_any(
    sources: Sequence[Source],
    options: Reading | None = None,
    shape: tuple[int, ...] | None = None,
    as_given: bool = False,
) -> Table:
    """Read tables or images, whichever the files hold. See `read_files` and `read_images` for the arguments."""
    opened = [_opened(source) for source in sources]
    is_images = [_holds_images(source) for source in opened]
    if any(is_images) and not all(is_images):
        names = [opened[is_images.index(kind)].name for kind in (True, False)]
        raise InputError(f"'{names[0]}' is for images, but '{names[1]}' is not. Give either images or tables.")
    if not any(is_images):
        return read_files(opened, options or Reading(), as_given)
    table = read_images(opened, shape=shape)
    return replace(table, given=OriginalRows.of(table.frame)) if as_given else table


def read_images(source: Source | Iterable[Source], *, shape: tuple[int, ...] | None = None) -> Table:
    """Read images from a zip or a folder, from an ``.npz`` file, or from a list of them.

    Args:
        source: A path or an open file, or a list of them. A zip or a folder holds ``domain/label/file.png``, or
            ``domain/file.png`` where there is no label. An ``.npz`` holds the arrays X, y and domain.
        shape: The (height, width) of grey images, or (height, width, 3) of colour ones, to convert to, such as a
            model's ``image_shape_``. By default the images take their commonest size, at most 64 pixels a side.

    Returns:
        A `Table`. Its ``images`` are uint8, of shape (n, h, w) or (n, h, w, 3). Its ``frame`` has a row for each image,
            with the columns file, domain and label.

    Example:
        >>> import causalda_core as cda
        >>> import numpy as np
        >>> np.savez("images.npz", X=np.zeros((2, 8, 8), np.uint8), y=[0, 1], domain=["day", "night"])
        >>> table = cda.read_images("images.npz")
        >>> table.images.shape, table.frame["domain"].tolist()
        ((2, 8, 8), ['day', 'night'])
    """
    given: Any = source
    several = isinstance(given, Iterable) and not isinstance(given, str | bytes) and not hasattr(given, "read")
    opened = [_opened(item) for item in (given if several else [given])]
    pictures: list[_Picture] = []
    notes: list[str] = []
    trees = [(item, _image_members(item, notes)) for item in opened if not _is_npz(item)]
    for item in opened:
        if isinstance(item, File) and _is_npz(item):
            pictures += _from_arrays(item, len(opened) > 1, notes)
        else:
            item_members = next(members for other, members in trees if other is item)
            others = [member for _, members in trees if members is not item_members for member in members]
            other_folders = {member.parts[-2] for member in others if len(member.parts) > 1}
            pictures += _from_folders(item, item_members, other_folders, notes)
    if not pictures:
        raise InputError(f"There are no images to read. {_LAYOUT}")
    images = _stacked(pictures, shape, notes)
    frame = pd.DataFrame([(p.file, p.domain, p.label) for p in pictures], columns=["file", "domain", "label"])
    frame["label"] = _typed_labels(frame, notes)
    return Table(frame, notes, images=images)


def _opened(source: Source) -> File | Path:
    if isinstance(source, str | os.PathLike) and Path(source).is_dir():
        return Path(source)
    require_data(file := loaded(source))
    return file


def _is_npz(source: File | Path) -> bool:
    return isinstance(source, File) and is_npz(source.name, source.content)


def _is_image(name: str) -> bool:
    return name.lower().endswith(decoding.SUFFIXES)


def _holds_images(source: File | Path) -> bool:
    if isinstance(source, Path):
        return any(_is_image(path.name) for path in source.rglob("*"))
    if not is_archive(source):
        return not holds_table(source.name, source.content) if _is_npz(source) else _is_image(source.name)
    try:
        return any(map(_is_image, zipfile.ZipFile(io.BytesIO(source.content)).namelist()))
    except Exception:
        return True  # the reader of images says what is wrong with it


def _image_members(source: File | Path, notes: list[str]) -> list[Member]:
    if isinstance(source, Path):
        members = folder_members(source)
    elif _is_image(source.name):
        return [Member((PurePath(source.name).name,), lambda: source.content)]
    else:
        members = zip_members(source.name, source.content)
    members = [member for member in members if not member.is_clutter]
    images = [member for member in members if _is_image(member.path)]
    others = [member.path for member in members if not _is_image(member.path)]
    if not images:
        only = f", only {quoted(others, 3)}" if others else ""
        raise InputError(f"'{source.name}' holds no PNG or JPEG images{only}. {_LAYOUT}")
    if others:
        notes.append(f"Passed over {counted(len(others), 'file')} of another kind: {quoted(others, 3)}.")
    return images


def _from_folders(source: File | Path, members: list[Member], elsewhere: set[str], notes: list[str]) -> list[_Picture]:
    """The images of one zip or folder, each with the domain and the label that its path gives.

    ``elsewhere`` names the innermost folders of the other sources. If this one has a single level of folders and shares
    their names, they are labels, and the source itself is the domain.
    """
    name, outer = PurePath(source.name).name, 0
    deepest = max(members, key=lambda member: len(member.parts))
    # Zipping a folder puts that folder around the domains. Images beside it, such as a cover, belong to none.
    while len(deepest.parts) - outer > 3 and len({m.parts[outer] for m in members if len(m.parts) > outer + 1}) == 1:
        outer += 1
    if len(deepest.parts) - outer > 3:
        raise InputError(f"'{deepest.path}' in '{name}' lies too deep. {_LAYOUT}")
    above: tuple[str, ...] = ()
    if len(deepest.parts) == 1:
        above = ("images" if _is_image(name) else PurePath(name).stem,)
    elif len(deepest.parts) == 2 and len({member.parts[0] for member in members} & elsewhere) > 1:
        above = (PurePath(name).stem,)
        notes.append(f"Took '{name}' as one domain, and its folders as labels.")
    pictures, loose = [], []
    for member in members:
        if not (folders := (*above, *member.parts[outer:-1])):
            loose.append(member.path)
            continue
        size = decoding.size_of(member.path, member.read())
        label = folders[1] if len(folders) > 1 else None
        pictures.append(_Picture(member.path, folders[0], label, size, partial(_decode, member)))
    if loose:
        notes.append(f"Passed over {counted(len(loose), 'image')} outside any domain's folder: {quoted(loose, 3)}.")
    return pictures


def _decode(member: Member, size: Size) -> np.ndarray:
    return decoding.decode(member.path, member.read(), size)


def _from_arrays(source: File, among_others: bool, notes: list[str]) -> list[_Picture]:
    arrays, file_notes = read_npz(source.name, source.content, among_others)
    notes += file_notes
    return [
        _Picture(file, domain, label, pixels.shape[:2], partial(decoding.resized, pixels))
        for array in arrays
        for pixels, (file, domain, label) in zip(array.pixels, array.frame.itertuples(index=False), strict=True)
    ]


def _stacked(pictures: list[_Picture], shape: tuple[int, ...] | None, notes: list[str]) -> np.ndarray:
    """Bring all images to one size, depth and number of channels, as one array. Each change is added to ``notes``."""
    sizes = Counter(picture.size for picture in pictures)
    usual = max(sizes, key=lambda size: (sizes[size], size))
    if min(usual) < SMALLEST_SIDE and not shape:
        raise InputError(f"The images are {usual[1]}×{usual[0]} pixels. Each side needs at least {SMALLEST_SIDE}.")
    shrink = min(1.0, LARGEST_SIDE / max(usual))
    height, width = shape[:2] if shape else (max(SMALLEST_SIDE, round(side * shrink)) for side in usual)
    if 3 * len(pictures) * height * width > MOST_BYTES:
        raise InputError(f"{counted(len(pictures), 'image')} of {width}×{height} pixels are too many. Take fewer.")
    images = [picture.at((height, width)) for picture in pictures]
    if changed := len(pictures) - sizes[height, width]:
        other_sizes = [f"{w}×{h}" for (h, w), _ in sizes.most_common() if (h, w) != (height, width)]
        shown = ", ".join(other_sizes[:3]) + (" and other sizes" if len(other_sizes) > 3 else "")
        notes.append(f"Resized {counted(changed, 'image')} from {shown} to {width}×{height} pixels.")
        if padded := sum(count for (h, w), count in sizes.items() if abs(h * width - w * height) > max(h, w)):
            notes.append(f"Padded {counted(padded, 'image')} of another shape, to keep the proportions.")
    if deep := [index for index, image in enumerate(images) if image.dtype != np.uint8]:
        low, high = min(0.0, *(images[index].min() for index in deep)), max(images[index].max() for index in deep)
        for index in deep:
            images[index] = ((images[index] - low) * (255 / ((high - low) or 1))).round().astype(np.uint8)
        notes.append(f"Scaled {counted(len(deep), 'image')} of more than 8 bits, so that {high:,.6g} is white.")
    coloured = sum(image.shape[2] == 3 for image in images)
    colour = shape[2:] == (3,) if shape else coloured > 0
    if converted := (len(images) - coloured if colour else coloured):
        notes.append(f"Converted {counted(converted, 'image')} to {'colour' if colour else 'grey'}.")
    stack = np.empty((len(images), height, width, 3) if colour else (len(images), height, width), dtype=np.uint8)
    for index, image in enumerate(images):
        if not colour:
            image = np.asarray(Image.fromarray(image).convert("L")) if image.shape[2] == 3 else image[..., 0]
        stack[index] = image
    notes.insert(0, f"Read {counted(len(stack), 'image')}, {size_text(stack.shape[1:])}.")
    return stack


def _typed_labels(frame: pd.DataFrame, notes: list[str]) -> pd.Series:
    """The labels, as integers if all are. -1 means "no label" if some domain has no other."""
    labels = frame["label"].astype("str")
    minus_one = labels == "-1"
    if minus_one.groupby(frame["domain"]).all().any():
        notes.append("Took the label -1 to mean that an image has no label.")
        labels = labels.mask(minus_one)
    elif minus_one.any():
        notes.append("Took the label -1 as a class. To mark a missing label, use NaN or an empty text.")
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", label) for label in labels.dropna().unique())
    return pd.to_numeric(labels).astype("Int64") if whole else labels
