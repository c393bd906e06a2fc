"""The generator as it is before training, and the columns that the predictors will read."""

from collections.abc import Sequence

import pandas as pd
import torch

from causalda_core.data.dataset import Dataset
from causalda_core.data.encoding import Encoder
from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.generator.generative_model import HALF_A_LEVEL
from causalda_core.models.tabular.generator.network import Generator
from causalda_core.models.tabular.generator.structure import Structure
from causalda_core.models.tabular.rows import TrainingRows, level_spacing


def initial_generator(structure: Structure, encoder: Encoder, rows: TrainingRows, context: FitContext) -> Generator:
    """Build the untrained generator, with its gains and bounds set from the rows.

    The domains' θs start at random, since no gradient flows while both they and their effects are zero.
    """
    labelled, domains = rows.dequantised.labelled, int(rows.exact.domain.max()) + 1
    generator = Generator(structure, domains, context.rng, context.recipe.uses_theta)
    counts = torch.bincount(labelled.domain, minlength=domains).float()
    generator.source_share.copy_(counts / counts.sum())
    start = torch.randn(generator.raw_theta.shape, generator=context.rng)
    start -= generator.source_share @ start
    if counts.count_nonzero() == 1:
        start = start.sign() * (1 + 0.2 * start.abs())
    else:
        start = 0.5 * start / start[counts > 0].square().mean(0).sqrt()
    generator.raw_theta.data.copy_(start)
    generator.start_from(labelled.values)
    bounds, spacing = torch.tensor([column.encoded_bounds for column in encoder.columns]).T, level_spacing(encoder)
    generator.bounds.copy_(bounds + torch.stack([-spacing, spacing]) * HALF_A_LEVEL)
    return generator


def predictor_inputs(data: Dataset, allowed: Sequence[str]) -> list[int]:
    """The ``allowed`` columns, without any that never varies among the labelled rows and so cannot tell the label."""
    varies = pd.DataFrame(data.values[data.labelled]).nunique().to_numpy() > 1
    return [index for index, name in enumerate(data.features) if name in allowed and varies[index]]
