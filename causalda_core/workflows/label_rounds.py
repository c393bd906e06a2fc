"""One round of labels for the command and the worker alike: learn them, and say what they did."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from causalda_core.errors import counted
from causalda_core.evaluation.metrics import ACCURACY, percent
from causalda_core.evaluation.score_estimate import ScoreEstimate, estimate_score
from causalda_core.models.labelling.conformal import labels_needed
from causalda_core.models.protocols import DomainGenerator, Predictor
from causalda_core.names import positions_in

COVERAGE = 0.9
"""Of the intervals and sets, unless the user asks for another."""
_MOVED = 0.1
"""A predicted number has changed if it moved by this many of the label's standard deviations."""
_MANY_CHANGED = 0.1
_ROOM, _LEAST_ERROR_RATE = 1.2, 0.05
"""There is room to gain if the error is this many times that within the sources, and for classes is above this."""


@dataclass(frozen=True)
class Round:
    """What a round did in one target. A run stores it, so the fields' names are part of its format.

    Attributes:
        estimate: The score after the round. None if there are too few labels, and nothing else to go by.
        changed: How many of the ``rows`` without a label got another prediction.
    """

    estimate: ScoreEstimate | None
    changed: int
    rows: int

    @classmethod
    def between(cls, before: DomainGenerator, after: DomainGenerator, X: Any, y: Any, domain: Any) -> Self:
        counts = changed_predictions(before, after, X, domain, np.asarray(pd.isna(y)))
        return cls(estimate_if_possible(after, X, y, domain), *counts)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(stored["estimate"] and ScoreEstimate(**stored["estimate"]), stored["changed"], stored["rows"])

    @property
    def change(self) -> str:
        share = f" ({percent(self.changed / self.rows)})" if self.rows else ""
        return f"This round changed {self.changed:,} of {counted(self.rows, 'prediction')}{share}."

    @property
    def more_labels_pay(self) -> bool:
        return self._judgement[0]

    @property
    def advice(self) -> str:
        pays, reason = self._judgement
        return f"More labels {'are likely to pay' if pays else 'are unlikely to gain much'}: {reason}."

    @property
    def _judgement(self) -> tuple[bool, str]:
        estimate = self.estimate
        if not self.rows:
            return False, "every row has one"
        if estimate is None or estimate.labels < labels_needed(COVERAGE):
            return True, "so few say little"
        classes = estimate.metric == ACCURACY
        error = 1 - estimate.value if classes else estimate.value
        if classes and error <= _LEAST_ERROR_RATE:
            return False, "nearly every prediction seems right already"
        if estimate.in_sources is None:
            many = self.changed >= _MANY_CHANGED * self.rows
            return many, f"this round changed {'many' if many else 'few'} predictions"
        if error > _ROOM * (1 - estimate.in_sources if classes else estimate.in_sources):
            return True, "the model still does worse here than within the sources"
        return False, "the model does about as well here as within the sources, though they would narrow the interval"


def changed_predictions(
    before: Predictor, after: Predictor, X: Any, domain: Any, among: np.ndarray | bool = True
) -> tuple[int, int]:
    """How many rows got another prediction, and of how many."""
    old, new = (model.answer(X, domain, unreadable="never refuse").predictions for model in (before, after))
    asked, label = pd.notna(old) & pd.notna(new) & among, after.label_column_
    differs = old[asked] != new[asked] if label.size else np.abs(old - new)[asked] > _MOVED * label.scale
    return int(differs.sum()), int(asked.sum())


def learned(model: DomainGenerator, X: Any, y: Any, domain: Any) -> DomainGenerator:
    """`adapt` for labels that the user has looked over. What it has to say of them is in the model's notes."""
    with warnings.catch_warnings(action="ignore"):
        return model.adapt(X, y, domain=domain, odd_labels="learn")


def estimate_if_possible(model: DomainGenerator, X: Any, y: Any, domain: Any) -> ScoreEstimate | None:
    """A model of images, or of an earlier release, has nothing to go by until it has a few labels."""
    possible = model.schema_.errors is not None or np.count_nonzero(pd.notna(y)) >= labels_needed(COVERAGE)
    return estimate_score(model, X, y, domain=domain, coverage=COVERAGE) if possible else None


def has_intervals(model: Predictor, domains: list[Any], coverage: float = COVERAGE) -> bool:
    """Whether the model can give intervals or sets in all these domains."""
    if not isinstance(model, DomainGenerator):
        return False
    labels = model.labels_learned_.to_numpy()[positions_in(model.domains_, domains)]
    return model.schema_.errors is not None or bool((labels >= labels_needed(coverage)).all())
