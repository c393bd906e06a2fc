"""The *correction* that a target's labels make to its label-free prediction.

It is added to the predicted number, or to each class's logit, and has four parts:

- the *contrasts* between the readings of the shift, so that the labels choose among them;
- the *level*;
- a linear *trend* in the columns;
- a *local* part, which is a Gaussian kernel. Random Fourier features stand for it, so a model keeps none of the rows.

Each part is shrunk towards nothing, so a few labels change little more than the level. With many, trees join in.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from scipy import special

from causalda_core.models.correcting import fitting
from causalda_core.models.correcting.fitting import Posterior, Terms
from causalda_core.models.correcting.space import Space, TargetRows
from causalda_core.models.forests.forest import Forest

_FREQUENCIES = 256
_FLOOR = 0.02
"""Added to each probability, so that labels can overturn even a sure prediction."""
_TREES_JOIN, _HALF_WAY, _MOST_FOR_TREES = 50, 100, 0.6
"""Trees join from so many labels. With this many more, they have half of the most weight that they can get."""
_TREES = 40
_CHUNK = 4096


@dataclass(frozen=True, eq=False)
class Correction:
    """Maps a target's rows to probabilities, or to one encoded number. `Terms` describes the weights."""

    space: Space
    frequencies: np.ndarray
    mixing: np.ndarray
    weights: np.ndarray
    forest: Forest | None = None
    forest_weight: float = 0.0
    posterior: Posterior | None = None
    """For a number, straight after `fitted`. It is not stored."""

    @classmethod
    def blank(cls, rows: TargetRows, outputs: int, rng: np.random.Generator) -> Self:
        """One that is laid out for these rows and has learned nothing. ``outputs`` also counts any new classes."""
        space = Space.of(rows)
        frequencies = rng.standard_normal((space.points(rows[:1]).shape[1], _FREQUENCIES), dtype=np.float32)
        functions = 1 + rows.features.shape[1] + 2 * _FREQUENCIES
        return cls(space, frequencies, np.zeros(rows.answers.shape[1]), np.zeros((functions, outputs)))

    def fitted(self, rows: TargetRows, labels: np.ndarray, seed: int) -> Self:
        """The same layout, fitted to these labelled rows alone."""
        if not len(labels):
            return self
        terms, classes, posterior = self._terms(rows), self._classes, None
        if classes:
            mixing, weights = fitting.for_classes(terms, labels, rows.answers.shape[2], rows.skill)
        else:
            mixing, weights, posterior = fitting.for_numbers(terms, labels, rows.skill)
        smooth = replace(self, mixing=mixing, weights=weights, posterior=posterior)
        if (beyond := len(labels) - _TREES_JOIN) <= 0:
            return smooth
        points, rng = torch.from_numpy(self.space.points(rows)), torch.Generator().manual_seed(seed)
        shape = {"n_estimators": _TREES, "min_samples_leaf": 2, "max_features": 0.5, "most_leaves": 500}
        forest = Forest.fit(points, torch.from_numpy(labels), classes, rng, **shape)
        return replace(smooth, forest=forest, forest_weight=_MOST_FOR_TREES * beyond / (beyond + _HALF_WAY))

    def __call__(self, rows: TargetRows) -> np.ndarray:
        return np.vstack([self._answers(rows[at : at + _CHUNK]) for at in range(0, max(len(rows), 1), _CHUNK)])

    def doubt(self, rows: TargetRows) -> np.ndarray:
        """How many times larger each row's error should be than with endless labels. For classes it is 1."""
        return np.ones(len(rows)) if self.posterior is None else self.posterior.doubt(self._terms(rows))

    @property
    def outputs(self) -> int:
        return self.weights.shape[1]

    @property
    def _classes(self) -> int:
        return self.outputs if self.outputs > 1 else 0

    def _answers(self, rows: TargetRows) -> np.ndarray:
        answers = self._terms(rows).total(self.mixing, self.weights)
        answers = special.softmax(answers, axis=1) if self._classes else answers
        if self.forest is None:
            return answers
        of_trees = self.forest(torch.from_numpy(self.space.points(rows))).numpy()
        return np.asarray(answers + self.forest_weight * (of_trees - answers))

    def _terms(self, rows: TargetRows) -> Terms:
        readings = rows.answers
        if classes := self._classes:
            new = ((0, 0), (0, 0), (0, classes - readings.shape[2]))
            readings = np.log(np.pad(readings, new, constant_values=1 / classes) + _FLOOR)
            readings = readings - readings.mean(2, keepdims=True)
        start = readings[:, 0]
        sharper = start if classes else start - self.space.answer_centre[0]
        contrasts = np.concatenate([sharper[:, None], readings[:, 1:] - start[:, None]], axis=1).swapaxes(1, 2)
        angles = self.space.points(rows) @ self.frequencies
        waves = np.hstack([np.cos(angles), np.sin(angles)]) / angles.shape[1] ** 0.5
        parts = [np.ones((len(rows), 1)), self.space.columns(rows), waves]
        return Terms(start, contrasts, np.hstack(parts), np.repeat(range(3), [part.shape[1] for part in parts]))
