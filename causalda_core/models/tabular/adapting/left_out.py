"""Leaving each source out: does aligning it with the others help to predict its labels?"""

import math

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


def aligning_log_odds(
    design: Tensor, labels: Tensor, domain: Tensor, classes: int, movable: Tensor, rng: torch.Generator
) -> float:
    """What the largest sources add to the log odds that aligning pays. A single source adds nothing.

    The folds share most of their rows, so their evidence grows only with the root of their number.
    """
    counts = domain.bincount()
    large = [index for index in counts.argsort(descending=True, stable=True) if counts[index] >= _FEWEST_ROWS]
    if len(large) < 2 or not movable.any():
        return 0.0
    every = 1 + len(design) // _MOST_ROWS
    design, labels, domain, gains = design[::every], labels[::every], domain[::every], []
    for index in large[:_MOST_FOLDS]:
        rest, own = domain != index, design[domain == index]
        in_line = alignment.pooled(design[rest], labels[rest], domain[rest], classes, movable)
        plain, pooled = (Ensemble.fit(rows, labels[rest], classes, rng, trees=0) for rows in (design[rest], in_line))
        aligned = alignment.aligned(pooled, own, *alignment.moments(in_line), movable)
        truth = design_matrix.expand(labels[~rest, None], [classes])
        before, after = ((part(own) - truth).square().mean() + 1e-6 for part in (plain, aligned))
        gains.append(float((before / after).log().nan_to_num().clamp(*_LOG_RATIOS)))
    return _WEIGHT * sum(gains) / math.sqrt(len(gains))
