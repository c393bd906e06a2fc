"""What the adaptation benchmarks share: a task, its rivals, and the printing of a table."""

import argparse
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from causalda_core.data.labels import is_classification
from causalda_core.data.roles import Roles, Split, split
from causalda_core.evaluation.baselines import source_only
from causalda_core.evaluation.comparison.methods import coral
from causalda_core.evaluation.metrics import row_losses
from causalda_core.io.tables.reading import Table

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SOURCE_ONLY = ["Linear model", "Kernel ridge", "Extra trees"]
ADAPTERS = ["CORAL", "Each domain standardised"]
Row = dict[str, Any]


@dataclass(frozen=True)
class Task:
    """The target's labels are held out, and only `score` reads them."""

    group: str
    name: str
    data: Split
    tolerance: float | None = None

    @classmethod
    def of(cls, group: str, name: str, frame: pd.DataFrame, roles: Roles, tolerance: float | None = None) -> "Task":
        return cls(group, name, split(Table(frame.reset_index(drop=True), []), roles), tolerance)

    @property
    def fitted_on(self) -> tuple[pd.DataFrame, pd.Series, pd.Series]:
        assert self.data.y is not None and self.data.domain is not None
        return self.data.X, self.data.y, self.data.domain

    @property
    def in_target(self) -> pd.Series:
        return self.fitted_on[2].isin(self.data.targets)

    @property
    def X(self) -> pd.DataFrame:
        return self.data.X[self.in_target]

    @property
    def higher_is_better(self) -> bool:
        return self.tolerance is not None or is_classification(self.fitted_on[1])

    def score(self, predicted: np.ndarray) -> float:
        """The percentage right or within the tolerance, or else the mean absolute error."""
        assert self.data.held_out is not None
        losses = row_losses(self.data.held_out[self.in_target], predicted, self.data.task == "classification")
        return float(100 * np.mean(losses <= (self.tolerance or 0)) if self.higher_is_better else losses.mean())

    def rivals(self, seed: int) -> dict[str, float]:
        """Three learners, on the columns as they are and after each of two simple adaptations."""
        X, y, domain = self.fitted_on
        numbers = pd.get_dummies(X, dtype=float).astype(float)
        numbers = numbers.fillna(numbers[~self.in_target].mean()).fillna(0)
        by_domain = numbers.groupby(domain)
        standardised = ((numbers - by_domain.transform("mean")) / by_domain.transform("std").clip(1e-9)).round(6)
        tables = {"": X, f"{ADAPTERS[0]}: ": _coral(numbers, self.in_target), f"{ADAPTERS[1]}: ": standardised}
        return {
            prefix + learner: self.score(predicted)
            for prefix, table in tables.items()
            for learner, predicted in source_only(table, y, table[self.in_target], self.data.task, seed).items()
        }

    def rows(self, seed: int, scores: dict[str, Any]) -> list[Row]:
        where = {"group": self.group, "task": self.name, "seed": seed, "higher": self.higher_is_better}
        return [where | {"method": method, "score": float(score)} for method, score in scores.items()]


def _coral(numbers: pd.DataFrame, in_target: pd.Series) -> pd.DataFrame:
    table = numbers.copy()
    table.loc[~in_target], table.loc[in_target] = coral(numbers[~in_target].to_numpy(), numbers[in_target].to_numpy())
    return table


def options(description: str | None, parts: Iterable[str], seeds: int = 5) -> argparse.Namespace:
    parser, parts = argparse.ArgumentParser(description=description), list(parts)
    parser.add_argument("parts", nargs="*", help=f"by default all of: {', '.join(parts)}")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the data sets")
    parser.add_argument("--seeds", type=int, default=seeds)
    given = parser.parse_args()
    if unknown := set(given.parts) - set(parts):
        parser.error(f"there is no part {', '.join(sorted(unknown))}; choose from {', '.join(parts)}")
    given.parts = given.parts or parts
    return given


def run_parts(description: str | None, *parts: Callable[[Path, int], None], seeds: int = 5) -> None:
    """Run the parts that the command line names. Each takes the data's folder and the number of seeds."""
    by_name = {part.__name__: part for part in parts}
    given = options(description, by_name, seeds)
    for name in given.parts:
        by_name[name](given.data, given.seeds)


def data_folder(data: Path, name: str) -> Path:
    if not (data / name).is_dir():
        sys.exit(f"There is no folder '{name}' in {data}. Name the data sets' folder with --data.")
    return data / name


def gather(function: Callable[..., list[Row]], calls: Iterable[tuple[Any, ...]]) -> pd.DataFrame:
    """Run on two cores, one each."""
    rows = []
    for number, found in enumerate(Parallel(2, return_as="generator")(delayed(function)(*call) for call in calls)):
        rows += found
        print(f"{number + 1} done", end="\r", file=sys.stderr)
    return pd.DataFrame(rows)


def show(results: pd.DataFrame, digits: int = 1) -> pd.DataFrame:
    """Print a Markdown table of one group, and give its means: a row for each method, a column for each task.

    An adapter stands with whichever learner has the best mean on the targets, which flatters it.
    """
    scores = results.pivot_table("score", ["method", "seed"], "task", sort=False)
    scores["mean"] = scores.mean(axis=1, skipna=False)
    means, spreads = scores.groupby("method", sort=False).mean(), scores.groupby("method", sort=False).std().fillna(0)
    for adapter in ADAPTERS:
        own = means["mean"][means.index.str.startswith(adapter)].sort_values(ascending=not results["higher"].iloc[0])
        means = means.drop(own.index[1:])
    print("\n| |", " | ".join(means.columns), "|\n" + "|---" * (1 + means.shape[1]) + "|")
    for method in means.index:
        ours = "GDAN" in method or "CAE" in method
        cells = (
            "–" if np.isnan(mean) else f"{mean:.{digits}f}" + f" ± {spread:.{digits}f}" * ours
            for mean, spread in zip(means.loc[method], spreads.loc[method], strict=True)
        )
        print(f"| {method} |", " | ".join(cells), "|", flush=True)
    return means
