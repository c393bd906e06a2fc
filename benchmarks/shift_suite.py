"""A suite of real shifts: its tasks, its source-only reference, its scoring, and a store that lets a run resume.

A suite is a folder. Each table has its features, then ``label``, then ``domain``, and ``tasks.csv`` has a row for each
task: ``set``, ``task`` (classification or regression), ``sources`` (separated by ``|``) and ``target``.

- A task's *ratio* is a method's error on the target divided by the reference's.
- The *score* is the geometric mean of the ratios, with each set weighing the same. Below 1 is better than not adapting.
- A task is *harmed* if its ratio is over 1.1, and its rows lose more than with the reference by two standard errors.
"""

import hashlib
import json
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from threadpoolctl import threadpool_limits

RESULTS = Path(__file__).parent / "results" / "shifts"
ERROR_FLOOR = 0.02
"""Added to both error rates, so that one wrong row against none is no infinite ratio."""
HARMFUL_RATIO, STANDARD_ERRORS = 1.1, 2

Result = dict[str, Any]
"""What a method gives for one task and seed, as JSON can hold it. ``losses`` has one for each row of the target."""
Method = Callable[["Shift", int], Result]


@dataclass(frozen=True, eq=False)
class Shift:
    """One task. The target's labels are missing in ``y``, and stand apart in ``truth``."""

    set: str
    kind: str
    sources: tuple[str, ...]
    target: str
    X: pd.DataFrame
    y: pd.Series
    domain: pd.Series
    truth: pd.Series

    @classmethod
    def of(cls, name: str, kind: str, sources: Sequence[str], target: str, table: pd.DataFrame) -> "Shift":
        if absent := {*sources, target} - set(table["domain"]):
            raise ValueError(f"The table '{name}' has no domain {', '.join(sorted(absent))}.")
        table = table[table["domain"].isin([*sources, target])].reset_index(drop=True)
        X, label, held_out = table.drop(columns=["label", "domain"]), table["label"], table["domain"] == target
        return cls(name, kind, tuple(sources), target, X, label.mask(held_out), table["domain"], label[held_out])

    @property
    def name(self) -> str:
        return f"{self.set}: {'+'.join(self.sources)} → {self.target}"

    @cached_property
    def key(self) -> str:
        """Names the task's stored results. It changes with the rows, so suites cannot be mixed up."""
        text = self.name + self.kind + "".join(part.to_csv() for part in (self.X, self.y, self.domain, self.truth))
        return f"{self.set}-{hashlib.sha256(text.encode()).hexdigest()[:12]}"

    @property
    def classifies(self) -> bool:
        return self.kind == "classification"

    @property
    def in_target(self) -> np.ndarray:
        return (self.domain == self.target).to_numpy()

    def design(self) -> np.ndarray:
        """All rows as the reference reads them: categories one-hot, and gaps and scales as the sources have them."""
        numbers = pd.get_dummies(self.X, dtype=float).astype(float)
        numbers = numbers.fillna(numbers[~self.in_target].median()).fillna(0)
        sources = numbers[~self.in_target]
        return ((numbers - sources.mean()) / sources.std(ddof=0).where(sources.nunique() > 1, 1)).to_numpy()

    def losses(self, predicted: np.ndarray) -> list[float]:
        """For each row of the target: 1 for a wrong class and else 0, or the squared error."""
        if pd.isna(predicted).any():
            raise ValueError(f"Some rows of {self.name} have no prediction.")
        truth = self.truth.to_numpy()
        return (predicted != truth if self.classifies else np.square(predicted - truth)).astype(float).tolist()


def load(folder: Path) -> list[Shift]:
    """The tasks of the suite in this folder."""
    tasks = pd.read_csv(folder / "tasks.csv", dtype=str)
    tables = {name: pd.read_csv(folder / f"{name}.csv", dtype={"domain": str}) for name in tasks["set"].unique()}
    return [Shift.of(t.set, t.task, t.sources.split("|"), t.target, tables[t.set]) for t in tasks.itertuples()]


def learn(task: Shift, design: np.ndarray, seed: int, weights: np.ndarray | None = None) -> Result:
    """The reference's learner, the mean of a linear model and extra trees, on a design with all the task's rows."""
    rows, labels, new = design[~task.in_target], task.y[~task.in_target].to_numpy(), design[task.in_target]
    answers, classes = reference_answers(task, rows, labels, new, seed, weights)
    return {"losses": task.losses(answers if classes is None else classes[answers.argmax(axis=1)])}


def reference_answers(
    task: Shift, rows: np.ndarray, labels: np.ndarray, new: np.ndarray, seed: int, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray | None]:
    """That learner's numbers for the ``new`` rows and None, or its probabilities and their classes."""
    forest = {"n_estimators": 100, "min_samples_leaf": 2, "random_state": seed}
    if not task.classifies:
        pair = RidgeCV(np.logspace(-2, 3, 11)), ExtraTreesRegressor(max_features=0.5, **forest)
        return np.mean([one.fit(rows, labels, sample_weight=weights).predict(new) for one in pair], axis=0), None
    if len(classes := np.unique(labels)) == 1:
        return np.ones((len(new), 1)), classes
    pair = LogisticRegression(max_iter=3000), ExtraTreesClassifier(**forest)
    return np.mean([one.fit(rows, labels, sample_weight=weights).predict_proba(new) for one in pair], axis=0), classes


def reference(task: Shift, seed: int) -> Result:
    """What every method is measured against. No row of the target has a say in it."""
    return learn(task, task.design(), seed)


def ratio(losses: np.ndarray, of_reference: np.ndarray, classifies: bool) -> float:
    """The ratio of the error rates or RMSEs, from losses of the shape (seeds, rows): its geometric mean over seeds."""
    own, other = (np.mean(part, axis=1) for part in (losses, of_reference))
    ratios = (own + ERROR_FLOOR) / (other + ERROR_FLOOR) if classifies else np.sqrt(own / other)
    return float(np.exp(np.log(ratios).mean()))


def is_harmed(losses: np.ndarray, of_reference: np.ndarray, classifies: bool) -> bool:
    """Whether the method is worse by much, and by more than chance. A row's loss is its mean over the seeds."""
    excess = np.mean(losses - of_reference, axis=0)
    beyond_chance = excess.mean() > STANDARD_ERRORS * excess.std(ddof=1) / np.sqrt(len(excess))
    return bool(beyond_chance) and ratio(losses, of_reference, classifies) > HARMFUL_RATIO


def score(tasks: pd.DataFrame) -> float:
    """The geometric mean of the column ``ratio``, in which each ``set`` weighs the same."""
    return float(np.exp(np.log(tasks["ratio"]).groupby(tasks["set"]).mean().mean()))


@dataclass(frozen=True)
class Store:
    """A file for each method, task and seed. It knows nothing of the code: `drop` a method that has changed."""

    folder: Path = RESULTS

    def results(self, name: str, method: Method, task: Shift, seed: int) -> Result:
        """The stored result. If there is none, the method runs on one thread, and its result is stored at once."""
        path = self.folder / name / f"{task.key}-{seed}.json"
        if not path.exists():
            with threadpool_limits(1):
                result = method(task, seed)
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(".partial")
            partial.write_text(json.dumps(result))
            partial.replace(path)
        return json.loads(path.read_text())

    def drop(self, name: str) -> None:
        shutil.rmtree(self.folder / name, ignore_errors=True)


@dataclass(frozen=True)
class Suite:
    """Runs methods on these tasks and seeds, in ``jobs`` processes."""

    tasks: Sequence[Shift]
    seeds: int = 3
    store: Store = Store()
    jobs: int = 1

    def run(self, name: str, method: Method) -> list[list[Result]]:
        """For each task, the result of each seed. One seed of all tasks comes first, for an early look."""
        calls = [(name, method, task, seed) for seed in range(self.seeds) for task in self.tasks]
        found: list[Result] = []
        for result in Parallel(self.jobs, return_as="generator")(delayed(self.store.results)(*c) for c in calls):
            found.append(result)
            if sys.stderr.isatty():
                print(f"{name}: {len(found)} of {len(calls)}", end="\r", file=sys.stderr)
        return [found[number :: len(self.tasks)] for number in range(len(self.tasks))]

    def scored(self, results: list[list[Result]], field: str = "losses") -> pd.DataFrame:
        """A row for each task, with its ``set``, its number of ``sources``, its ``ratio`` and whether it is ``harmed``.

        ``ratios`` and ``harms`` list the same for each single seed. ``field`` names the losses in a result.
        """
        rows = []
        for task, own, other in zip(self.tasks, results, self.run("reference", reference), strict=True):
            pair = np.array([one[field] for one in own]), np.array([one["losses"] for one in other])
            singles = [(pair[0][[seed]], pair[1][[seed]], task.classifies) for seed in range(self.seeds)]
            rows.append(
                {
                    "set": task.set,
                    "sources": len(task.sources),
                    "ratio": ratio(*pair, task.classifies),
                    "harmed": is_harmed(*pair, task.classifies),
                    "ratios": [ratio(*single) for single in singles],
                    "harms": [is_harmed(*single) for single in singles],
                }
            )
        return pd.DataFrame(rows, [task.name for task in self.tasks])
