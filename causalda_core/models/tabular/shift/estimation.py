"""The stage that compares each target with the sources, before the generator is trained."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from causalda_core.models.recipe import Recipe
from causalda_core.models.tabular.design_matrix import expand, is_number
from causalda_core.models.tabular.rows import TrainingRows
from causalda_core.models.tabular.shift.label_shift import PooledSources, Shift
from causalda_core.models.tabular.shift.prior import LabelPrior


@dataclass(frozen=True)
class Shifts:
    """The result of this stage."""

    by_target: dict[int, Shift]
    sources_alike: bool
    """Whether the sources differ from one another by no more than chance."""


def estimate_shifts(prior: LabelPrior, sizes: Sequence[int], rows: TrainingRows, recipe: Recipe) -> Shifts:
    """Find how each target differs. Where its label prior has changed, put the estimate into ``prior``.

    ``sizes`` has each column's number of categories, or 0 for a number, with the label last.
    """
    if not recipe.estimates_shift:
        return Shifts({}, sources_alike=False)
    labelled, shifts = rows.sources, {}
    design = expand(labelled.values[:, :-1], sizes[:-1])
    sources = pooled_sources(design, sizes, labelled.values[:, -1], labelled.domain, prior)
    for target in rows.targets:
        values = rows.exact.of(target)
        unlabelled = values[values[:, -1].isnan(), :-1]
        shifts[target] = shift = sources.shift(expand(unlabelled.double(), sizes[:-1]).numpy())
        if shift.prior_changed and prior.is_root:
            prior.assume(target, rows.unlabelled_share(target), torch.from_numpy(shift.shares).float())
    return Shifts(shifts, sources.are_alike)


def pooled_sources(
    design: Tensor, sizes: Sequence[int], labels: Tensor, domain: Tensor, prior: LabelPrior
) -> PooledSources:
    """Labelled rows, ready to be compared with a target. ``sizes`` are those of the design's columns and the label."""
    numbers, level = is_number(sizes[:-1]).numpy(), prior.level_of(labels).numpy()
    return PooledSources(
        design.double().numpy(), numbers, level, domain.numpy(), prior.levels.double().numpy(), sizes[-1]
    )
