"""What the benchmarks on digits share: their options, their data, and the judge."""

import argparse
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from joblib import Memory, Parallel, delayed
from torch import nn

from causalda_core.datasets.domain_maker import changed
from causalda_core.datasets.image_factors import moved
from causalda_core.io.images.pixels import as_bytes

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "digits"
JUDGES_ROWS = slice(30_000, None)
"""The judge learns from these of MNIST's training images, and the models that it judges from the others."""


def options(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of mnist.npz and usps.npz")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder for finished runs, so that a stopped benchmark can go on")
    parser.add_argument("--figures", type=Path, default=Path("docs/images"), help="where to write the figure")
    chosen = parser.parse_args()
    if not chosen.data.is_dir():
        parser.error(f"the digits are not in {chosen.data}; name their folder with --data")
    return chosen


def run_all(run: Callable[..., Any], arguments: Iterable[tuple[Any, ...]], keep: Path | None) -> list[Any]:
    """Two runs at a time, each on one core."""
    kept = Memory(keep, verbose=0).cache(run)
    return Parallel(n_jobs=2)(delayed(kept)(*own) for own in arguments)


def print_table(runs: pd.DataFrame, by: str, formats: Mapping[str, str]) -> None:
    """The mean of each figure over the seeds, and its range."""
    print("| | Seeds |", " | ".join(formats), "|\n" + "|---" * (2 + len(formats)) + "|")
    for name, group in runs.groupby(by, sort=False):
        cells = []
        for column, form in formats.items():
            mean, low, high = (format(value, form) for value in group[column].agg(["mean", "min", "max"]))
            cells.append("–" if mean == "nan" else mean if low == high else f"{mean} ({low}–{high})")
        print(f"| {name} | {len(group)} |", " | ".join(cells), "|")


def mnist(folder: Path, part: str) -> tuple[np.ndarray, np.ndarray]:
    arrays = np.load(folder / "mnist.npz")
    return arrays[f"X_{part}"][..., None], arrays[f"y_{part}"]


def altered(pixels: np.ndarray, amounts: Mapping[str, float]) -> np.ndarray:
    """The domain maker's factors, and "shift": so many pixels to the right, and half as many down."""
    if "shift" not in amounts:
        return changed(pixels, amounts)
    return as_bytes(moved(pixels.astype(np.float32) / 255, np.eye(2), (amounts["shift"] / 2, amounts["shift"])))


def train_judge(folder: Path) -> nn.Module:
    """A LeNet that shares no code with the models, and sees real digits at every angle and amount that is judged."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    images, labels = (array[JUDGES_ROWS] for array in mnist(folder, "train"))
    layers = [nn.Conv2d(1, 16, 5), nn.MaxPool2d(2), nn.ReLU(), nn.Conv2d(16, 32, 5), nn.MaxPool2d(2), nn.ReLU()]
    judge = nn.Sequential(*layers, nn.Flatten(), nn.Linear(512, 256), nn.ReLU(), nn.Linear(256, 10))
    ranges = [{"rotation": (-15, 105)}] * 3 + [
        {"rotation": (-15, 60), "thickness": (0, 2)},
        {"thickness": (0, 3)},
        {"scale": (60, 105)},
        {"shift": (-4, 4)},
    ]
    steps = 2000
    optimiser = torch.optim.Adam(judge.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.004, total_steps=steps)
    for _ in range(steps):
        rows = rng.integers(len(images), size=(len(ranges), 12))
        amounts = [{name: rng.uniform(*ends) for name, ends in kind.items()} for kind in ranges]
        batch = np.concatenate([altered(images[part], own) for part, own in zip(rows, amounts, strict=True)])
        loss = nn.functional.cross_entropy(judge(_tensor(batch)), torch.from_numpy(labels[rows.ravel()]))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return judge.requires_grad_(False)


@cache
def trained_judge(folder: Path, keep: Path | None) -> Any:
    return Memory(keep, verbose=0).cache(train_judge)(folder)


def read_rightly(judge: nn.Module, images: np.ndarray, labels: np.ndarray) -> float:
    """In per cent."""
    guesses = torch.cat([judge(piece).argmax(1) for piece in _tensor(as_bytes(images)).split(500)])
    return 100 * float((guesses.numpy() == labels).mean())


def _tensor(pixels: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(pixels).reshape(-1, 1, 28, 28) / 255
