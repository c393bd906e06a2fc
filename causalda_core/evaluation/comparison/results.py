"""What a comparison found: its table, and the mistakes behind each score."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from causalda_core import files
from causalda_core.display import Plotted
from causalda_core.errors import InputError, quoted
from causalda_core.evaluation.comparison.catalogue import LABELS, Method, method_named
from causalda_core.evaluation.comparison.trials import BINS, TrialResult
from causalda_core.evaluation.comparison.typesetting import typeset
from causalda_core.evaluation.metrics import ABSOLUTE_ERROR, ACCURACY, BALANCED_ACCURACY, class_metric
from causalda_core.names import as_people_sort
from causalda_core.settings import require_choice

if TYPE_CHECKING:
    from causalda_core.evaluation.comparison.ranks import Ranks


@dataclass(frozen=True, eq=False)
class Results(Plotted):
    """The result of `compare`. A method is named by its title here, and a task as "source → target".

    Attributes:
        task: "classification" or "regression".
        outcomes: A result for each planned trial. One with neither a score nor an error was not reached.
        label_notes: Sentences on labels that lie far from all others.
    """

    task: str
    outcomes: list[TrialResult]
    label_notes: list[str] = field(default_factory=list)

    @property
    def metric(self) -> str:
        """The name of the score. One metric serves all tasks, so that they can be averaged."""
        if self.task != "classification":
            return ABSOLUTE_ERROR
        return f"{BALANCED_ACCURACY if self._imbalanced else ACCURACY}, %"

    @property
    def notes(self) -> list[str]:
        """Sentences on how to read the scores."""
        notes = list(self.label_notes)
        if self._imbalanced:
            notes.append(
                "The score is balanced accuracy, which weighs each class equally, because one class is far commoner "
                f"than the rest in {quoted(self._imbalanced)}. Always giving that class would have a high plain "
                "accuracy, but of two classes it scores 50% here."
            )
        if single := [target for target, best in self._most_accurate.items() if len(best.counts("true")) == 1]:
            notes.append(f"Only one class occurs in {quoted(single)}, so a score there says nothing of the others.")
        return notes

    @cached_property
    def methods(self) -> dict[str, Method]:
        """The compared methods, by title."""
        names = dict.fromkeys(outcome.trial.method for outcome in self.outcomes)
        return {method.title: method for method in map(method_named, names)}

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each trial: its method, what the method saw, its task and seed, and its score or its error."""
        methods = {name: method_named(name) for name in {outcome.trial.method for outcome in self.outcomes}}
        rows = []
        for outcome in self.outcomes:
            trial, method = outcome.trial, methods[outcome.trial.method]
            score = outcome.balanced_accuracy if self._imbalanced else outcome.score
            rows.append((method.title, method.sees, trial.task, trial.seed, score, outcome.error))
        return pd.DataFrame(rows, columns=["method", "saw", "task", "seed", "score", "error"]).astype({"score": float})

    @property
    def unfinished(self) -> int:
        """How many trials were not reached, because the comparison was stopped."""
        return int((self.runs["score"].isna() & self.runs["error"].isna()).sum())

    @property
    def failures(self) -> list[str]:
        """A sentence for each method that failed, and for each of its errors."""
        failed = self.runs.groupby(["method", "error"], sort=False)["task"].unique()
        return [f"{method} failed on {', '.join(tasks)}: {error}" for (method, error), tasks in failed.items()]

    @property
    def means(self) -> pd.DataFrame:
        """The mean scores over the seeds: a row for each method, and a column for each task and for their "Mean"."""
        return self._by_seed.groupby("method", sort=False).mean()

    @property
    def spreads(self) -> pd.DataFrame:
        """The standard deviations that go with `means`."""
        return self._by_seed.groupby("method", sort=False).std()

    def table(self) -> pd.DataFrame:
        """Lay out `means` and `spreads` as text.

        Returns:
            A DataFrame with a row for each method. Its first column says what the method saw.
        """
        means, spreads = self.means, self.spreads
        size = np.nan_to_num(means.median().median(), nan=1) or 1
        digits = 1 if self.task == "classification" else max(0, 2 - int(np.floor(np.log10(size))))
        cells = means.map(lambda mean: "–" if np.isnan(mean) else f"{mean:.{digits}f}")
        cells += spreads.map(lambda spread: "" if np.isnan(spread) else f" ± {spread:.{digits}f}")
        cells.insert(0, "Saw", [self.methods[title].sees for title in cells.index])
        return cells.rename_axis(index="Method", columns=None)

    def ranks(self) -> "Ranks":
        """Test whether the methods differ, by Friedman's and Nemenyi's tests.

        Returns:
            The `Ranks` of all methods but the ceiling and any that lacks a task.
        """
        from causalda_core.evaluation.comparison.ranks import rank_test  # here, since scipy.stats is slow to load

        means = self.means.drop(columns="Mean").dropna()
        means = means.loc[[title for title in means.index if self.methods[title].sees != LABELS]]
        return rank_test(-means if self.task == "classification" else means)

    def confusion(self, method: str, task: str | None = None) -> pd.DataFrame:
        """Count which classes a method mistakes for which.

        Args:
            method: A method's title.
            task: A column of `means`. By default all tasks together.

        Returns:
            Counts with a row for each true class and a column for each predicted one, summed over the seeds.
        """
        cells = [cell for outcome in self._of(method, task, "classification") for cell in outcome.confusion]
        counts = pd.DataFrame(cells, columns=["true", "predicted", "rows"]).groupby(["true", "predicted"])["rows"].sum()
        names = sorted({name for pair in counts.index for name in pair}, key=as_people_sort)
        return counts.unstack(fill_value=0).reindex(index=names, columns=names, fill_value=0)

    def residuals(self, method: str, task: str | None = None) -> pd.DataFrame:
        """Show how far a method misses a numeric label.

        Args:
            method, task: As for `confusion`.

        Returns:
            The "true" and the "predicted" number of up to 400 rows of each trial.
        """
        pairs = [pair for outcome in self._of(method, task, "regression") for pair in outcome.pairs]
        return pd.DataFrame(pairs, columns=["true", "predicted"], dtype=float)

    def calibration(self, method: str, task: str | None = None) -> pd.DataFrame:
        """Compare what a method "claimed" with what was "observed", in ten bins of its predictions.

        Args:
            method, task: As for `confusion`.

        Returns:
            A row for each bin: for classes, the confidence and the share that was right, and for a number, the mean
            prediction and the mean truth. It is empty for a classifier without probabilities.
        """
        if self.task == "regression":
            pairs = self.residuals(method, task)
            bins = pairs.groupby(np.ceil(pairs["predicted"].rank(pct=True) * BINS))
            return bins.agg(rows=("true", "size"), claimed=("predicted", "mean"), observed=("true", "mean"))
        tables = [np.array(outcome.calibration) for outcome in self._of(method, task) if outcome.calibration]
        sums = sum(tables, np.zeros((BINS, 3)))
        rows, claimed, right = sums[sums[:, 0] > 0].T
        return pd.DataFrame({"rows": rows.astype(int), "claimed": claimed / rows, "observed": right / rows})

    def export(self, path: files.PathLike) -> None:
        """Write `table` to a file.

        Args:
            path: Its name ends in ``.csv``, ``.md`` or ``.tex``, which sets the format.
        """
        files.write_bytes(path, typeset(self, str(path)))

    def store(self, path: files.PathLike) -> None:
        """Keep the whole results in a file, for `stored`."""
        files.write_document(path, "comparison", asdict(self))

    @classmethod
    def stored(cls, path: files.PathLike) -> "Results":
        """Read the results that any release stored."""
        with files.reading("comparison", path):
            stored = _up_to_date(files.read_document(path, "comparison"))
            outcomes = [TrialResult.from_dict(outcome) for outcome in stored["outcomes"]]
            return cls(stored["task"], outcomes, stored["label_notes"])

    @cached_property
    def _most_accurate(self) -> dict[str, TrialResult]:
        """For each target with classes, the trial with the best plain accuracy, apart from the ceiling."""
        best: dict[str, TrialResult] = {}
        for outcome in sorted(self.outcomes, key=lambda one: (one.trial.method != "ceiling", one.score or 0)):
            if outcome.confusion:
                best[outcome.trial.target] = outcome
        return dict(sorted(best.items()))

    @cached_property
    def _imbalanced(self) -> list[str]:
        """The targets in which plain accuracy would mislead."""
        return [
            target
            for target, best in self._most_accurate.items()
            if class_metric(best.counts("true"), best.counts("predicted")) == BALANCED_ACCURACY
        ]

    @cached_property
    def _by_seed(self) -> pd.DataFrame:
        """The scores by method and seed. A seed that lacks a task has no mean, since some tasks are harder."""
        runs = self.runs
        scores = runs.pivot(index=["method", "seed"], columns="task", values="score")
        scores = scores.loc[list(self.methods), runs["task"].unique()]
        return scores.assign(Mean=scores.mean(axis=1, skipna=False))

    def _of(self, method: str, task: str | None, only_for: str | None = None) -> list[TrialResult]:
        """A method's results, on one task or on all. ``only_for`` refuses the other kind of label."""
        if only_for not in (None, self.task):
            raise InputError(f"This is for {only_for}. Use confusion for classes, and residuals for a number.")
        require_choice("method", method, tuple(self.methods))
        if task is not None:
            require_choice("task", task, tuple(self.runs["task"].unique()))
        chosen = (self.runs["method"] == method) & ((self.runs["task"] == task) | (task is None))
        return [self.outcomes[index] for index in np.flatnonzero(chosen)]


def _up_to_date(stored: dict[str, Any]) -> dict[str, Any]:
    """Before format 2, a comparison had no notes on its labels."""
    return {"label_notes": []} | stored
