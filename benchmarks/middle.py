"""Is the middle θ the middle domain? GDAN learns from two domains of 2,500 MNIST digits, and is told no amount.

The true middle is MNIST's 10,000 test digits, changed by the middle amount. The error is the squared distance of
class means from it, and the cross-fade is the average of the two training domains' class means.
"""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import causalda_core as cda
from benchmarks import digits
from causalda_core.data.roles import image_roles, split
from causalda_core.datasets.domain_maker import bundled, make_domains
from causalda_core.workflows.live.sweep import Sweep
from causalda_core.workspace.views.pretrained import READY

# Factor, its two amounts, whether the second domain has labels, and the preset.
TASKS = {
    "0° and 45°": ("rotation", 0, 45, True, "default"),
    "0° and 45°, the second unlabelled": ("rotation", 0, 45, False, "default"),
    "0° and 90°": ("rotation", 0, 90, True, "default"),
    "Shifted by −3 and 3 pixels": ("shift", -3, 3, True, "default"),
    "Size 100% and 65%": ("scale", 100, 65, True, "default"),
    "Strokes 0 and 3 pixels thicker": ("thickness", 0, 3, True, "default"),
    "Strokes 0 and 2 pixels thicker": ("thickness", 0, 2, True, "default"),
    "0° and 45°, the paper's preset": ("rotation", 0, 45, True, "paper"),
}
COLUMNS = {
    "Error ÷ cross-fade's": ".2f",
    "Read rightly, %": ".1f",
    "Real digits, %": ".1f",
    "Variety": ".2f",
    "CPU s": ".0f",
}
IMAGES = 2500
ASKED = np.arange(10_000) % 10


def by_class(images: np.ndarray, labels: np.ndarray, statistic: Any) -> np.ndarray:
    values = images.reshape(len(images), -1) / (255 if images.dtype == np.uint8 else 1)
    return np.stack([statistic(values[labels == digit], axis=0) for digit in range(10)])


def scores(model: Any, middle: dict[str, float], fade: np.ndarray, folder: Path, reader: Any) -> list[float]:
    made = model.sample(len(ASKED), theta=model.theta_.mean(), y=ASKED, random_state=0)[0]
    real, labels = digits.mnist(folder, "test")
    real = digits.altered(real, middle)
    truth = by_class(real, labels, np.mean)
    return [
        np.square(by_class(made, ASKED, np.mean) - truth).mean() / np.square(fade - truth).mean(),
        digits.read_rightly(reader, made, ASKED),
        digits.read_rightly(reader, real, labels),
        by_class(made, ASKED, np.var).mean() / by_class(real, labels, np.var).mean(),
    ]


def run(folder: Path, keep: Path | None, task: str, seed: int) -> dict[str, Any]:
    factor, first, second, labelled, preset = TASKS[task]
    images, labels = digits.mnist(folder, "train")
    rows = np.random.default_rng(seed).permutation(digits.JUDGES_ROWS.start)[: 2 * IMAGES].reshape(2, -1)
    ends = [digits.altered(images[own], {factor: amount}) for own, amount in zip(rows, (first, second), strict=True)]
    y = np.concatenate([labels[rows[0]], labels[rows[1]] if labelled else np.full(IMAGES, np.nan)])
    start = time.process_time()
    model = cda.GDAN(preset=preset, random_state=seed).fit(np.concatenate(ends), y, np.repeat(["a", "b"], IMAGES))
    seconds = time.process_time() - start
    fade = np.mean([by_class(end, labels[own], np.mean) for end, own in zip(ends, rows, strict=True)], axis=0)
    found = [*scores(model, {factor: (first + second) / 2}, fade, folder, digits.trained_judge(folder, keep)), seconds]
    print(f"{task}, seed {seed}:", np.round(found, 2), file=sys.stderr, flush=True)
    return {"task": task, **dict(zip(COLUMNS, found, strict=True))}


def demo(key: str, chosen: Any) -> dict[str, Any]:
    """A ready-trained demo, at the centre of its domains. The first also gives the README's sweep."""
    ready = READY[key]
    model, table = cda.load(ready.folder / "model.cda"), cda.read_images(make_domains(bundled("mnist"), ready.amounts))
    middle = {factor: float(np.mean(amounts)) for factor, amounts in ready.amounts.items()}
    assert table.images is not None
    fade = by_class(table.images, table.frame["label"].to_numpy(), np.mean)
    if key == "rotation":
        sweep = Sweep(
            model,
            split(table, image_roles(())),
            model.domains_[0],
            model.domains_[-1],
            tuple(model.classes_),
            ready.noise,
        )
        (chosen.figures / "sweep.gif").write_bytes(sweep.gif())
    found = [*scores(model, middle, fade, chosen.data, digits.trained_judge(chosen.data, chosen.keep)), np.nan]
    return {"task": f"Demo: {ready.title.lower()}", **dict(zip(COLUMNS, found, strict=True))}


def main() -> None:
    chosen = digits.options(__doc__)
    demos = [demo(key, chosen) for key in READY]
    every = [(chosen.data, chosen.keep, task, seed) for seed in range(chosen.seeds) for task in TASKS]
    digits.print_table(pd.DataFrame([*digits.run_all(run, every, chosen.keep), *demos]), "task", COLUMNS)


if __name__ == "__main__":
    main()
