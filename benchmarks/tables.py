"""Ordinary tables, with each domain left out in turn: does adapting do harm, and if so, is there a warning?

A warning is a verdict other than "sound" from the quick checks, which every run in the app gets. C-GDAN discovers
its own graph. Nothing is cleaned: a cholesterol of 0 stays 0.
"""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import causalda_core as cda
from benchmarks.tasks import SOURCE_ONLY, Row, Task, data_folder, gather, options, show
from causalda_core.data.roles import Roles

HEART_COLUMNS = "age sex cp trestbps chol fbs restecg thalach exang oldpeak slope ca thal num"
HOSPITALS = {"cleveland": "Cleveland", "hungarian": "Hungary", "switzerland": "Switzerland", "va": "Long Beach"}


def left_out(group: str, frame: pd.DataFrame, label: str, domain: str, names: str = "{}") -> Iterator[Task]:
    for target in frame[domain].unique():
        yield Task.of(group, names.format(target), frame, Roles(label, domain, (str(target),)))


def heart(data: Path) -> Iterator[Task]:
    folder, names = data_folder(data, "heart_disease"), HEART_COLUMNS.split()
    frame = pd.concat(
        pd.read_csv(folder / f"processed.{file}.data", names=names, na_values="?").assign(hospital=name)
        for file, name in HOSPITALS.items()
    )
    return left_out("heart", frame.assign(num=frame.num > 0), "num", "hospital")


def penguins(data: Path) -> Iterator[Task]:
    frame = pd.read_csv(data_folder(data, "penguins") / "penguins.csv").dropna(subset=["sex"])
    return left_out("penguins", frame, "sex", "species")


def wine(data: Path) -> Iterator[Task]:
    folder = data_folder(data, "wine_quality")
    frame = pd.concat(pd.read_csv(folder / f"winequality-{c}.csv", sep=";").assign(colour=c) for c in ("red", "white"))
    return left_out("wine", frame.assign(quality=frame.quality >= 6), "quality", "colour")


def bike(data: Path) -> Iterator[Task]:
    frame = pd.read_csv(data_folder(data, "bike_sharing") / "day.csv")
    frame = frame.drop(columns=["casual", "registered", "dteday", "instant"])
    yield from left_out("bike", frame, "cnt", "yr", "year {}")
    yield from left_out("bike", frame, "cnt", "season", "season {}")


SETS = {"heart": heart, "penguins": penguins, "wine": wine, "bike": bike}


def run(task: Task, seed: int) -> list[Row]:
    scores = task.rivals(seed)
    for name, model in {"GDAN": cda.GDAN(random_state=seed), "C-GDAN": cda.CGDAN(random_state=seed)}.items():
        scores[name] = task.score(model.fit(*task.fitted_on).predict(task.X))
        (trust,) = cda.check_trust(model, *task.fitted_on, seeds=0, leave_out=False).values()
        scores[f"warned {name}"] = trust.warns
    return task.rows(seed, scores)


def main() -> None:
    given = options(__doc__, SETS)
    for part in given.parts:
        results = gather(run, ((task, seed) for task in SETS[part](given.data) for seed in range(given.seeds)))
        higher, is_warning = results["higher"].iloc[0], results.method.str.startswith("warned")
        means = show(results[~is_warning], 1 if higher else 0)
        best = means.loc[SOURCE_ONLY, "mean"].idxmax() if higher else means.loc[SOURCE_ONLY, "mean"].idxmin()
        runs = results.pivot_table("score", ["task", "seed"], "method", sort=False)
        rival = runs[SOURCE_ONLY].max(axis=1) if higher else runs[SOURCE_ONLY].min(axis=1)
        print(f"\n{part}: the best source-only mean is {means.loc[best, 'mean']:.1f} ({best}).")
        for name in ("GDAN", "C-GDAN"):
            harmed = runs[name] < rival - 2 if higher else runs[name] > 1.05 * rival
            warned = runs[f"warned {name}"] > 0
            print(
                f"{name}: mean {means.loc[name, 'mean']:.1f}. Of {len(runs)} runs, {harmed.sum()} are worse than that "
                f"task's best source-only model, {(harmed & ~warned).sum()} of them without a warning "
                f"{runs.index[harmed & ~warned].tolist()}; {warned.sum()} warn in all."
            )


if __name__ == "__main__":
    main()
