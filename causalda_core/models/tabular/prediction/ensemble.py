"""An ensemble for real rows, which are few. Its *members* are a linear model, kernel ridge and extra trees.

    answer = Σ vote × the member's answer

The *votes* are weights that sum to 1. For classes, the probabilities are then raised to a power and normalised, since
averaging makes them too cautious. Cross-validation chooses both.

The ensemble learns from the labelled rows as they are, which gives the source-only prediction, or from their
counterfactual rows in a target. The kernel uses random Fourier features, so that a model file holds none of the user's
rows.
"""

import math
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch.nn import functional

from causalda_core.models.tabular import design_matrix
from causalda_core.models.tabular.prediction import trees
from causalda_core.stats.mmd import median_distance

EQUAL_VOTES = torch.tensor([1 / 3, 1 / 3, 1 / 3, 1.0])
"""Each member's vote, and last the power that sharpens the probabilities."""
_SHARPNESSES = (1.0, 1.5, 2.5, 4.0)
_MOST_ROWS = 10_000
_MOST_ROWS_IF_SMALL = 2500
_FEW_CELLS = 10_000
_FREQUENCIES = 256
_RIDGES = torch.logspace(-1, 3, 9, dtype=torch.float64)
_FOLDS = 4
_SHRINKAGE_ROWS = 1.0
_CHUNK = 4096


@dataclass(frozen=True)
class Ensemble:
    """Maps a design matrix, with NaN for missing values, to class probabilities or to one encoded number."""

    tensors: Mapping[str, Tensor]

    @classmethod
    def fit(
        cls,
        design: Tensor,
        labels: Tensor,
        classes: int,
        rng: torch.Generator,
        votes: Tensor = EQUAL_VOTES,
        weights: Tensor | None = None,
        small: bool = False,
    ) -> "Ensemble":
        """Fit the members. ``classes`` is 0 for regression. A ``small`` fit is a quicker one, to compare choices."""
        rows = torch.randperm(len(design), generator=rng)[: _MOST_ROWS_IF_SMALL if small else _MOST_ROWS]
        design, labels = design[rows].double(), labels[rows].double()
        weights = torch.ones(len(rows)).double() if weights is None else weights[rows] / weights[rows].mean()
        binary = ((design == 0) | (design == 1) | design.isnan()).all(0)
        spread = design_matrix.spread(design).masked_fill(binary, 1)
        tensors = {"centre": design.nanmean(0).nan_to_num(), "spread": spread.masked_fill(spread < 1e-6, torch.inf)}
        inputs, truth = _inputs(tensors, design), design_matrix.expand(labels[:, None], [classes])
        width = inputs.shape[1]
        tensors |= {"low": inputs.amin(0), "high": inputs.amax(0), "votes": votes}
        tensors["frequencies"] = torch.randn(width, _FREQUENCIES, generator=rng).double() / median_distance(
            inputs[:500]
        )
        tensors["kernel"] = _ridge(_fourier_features(tensors, inputs), truth, weights)
        tensors["linear"] = _logistic(inputs, labels, weights, classes) if classes else _ridge(inputs, truth, weights)
        share = math.sqrt(width) if classes else min(width / 2, 60)
        tree_count = (20 if inputs.numel() > _FEW_CELLS else 50) if small else 100
        shape = {"n_estimators": tree_count, "min_samples_leaf": 2, "max_features": max(1, round(share))}
        tensors |= trees.fit(inputs, labels, classes, rng, weights, **shape)
        return cls({name: t.float() if t.is_floating_point() else t for name, t in tensors.items()})

    def __call__(self, design: Tensor) -> Tensor:
        return blended(self.members(design), self.tensors["votes"])

    def members(self, design: Tensor) -> Tensor:
        """Each member's answers: (rows, outputs, members)."""
        tensors = design_matrix.in_double(self.tensors)
        return torch.cat([_members(tensors, _inputs(tensors, chunk)) for chunk in design.double().split(_CHUNK)])


def held_out_answers(design: Tensor, labels: Tensor, classes: int, rng: torch.Generator) -> tuple[Tensor, Tensor]:
    """Cross-validate. Returns row indices, and each member's answer for them from a fit that left them out."""
    fold = torch.randperm(len(design), generator=rng) % _FOLDS
    rows, answers = [], []
    for left_out in (fold == index for index in range(_FOLDS)):
        ensemble = Ensemble.fit(design[~left_out], labels[~left_out], classes, rng, small=True)
        rows.append(left_out.nonzero()[:_MOST_ROWS_IF_SMALL, 0])
        answers.append(ensemble.members(design[rows[-1]]))
    return torch.cat(rows), torch.cat(answers)


def cross_validated(design: Tensor, labels: Tensor, classes: int, rng: torch.Generator) -> tuple[Tensor, float]:
    """The votes that do best in cross-validation, and the share of the label's variance that they explain."""
    rows, answers = held_out_answers(design, labels, classes, rng)
    votes, truth = best_votes([answers], [labels[rows]], classes), design_matrix.expand(labels[rows, None], [classes])
    return votes, 1 - float((blended(answers, votes) - truth).square().mean() / truth.var(0).mean())


def blended(members: Tensor, votes: Tensor) -> Tensor:
    """Combine the members' answers by their votes: (rows, outputs, members) → (rows, outputs)."""
    answers = members @ votes[:-1].double()
    return answers if answers.shape[1] == 1 else functional.normalize(answers ** votes[-1], p=1)


def best_votes(answers: Iterable[Tensor], labels: Iterable[Tensor], classes: int) -> Tensor:
    """Search a grid for the votes with the least error on held-out answers, with a slight preference for equal ones."""
    members, truth = torch.cat(list(answers)), design_matrix.expand(torch.cat(list(labels))[:, None], [classes])

    def cost(votes: Tensor) -> float:
        errors = (blended(members, votes) - truth).abs() ** (2 if classes else 1)
        return float(errors.mean() * (1 + _SHRINKAGE_ROWS / len(truth) * (votes[:-1].square().sum() + votes[-1].log())))

    tenths = [(a / 10, b / 10, (10 - a - b) / 10) for a in range(11) for b in range(11 - a)]
    powers = _SHARPNESSES if classes else (1.0,)
    return min(torch.tensor([(*votes, power) for votes in tenths for power in powers]), key=cost)


def _inputs(tensors: Mapping[str, Tensor], design: Tensor) -> Tensor:
    """The standardised design, with missing values at the mean, and a column of zeros so that it is never empty."""
    inputs = (design_matrix.filled(design, tensors["centre"]) - tensors["centre"]) / tensors["spread"]
    return functional.pad(inputs.clamp(-30, 30), (0, 1))


def _fourier_features(tensors: Mapping[str, Tensor], inputs: Tensor) -> Tensor:
    """Random features of an RBF kernel. Inputs are clipped to the training range, outside which it knows nothing."""
    angles = inputs.clamp(tensors["low"], tensors["high"]) @ tensors["frequencies"]
    return torch.cat([angles.cos(), angles.sin()], dim=1) / _FREQUENCIES**0.5


def _members(tensors: Mapping[str, Tensor], inputs: Tensor) -> Tensor:
    linear = inputs @ tensors["linear"][:-1] + tensors["linear"][-1]
    kernel = _fourier_features(tensors, inputs) @ tensors["kernel"][:-1] + tensors["kernel"][-1]
    if linear.shape[1] > 1:
        linear, kernel = linear.softmax(1), functional.normalize(kernel.clamp_min(1e-6), p=1)
    return torch.stack([linear, kernel, trees.answers(tensors, inputs)], dim=2)


def _ridge(inputs: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    """Weighted ridge regression, at the penalty with the least leave-one-out error. The intercept comes last."""
    centre, intercept = weights @ inputs / len(inputs), weights @ truth / len(inputs)
    centred, targets = (
        (part - mean) * weights[:, None].sqrt() for part, mean in ((inputs, centre), (truth, intercept))
    )
    wide = centred.shape[1] > len(centred)
    strengths, axes = torch.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    strengths = strengths.clamp_min(1e-9)
    basis = axes if wide else centred @ axes / strengths.sqrt()
    projected, kept = basis.T @ targets, strengths[:, None] / (strengths[:, None] + _RIDGES)
    leverages = (basis.square() @ kept + weights[:, None] / len(inputs)).clamp_max(0.99)
    fits = (basis @ (kept[:, None] * projected[..., None]).flatten(1)).unflatten(1, (-1, len(_RIDGES)))
    errors = ((targets[..., None] - fits) / (1 - leverages[:, None])).square().sum((0, 1))
    slopes = centred.T @ (basis @ (projected / (strengths + _RIDGES[errors.argmin()])[:, None]))
    return torch.cat([slopes, (intercept - centre @ slopes)[None]])


def _logistic(inputs: Tensor, labels: Tensor, weights: Tensor, classes: int) -> Tensor:
    """Weighted logistic regression, with the intercept last. A class that these rows lack gets no probability."""
    slopes, present = inputs.new_zeros(inputs.shape[1] + 1, classes), labels.long().unique()
    slopes[-1] = -30
    slopes[-1, present] = 0
    if len(present) > 1:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fit = LogisticRegression(max_iter=200).fit(inputs.numpy(), labels.numpy(), weights.numpy())
        fitted = torch.cat([torch.from_numpy(fit.coef_).T, torch.from_numpy(fit.intercept_)[None]])
        slopes[:, present[-fitted.shape[1] :]] = fitted
    return slopes
