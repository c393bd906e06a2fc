"""A model's score on held-out labels, beside the source-only baselines."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causalda_core.data.encoding import as_floats, spelling
from causalda_core.errors import counted
from causalda_core.settings import MODEL_TITLES


@dataclass(frozen=True)
class TargetScore:
    """One target's result. ``scores`` maps each method to its metrics; the model and the main metric come first."""

    rows: int
    scores: dict[str, dict[str, float]]
    best_baseline: str
    outcome: str
    """One of "better", "worse", and "level" where the difference is within two standard errors."""

    @property
    def model(self) -> str:
        return next(iter(self.scores))

    @property
    def metric(self) -> str:
        return next(iter(self.scores[self.model]))

    def shown(self, method: str) -> str:
        value = self.scores[method][self.metric]
        return f"{value:.1%}" if self.metric == "Accuracy" else f"{value:.3g}" if value < 1000 else f"{value:,.0f}"

    @property
    def adapts(self) -> bool:
        return self.model != MODEL_TITLES["cae"]

    def verdict(self) -> str:
        endings = ("helped", "did harm") if self.adapts else ("did better", "did worse")
        ending = dict(zip(("better", "worse"), endings, strict=True)).get(self.outcome, "made no clear difference")
        subject, rival = ("Adapting", "model that does not adapt") if self.adapts else (self.model, "ordinary model")
        return (
            f"{subject} {ending}: {self.metric.lower()} {self.shown(self.model)}, against "
            f"{self.shown(self.best_baseline)} for the best {rival} ({self.best_baseline.lower()}), "
            f"on {counted(self.rows, 'row')}."
        )


def score_against(truth: pd.Series, predictions: Mapping[str, np.ndarray], classes: bool) -> TargetScore:
    """Score the model, which comes first, and the baselines."""
    losses = {name: row_losses(truth, guess, classes) for name, guess in predictions.items()}
    model, *baselines = losses
    best = min(baselines, key=lambda name: losses[name].mean())
    gain = losses[best] - losses[model]
    clear = len(gain) > 1 and abs(gain.mean()) > 2 * gain.std(ddof=1) / np.sqrt(len(gain))
    outcome = "level" if not clear else "better" if gain.mean() > 0 else "worse"
    scores = {name: _metrics(truth, loss, classes) for name, loss in losses.items()}
    return TargetScore(len(truth), scores, best, outcome)


def row_losses(truth: pd.Series, predicted: np.ndarray, classes: bool) -> np.ndarray:
    """For each row, 1 if the class is wrong, or the absolute error of a number."""
    if classes:
        return np.array([spelling(a) != spelling(b) for a, b in zip(truth, predicted, strict=True)], dtype=float)
    return np.abs(as_floats(truth) - predicted)


def _metrics(truth: pd.Series, losses: np.ndarray, classes: bool) -> dict[str, float]:
    if classes:
        by_class = pd.Series(losses).groupby(truth.to_numpy()).mean()
        return {"Accuracy": 1 - float(losses.mean()), "Balanced accuracy": 1 - float(by_class.mean())}
    squared = float(np.square(losses).mean())
    return {"Mean absolute error": float(losses.mean()), "Root mean squared error": squared**0.5}
