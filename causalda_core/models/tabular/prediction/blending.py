"""How much weight a target's adapted prediction gets beside the source-only one.

Moving columns back into line is right when the measurements changed, and wrong when the cases did, as when a
cause of the label has shifted. Two things tell these apart. One is which reading explains the target's rows better.
The other is to leave each source out in turn, and align its means and spreads with the rest: if that raises the
error, the adapted prediction gets less weight.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import special
from torch import Tensor

from causalda_core.models.tabular import design_matrix
from causalda_core.models.tabular.prediction.ensemble import Ensemble, best_votes, blended
from causalda_core.models.tabular.shift.estimation import pooled_sources
from causalda_core.models.tabular.shift.label_shift import PooledSources, Shift
from causalda_core.models.tabular.shift.prior import LabelPrior

ADAPTING_LOST = -1.5
"""Below these log odds, adapting did harm when the sources were left out."""
_MOST_FOLDS = 4
_FEWEST_ROWS = 20
_MOST_ROWS = 2000
_SURE = 2.5
"""Log odds that one kind of evidence cannot pass."""
_LEANING = 1.0
"""The log odds for adapting where the evidence is even: the user asked for it."""
_FOLD_WEIGHT = 5.0
_LOG_RATIOS = (-1.0, 0.5)
"""The most that one source counts, against adapting and for it: harm weighs more."""
_EITHER_ALONE = (0.12, 0.85)
"""Below and above these probabilities, one prediction has all the weight."""


@dataclass(frozen=True)
class LeftOutDomains:
    log_odds: float
    """What it adds to the log odds that adapting pays."""
    votes: Tensor
    """For the source-only ensemble: the votes that did best in domains that it had not seen."""


def leave_one_domain_out(
    design: Tensor, sizes: list[int], labels: Tensor, domain: Tensor, prior: LabelPrior, rng: torch.Generator
) -> LeftOutDomains | None:
    """Predict each of the largest sources from the others, with and without aligning it. None for a single source."""
    counts, classes = domain.bincount(), sizes[-1]
    playing = [index for index in counts.argsort(descending=True, stable=True) if counts[index] >= _FEWEST_ROWS]
    if len(playing) < 2 or not design.shape[1]:
        return None
    differ = pooled_sources(design, sizes, labels, domain, prior).differ
    plain, adapted, truths = [], [], []
    for index in playing[:_MOST_FOLDS]:
        rest, own = domain != index, (domain == index).nonzero()[:, 0]
        own = own[:: 1 + len(own) // _MOST_ROWS]
        sources = pooled_sources(design[rest], sizes, labels[rest], domain[rest], prior)
        sources.differ = differ
        plain.append(Ensemble.fit(design[rest], labels[rest], classes, rng, trial=True).members(design[own]))
        adapted.append(_aligned_answers(sources, design[own], prior, classes, rng))
        truths.append(labels[own])
    votes, adapted_votes = best_votes(plain, truths, classes), best_votes(adapted, truths, classes)
    odds = 0.0
    for first, second, known in zip(plain, adapted, truths, strict=True):
        truth = design_matrix.expand(known[:, None], [classes])
        before, after = (
            (blended(*pair) - truth).square().mean() + 1e-6 for pair in ((first, votes), (second, adapted_votes))
        )
        odds += _FOLD_WEIGHT * float((before / after).log().clamp(*_LOG_RATIOS))
    return LeftOutDomains(odds, votes)


def adapted_weight(shift: Shift | None, left_out_log_odds: float) -> float:
    """The weight that a target's adapted prediction deserves beside the source-only one."""
    own = _SURE if shift is None else np.clip(_LEANING + shift.against_cases / 2, -_SURE, _SURE)
    # The sources were strangers to one another too, so a target's strangeness does not outweigh that harm.
    own = min(own, 0) if left_out_log_odds < ADAPTING_LOST else own
    return float(np.interp(special.expit(own + left_out_log_odds), _EITHER_ALONE, (0, 1)))


def _aligned_answers(
    sources: PooledSources, target: Tensor, prior: LabelPrior, classes: int, rng: torch.Generator
) -> Tensor:
    """Estimate the prior, and give each number the mean and spread that the sources would have under it."""
    shift = sources.shift(target.double().numpy())
    shares = shift.shares if sources.differ else sources.pooled
    design, weights = torch.from_numpy(sources.slots), torch.from_numpy(sources.weights(shares)) + 1e-9
    ensemble = Ensemble.fit(design, prior.levels[sources.level], classes, rng, weights=weights, trial=True)
    if shift.modules_changed:
        like = design[torch.multinomial(weights, _MOST_ROWS, replacement=True, generator=rng)]
        gain = design_matrix.spread(like) / design_matrix.spread(target).clamp_min(1e-3)
        lined_up = (target - target.nanmean(0)) * gain + like.nanmean(0)
        target = lined_up.where(torch.from_numpy(sources.numbers), target)
    return ensemble.members(target)
