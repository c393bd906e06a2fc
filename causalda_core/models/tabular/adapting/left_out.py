"""Leaving each source out: does aligning it with the others help to predict its labels?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from causalda_core.models.tabular import design_matrix
from causalda_core.models.tabular.adapting import alignment
from causalda_core.models.tabular.prediction.ensemble import Ensemble

_MOST_FOLDS = 6
_FEWEST_ROWS = 20
_MOST_ROWS = 4000
_LOG_RATIOS = (-1.0, 0.5)
"""The limits of one source's log(error as it is / error once aligned). Harm may count for more than help."""
_WEIGHT = 8.0
"""The log odds for each unit of that logarithm."""


@dataclass(frozen=True)
class Fold:
    """A source's labels, and the other sources' answers for its rows: as they are, and once aligned."""

    labels: Tensor
    plain: Tensor
    aligned: Tensor

    @property
    def gain(self) -> float:
        """The logarithm of the squared error as it is, divided by that once aligned."""
        classes = self.plain.shape[1] if self.plain.shape[1] > 1 else 0
        truth = design_matrix.expand(self.labels[:, None], [classes])
        before, after = ((answers - truth).square().mean() + 1e-6 for answers in (self.plain, self.aligned))
        return float((before / after).log().nan_to_num().clamp(*_LOG_RATIOS))


def leave_sources_out(
    design: Tensor,
    labels: Tensor,
    domain: Tensor,
    classes: int,
    movable: Tensor,
    rng: torch.Generator,
    periods: Sequence[int] = (),
) -> list[Fold]:
    """A fold for each of the largest sources. A single source gives none.

    Of ordered ``periods`` the latest are taken, and each is predicted from the earlier ones alone.
    """
    counts = domain.bincount()
    large = [int(index) for index in counts.argsort(descending=True, stable=True) if counts[index] >= _FEWEST_ROWS]
    if len(large) < 2 or not movable.any():
        return []
    large = [index for index in periods if index in large][:0:-1] if periods else large
    every = 1 + len(design) // _MOST_ROWS
    design, labels, domain, folds = design[::every], labels[::every], domain[::every], []
    for index in large[:_MOST_FOLDS]:
        own, is_own = design[domain == index], domain == index
        rest = torch.isin(domain, torch.tensor(periods[: periods.index(index)])) if periods else ~is_own
        in_line = alignment.pooled(design[rest], labels[rest], domain[rest], classes, movable)
        plain, pooled = (Ensemble.fit(rows, labels[rest], classes, rng, trees=0) for rows in (design[rest], in_line))
        aligned = alignment.aligned(pooled, own, *alignment.moments(in_line), movable)
        folds.append(Fold(labels[is_own], plain(own), aligned(own)))
    return folds


def aligning_log_odds(folds: list[Fold]) -> float:
    """What the folds add to the log odds that aligning pays.

    They share most of their rows, so their evidence grows only with the root of their number.
    """
    return _WEIGHT * sum(fold.gain for fold in folds) / math.sqrt(len(folds) or 1)
