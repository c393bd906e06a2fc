"""*Aligning*: moving a domain's numeric columns into line with the sources', by an offset and a gain for each."""

import torch
from torch import Tensor

from causalda_core.models.tabular import design_matrix
from causalda_core.models.tabular.prediction.ensemble import Ensemble
from causalda_core.models.tabular.prediction.parts import Mixed, Moved

_FEWEST_CELLS = 5
_NO_SPREAD = 1e-6


def moments(design: Tensor, weights: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """Each column's weighted mean and standard deviation. Both are NaN where it has too few values."""
    design = design.double()
    present = design.isfinite().double()
    weights = torch.ones(len(design)).double() if weights is None else weights
    total = (weights @ present).masked_fill(present.sum(0) < _FEWEST_CELLS, torch.nan)
    mean = weights @ design.nan_to_num() / total
    return mean, (weights @ (design - mean).nan_to_num().square() / total).sqrt()


def moves(design: Tensor, mean: Tensor, spread: Tensor | None, movable: Tensor) -> tuple[Tensor, Tensor]:
    """The gains and offsets that give the ``movable`` columns this mean and, unless it is None, this spread."""
    own_mean, own_spread = moments(design)
    movable = movable & (own_spread > _NO_SPREAD) & mean.isfinite()
    gain = torch.ones_like(mean) if spread is None else (spread / own_spread).where(movable & (spread > _NO_SPREAD), 1)
    return gain, (mean - gain * own_mean).where(movable, 0)


def aligned(learner: Ensemble, design: Tensor, mean: Tensor, spread: Tensor, movable: Tensor) -> Mixed:
    """The learner's answers for a domain with these rows: half with its columns centred, and half standardised.

    Spreads are measured less well than means, and their errors swamp a small contrast between similar columns. Yet a
    drift of gains needs them. The mean of both answers does better than either.
    """
    centred, standardised = (Moved(learner, *moves(design, mean, to, movable)) for to in (None, spread))
    return Mixed(centred, standardised, 0.5)


def pooled(design: Tensor, labels: Tensor, domain: Tensor, classes: int, movable: Tensor) -> Tensor:
    """The sources' rows, with each source's columns given the mean and spread that its own labels would lead to."""
    members = (domain[:, None] == domain.unique()).double()
    design = design.double().clone()
    if members.shape[1] == 1:
        return design
    of_label = _label_features(labels, classes)
    causes = torch.cat([of_label, members], dim=1)
    # Where a class and a domain go together, the small ridge credits the class.
    ridge = torch.cat([torch.full((of_label.shape[1],), 1e-6), torch.ones(members.shape[1])]).diag()
    expected, noise = torch.full_like(design, torch.nan), torch.zeros(design.shape[1]).double()
    for column in movable.nonzero()[:, 0]:
        if (seen := design[:, column].isfinite()).sum() >= _FEWEST_CELLS:
            known, values = causes[seen], design[seen, column]
            slopes = torch.linalg.solve(known.T @ known + ridge, known.T @ values)
            expected[seen, column] = of_label[seen] @ slopes[: of_label.shape[1]]
            noise[column] = (values - known @ slopes).var()
    for rows in members.T.bool():
        mean, spread = moments(expected[rows])
        gain, offset = moves(design[rows], mean, (spread.square() + noise).sqrt(), movable)
        design[rows] = design[rows] * gain + offset
    return design


def _label_features(labels: Tensor, classes: int) -> Tensor:
    if classes:
        return design_matrix.expand(labels[:, None], [classes]).double()
    standard = ((labels - labels.mean()) / labels.std().clamp_min(_NO_SPREAD)).double().clamp(-3, 3)
    return torch.stack([torch.ones_like(standard), standard, standard.square()], dim=1)
