"""Small pictures with a planted truth, which are not digits: a bar, a corner and a tee, jittered."""

import io
import zipfile

import numpy as np
from PIL import Image

from causalda_core.datasets.domain_maker import changed

STROKES = {
    "bar": [((0, -0.5), (0, 0.5))],
    "corner": [((-0.3, -0.5), (-0.3, 0.4)), ((-0.3, 0.4), (0.4, 0.4))],
    "tee": [((-0.45, -0.4), (0.45, -0.4)), ((0, -0.4), (0, 0.5))],
}


def shapes(count, seed=0, size=(16, 16), **amounts):
    """uint8 images of shape (n, h, w, c) and their labels, changed by the domain maker's factors."""
    rng = np.random.default_rng(seed)
    labels = np.resize(list(STROKES), count)
    ys, xs = np.meshgrid(*((2 * np.arange(side) + 1 - side) / min(size) for side in size), indexing="ij")
    points, images = np.stack([xs, ys], axis=-1), np.zeros((count, *size))
    for image, label in zip(images, labels, strict=True):
        offset = rng.normal(0, 0.04, 2)
        for stroke in STROKES[label]:
            a, b = stroke + offset + rng.normal(0, 0.04, (2, 2))
            along = ((points - a) @ (b - a) / ((b - a) @ (b - a))).clip(0, 1)
            distance = np.linalg.norm(points - a - along[..., None] * (b - a), axis=-1)
            np.maximum(image, (1.5 - distance / 0.1).clip(0, 1), out=image)
    return changed((255 * images[..., None]).round().astype(np.uint8), amounts), labels


def class_means(images, labels):
    images = images / 255 if images.dtype == np.uint8 else images
    return np.stack([images[np.asarray(labels) == name].mean(0).squeeze() for name in STROKES])


def picture(pixels, format="PNG", **options):
    buffer = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels.squeeze())).save(buffer, format, **options)
    return buffer.getvalue()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def two_domains(count=90, labelled_target=True):
    """A zip of an upright domain, and one turned by 60°."""
    files = {}
    for seed, (domain, angle) in enumerate({"upright": 0, "turned": 60}.items()):
        for index, (image, label) in enumerate(zip(*shapes(count, seed, rotation=angle), strict=True)):
            folder = f"{domain}/{label}" if labelled_target or not angle else domain
            files[f"{folder}/{index}.png"] = picture(image)
    return zipped(files)
