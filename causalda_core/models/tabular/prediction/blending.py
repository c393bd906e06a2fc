"""How far to rely on adapting.

Moving columns back into line is right when the measurements changed, and wrong when the cases did, as when a
cause of the label has shifted. Two things tell them apart: which explains the target's rows better, and a
*rehearsal*, in which each source plays the target and a quick stand-in adapts to it.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import special
from torch import Tensor

from causalda_core.models.tabular import design_matrix
from causalda_core.models.tabular.prediction.ensemble import Ensemble, best_votes, blended
from causalda_core.models.tabular.shift.label_shift import PooledSources, Shift
from causalda_core.models.tabular.shift.prior import LabelPrior

LOST = -1.5
"""Below these log odds, adapting has lost the rehearsal."""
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
class Rehearsal:
    odds: float
    """What it adds to the log odds that adapting pays."""
    votes: Tensor
    """For the source-only committee: the votes that did best in domains that it had not seen."""


def sources_of(slots: Tensor, sizes: list[int], labels: Tensor, domain: Tensor, prior: LabelPrior) -> PooledSources:
    """``sizes`` are those of the slots' columns, and last the label's."""
    numbers, level = design_matrix.is_number(sizes[:-1]).numpy(), prior.level_of(labels).numpy()
    return PooledSources(
        slots.double().numpy(), numbers, level, domain.numpy(), prior.levels.double().numpy(), sizes[-1]
    )


def rehearse(
    slots: Tensor, sizes: list[int], labels: Tensor, domain: Tensor, prior: LabelPrior, rng: torch.Generator
) -> Rehearsal | None:
    """None unless there are two sources of some size."""
    counts, classes = domain.bincount(), sizes[-1]
    playing = [index for index in counts.argsort(descending=True, stable=True) if counts[index] >= _FEWEST_ROWS]
    if len(playing) < 2 or not slots.shape[1]:
        return None
    differ = sources_of(slots, sizes, labels, domain, prior).differ
    plain, adapted, truths = [], [], []
    for index in playing[:_MOST_FOLDS]:
        rest, own = domain != index, (domain == index).nonzero()[:, 0]
        own = own[:: 1 + len(own) // _MOST_ROWS]
        sources = sources_of(slots[rest], sizes, labels[rest], domain[rest], prior)
        sources.differ = differ
        plain.append(Ensemble.fit(slots[rest], labels[rest], classes, rng, trial=True).members(slots[own]))
        adapted.append(_stand_in(sources, slots[own], prior, classes, rng))
        truths.append(labels[own])
    votes, adapted_votes = best_votes(plain, truths, classes), best_votes(adapted, truths, classes)
    odds = 0.0
    for first, second, known in zip(plain, adapted, truths, strict=True):
        truth = design_matrix.expand(known[:, None], [classes])
        before, after = (
            (blended(*pair) - truth).square().mean() + 1e-6 for pair in ((first, votes), (second, adapted_votes))
        )
        odds += _FOLD_WEIGHT * float((before / after).log().clamp(*_LOG_RATIOS))
    return Rehearsal(odds, votes)


def reliance(shift: Shift | None, rehearsed: float) -> float:
    """The weight that a target's adapted prediction deserves beside the source-only one."""
    own = _SURE if shift is None else np.clip(_LEANING + shift.against_cases / 2, -_SURE, _SURE)
    # The sources were strangers to one another too, so a target's strangeness does not outweigh a lost rehearsal.
    own = min(own, 0) if rehearsed < LOST else own
    return float(np.interp(special.expit(own + rehearsed), _EITHER_ALONE, (0, 1)))


def _stand_in(sources: PooledSources, target: Tensor, prior: LabelPrior, classes: int, rng: torch.Generator) -> Tensor:
    """Estimate the prior, and give each number the mean and spread that the sources would have under it."""
    shift = sources.shift(target.double().numpy())
    shares = shift.shares if sources.differ else sources.pooled
    slots, weights = torch.from_numpy(sources.slots), torch.from_numpy(sources.weights(shares)) + 1e-9
    committee = Ensemble.fit(slots, prior.levels[sources.level], classes, rng, weights=weights, trial=True)
    if shift.modules_changed:
        like = slots[torch.multinomial(weights, _MOST_ROWS, replacement=True, generator=rng)]
        gain = design_matrix.spread(like) / design_matrix.spread(target).clamp_min(1e-3)
        lined_up = (target - target.nanmean(0)) * gain + like.nanmean(0)
        target = lined_up.where(torch.from_numpy(sources.numbers), target)
    return committee.members(target)
