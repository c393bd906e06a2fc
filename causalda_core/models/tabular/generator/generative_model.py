"""Everything that it takes to generate rows: the generator, its noise, and each domain's label prior."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from causalda_core.models.tabular.design_matrix import expand
from causalda_core.models.tabular.generator.network import Adjustment, Generator
from causalda_core.models.tabular.generator.noise import Noise
from causalda_core.models.tabular.shift.prior import LabelPrior

_CHUNK_CELLS = 100_000
HALF_A_LEVEL = 0.499
"""How far a dequantised value may pass its column's bound, in units of the distance between levels."""


class GenerativeModel(nn.Module):
    """Generates encoded rows. Domains and columns are given by index.

    A column with a few whole values, its *levels*, is *dequantised* for the generator: uniform noise spreads its values
    between the levels, and `round_to_levels` rounds them back.

    Attributes:
        inputs: The columns that the predictors read.
        level_spacing: For each such column, the distance between its levels. For any other, 0.
    """

    level_spacing: Tensor

    def __init__(self, generator: Generator, prior: LabelPrior, inputs: list[int], level_spacing: Tensor) -> None:
        super().__init__()
        self.generator, self.prior, self.noise, self.inputs = generator, prior, Noise(generator.structure), inputs
        prior.is_root = generator.structure.label_is_root
        self.register_buffer("level_spacing", level_spacing, persistent=False)

    @property
    def theta(self) -> Tensor:
        """Shape (domains, coordinates)."""
        return self.generator.theta()

    @property
    def classes(self) -> int:
        """The number of classes, or 0 for a numeric label."""
        return self.generator.structure.sizes[-1]

    @property
    def movable(self) -> Tensor:
        """Marks the columns of the design matrix that adapting may move: numbers that the graph lets change."""
        structure = self.generator.structure
        moved = structure.moved_by_theta()
        return self.by_design_column([not structure.sizes[column] and column in moved for column in self.inputs])

    def by_design_column(self, marks: Sequence[bool]) -> Tensor:
        """A mark for each of ``inputs`` → one for each column of the design matrix."""
        widths = torch.tensor([self.generator.structure.sizes[column] or 1 for column in self.inputs], dtype=torch.long)
        return torch.tensor(marks, dtype=torch.bool).repeat_interleave(widths)

    @torch.no_grad()
    def generate(
        self,
        labels: Tensor,
        noise: Tensor,
        theta: Tensor,
        held: Mapping[int, float] | None = None,
        adjustment: Adjustment | None = None,
    ) -> Tensor:
        """Rows for these labels and this noise at one θ. ``held`` sets columns to values, whatever their causes."""
        size = chunk_rows(noise)
        pieces = zip(labels.split(size), noise.split(size), strict=True)
        return torch.cat(
            [self.generator.generate(*piece, theta[None], held=held, adjustment=adjustment)[0] for piece in pieces]
        )

    def round_to_levels(self, values: Tensor) -> Tensor:
        """Undo the dequantisation: round each column with a few whole values to the nearest of them."""
        lowest = self.generator.bounds[0] + HALF_A_LEVEL * self.level_spacing
        on_levels = lowest + ((values - lowest) / self.level_spacing).round() * self.level_spacing
        return on_levels.where(self.level_spacing > 0, values)

    def design_matrix(self, inputs: Tensor) -> Tensor:
        """The values of the ``inputs`` columns as the predictors read them, with each category one-hot."""
        return expand(inputs, [self.generator.structure.sizes[column] for column in self.inputs])


def chunk_rows(values: Tensor) -> int:
    """How many rows to run at once, so that memory stays small however wide the table."""
    return max(32, _CHUNK_CELLS // values.shape[1])
