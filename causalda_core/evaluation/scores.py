"""A model's score on held-out labels, and the sentences that state it.

Two questions are kept apart: what adapting did, which compares the model with its own source-only prediction, and
how the model compares with the best ordinary baseline.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from causalda_core.display import Plotted
from causalda_core.errors import counted, quoted
from causalda_core.evaluation import metrics
from causalda_core.evaluation.metrics import ABSOLUTE_ERROR, ACCURACY, BALANCED_ACCURACY, SQUARED_ERROR, percent
from causalda_core.models.catalogue import MODEL_KINDS

SOURCE_ONLY = "Source only"
"""The name of a model's own prediction with ``adapted=False``."""
_ROUNDING = 1e-6
"""A smaller relative difference between two scores is rounding error."""
_FEW_ROWS = 30
LAST_PERIOD = "Last period alone"
"""The baseline that ordered domains add."""
_ADAPTING = {"better": "helped", "level": "made no clear difference", "worse": "did harm"}
_AGAINST = {"better": "better than", "level": "not clearly different from", "worse": "worse than"}


@dataclass(frozen=True)
class TargetScore(Plotted):
    """A model's score in one target, beside the baselines'. It is the result of `score_targets`.

    Attributes:
        rows: How many rows were scored.
        scores: For each method's title, its score by each metric. The model and the leading metric, which is the one
            that the verdict uses, come first.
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
        """The model's title, such as "GDAN"."""
        return next(iter(self.scores))

    @property
    def metric(self) -> str:
        """The name of the leading metric."""
        return next(iter(self.scores[self.model]))

    @property
    def adapts(self) -> bool:
        """Whether the model's predictions are adapted ones."""
        never_adapt = [kind.title for kind in MODEL_KINDS.values() if not kind.adapts]
        return self.model not in never_adapt and self.adapting != "unchanged"

    @property
    def warns(self) -> bool:
        """Whether the model lost a comparison, or the score comes with a warning."""
        return "worse" in (self.outcome, self.adapting) or bool(self.warnings)

    def shown(self, method: str, metric: str | None = None) -> str:
        """Write a score with enough digits that scores which are said to differ never look the same.

        Args:
            method: A key of `scores`.
            metric: By default the leading one.

        Returns:
            Text such as "91.2%".
        """
        metric = metric or self.metric
        rivals = [(self.best_baseline, self.outcome), (SOURCE_ONLY, self.adapting)]
        apart = [
            (self.scores[self.model][metric], self.scores[rival][metric])
            for rival, outcome in rivals
            if outcome in ("better", "worse") and metric == self.metric
        ]
        return metrics.written(self.scores[method][metric], metric, apart)

    def table(self) -> pd.DataFrame:
        """Lay out every score as text.

        Returns:
            A DataFrame with a row for each method and a column for each metric.
        """
        cells = {method: {name: self.shown(method, name) for name in row} for method, row in self.scores.items()}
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
        """State the result in words.

        Returns:
            Sentences on what adapting did and on how the model compares, and then any warnings and notes.
        """
        return " ".join(self.paragraphs())

    def paragraphs(self) -> list[str]:
        """The verdict in parts: the comparison, and then any warnings and notes."""
        return [part for part in (self._comparison(), " ".join(self.warnings), " ".join(self.notes)) if part]

    def _comparison(self) -> str:
        score, rows = f"{self.metric.lower()} {self.shown(self.model)}", counted(self.rows, "row")
        name, best = self.best_baseline.lower(), self.shown(self.best_baseline)
        if self.best_baseline == LAST_PERIOD and self.outcome != "better":
            how = "better" if self.outcome == "worse" else "as well"
            own = f" Without adapting, it has {self.shown(SOURCE_ONLY)}." if SOURCE_ONLY in self.scores else ""
            first = f"An ordinary model of the last period alone does {how}: {best}, where {self.model} has {score}"
            return f"{first}, on {rows}.{own}"
        if self.adapting is None and self.adapts:
            rival = f"the best model that does not adapt ({name})"
            return f"Adapting {_ADAPTING[self.outcome]}: {score}, against {best} for {rival}, on {rows}."
        if self.adapting is None:
            ending = _ADAPTING["level"] if self.outcome == "level" else f"did {self.outcome}"
            return f"{self.model} {ending}: {score}, against {best} for the best ordinary model ({name}), on {rows}."
        if self.adapting == "unchanged":
            first = f"Adapting changed no prediction, so this is the source-only score: {score}, on {rows}."
        else:
            rival = f"{self.shown(SOURCE_ONLY)} for the same model without adapting"
            first = f"Adapting {_ADAPTING[self.adapting]}: {score}, against {rival}, on {rows}."
        return f"{first} That is {_AGAINST[self.outcome]} the best ordinary model ({name}), which has {best}."

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any], target: str, run_notes: Sequence[str]) -> "TargetScore":
        """Read a target's score as a run of any release stored it."""
        return cls(**_up_to_date(stored, target, run_notes))


def _up_to_date(stored: Mapping[str, Any], target: str, run_notes: Sequence[str]) -> dict[str, Any]:
    """Before run format 2, a score had no ``adapting``, and only the run's notes told that nothing was adapted."""
    signs = (f"'{target}' looks like the sources", f"In '{target}', the source-only prediction has a weight of 100%")
    unchanged = any(note.startswith(signs) for note in run_notes)
    return {"adapting": "unchanged" if unchanged else None, **stored}


def score_against(truth: pd.Series, predictions: Mapping[str, np.ndarray], classes: bool) -> TargetScore:
    """Score each method's ``predictions`` against the truth. The model's come first.

    The method named `SOURCE_ONLY` tells what adapting did. It counts as a baseline only if there is no other.
    """
    losses = {name: metrics.row_losses(truth, guess, classes) for name, guess in predictions.items()}
    model, *others = losses
    metric = ABSOLUTE_ERROR
    if classes:
        true, predicted = (metrics.class_names(labels).value_counts() for labels in (truth, predictions[model]))
        metric = metrics.class_metric(true, predicted)
    weights = metrics.row_weights(truth, metric)
    best = min([name for name in others if name != SOURCE_ONLY] or others, key=lambda name: weights @ losses[name])
    adapting = None
    if SOURCE_ONLY in predictions:
        same = np.array_equal(predictions[model], predictions[SOURCE_ONLY])
        adapting = "unchanged" if same else _outcome(losses[model], losses[SOURCE_ONLY], weights)
    scores = {name: _metrics(truth, loss, metric) for name, loss in losses.items()}
    score = TargetScore(len(truth), scores, best, _outcome(losses[model], losses[best], weights), adapting)
    if not classes:
        return score
    return replace(score, warnings=_class_warnings(score, true, predicted), notes=_class_notes(score, true, predicted))


def _outcome(losses: np.ndarray, rival: np.ndarray, weights: np.ndarray) -> str:
    """Compare two methods' losses on the same rows.

    The standard error assumes that neither is better, as in McNemar's test. The usual estimate can be zero on a few
    rows, and one lucky case of a rare class would then count as proof.
    """
    gains = weights * (rival - losses)
    error = np.sqrt(np.square(gains).sum())
    if abs(gains.sum()) <= max(2 * error, _ROUNDING * (weights @ rival)):
        return "level"
    return "better" if gains.sum() > 0 else "worse"


def _metrics(truth: pd.Series, losses: np.ndarray, leading: str) -> dict[str, float]:
    if leading == ABSOLUTE_ERROR:
        return {ABSOLUTE_ERROR: float(losses.mean()), SQUARED_ERROR: float(np.square(losses).mean()) ** 0.5}
    by_class = pd.Series(losses).groupby(metrics.class_names(truth)).mean()
    both = {ACCURACY: 1 - float(losses.mean()), BALANCED_ACCURACY: 1 - float(by_class.mean())}
    return {leading: both[leading]} | both


def _class_warnings(score: TargetScore, true: pd.Series, predicted: pd.Series) -> list[str]:
    """Warn of a score that a constant would reach. Both counts are by class, with the commonest first."""
    if len(true) == 1:
        return [f"Every scored row is of the class '{true.index[0]}', so the score says nothing of the other classes."]
    sentences, usual = [], predicted.index[0]
    share, others = predicted.iloc[0] / score.rows, score.rows - true.get(usual, 0)
    balanced = score.scores[score.model][BALANCED_ACCURACY]
    # Giving one class that often is fine only if the model still finds most rows of the other classes.
    if share >= metrics.NEARLY_ALWAYS and balanced < (1 + 1 / len(true)) / 2:
        sentences.append(
            f"The model {'always' if share == 1 else 'nearly always'} gives one class: '{usual}', for "
            f"{percent(share)} of the rows, though the truth is another in {counted(others, 'row')}."
        )
    guess = 1 / len(true) if score.metric == BALANCED_ACCURACY else true.iloc[0] / score.rows
    if score.scores[score.model][score.metric] <= guess + _ROUNDING:
        sentences.append(
            f"It is no better than always answering '{true.index[0]}', which scores "
            f"{metrics.written(guess, score.metric)}."
        )
    return sentences


def _class_notes(score: TargetScore, true: pd.Series, predicted: pd.Series) -> list[str]:
    sentences = []
    if score.metric == BALANCED_ACCURACY:
        sentences.append(
            f"The score is balanced accuracy, which weighs each class equally, because {true.iloc[0]:,} of the "
            f"{score.rows:,} rows are '{true.index[0]}': always answering that has a plain accuracy of "
            f"{metrics.written(true.iloc[0] / score.rows, ACCURACY)}."
        )
        if true.iloc[-1] < _FEW_ROWS and "level" in (score.outcome, score.adapting):
            rare = f"{counted(int(true.iloc[-1]), 'row')} of '{true.index[-1]}'"
            sentences.append(f"With only {rare}, even a large difference can be chance.")
    if len(predicted) > 1 and (never := [name for name in true.index if name not in predicted.index]):
        sentences.append(f"The model never predicts {quoted(never)} here.")
    return sentences
