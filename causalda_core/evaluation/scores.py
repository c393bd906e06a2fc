"""A model's score on held-out labels, and the sentences that state it.

Two questions are kept apart: what adapting did, which compares the model with its own source-only prediction, and
how the model compares with the best ordinary baseline.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.errors import counted, quoted
from causalda_core.evaluation import metrics
from causalda_core.evaluation.metrics import ABSOLUTE_ERROR, ACCURACY, BALANCED_ACCURACY, SQUARED_ERROR, percent
from causalda_core.settings import MODEL_TITLES

SOURCE_ONLY = "Source only"
"""The name of a model's own prediction with ``adapted=False``."""
_ROUNDING = 1e-6
"""A smaller relative difference between two scores is rounding error."""
_FEW_ROWS = 30
_ADAPTING = {"better": "helped", "level": "made no clear difference", "worse": "did harm"}
_AGAINST = {"better": "better than", "level": "not clearly different from", "worse": "worse than"}


@dataclass(frozen=True)
class TargetScore:
    """One target's result.

    Attributes:
        rows: How many rows were scored.
        scores: Each method's metrics. The model and the leading metric come first.
        best_baseline: The ordinary model with the best score.
        outcome: The model against that baseline: "better", "worse", or "level" within two standard errors.
        adapting: The model against its own source-only prediction: the same three, or "unchanged" if every
            prediction is the same. None for CAE, for images, and for runs of earlier releases.
        warnings: Sentences on why the score is worth less than it looks.
        notes: Sentences on how it was computed.
    """

    rows: int
    scores: dict[str, dict[str, float]]
    best_baseline: str
    outcome: str
    adapting: str | None = None
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def model(self) -> str:
        return next(iter(self.scores))

    @property
    def metric(self) -> str:
        return next(iter(self.scores[self.model]))

    @property
    def adapts(self) -> bool:
        """Whether the model's predictions are adapted ones."""
        return self.model != MODEL_TITLES["cae"] and self.adapting != "unchanged"

    @property
    def warns(self) -> bool:
        return "worse" in (self.outcome, self.adapting) or bool(self.warnings)

    def shown(self, method: str, metric: str | None = None) -> str:
        """A method's score as text. Scores that are said to differ never look the same."""
        metric = metric or self.metric
        rivals = [(self.best_baseline, self.outcome), (SOURCE_ONLY, self.adapting)]
        apart = [
            (self.scores[self.model][metric], self.scores[rival][metric])
            for rival, outcome in rivals
            if outcome in ("better", "worse") and metric == self.metric
        ]
        return metrics.written(self.scores[method][metric], metric, apart)

    def table(self) -> pd.DataFrame:
        """Every score of every method, as text."""
        cells = {method: {name: self.shown(method, name) for name in found} for method, found in self.scores.items()}
        return pd.DataFrame(cells).T.rename(index={SOURCE_ONLY: f"{self.model}, source only"}).rename_axis("Method")

    def summary(self) -> str:
        """The figures in one short line, for a list of runs."""
        beside = [f"best baseline {self.shown(self.best_baseline)}"]
        if self.adapting == "unchanged":
            beside.insert(0, "same as source only")
        elif self.adapting:
            beside.insert(0, f"source only {self.shown(SOURCE_ONLY)}")
        return f"{self.metric.lower()} {self.shown(self.model)} ({', '.join(beside)})"

    def verdict(self) -> str:
        return " ".join(self.paragraphs())

    def paragraphs(self) -> list[str]:
        """The verdict in parts: the comparison, and then any warnings and notes."""
        return [part for part in (self._comparison(), " ".join(self.warnings), " ".join(self.notes)) if part]

    def _comparison(self) -> str:
        own, rows = f"{self.metric.lower()} {self.shown(self.model)}", counted(self.rows, "row")
        name, best = self.best_baseline.lower(), self.shown(self.best_baseline)
        if self.adapting is None and self.adapts:
            rival = f"the best model that does not adapt ({name})"
            return f"Adapting {_ADAPTING[self.outcome]}: {own}, against {best} for {rival}, on {rows}."
        if self.adapting is None:
            ending = _ADAPTING["level"] if self.outcome == "level" else f"did {self.outcome}"
            return f"{self.model} {ending}: {own}, against {best} for the best ordinary model ({name}), on {rows}."
        if self.adapting == "unchanged":
            first = f"Adapting changed no prediction, so this is the source-only score: {own}, on {rows}."
        else:
            rival = f"{self.shown(SOURCE_ONLY)} for the same model without adapting"
            first = f"Adapting {_ADAPTING[self.adapting]}: {own}, against {rival}, on {rows}."
        return f"{first} That is {_AGAINST[self.outcome]} the best ordinary model ({name}), which has {best}."

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any], target: str, run_notes: Sequence[str]) -> "TargetScore":
        """Read a run's score. Runs before format 2 say only in their notes that nothing was adapted."""
        signs = (
            f"'{target}' looks like the sources",
            f"In '{target}', the source-only prediction has a weight of 100%",
        )
        unchanged = "adapting" not in stored and any(note.startswith(signs) for note in run_notes)
        return replace(cls(**stored), adapting="unchanged") if unchanged else cls(**stored)


def score_against(truth: pd.Series, predictions: Mapping[str, np.ndarray], classes: bool) -> TargetScore:
    """Score the model, which comes first, and the other methods.

    The one named `SOURCE_ONLY` tells what adapting did. It counts as a baseline only if there is no other.
    """
    losses = {name: metrics.row_losses(truth, guess, classes) for name, guess in predictions.items()}
    model, *others = losses
    metric = ABSOLUTE_ERROR
    if classes:
        true, given = (metrics.class_names(labels).value_counts() for labels in (truth, predictions[model]))
        metric = metrics.class_metric(true, given)
    weights = metrics.row_weights(truth, metric)
    best = min([name for name in others if name != SOURCE_ONLY] or others, key=lambda name: weights @ losses[name])
    adapting = None
    if SOURCE_ONLY in predictions:
        same = np.array_equal(predictions[model], predictions[SOURCE_ONLY])
        adapting = "unchanged" if same else _outcome(losses[model], losses[SOURCE_ONLY], weights)
    scores = {name: _metrics(truth, loss, metric) for name, loss in losses.items()}
    found = TargetScore(len(truth), scores, best, _outcome(losses[model], losses[best], weights), adapting)
    if not classes:
        return found
    return replace(found, warnings=_class_warnings(found, true, given), notes=_class_notes(found, true, given))


def _outcome(own: np.ndarray, rival: np.ndarray, weights: np.ndarray) -> str:
    """Compare two methods' losses on the same rows.

    The standard error is the one that holds if neither is better, as in McNemar's test. Unlike the sample's own, it
    is not zero for a few rows that happen to agree, so one lucky case of a rare class proves nothing.
    """
    gains = weights * (rival - own)
    error = np.sqrt(np.square(gains).sum())
    if abs(gains.sum()) <= max(2 * error, _ROUNDING * (weights @ rival)):
        return "level"
    return "better" if gains.sum() > 0 else "worse"


def _metrics(truth: pd.Series, losses: np.ndarray, leading: str) -> dict[str, float]:
    if leading == ABSOLUTE_ERROR:
        return {ABSOLUTE_ERROR: float(losses.mean()), SQUARED_ERROR: float(np.square(losses).mean()) ** 0.5}
    by_class = pd.Series(losses).groupby(metrics.class_names(truth)).mean()
    found = {ACCURACY: 1 - float(losses.mean()), BALANCED_ACCURACY: 1 - float(by_class.mean())}
    return {leading: found[leading]} | found


def _class_warnings(found: TargetScore, true: pd.Series, given: pd.Series) -> list[str]:
    """``true`` and ``given`` count the held-out and the predicted classes, the commonest first."""
    if len(true) == 1:
        return [f"Every scored row is of the class '{true.index[0]}', so the score says nothing of the other classes."]
    said, usual = [], given.index[0]
    share, others = given.iloc[0] / found.rows, found.rows - true.get(usual, 0)
    balanced = found.scores[found.model][BALANCED_ACCURACY]
    # To be right in giving the usual class that often, it must find most rows of the other classes.
    if share >= metrics.NEARLY_ALWAYS and balanced < (1 + 1 / len(true)) / 2:
        said.append(
            f"The model {'always' if share == 1 else 'nearly always'} gives one class: '{usual}', for "
            f"{percent(share)} of the rows, though the truth is another in {counted(others, 'row')}."
        )
    guess = 1 / len(true) if found.metric == BALANCED_ACCURACY else true.iloc[0] / found.rows
    if found.scores[found.model][found.metric] <= guess + _ROUNDING:
        said.append(
            f"It is no better than always answering '{true.index[0]}', which scores "
            f"{metrics.written(guess, found.metric)}."
        )
    return said


def _class_notes(found: TargetScore, true: pd.Series, given: pd.Series) -> list[str]:
    said = []
    if found.metric == BALANCED_ACCURACY:
        said.append(
            f"The score is balanced accuracy, which weighs each class equally, because {true.iloc[0]:,} of the "
            f"{found.rows:,} rows are '{true.index[0]}': always answering that has a plain accuracy of "
            f"{metrics.written(true.iloc[0] / found.rows, ACCURACY)}."
        )
        if true.iloc[-1] < _FEW_ROWS and "level" in (found.outcome, found.adapting):
            rare = f"{counted(int(true.iloc[-1]), 'row')} of '{true.index[-1]}'"
            said.append(f"With only {rare}, even a large difference can be chance.")
    if len(given) > 1 and (never := [name for name in true.index if name not in given.index]):
        said.append(f"The model never predicts {quoted(never)} here.")
    return said
