"""A trial is one method on one task with one seed. It needs nothing from any other trial."""

import hashlib
import warnings
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from importlib import metadata
from itertools import combinations, permutations
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.data.arguments import as_series, domain_codes, paired_with
from causalda_core.data.labels import is_classification, label_column, with_gaps
from causalda_core.data.periods import period_order
from causalda_core.data.source_data import flattened, rows_of
from causalda_core.errors import InputError, quoted
from causalda_core.evaluation.comparison.catalogue import method_named
from causalda_core.evaluation.held_out_labels import on_wild_labels
from causalda_core.evaluation.metrics import row_losses
from causalda_core.io.images.pixels import as_pixels, is_images
from causalda_core.io.numeric import as_floats
from causalda_core.names import merged, spelling
from causalda_core.progress import Progress, Stopped
from causalda_core.settings import COMPARED_TASKS, require_choice

BINS = 10
_MOST_PAIRS = 400


@dataclass(frozen=True)
class Trial:
    """``method`` is the name as the user gave it, with any settings."""

    method: str
    sources: tuple[str, ...]
    target: str
    seed: int

    @property
    def task(self) -> str:
        return f"{self.sources[0] if len(self.sources) == 1 else 'others'} → {self.target}"


@dataclass(frozen=True)
class TrialResult:
    """A trial's score and its mistakes, or else why it failed. The fields' names are those of the stored files."""

    trial: Trial
    score: float | None = None
    """Accuracy in percent, or the mean absolute error."""
    error: str | None = None
    confusion: list[Any] = field(default_factory=list)
    """Triples of a true class, a predicted class and their number of rows."""
    calibration: list[Any] = field(default_factory=list)
    """For each tenth of confidence: its rows, the sum of their confidence, and how many are right."""
    pairs: list[Any] = field(default_factory=list)
    """For a numeric label, the true and the predicted number of a sample of the rows."""

    def counts(self, side: str) -> pd.Series:
        """Count the rows of each class, on the "true" or the "predicted" side."""
        return pd.DataFrame(self.confusion, columns=["true", "predicted", "rows"]).groupby(side)["rows"].sum()

    @property
    def balanced_accuracy(self) -> float | None:
        """In percent: the share of each true class that was found, averaged over the classes."""
        right = pd.Series({true: rows for true, predicted, rows in self.confusion if true == predicted}, dtype=float)
        return float(100 * (right / self.counts("true")).fillna(0).mean()) if self.confusion else None

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "TrialResult":
        trial = Trial(**stored["trial"] | {"sources": tuple(stored["trial"]["sources"])})
        return replace(cls(**stored), trial=trial)


@dataclass(frozen=True, eq=False)
class LabelledDomains:
    """Every domain's rows with their labels. Only `run_trial` separates a target from its labels."""

    X: Any
    y: pd.Series
    domain: np.ndarray
    task: str
    periods: tuple[str, ...] = ()

    @classmethod
    def of(cls, X: Any, y: Any, domain: Any, task: str, ordered: Any = None) -> "LabelledDomains":
        """Check the arguments of `compare`."""
        if y is None or domain is None:
            raise InputError("A comparison needs the label and the domain of each row. Give both.")
        y, domain = paired_with(X, y, domain)
        frame = pd.DataFrame(index=range(len(X))) if is_images(X) else flattened(X)
        codes, names = domain_codes(domain, frame)
        labels = merged(with_gaps(as_series("y", y, frame), codes))
        label_column(labels, task, frame)  # refuses a label that nothing could learn
        task = "classification" if is_classification(labels, task) else "regression"
        rows = as_pixels(X) if is_images(X) else frame.reset_index(drop=True)
        spelt = np.array([spelling(name) for name in names])
        periods = tuple(map(str, spelt[period_order(ordered, domain, names) or []]))
        return cls(rows, labels.reset_index(drop=True), spelt[codes], task, periods)

    @property
    def labelled_domains(self) -> list[str]:
        return [str(name) for name in pd.unique(self.domain[self.y.notna()])]

    @property
    def label_notes(self) -> list[str]:
        """A sentence for each domain whose scores include a wild label."""
        if self.task == "classification":
            return []
        return [
            f"In '{name}': {note}"
            for name in self.labelled_domains
            for note in on_wild_labels(self.y[self.domain == name], self.y[self.domain != name])
        ]

    def tasks(self, kind: str) -> list[tuple[tuple[str, ...], str]]:
        """List each task's sources and target. Of ordered periods, only earlier ones are sources."""
        require_choice("tasks", kind, tuple(COMPARED_TASKS))
        if len(names := self.labelled_domains) < 2:
            raise InputError(
                f"A comparison needs labels in two domains, one to learn from and one to score on, and only "
                f"{quoted(names)} has any. Add a second labelled domain."
            )
        if self.periods:
            names = [name for name in self.periods if name in names]
            if kind == "pairs":
                return [((source,), target) for source, target in combinations(names, 2)]
            return [(tuple(names[:place]), target) for place, target in enumerate(names) if place]
        if kind == "pairs":
            return [((source,), target) for source, target in permutations(names, 2)]
        return [(tuple(name for name in names if name != target), target) for target in names]

    def key(self, trial: Trial) -> str:
        """A file name for the trial's result. It changes with the trial, the data and the release."""
        return hashlib.sha256(repr((self._digest, asdict(trial))).encode()).hexdigest()[:24]

    @cached_property
    def _digest(self) -> str:
        digest = hashlib.sha256(repr((metadata.version("causalda"), self.task)).encode())
        for part in (self.X, self.y, pd.Series(self.domain)):
            hashed = part if isinstance(part, np.ndarray) else pd.util.hash_pandas_object(part).to_numpy()
            digest.update(hashed.tobytes())
        return digest.hexdigest()


def run_trial(data: LabelledDomains, trial: Trial, progress: Progress | None = None) -> TrialResult:
    """Fit and score one method. An error becomes the trial's result, so that the other trials go on."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _run(data, trial, progress)
    except Stopped:
        raise
    except Exception as error:
        message = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        return TrialResult(trial, error=message)


def _run(data: LabelledDomains, trial: Trial, progress: Progress | None) -> TrialResult:
    # Here, so that reading results does not wait for scikit-learn.
    from causalda_core.evaluation.comparison.methods import Case, answer, ceiling
    from causalda_core.stats.blas import one_blas_thread

    method, known = method_named(trial.method), data.y.notna().to_numpy()
    source = np.flatnonzero(np.isin(data.domain, trial.sources) & known)
    target = np.flatnonzero((data.domain == trial.target) & (known | (method.name != "ceiling")))
    X, y, codes = rows_of(data.X, source), data.y.iloc[source], pd.factorize(data.domain[source])[0]
    case = Case(X, y, codes, rows_of(data.X, target), data.task, trial.seed, progress)
    truth, scored = data.y.iloc[target].dropna(), known[target]
    with one_blas_thread():
        predicted, confidence = ceiling(case, truth) if method.name == "ceiling" else answer(method, case)
    confidence = None if confidence is None else confidence[scored]
    return _scored(trial, truth, predicted[scored], confidence, data.task)


def _scored(
    trial: Trial, truth: pd.Series, predicted: np.ndarray, confidence: np.ndarray | None, task: str
) -> TrialResult:
    losses = row_losses(truth, predicted, task == "classification")
    if task == "regression":
        shown = np.random.default_rng(0).permutation(len(truth))[:_MOST_PAIRS]
        return TrialResult(trial, float(losses.mean()), pairs=np.c_[as_floats(truth), predicted][shown].tolist())
    classes = pd.DataFrame({"true": map(spelling, truth), "predicted": map(spelling, predicted)})
    counts = classes.value_counts().sort_index()
    confusion, calibration = [[*pair, int(count)] for pair, count in counts.items()], []
    if confidence is not None:
        bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
        sums = [np.bincount(bins, weights, BINS) for weights in (None, confidence, 1 - losses)]
        calibration = np.transpose(sums).tolist()
    return TrialResult(trial, float(100 - 100 * losses.mean()), confusion=confusion, calibration=calibration)
