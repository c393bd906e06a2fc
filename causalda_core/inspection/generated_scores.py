"""Scoring a model's own predictors on generated rows, whose labels are known. Rows are encoded, with the label last.

These scores hold only if the model's account of a domain is true. Never show one as a forecast of a real score.
"""

from collections.abc import Iterable

import pandas as pd
import torch
from torch import Tensor

from causalda_core.evaluation.metrics import ABSOLUTE_ERROR, ACCURACY, BALANCED_ACCURACY, IMBALANCED, class_metric
from causalda_core.models.protocols import TableGenerator
from causalda_core.models.tabular.model import TabularModel

_ROWS = 1000
_ABSENT = 1e-5
"""A class with a smaller estimated share does not occur in a domain."""


def rows_at(fitted: TabularModel, theta: Tensor, shares: Tensor, noise: Tensor) -> Tensor:
    """Generate a row for each row of noise. The labels follow ``shares``, unless the graph gives the label causes."""
    labels = fitted.prior.evenly(shares, len(noise))
    return fitted.round_to_levels(fitted.generate(labels, fitted.noise.shaped(noise, labels), theta))


def leading_metric(model: TableGenerator, domains: Iterable[int], seed: int, imbalanced: float = IMBALANCED) -> str:
    """Choose the metric by the rule for held-out labels: balanced accuracy if any of these domains needs it."""
    if model.task_ != "classification":
        return ABSOLUTE_ERROR
    fitted = model.tabular_
    noise = fitted.noise.draw(_ROWS, torch.Generator().manual_seed(seed))
    for domain in domains:
        shares = fitted.prior.shares[domain]
        rows = rows_at(fitted, fitted.theta[domain], shares, noise)
        predicted = fitted.answers(fitted.design_matrix(rows[:, fitted.inputs]), domain).argmax(1)
        true = pd.Series((shares * (shares > _ABSENT)).numpy())
        if class_metric(true, pd.Series(predicted.numpy()).value_counts(), imbalanced) == BALANCED_ACCURACY:
            return BALANCED_ACCURACY
    return ACCURACY


def scoring_shares(shares: Tensor, metric: str) -> Tensor:
    """The label's shares to generate with. For balanced accuracy they are equal, so that a rare class has rows."""
    present = (shares > _ABSENT).to(shares.dtype)
    return present / present.sum() if metric == BALANCED_ACCURACY else shares


def row_scores(model: TableGenerator, rows: Tensor, domain: int) -> Tensor:
    """Score a domain's predictor on each row: 1 for the right class, or the absolute error in the label's units."""
    fitted = model.tabular_
    answers = fitted.answers(fitted.design_matrix(rows[:, fitted.inputs]), domain)
    if model.task_ == "classification":
        return (answers.argmax(1) == rows[:, -1]).double()
    return (answers[:, 0] - rows[:, -1]).abs() * model.label_column_.scale


def score(model: TableGenerator, rows: Tensor, domain: int, metric: str) -> float:
    """The score of a domain's predictor on all the rows together."""
    scores, labels = row_scores(model, rows, domain), rows[:, -1]
    if metric == BALANCED_ACCURACY:
        return float(torch.stack([scores[labels == label].mean() for label in labels.unique()]).mean())
    return float(scores.mean())


def guessing_score(model: TableGenerator, rows: Tensor, metric: str) -> float:
    """The score of the best constant prediction."""
    labels = rows[:, -1]
    if metric == ABSOLUTE_ERROR:
        return float((labels - labels.median()).abs().mean()) * model.label_column_.scale
    counts = labels.unique(return_counts=True)[1]
    return 1 / len(counts) if metric == BALANCED_ACCURACY else float(counts.max()) / len(labels)
