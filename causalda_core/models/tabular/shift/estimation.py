"""The stage that compares each target with the sources, and sets its label prior, before the generator is trained."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor

from causalda_core.data.encoding import Column, Encoder
from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.design_matrix import expand, is_number
from causalda_core.models.tabular.rows import TrainingRows
from causalda_core.models.tabular.shift.label_shift import PooledSources, Shift
from causalda_core.models.tabular.shift.prior import LabelPrior
from causalda_core.models.targets.stated_prior import StatedPrior, all_shares


@dataclass(frozen=True)
class Shifts:
    """The result of this stage.

    Attributes:
        sources_alike: Whether the sources differ from one another by no more than chance.
        labels_differ: Whether their labels do.
        stated: The level that the user gave for a target, encoded.
    """

    by_target: dict[int, Shift]
    sources_alike: bool = False
    labels_differ: bool = False
    stated: dict[int, Tensor] = field(default_factory=dict)


def estimate_shifts(prior: LabelPrior, encoder: Encoder, rows: TrainingRows, context: FitContext) -> Shifts:
    """Find how each target differs. Put its label prior into ``prior``: the stated one, or else an estimate."""
    recipe, sizes = context.recipe, [column.size for column in encoder.columns]
    stated = {target: _level(value, encoder.columns[-1], prior) for target, value in context.stated.items()}
    shifts = _compared(prior, sizes, rows) if recipe.weighs_readings and rows.targets else Shifts({})
    for target, shift in shifts.by_target.items():
        if not recipe.estimates_prior:
            shifts.by_target[target] = replace(shift, shares=prior.pooled.numpy(), prior_belief=0.0)
        elif shift.prior_changed:
            prior.assume(target, torch.from_numpy(shift.shares).float())
    for target, level in stated.items():
        prior.shares[target] = level[prior.levels.long()] if sizes[-1] else prior.with_mean(float(level))
    return replace(shifts, stated=stated)


def _level(stated: StatedPrior, label: Column, prior: LabelPrior) -> Tensor:
    """A user's prior as the encoded level that it asks for."""
    of_sources = prior.level(prior.pooled, label.size)
    if isinstance(stated, str):
        return of_sources
    if isinstance(stated, dict):
        return torch.from_numpy(all_shares(stated, label.categories or (), of_sources.numpy()))
    return torch.tensor([(stated - label.centre) / label.scale], dtype=torch.float64)


def _compared(prior: LabelPrior, sizes: Sequence[int], rows: TrainingRows) -> Shifts:
    labelled, shifts = rows.sources, {}
    sources = PooledSources(
        expand(labelled.values[:, :-1].double(), sizes[:-1]).numpy(),
        is_number(sizes[:-1]).numpy(),
        prior.level_of(labelled.values[:, -1]).numpy(),
        labelled.domain.numpy(),
        prior.levels.double().numpy(),
        sizes[-1],
    )
    for target in rows.targets:
        shifts[target] = sources.shift(expand(rows.exact.of(target)[:, :-1].double(), sizes[:-1]).numpy())
    return Shifts(shifts, sources.are_alike, sources.labels_differ)
