"""What every stage of a fit is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import torch

from causalda_core.models.recipe import Recipe
from causalda_core.models.tabular.reporter import Reporter
from causalda_core.models.targets.stated_prior import StatedPrior
from causalda_core.settings import TrainingSettings


@dataclass(frozen=True)
class FitContext:
    """The stages draw all their random numbers from ``rng`` in turn, so their order is part of a seeded result."""

    recipe: Recipe
    settings: TrainingSettings
    rng: torch.Generator
    reporter: Reporter
    stated: Mapping[int, StatedPrior] = field(default_factory=dict)
    """What the user knows of the label in each target, by the domain's index."""
    most_coordinates: int = 1
    """How many coordinates of θ the domains allow a module, unless the user asks for a number."""
    periods: Sequence[int] = ()
    """The domains' indices from the first to the last, if they have an order."""
