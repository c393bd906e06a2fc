"""The space in which a target's rows count as near or far: their columns and their predictions, with equal weight."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

_FARTHEST = 4.0
"""In standard deviations. An outlier is clipped here, so that it does not set the scale or draw a line far out."""
_NO_SPREAD = 1e-6


@dataclass(frozen=True, eq=False)
class TargetRows:
    """Some rows of a target, as the model sees them before it has any of their labels.

    Attributes:
        features: Shape (rows, columns), with NaN for missing values.
        answers: Shape (rows, readings, outputs), with probabilities or one encoded number. The first reading is the
            model's own prediction, and the others are those that it weighed.
        importance: Each column's weight.
        skill: The share of the label's variance that the features explain in the sources.
    """

    features: np.ndarray
    answers: np.ndarray
    importance: np.ndarray
    skill: float

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return replace(self, features=self.features[rows], answers=self.answers[rows])


@dataclass(frozen=True, eq=False)
class Space:
    """Maps rows to points. The columns and the answers each have a mean squared length of 1."""

    centre: np.ndarray
    spread: np.ndarray
    weight: np.ndarray
    answer_centre: np.ndarray
    answer_spread: np.ndarray

    @classmethod
    def of(cls, rows: TargetRows) -> Self:
        features, answers = np.ma.masked_invalid(rows.features), _flat(rows.answers)
        centre, spread = features.mean(0).filled(0), features.std(0).filled(0)
        varies, yes_no = spread > _NO_SPREAD, np.isin(features.filled(0), (0, 1)).all(0)
        spread = np.where(varies, np.where(yes_no, 0.5, spread), np.inf)  # so that a rare category is no outlier
        answer_spread = np.array(max(_length(answers - answers.mean(0)), _NO_SPREAD))
        space = cls(centre, spread, np.sqrt(rows.importance.clip(0) + 1e-9), answers.mean(0), answer_spread)
        return replace(space, weight=space.weight / (_length(space.columns(rows)) or 1))

    def columns(self, rows: TargetRows) -> np.ndarray:
        standard = np.nan_to_num((rows.features - self.centre) / self.spread)
        return np.asarray(standard.clip(-_FARTHEST, _FARTHEST) * self.weight)

    def points(self, rows: TargetRows) -> np.ndarray:
        answers = (_flat(rows.answers) - self.answer_centre) / self.answer_spread
        return np.hstack([self.columns(rows), answers.clip(-_FARTHEST, _FARTHEST)])


def _flat(answers: np.ndarray) -> np.ndarray:
    return answers.reshape(len(answers), answers.shape[1] * answers.shape[2])


def _length(vectors: np.ndarray) -> float:
    return float(np.sqrt(np.square(vectors).sum(1).mean()))
