"""What a few labels buy on the suite of real shifts, and whether the intervals and the estimated score hold.

A *draw* is a seed, with its own fit and so its own suggested rows. Results are stored as `benchmarks.shifts` stores its
own, so after a change to a model, run with --fresh.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import causalda_core as cda
from benchmarks import label_rounds
from benchmarks.label_rounds import COUNTS, ROUND
from benchmarks.shift_suite import HARMFUL_RATIO, STANDARD_ERRORS, Result, Shift, Suite, load, ratio, reference, score
from benchmarks.tasks import DATA, data_folder

Results = list[list[Result]]
"""For each task, the result of each draw."""
_MODELS = {"gdan": cda.GDAN, "cgdan": cda.CGDAN}


def scored(suite: Suite, results: Results, losses_in: Callable[[Result], Any]) -> pd.DataFrame:
    """As `Suite.scored`, on the rows that each draw left unlabelled. A row's loss is its mean over those draws."""
    rows = []
    for task, draws, plain in zip(suite.tasks, results, suite.run("reference", reference), strict=True):
        own = np.ma.masked_invalid(np.array([losses_in(draw) for draw in draws], dtype=float))
        other = np.ma.array([draw["losses"] for draw in plain], mask=own.mask)
        found, excess = ratio(own, other, task.classifies), (own - other).mean(0).compressed()
        beyond_chance = excess.mean() > STANDARD_ERRORS * excess.std(ddof=1) / len(excess) ** 0.5
        rows.append({"set": task.set, "ratio": found, "harmed": found > HARMFUL_RATIO and beyond_chance})
    return pd.DataFrame(rows, [task.name for task in suite.tasks])


def show_curve(suite: Suite, ours: Results, rivals: Results) -> None:
    def cell(results: Results, name: str, field: str) -> str:
        tasks = scored(suite, results, lambda draw: draw[name][field])
        return f"{score(tasks):.3f}; {tasks.harmed.sum()}; {tasks.ratio.max():.2f}"

    print("\n| Score; harmed; worst ratio | Ours | Added to the sources | Alone |\n|---|---|---|---|")
    print(f"| No labels | {cell(ours, '0', 'losses')} | – | – |")
    for name in map(str, COUNTS):
        cells = cell(ours, name, "losses"), cell(rivals, name, "added"), cell(rivals, name, "alone")
        print(f"| {name} suggested |", " | ".join(cells), "|")
    print(f"| {ROUND} at random | {cell(ours, 'random', 'losses')} | – | – |")


def show_sureness(suite: Suite, ours: Results, rivals: Results) -> None:
    """A width is set beside another as the geometric mean of their ratios, with each set weighing the same."""

    def by_task(results: Results, name: str) -> pd.DataFrame:
        return pd.DataFrame([pd.DataFrame([draw[name] for draw in draws]).mean(numeric_only=True) for draws in results])

    def beside(own: pd.Series, other: pd.Series) -> str:
        tasks = pd.DataFrame({"set": [task.set for task in suite.tasks], "ratio": own / other})
        classes = np.array([task.classifies for task in suite.tasks])
        return f"{score(tasks):.2f} ({score(tasks[~classes]):.2f}; {score(tasks[classes]):.2f})"

    columns, splits = {}, [[draw["split"] for draw in draws] for draws in rivals]
    for title, name in {
        "No labels": "0",
        "5": "5",
        "10": "10",
        "20": "20",
        "20 at random": "random",
        "50": "50",
    }.items():
        own, split = by_task(ours, name), by_task(splits, "random" if name == "random" else str(ROUND))
        columns[title] = {
            "Coverage": f"{own['coverage'].mean():.1%}",
            "Tasks under 75%": (own["coverage"] < 0.75).sum(),
            "Split conformal's coverage, with 20": f"{split['coverage'].mean():.1%}",
            "Width ÷ its width (numbers; classes)": beside(own["width"], split["width"]),
            "The estimate holds": f"{own['estimate holds'].mean():.1%}",
            "Its width ÷ the plain one": beside(own["estimate width"], own["plain width"]) if name != "0" else "–",
        }
    table = pd.DataFrame(columns)
    print("\n| |", " | ".join(table), "|\n" + "|---" * (1 + table.shape[1]) + "|")
    for title, row in table.iterrows():
        print(f"| {title} |", " | ".join(map(str, row)), "|")


def show_advice(suite: Suite, ours: Results) -> None:
    """What going on to the next number of labels gained, on the rows that it leaves, by what the model advised."""
    gains, more = [], str(COUNTS[COUNTS.index(ROUND) + 1])
    for task, draws in zip(suite.tasks, ours, strict=True):
        for draw in draws:
            losses = np.array([draw[name]["losses"] for name in (more, str(ROUND))], dtype=float)
            after, before = losses[:, None, np.isfinite(losses).all(0)]
            gains.append((draw[str(ROUND)]["more labels pay"], np.log(ratio(after, before, task.classifies))))
    for pays, own in pd.DataFrame(gains).groupby(0)[1]:
        advice, left = "likely" if pays else "unlikely", np.exp(own.mean())
        print(f"\nWhere more labels were {advice} to pay ({len(own)} runs), {more} gave {left:.2f} of the error.")


def show_costs(ours: Results) -> None:
    fits, rounds = np.array([[(draw["fit seconds"], draw[str(ROUND)]["seconds"]) for draw in t] for t in ours]).T
    worst = (rounds.mean(0) / fits.mean(0)).max()
    print(f"\nA round of {ROUND} takes {rounds.sum() / fits.sum():.2f} of a fit's CPU time, and at most {worst:.2f}.")
    warned = sum(bool(draw[str(ROUND)]["warnings"]) for draws in ours for draw in draws)
    print(f"True labels drew a warning in {warned} of {fits.size} such rounds.")


def show(suite: Suite, name: str, ours: Results) -> None:
    asked = {
        (task.key, seed): {count: part["rows"] for count, part in draw.items() if isinstance(part, dict)}
        for task, draws in zip(suite.tasks, ours, strict=True)
        for seed, draw in enumerate(draws)
    }
    rivals = suite.run(f"{name}-rivals", partial(_rivals, asked=asked))
    show_curve(suite, ours, rivals)
    show_sureness(suite, ours, rivals)
    show_advice(suite, ours)
    show_costs(ours)


def _rivals(task: Shift, seed: int, asked: dict[tuple[str, int], dict[str, list[int]]]) -> Result:
    return label_rounds.rivals(task, seed, asked[task.key, seed])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="gdan", choices=_MODELS)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the data sets")
    parser.add_argument("--suite", default="shifts", help="the folder with tasks.csv: its name in --data, or its path")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=2, help="how many processes run at once")
    parser.add_argument("--fresh", action="store_true", help="first drop this model's stored results")
    given = parser.parse_args()
    folder = Path(given.suite) if Path(given.suite, "tasks.csv").exists() else data_folder(given.data, given.suite)
    suite, name = Suite(load(folder), given.draws, jobs=given.jobs), f"labels-{given.model}"
    if given.fresh:
        suite.store.drop(name)
        suite.store.drop(f"{name}-rivals")
    show(suite, name, suite.run(name, partial(label_rounds.ours, kind=_MODELS[given.model])))


if __name__ == "__main__":
    main()
