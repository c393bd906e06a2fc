"""MNIST→USPS and back: all labelled source images, the target's training images without labels, and its test split.

As in the paper, USPS is padded from 16 to 20 pixels and scaled to 28. Target labels are used for the score alone.
"""

import resource
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

import causalda_core as cda
from benchmarks import digits
from causalda_core.data.images import prepare_images
from causalda_core.evaluation.image_baseline import source_only_predictor
from causalda_core.inspection.image_sweep import Sheet
from causalda_core.io.images.pixels import as_bytes
from causalda_core.models.images.fit import ImageFit
from causalda_core.models.images.real_images import RealImages
from causalda_core.models.images.recipe import ImageRecipe
from causalda_core.plots import sheets
from causalda_core.settings import TrainingSettings

# Each adds one ingredient to the one before. The first two see no target image.
PARTS = {
    "source alone": ImageRecipe(augmentation=False),
    "source alone, with augmentation": ImageRecipe(),
    "+ the learned warp": ImageRecipe(first_sketch=0, sketch=0, polish=0, generated_share=0, self_training=False),
    "+ generated target images": ImageRecipe(self_training=False),
}
PRESETS = {"+ self-training: the default": "default", "the default": "default", "the paper's preset": "paper"}
ROWS = [
    *(("MNIST", "USPS", method) for method in [*PARTS, "+ self-training: the default", "the paper's preset"]),
    ("USPS", "MNIST", "source alone, with augmentation"),
    ("USPS", "MNIST", "the default"),
]
ONE_SEED = ("source alone", "+ the learned warp", "+ generated target images", "the paper's preset")
"""These rows take 25 minutes of a core for each seed."""
COLUMNS = {"Accuracy, %": ".1f", "CPU minutes": ".1f", "Peak GB": ".1f"}


def load(folder: Path, name: str, part: str) -> tuple[np.ndarray, np.ndarray]:
    if name == "MNIST":
        return digits.mnist(folder, part)
    arrays = np.load(folder / "usps.npz")
    padded = torch.nn.functional.pad(torch.from_numpy(arrays[f"X_{part}"])[:, None], [2] * 4)
    return as_bytes(torch.nn.functional.interpolate(padded, 28, mode="bilinear")[:, 0, :, :, None].numpy()), arrays[
        f"y_{part}"
    ]


def size(images: np.ndarray) -> float:
    """How far the ink lies from the image's centre, in pixels, as a root mean square."""
    ink = images.reshape(-1, 28, 28).mean(0)
    return float(np.sqrt((ink * np.square(np.indices(ink.shape) - 13.5).sum(0)).sum() / ink.sum()))


def figure_5(model: Any, real: list[np.ndarray]) -> dict[str, Any]:
    ends = [model.theta_.loc[name] for name in ("MNIST", "USPS")]
    made = [model.sample(5000, theta=theta, random_state=0)[0] for theta in (ends[0], sum(ends) / 2, ends[1])]
    frames = Sheet(model, model.classes_, 0).along("MNIST", "USPS", np.linspace(0, 1, 3))
    sizes = [size(images) for images in (real[0], *made, real[1])]
    return {"sizes": sizes, "figure": sheets.strip(frames[:, 0], "MNIST", "USPS")}


def run(folder: Path, source: str, target: str, method: str, seed: int) -> dict[str, Any]:
    torch.set_num_threads(1)
    (images, labels), unlabelled = load(folder, source, "train"), load(folder, target, "train")[0]
    X, y = np.concatenate([images, unlabelled]), np.concatenate([labels, np.full(len(unlabelled), np.nan)])
    domain = np.repeat([source, target], [len(images), len(unlabelled)])
    test, truth = load(folder, target, "test")
    start, extra = time.process_time(), {}
    if method in PRESETS:
        model = cda.GDAN(preset=PRESETS[method], random_state=seed).fit(X, y, domain)
        guesses = model.predict(test)
        extra = figure_5(model, [images, unlabelled]) if source == "MNIST" and PRESETS[method] == "default" else {}
    else:
        data = prepare_images(X, y, domain, "auto")
        real, recipe = RealImages.of(data), PARTS[method].scaled(TrainingSettings(), len(X))
        if method.startswith("source alone"):
            predictor = source_only_predictor(real, recipe, recipe.first_predictor + recipe.predictor, seed)
        else:
            predictor = ImageFit(real, recipe, seed, None, []).run(None).predictor
        guesses = predictor(test, torch.full((len(test),), data.table.domains.index(target))).argmax(1).numpy()
    # The peak is the process's, so it may be that of an earlier run.
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    found = [100 * float((guesses == truth).mean()), (time.process_time() - start) / 60, peak]
    print(f"{source}→{target}, {method}, seed {seed}:", np.round(found, 2), file=sys.stderr, flush=True)
    return {"row": f"{source}→{target}, {method}", **dict(zip(COLUMNS, found, strict=True)), **extra}


def main() -> None:
    chosen = digits.options(__doc__)
    every = [(chosen.data, *row, seed) for row in ROWS for seed in range(1 if row[2] in ONE_SEED else chosen.seeds)]
    runs = digits.run_all(run, every, chosen.keep)
    digits.print_table(pd.DataFrame(runs), "row", COLUMNS)
    drawn = [found for found in runs if "figure" in found]
    (chosen.figures / "mnist-usps.png").write_bytes(drawn[0]["figure"])
    print("\nSize of the digits: real MNIST, generated at MNIST, the middle and USPS, and real USPS")
    print(np.round([found["sizes"] for found in drawn], 2))


if __name__ == "__main__":
    main()
