"""The low-rank kernel features of a column, on which the kernel test works."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import ndtri

FLOAT = np.float32
MOST_CELLS, ROWS_A_CELL = 60, 20
_RANK = 4
_CENTRES = np.linspace(-2.5, 2.5, 12)
_WAVES = 14
_SLIGHT_TIE = 0.01


@dataclass(frozen=True)
class Variable:
    """One column, prepared for the kernel test. Its arrays hold zeros where a value is missing.

    Attributes:
        categorical: Whether it is a category.
        is_index: Whether it is a continuous domain.
        present: For each row, whether it has a value.
        complete: Whether every row has one.
        values: Category codes, with 0 for the commonest, or standardised numbers.
        scores: A number's normal scores: its ranks, mapped to a standard normal distribution.
        features: Shape (features, rows), with the strongest feature first.
        levels: A code for each distinct value if there are few and they repeat often, and otherwise None.
    """

    categorical: bool
    is_index: bool
    present: np.ndarray
    complete: bool
    values: np.ndarray
    scores: np.ndarray
    features: np.ndarray
    levels: np.ndarray | None

    @classmethod
    def of(cls, column: np.ndarray, categorical: bool, is_index: bool = False) -> "Variable":
        """Prepare a column. A continuous domain gets cosine features, as a module may rise and fall along it."""
        present = ~np.isnan(column)
        observed = column[present] if present.any() else np.zeros(1)
        _, first, inverse, counts = np.unique(observed, return_index=True, return_inverse=True, return_counts=True)
        if categorical:
            values = scores = np.lexsort((first, -counts)).argsort()[inverse]
            features = (values == np.arange(len(counts))[:, None]).astype(FLOAT)
            features -= features.mean(1, keepdims=True)
            # The two features of a yes or no mirror each other.
            features = features[:1] * FLOAT(np.sqrt(2)) if len(features) == 2 else features
        else:
            ranks = _middle_ranks(counts)[inverse]
            values, scores = _standardised(observed), _standardised(ranks if is_index else ndtri(ranks))
            features = _waves(ranks, len(counts)) if is_index else kernel_features(observed)
        values, scores, features = (zero_filled(part, present) for part in (values, scores, features))
        repeats = len(counts) <= min(MOST_CELLS, len(observed) / ROWS_A_CELL)
        levels = zero_filled(inverse, present) if repeats else None
        return cls(categorical, is_index, present, bool(present.all()), values, scores, features, levels)


def kernel_features(numbers: np.ndarray) -> np.ndarray:
    """The leading RBF features of a column's normal scores."""
    order = numbers.argsort()
    ordered = numbers[order]
    starts = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
    ranks = np.empty(len(numbers), dtype=np.intp)
    if len(starts) == len(numbers) - 1:
        ranks[order] = np.arange(len(numbers))
        return _untied_features(len(numbers)).take(ranks, axis=1)
    counts = np.diff(starts, prepend=0, append=len(numbers))
    if counts.max() <= _SLIGHT_TIE * len(numbers):  # the same features serve, at each tie's middle rank
        ranks[order] = np.repeat(counts.cumsum() - (counts + 1) // 2, counts)
        return _untied_features(len(numbers)).take(ranks, axis=1)
    ranks[order] = np.repeat(np.arange(len(counts)), counts)
    return _features_of_levels(counts).take(ranks, axis=1)


def zero_filled(part: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Spread values over the rows where ``present`` is True, with zeros in the others."""
    if present.all():
        return part
    whole = np.zeros((*part.shape[:-1], len(present)), dtype=part.dtype)
    whole[..., present] = part
    return whole


@lru_cache(maxsize=4)
def _untied_features(rows: int) -> np.ndarray:
    return _features_of_levels(np.ones(rows, dtype=int))


@lru_cache(maxsize=4)
def _bumps(rows: int) -> np.ndarray:
    """Gaussian bumps at fixed centres, evaluated at the normal score of every whole and half rank."""
    scores = ndtri(np.arange(2, 2 * rows + 1) / (2 * rows + 2))
    return np.exp(-0.5 * np.square(scores[:, None] - _CENTRES))


def _features_of_levels(counts: np.ndarray) -> np.ndarray:
    """The features of each distinct value, from how often each occurs."""
    rows = int(counts.sum())
    bumps = _bumps(rows)[2 * counts.cumsum() - counts - 1]
    bumps -= (counts / rows) @ bumps
    strengths, directions = np.linalg.eigh((bumps.T * counts) @ bumps)
    kept = np.flatnonzero(strengths > max(1e-8 * strengths[-1], 1e-12))[::-1][:_RANK]
    if not len(kept):
        return np.zeros((1, len(counts)), FLOAT)
    # Only partly whitened: weak features, which carry changes of spread, count without drowning the rest.
    weights = directions[:, kept] / strengths[kept] ** 0.35 * np.sqrt(rows / (strengths[kept] ** 0.3).sum())
    return (weights.T @ bumps.T).astype(FLOAT)


def _waves(ranks: np.ndarray, levels: int) -> np.ndarray:
    """Cosines of rising frequency and falling weight. More rows allow more of them."""
    frequencies = np.arange(1, max(1, min(_WAVES, levels - 1, len(ranks) // 15)) + 1)[:, None]
    waves = np.cos(np.pi * frequencies * ranks) / frequencies**0.25
    return ((waves - waves.mean(1, keepdims=True)) / np.sqrt(np.square(waves).mean(1).sum() + 1e-12)).astype(FLOAT)


def _middle_ranks(counts: np.ndarray) -> np.ndarray:
    """The rank of each distinct value, scaled to lie between 0 and 1. Ties share their middle rank."""
    return (counts.cumsum() - (counts - 1) / 2) / (counts.sum() + 1)


def _standardised(numbers: np.ndarray) -> np.ndarray:
    return ((numbers - numbers.mean()) / (numbers.std() or 1.0)).astype(FLOAT)
