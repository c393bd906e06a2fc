"""Ridge and logistic regression on tensors. A model is a matrix of slopes, with the intercepts as its last row."""

import warnings

import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from torch import Tensor

_PENALTIES = torch.logspace(-2, 3, 11, dtype=torch.float64)
_NEVER = -30
"""The logit of a class that the rows lack."""


def applied(model: Tensor, inputs: Tensor) -> Tensor:
    return inputs @ model[:-1] + model[-1]


def ridge(inputs: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """Ridge regression at the penalty with the least leave-one-out error, and each row's leave-one-out answer."""
    centre, intercept = inputs.mean(0), truth.mean(0)
    centred, targets = inputs - centre, truth - intercept
    wide = centred.shape[1] > len(centred)
    strengths, axes = torch.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    strengths = strengths.clamp_min(1e-9)
    basis = axes if wide else centred @ (axes / strengths.sqrt())
    projected, kept = basis.T @ targets, strengths[:, None] / (strengths[:, None] + _PENALTIES)
    leverages = (basis.square() @ kept + 1 / len(inputs)).clamp_max(0.99)
    fits = (basis @ (kept[:, None] * projected[..., None]).flatten(1)).unflatten(1, (-1, len(_PENALTIES)))
    errors = (targets[..., None] - fits) / (1 - leverages[:, None])
    best = errors.square().sum((0, 1)).argmin()
    slopes = centred.T @ (basis @ (projected / (strengths + _PENALTIES[best])[:, None]))
    return torch.cat([slopes, (intercept - centre @ slopes)[None]]), truth - errors[..., best]


def logistic(inputs: Tensor, labels: Tensor, classes: int) -> Tensor:
    """Logistic regression. Its outputs are logits."""
    model, present = inputs.new_zeros(inputs.shape[1] + 1, classes), labels.long().unique()
    model[-1] = _NEVER
    model[-1, present] = 0
    if len(present) > 1:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fit = LogisticRegression(max_iter=200).fit(inputs.numpy(), labels.numpy())
        fitted = torch.cat([torch.from_numpy(fit.coef_).T, torch.from_numpy(fit.intercept_)[None]])
        model[:, present[-fitted.shape[1] :]] = fitted
    return model
