"""Judging each label by a correction that was fitted without it, in a cross-validation over the labelled rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from causalda_core.models.correcting.correction import Correction
from causalda_core.models.correcting.source_errors import scores_of
from causalda_core.models.correcting.space import TargetRows

_FOLDS, _FOLDS_FOR_MANY, _MANY = 10, 5, 100


@dataclass(frozen=True, eq=False)
class LeftOut:
    """For each labelled row, what it was given while it was left out.

    Attributes:
        keys: A hash of the row, in rising order. It recognises the row, and cannot give it back.
        answers: Shape (rows, outputs).
        stretch: How much larger an unlabelled row's error is expected to be than this one's. Suggested rows lie far
            from one another, so one that is left out has fewer labels near it than most rows have.
        scores: As `source_errors` defines them, times ``stretch``.
    """

    keys: np.ndarray
    answers: np.ndarray
    stretch: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(
        cls, blank: Correction, rows: TargetRows, keys: np.ndarray, labels: np.ndarray, usual_doubt: float, seed: int
    ) -> Self:
        """``usual_doubt`` is the mean `Correction.doubt` of the unlabelled rows. Copies of a row share a fold."""
        folds = np.unique(keys, return_inverse=True)[1] % (_FOLDS if len(keys) <= _MANY else _FOLDS_FOR_MANY)
        answers, stretch = np.empty((len(keys), blank.outputs)), np.ones(len(keys))
        for fold in np.unique(folds):
            out = folds == fold
            correction = blank.fitted(rows[~out], labels[~out], seed)
            answers[out] = correction(rows[out])
            if correction.posterior is not None:
                stretch[out] = usual_doubt / correction.doubt(rows[out])
        return cls(keys, answers, stretch, stretch * scores_of(answers, labels))

    def positions(self, keys: np.ndarray) -> np.ndarray:
        """Where each of these rows stands here, or -1 if its label was not learned."""
        found = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[found] == keys, found, -1)
