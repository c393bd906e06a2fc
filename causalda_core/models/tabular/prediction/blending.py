"""Blending: how much weight a target's adapted prediction gets beside the source-only one.

Moving columns back into line is right when the measurements changed. It is wrong when the cases did, as when a cause of
the label has shifted. Two kinds of evidence tell these apart:

1. Which reading of the shift explains the target's rows better (see `shift.readings`).
2. Leaving one domain out: hold out each source, and align its means and spreads with the rest. If the error rises, that
   counts against adapting.

Their log odds are added, and the resulting probability that adapting pays sets the weight.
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
_MOST_LOG_ODDS = 2.5
"""The most that the target's own rows count, either way."""
_PRIOR_LOG_ODDS = 1.0
"""The log odds for adapting where the evidence is even: the user asked for it."""
_FOLD_WEIGHT = 5.0
"""The log odds for each unit of log(error before aligning / error after)."""
_LOG_RATIOS = (-1.0, 0.5)
"""The limits of that logarithm for one source. Harm may count for more than help."""
_EITHER_ALONE = (0.12, 0.85)
"""Below and above these probabilities, one prediction has all the weight."""


@dataclass(frozen=True)
class LeftOutDomains:
    """What leaving each source out has shown."""

    log_odds: float
    """What it adds to the log odds that adapting pays."""
    votes: Tensor
    """For the source-only ensemble: the votes that did best in domains that it had not seen."""


def leave_one_domain_out(
    design: Tensor, sizes: list[int], labels: Tensor, domain: Tensor, prior: LabelPrior, rng: torch.Generator
) -> LeftOutDomains | None:
    """Predict each of the largest sources from the others, with and without aligning it. None for a single source."""
    counts, classes = domain.bincount(), sizes[-1]
    large_sources = [index for index in counts.argsort(descending=True, stable=True) if counts[index] >= _FEWEST_ROWS]
    if len(large_sources) < 2 or not design.shape[1]:
        return None
    labels_differ = pooled_sources(design, sizes, labels, domain, prior).labels_differ
    plain, adapted, truths = [], [], []
    for index in large_sources[:_MOST_FOLDS]:
        rest, left_out = domain != index, (domain == index).nonzero()[:, 0]
        left_out = left_out[:: 1 + len(left_out) // _MOST_ROWS]
        sources = pooled_sources(design[rest], sizes, labels[rest], domain[rest], prior)
        sources.labels_differ = labels_differ
        plain.append(Ensemble.fit(design[rest], labels[rest], classes, rng, small=True).members(design[left_out]))
        adapted.append(_aligned_answers(sources, design[left_out], prior, classes, rng))
        truths.append(labels[left_out])
    votes, adapted_votes = best_votes(plain, truths, classes), best_votes(adapted, truths, classes)
    odds = 0.0
    for plain_answers, adapted_answers, known in zip(plain, adapted, truths, strict=True):
        truth = design_matrix.expand(known[:, None], [classes])
        before = (blended(plain_answers, votes) - truth).square().mean() + 1e-6
        after = (blended(adapted_answers, adapted_votes) - truth).square().mean() + 1e-6
        odds += _FOLD_WEIGHT * float((before / after).log().clamp(*_LOG_RATIOS))
    return LeftOutDomains(odds, votes)


def adapted_weight(shift: Shift | None, left_out_log_odds: float) -> float:
    """The weight that a target's adapted prediction deserves beside the source-only one."""
    from_target = (
        _MOST_LOG_ODDS
        if shift is None
        else np.clip(_PRIOR_LOG_ODDS + shift.against_cases / 2, -_MOST_LOG_ODDS, _MOST_LOG_ODDS)
    )
    # Each left-out source looked shifted too. So if adapting harmed those, a target that looks shifted proves nothing.
    from_target = min(from_target, 0) if left_out_log_odds < ADAPTING_LOST else from_target
    return float(np.interp(special.expit(from_target + left_out_log_odds), _EITHER_ALONE, (0, 1)))


def _aligned_answers(
    sources: PooledSources, target: Tensor, prior: LabelPrior, classes: int, rng: torch.Generator
) -> Tensor:
    """Each member's answers for a left-out source, adapted by a quick stand-in for the generator.

    It estimates the label prior, and gives each number the mean and spread that the sources would have under it.
    """
    shift = sources.shift(target.double().numpy())
    shares = shift.shares if sources.labels_differ else sources.pooled
    design, weights = torch.from_numpy(sources.design), torch.from_numpy(sources.weights(shares)) + 1e-9
    ensemble = Ensemble.fit(design, prior.levels[sources.level], classes, rng, weights=weights, small=True)
    if shift.modules_changed:
        resampled = design[torch.multinomial(weights, _MOST_ROWS, replacement=True, generator=rng)]
        gain = design_matrix.spread(resampled) / design_matrix.spread(target).clamp_min(1e-3)
        aligned = (target - target.nanmean(0)) * gain + resampled.nanmean(0)
        target = aligned.where(torch.from_numpy(sources.numbers), target)
    return ensemble.members(target)
