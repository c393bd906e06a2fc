"""A target's label distribution, where the sources show that it varies.

A change of prior moves every column's mean along the direction in which the label moves it. A change in a
module moves that column alone. Nothing but the sources can say how much of each to expect, so this is a
random-effects regression, with both variances taken from them:

    target's means − sources' means = slopesᵀ · (change of the label's mean) + the columns' own changes

If the sources agree on the label's distribution, or there is only one, a target is taken to agree too.
"""

import numpy as np
import torch
from scipy import optimize, stats

from causalda_core.models.features import expand
from causalda_core.models.prior import LabelPrior
from causalda_core.models.real_rows import Rows

_LEVEL = 0.001
_FEWEST_CELLS = 10
_TAIL_FREEDOM = 3.0


def estimate(prior: LabelPrior, rows: Rows, targets: list[int], sizes: tuple[int, ...]) -> bool:
    """Put each target's estimate into the prior, and tell whether the sources called for that."""
    labelled, classes = rows.labelled, sizes[-1]
    labels, domain = labelled.values[:, -1].double().numpy(), labelled.domain.numpy()
    in_source = ~np.isin(domain, targets)
    if not targets or not _sources_differ(labels[in_source], domain[in_source], classes):
        return False
    slots = expand(labelled.values[:, :-1].double(), sizes[:-1]).numpy()
    coded = np.eye(classes)[labels.astype(int)] if classes else labels[:, None]
    levels, pooled = prior.levels.numpy(), prior.pooled.numpy()
    for target in targets:
        values = rows.of(target)
        unknown = values[:, -1].isnan()
        change = _change(slots, coded, domain, expand(values[unknown, :-1].double(), sizes[:-1]).numpy())
        shares = np.maximum(pooled + change, 0.1 * pooled) if classes else _tilted(levels, pooled, change[0])
        prior.assume(target, float(unknown.float().mean()), torch.from_numpy(shares / shares.sum()).float())
    return True


def _sources_differ(labels: np.ndarray, domain: np.ndarray, classes: int) -> bool:
    if len(np.unique(domain)) < 2:
        return False
    if classes:
        return bool(stats.chi2_contingency(stats.contingency.crosstab(labels, domain).count).pvalue < _LEVEL)
    return bool(stats.kruskal(*(labels[domain == index] for index in np.unique(domain))).pvalue < _LEVEL)


def _change(slots: np.ndarray, coded: np.ndarray, domain: np.ndarray, target: np.ndarray) -> np.ndarray:
    """How far the mean of the coded label lies from the labelled rows', given the target's slots."""
    usable = [column for column in range(slots.shape[1]) if _is_usable(slots[:, column], target[:, column])]
    if not usable:
        return np.zeros(coded.shape[1])
    fits = (_column(slots[:, column], target[:, column], coded, domain) for column in usable)
    slopes, differences, variances = map(np.array, zip(*fits, strict=True))
    label_means = np.array([coded[domain == index].mean(0) for index in np.unique(domain)])
    return _posterior(slopes, differences, variances, np.atleast_2d(np.cov(label_means.T)))


def _is_usable(source: np.ndarray, target: np.ndarray) -> bool:
    return min(np.isfinite(source).sum(), np.isfinite(target).sum()) >= _FEWEST_CELLS and np.nanstd(source) > 0


def _column(
    source: np.ndarray, target: np.ndarray, coded: np.ndarray, domain: np.ndarray
) -> tuple[np.ndarray, float, float]:
    """In units of the column's noise: its slopes, the target's difference, and that difference's variance."""
    seen = np.isfinite(source)
    values, centred = source[seen], (coded - coded.mean(0))[seen]
    members = (domain[seen, None] == np.unique(domain[seen])).astype(float)
    fit = np.linalg.lstsq(np.hstack([centred, members]), values)[0]
    slopes, offsets = np.split(fit, [coded.shape[1]])
    noise = max(np.std(values - centred @ slopes - members @ offsets), 0.05 * values.std())
    between = offsets.var(ddof=1) / noise**2 if len(offsets) > 1 else 1.0
    difference = (np.nanmean(target) - offsets @ members.mean(0)) / noise
    return slopes / noise, difference, between + 1 / np.isfinite(target).sum() + 1 / len(values)


def _posterior(slopes: np.ndarray, differences: np.ndarray, variances: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The most likely change. A column's own change has heavy tails, so one that is far off loses its say."""
    # A few sources tell each column's variance poorly, so it is pooled with the others'.
    variances = variances + np.median(variances)
    change = np.zeros(len(prior))
    for _ in range(10):
        surprise = np.square(differences - slopes @ change) / variances
        weighted = slopes.T * (_TAIL_FREEDOM + 1) / (_TAIL_FREEDOM + surprise) / variances
        change = np.linalg.solve(np.eye(len(prior)) + prior @ weighted @ slopes, prior @ weighted @ differences)
    return change


def _tilted(levels: np.ndarray, pooled: np.ndarray, change: float) -> np.ndarray:
    """The pooled distribution, tilted until its mean has moved by ``change`` or the labelled rows run thin."""

    mean = pooled @ levels + change

    def shares(tilt: float) -> np.ndarray:
        weights = pooled * np.exp(tilt * levels.clip(-3, 3))
        return weights / weights.sum()

    return shares(optimize.minimize_scalar(lambda tilt: (shares(tilt) @ levels - mean) ** 2, bounds=(-2, 2)).x)
