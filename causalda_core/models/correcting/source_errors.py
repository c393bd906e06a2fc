"""How wrong the predictions were on source rows that were left out. Without a target's labels, nothing else is known.

A row's *score* is how far its answer lies from its label: the absolute error of a number, or the probability that was
not given to the true class. Its *loss* is the same for a number, and for a class 1 if the answer is wrong.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

Judged = tuple[np.ndarray, np.ndarray]
"""Answers of shape (rows, outputs) from a learner that never saw these rows, and the rows' labels."""
_MOST_SCORES = 199


def scores_of(answers: np.ndarray, labels: np.ndarray) -> np.ndarray:
    if answers.shape[1] == 1:
        return np.asarray(np.abs(answers[:, 0] - labels))
    return np.asarray(1 - answers[np.arange(len(labels)), labels.astype(int)])


def losses_of(answers: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return scores_of(answers, labels) if answers.shape[1] == 1 else (answers.argmax(1) != labels).astype(float)


@dataclass(frozen=True)
class SourceErrors:
    """Stored in the model file, so the fields' names are part of its format.

    Attributes:
        within: Evenly spaced quantiles of the scores when single rows are left out.
        loss: The mean loss of those rows.
        across: The same quantiles when whole sources are left out. If none could be, they are ``within``.
        source_losses: The mean loss of each source that was left out.
    """

    within: list[float]
    loss: float
    across: list[float]
    source_losses: list[float]

    @classmethod
    def of(cls, rows: Judged, sources: Sequence[Judged]) -> Self:
        within = _thinned([rows])
        source_losses = [float(losses_of(*source).mean()) for source in sources]
        return cls(within, float(losses_of(*rows).mean()), _thinned(sources) if sources else within, source_losses)


def _thinned(parts: Sequence[Judged]) -> list[float]:
    scores = np.sort(np.concatenate([scores_of(*part) for part in parts]))
    count = min(len(scores), _MOST_SCORES)
    return [round(float(score), 5) for score in scores[np.arange(1, count + 1) * (len(scores) + 1) // (count + 1) - 1]]
