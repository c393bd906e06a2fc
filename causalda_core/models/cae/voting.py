"""Two learners that read the columns themselves, and vote with the classifier on the blanket.

    prediction = (the blanket's classifier + a linear model + extra trees) / 3

In a new domain the three fail in different ways. The classifier learns under dropout, whose noise drowns any small
difference between correlated columns. The linear model reads such differences, but follows a trend without limit. The
trees never leave the range of the labels that they saw. The votes are equal, since validation within the sources cannot
tell which of these failures a new domain will bring. Only a line that explains little of a numeric label has less.
"""

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss
from torch import Tensor
from torch.nn import functional

from causalda_core.data.source_data import Sources
from causalda_core.models.forests import trees
from causalda_core.stats.penalties import penalty

_PENALTIES = np.logspace(3, -3, 7)
"""The linear model's choice of weights for its squared coefficients, the strongest first."""
_FOLDS = 3
_FULL_VOTE = 0.5
"""A line that explains less than this share of what the blanket does only drags a number towards its mean."""
_TREES, _ROWS_IN_A_LEAF = 100, 2
_MOST_COLUMNS_IN_A_SPLIT = 100
"""For a numeric label a split tries half the columns, which would take minutes if there are thousands."""
_MOST_ROWS, _MOST_CELLS = 20_000, 10_000_000
"""A larger table is sampled, which bounds the time and the memory that the voters take."""


@dataclass(frozen=True, eq=False)
class Voters:
    """A linear model and extra trees on the design matrix."""

    tensors: Mapping[str, Tensor]
    """The linear model's ``weight``, ``bias`` and ``linear_vote``, and the trees' nodes."""

    @classmethod
    def fit(cls, data: Sources, of_blanket: Callable[[Tensor], Tensor], rng: torch.Generator) -> Self:
        """``of_blanket`` gives the blanket's scores for rows of the design matrix."""
        kept, classes = _sample(data, rng), data.label.size
        rows, labels = data.rows[kept], data.labels[kept]
        order = [0]
        if classes:  # numbered as they first occur, so that their names have no say in the result
            labels, first_seen = pd.factorize(labels)
            order = np.argsort(first_seen).tolist()
        weight, bias = (_logistic if classes else _ridge)(rows.astype(float), labels)
        tried = "sqrt" if classes else min(max(rows.shape[1] // 2, 1), _MOST_COLUMNS_IN_A_SPLIT)
        shape: dict[str, Any] = {"n_estimators": _TREES, "min_samples_leaf": _ROWS_IN_A_LEAF, "max_features": tried}
        forest = trees.fit(torch.from_numpy(rows), torch.tensor(labels), classes, rng, **shape)
        linear = {"weight": torch.tensor(weight[order]), "bias": torch.tensor(bias[order])}
        vote = 1.0
        if not classes:
            answers = rows @ weight[0] + bias, of_blanket(torch.from_numpy(rows))[:, 0].numpy()
            line, network = (1 - np.mean(np.square(own - labels)) / max(labels.var(), 1e-9) for own in answers)
            vote = float(np.clip(line / max(_FULL_VOTE * network, 1e-9), 0, 1))
        return cls(forest | {"value": forest["value"][:, order], "linear_vote": torch.tensor(vote)} | linear)

    def vote(self, design: Tensor, of_blanket: Tensor) -> Tensor:
        """The mean of the three answers: (rows, classes) probabilities, or the (rows, 1) standardised label."""
        linear = functional.linear(design.double(), self.tensors["weight"], self.tensors["bias"])
        of_trees = trees.answers(self.tensors, design).double()
        if of_blanket.shape[1] > 1:
            linear, of_trees = linear.softmax(1), of_trees / of_trees.sum(1, keepdim=True)
        vote = self.tensors["linear_vote"].double()
        return (of_blanket + vote * linear + of_trees) / (2 + vote)


def _sample(data: Sources, rng: torch.Generator) -> np.ndarray:
    """The positions of the rows to learn from, shuffled. Each class keeps a row."""
    shuffled = torch.randperm(len(data.rows), generator=rng).numpy()
    kept = np.arange(len(shuffled)) < min(_MOST_ROWS, _MOST_CELLS // data.rows.shape[1])
    if data.label.size:
        kept[np.unique(data.labels[shuffled], return_index=True)[1]] = True
    return shuffled[kept]


def _ridge(rows: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights and bias of a ridge regression, whose penalty is chosen by leaving each row out."""
    model = RidgeCV(_PENALTIES).fit(rows, labels)
    return model.coef_[None], np.array([model.intercept_])


def _logistic(rows: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each class's weights and bias in a logistic regression with a cross-validated penalty."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = LogisticRegression(max_iter=300, **penalty(_best_penalty(rows, labels))).fit(rows, labels)
    weight, bias = model.coef_, model.intercept_
    if len(weight) == 1:  # scikit-learn has one logit for two classes
        return np.vstack([-weight, weight]) / 2, np.hstack([-bias, bias]) / 2
    return weight, bias


def _best_penalty(rows: np.ndarray, labels: np.ndarray) -> float:
    """Weaken the penalty until the log loss on held-out rows stops falling.

    Each class is dealt evenly into the folds. Its first row is never held out, so that every fit knows every class.
    """
    rank_in_class = pd.Series(labels).groupby(labels).cumcount().to_numpy()
    folds = [(rank_in_class > 0) & (rank_in_class % _FOLDS == fold) for fold in range(_FOLDS)]
    fits = [(held_out, LogisticRegression(max_iter=300, warm_start=True)) for held_out in folds if held_out.any()]
    best, least = 1.0, math.inf
    for strength in _PENALTIES if fits else []:
        loss = 0.0
        for held_out, model in fits:
            model.set_params(**penalty(strength)).fit(rows[~held_out], labels[~held_out])
            loss += log_loss(
                labels[held_out], model.predict_proba(rows[held_out]), normalize=False, labels=model.classes_
            )
        if loss >= least:
            break
        best, least = strength, loss
    return best
