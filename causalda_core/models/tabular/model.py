"""All that a fitted model has learned, in the encoder's form. Domains and columns are given by index."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from causalda_core.models.tabular import design_matrix
from causalda_core.models.tabular.generator.network import Generator
from causalda_core.models.tabular.generator.noise import Noise
from causalda_core.models.tabular.prediction.ensemble import Ensemble
from causalda_core.models.tabular.prediction.synthetic_predictor import Predictor
from causalda_core.models.tabular.shift.prior import LabelPrior

_CHUNK_CELLS = 100_000
_CARRIED_SHARE = 0.5
REACH = 0.499
"""How far a spread whole value may pass its bound, in gaps."""


@dataclass(frozen=True)
class DomainPredictor:
    """Those who answer for one domain."""

    generated: Predictor
    carried: Ensemble | None = None
    reliance: float = 1.0
    """The weight of this panel beside the source-only committee."""
    own: Ensemble | None = None
    """From a target's own few labels."""
    own_share: float = 0.0

    def __call__(self, slots: Tensor) -> Tensor:
        answers = self.generated(slots)
        answers = answers if self.carried is None else answers.lerp(self.carried(slots), _CARRIED_SHARE)
        return answers if self.own is None else answers.lerp(self.own(slots), self.own_share)


class TabularModel(nn.Module):
    level_gaps: Tensor
    """For a column with a few whole values, the distance between them; otherwise 0."""

    def __init__(self, generator: Generator, prior: LabelPrior, inputs: list[int]) -> None:
        super().__init__()
        self.generator, self.prior, self.noise = generator, prior, Noise(generator.structure)
        prior.is_root = generator.structure.label_is_root
        self.register_buffer("level_gaps", torch.zeros(len(generator.structure.sizes)), persistent=False)
        self.inputs = inputs
        """The columns that the predictors read."""
        self.panels: list[DomainPredictor] = []
        self.source_only: Ensemble | None = None
        self.rehearsed = 0.0
        """What the sources add to the log odds that adapting pays."""

    @property
    def theta(self) -> Tensor:
        return self.generator.theta()

    @property
    def shares(self) -> Tensor:
        return self.prior.shares

    @torch.no_grad()
    def generate(self, labels: Tensor, noise: Tensor, theta: Tensor, held: Mapping[int, float] | None = None) -> Tensor:
        size = chunk_rows(noise)
        pieces = zip(labels.split(size), noise.split(size), strict=True)
        return torch.cat([self.generator.generate(*piece, theta[None], held=held)[0] for piece in pieces])

    def on_levels(self, values: Tensor) -> Tensor:
        """Training spreads a few whole values over their gaps. This puts them back."""
        lowest = self.generator.bounds[0] + REACH * self.level_gaps
        on_levels = lowest + ((values - lowest) / self.level_gaps).round() * self.level_gaps
        return on_levels.where(self.level_gaps > 0, values)

    def slots(self, inputs: Tensor) -> Tensor:
        return design_matrix.expand(inputs, [self.generator.structure.sizes[column] for column in self.inputs])

    def answers(self, slots: Tensor, domain: int) -> Tensor:
        panel = self.panels[domain]
        answers = panel(slots)
        if self.source_only is None or panel.reliance == 1:
            return answers
        return self.source_only(slots).lerp(answers, panel.reliance)


def chunk_rows(values: Tensor) -> int:
    """How many rows to run at once, so that memory stays small however wide the table."""
    return max(32, _CHUNK_CELLS // values.shape[1])
