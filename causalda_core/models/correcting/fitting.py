"""The most probable weights of a correction, under Gaussian priors that are centred on no correction at all."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy import linalg, optimize, special

_CONTRAST_VARIANCE = 0.1
"""A reading's weight may well change by a third."""
_RATIOS = np.array(list(product((0.3, 3, 30), (0.1, 0.5, 2), (0.1, 0.7, 4))))
"""For a number: the variances of the level, the trend and the local part that are tried, as multiples of the noise."""
_NOISES = np.array([0.02, 0.08, 0.25, 0.6, 1.5, 4, 12])
"""The noise's variances that are tried, as multiples of that in the sources."""
_LEAST_NOISE = 0.02
_MOST_FOR_EVIDENCE = 100
_PART_VARIANCES, _AT_LABELS = np.array([1.0, 1.0, 2.0]), 20
"""For classes: the three parts' relative variances with so many labels. They grow with the root of that number."""
_PER_ODDS, _ODDS, _MOST_VARIANCE = 0.15, (0.1, 9), 4.0
"""The tight variance is this, times the sources' ratio of signal to noise, for each class after the first."""
_LOOSE, _TIGHT_ODDS = 1.0, 4.0
_LOOSENING = (20, 200)
"""Between these numbers of labels, the tight variance grows to the loose one."""
_NEW_CLASS_VARIANCE = 9.0
"""The readings know nothing of a class that the sources lack, so its logit is free."""


@dataclass(frozen=True, eq=False)
class Terms:
    """A corrected answer, or its logits, is ``start + contrasts @ mixing + basis @ weights``.

    Attributes:
        start: Shape (rows, outputs).
        contrasts: Shape (rows, outputs, contrasts).
        basis: Shape (rows, functions).
        part: For each function: 0 for the level, 1 for the trend and 2 for the local part.
    """

    start: np.ndarray
    contrasts: np.ndarray
    basis: np.ndarray
    part: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.start[rows], self.contrasts[rows], self.basis[rows], self.part)

    def total(self, mixing: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.asarray(self.start + self.contrasts @ mixing + self.basis @ weights)


@dataclass(frozen=True, eq=False)
class Posterior:
    """What a regression still does not know of its weights.

    Attributes:
        noise: The variance of a label around the best possible answer.
        scales: Each weight's standard deviation under the prior, in units of the noise's.
        axes, pinned: The directions in which the labels told something, and the share of the variance that they took.
    """

    noise: float
    scales: np.ndarray
    axes: np.ndarray
    pinned: np.ndarray

    def doubt(self, terms: Terms) -> np.ndarray:
        """The standard deviation of each row's error, in units of the noise's."""
        inputs = np.hstack([terms.contrasts[:, 0], terms.basis]) * self.scales
        return np.asarray(np.sqrt(1 + np.square(inputs).sum(1) - np.square(inputs @ self.axes) @ self.pinned))


def for_numbers(terms: Terms, labels: np.ndarray, skill: float) -> tuple[np.ndarray, np.ndarray, Posterior]:
    """Bayesian linear regression. Returns ``mixing``, ``weights`` and their posterior."""
    residuals, count = labels - terms.start[:, 0], terms.contrasts.shape[2]
    some = slice(None, None, 1 + (len(labels) - 1) // _MOST_FOR_EVIDENCE)
    noise, ratios = _likely_variances(terms[some], residuals[some], max(1 - skill, _LEAST_NOISE))
    scales = np.sqrt(np.concatenate([np.full(count, _CONTRAST_VARIANCE / noise), ratios[terms.part]]))
    inputs, back = _compressed(np.hstack([terms.contrasts[:, 0], terms.basis]) * scales)
    strengths = np.square(inputs).sum(0)
    found = scales * (back @ (inputs.T @ residuals / (strengths + 1)))
    return found[:count], found[count:, None], Posterior(noise, scales, back, strengths / (strengths + 1))


def for_classes(terms: Terms, labels: np.ndarray, known_classes: int, skill: float) -> tuple[np.ndarray, np.ndarray]:
    """Logistic regression. Returns ``mixing`` and ``weights``. The classes after the known ones are new.

    Where even the sources' labels are noisy, a few that disagree with the prediction are mostly chance, so the prior is
    tight. A loose one takes over as far as the labels make it likelier, and in any case once there are many.
    """
    tight = min(_PER_ODDS * np.clip(skill / max(1 - skill, 1e-9), *_ODDS) * (known_classes - 1), _MOST_VARIANCE)
    tight = float(np.interp(len(labels), _LOOSENING, (tight, max(tight, _LOOSE))))
    fits = [_logistic(terms, labels, known_classes, variance) for variance in sorted({tight, max(tight, _LOOSE)})]
    shares = special.softmax([evidence for _, _, evidence in fits] + np.log([_TIGHT_ODDS, 1][: len(fits)]))
    mixing, weights, _ = zip(*fits, strict=True)
    return np.tensordot(shares, mixing, 1), np.tensordot(shares, weights, 1)


def _logistic(
    terms: Terms, labels: np.ndarray, known_classes: int, variance: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """The same under one prior, with Laplace's approximation of the log evidence for it."""
    (rows, classes, count), mixing_scale = terms.contrasts.shape, _CONTRAST_VARIANCE**0.5
    scales = np.sqrt(variance * _PART_VARIANCES * (rows / _AT_LABELS) ** 0.5)[terms.part]
    freedom = np.where(np.arange(classes) < known_classes, 1, max(1, (_NEW_CLASS_VARIANCE / variance) ** 0.5))
    (inputs, back), truth = _compressed(terms.basis * scales), np.eye(classes)[labels.astype(int)]
    contrasts = terms.contrasts * mixing_scale

    def log_chances(flat: np.ndarray) -> np.ndarray:
        logits = terms.start + contrasts @ flat[:count] + inputs @ flat[count:].reshape(-1, classes) * freedom
        return np.asarray(special.log_softmax(logits, axis=1))

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        errors = np.exp(logs := log_chances(flat)) - truth
        gradient = np.concatenate([np.tensordot(errors, contrasts), (inputs.T @ errors * freedom).ravel()])
        return flat @ flat / 2 - (truth * logs).sum(), gradient + flat

    start = np.zeros(count + inputs.shape[1] * classes)
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 200})
    chances = np.exp(log_chances(found.x))
    curvatures = np.square(inputs).T @ (chances * (1 - chances)) * np.square(freedom)  # the Hessian's diagonal
    weights = scales[:, None] * (back @ found.x[count:].reshape(-1, classes)) * freedom
    return found.x[:count] * mixing_scale, weights, float(-found.fun - np.log1p(curvatures).sum() / 2)


def _likely_variances(terms: Terms, residuals: np.ndarray, usual_noise: float) -> tuple[float, np.ndarray]:
    """The noise's variance, and each part's as a multiple of it: their geometric means under the posterior."""
    parts = (terms.basis[:, terms.part == part] for part in range(3))
    relative = np.tensordot(_RATIOS, [part @ part.T for part in parts], 1) + np.eye(len(residuals))
    fixed, logs = _CONTRAST_VARIANCE * terms.contrasts[:, 0] @ terms.contrasts[:, 0].T, []
    for noise, shape in product(_NOISES, relative):
        root = linalg.cholesky(fixed + usual_noise * noise * shape, lower=True, check_finite=False)
        whitened = linalg.solve_triangular(root, residuals, lower=True, check_finite=False)
        logs.append(-whitened @ whitened / 2 - np.log(root.diagonal()).sum() - np.log(noise) ** 2 / 8)
    posterior = special.softmax(logs).reshape(len(_NOISES), -1)
    return usual_noise * float(np.exp(posterior.sum(1) @ np.log(_NOISES))), np.exp(posterior.sum(0) @ np.log(_RATIOS))


def _compressed(inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inputs on their principal axes, of which few rows have few, and the matrix that turns weights back."""
    wide = inputs.shape[1] > len(inputs)
    strengths, axes = linalg.eigh(inputs @ inputs.T if wide else inputs.T @ inputs)
    axes, strengths = axes[:, strengths > 1e-9], strengths[strengths > 1e-9]
    back = inputs.T @ axes / np.sqrt(strengths) if wide else axes
    return inputs @ back, back
