"""The check, after every fit, that each labelled domain's generated columns lie where its real ones do."""

from collections.abc import Callable
from dataclasses import dataclass

import torch

from causalda_core.models.tabular.generator.generative_model import GenerativeModel
from causalda_core.models.tabular.rows import Rows

_GENERATED, _FEWEST_ROWS = 800, 30
_TOO_FAR = 0.25
"""In standard deviations of the column within the domain."""
_STANDARD_ERRORS = 4.0


@dataclass(frozen=True)
class Misfit:
    """A generated median that lies this ``distance`` from the real one, in standard deviations."""

    domain: int
    column: int
    distance: float


@torch.no_grad()
def misfits(model: GenerativeModel, rows_for: Callable[..., torch.Tensor], rows: Rows, seed: int) -> list[Misfit]:
    """The worst first. ``rows_for`` generates as `sample` does, and ``rows`` are dequantised.

    A median in a gap between two peaks is unstable, so it must also be off in rank.
    """
    found, is_number = [], torch.tensor(model.generator.structure.sizes) == 0
    for domain in rows.labelled.domain.unique().tolist():
        real, labels = rows.of(domain), model.prior.evenly(model.prior.shares[domain], _GENERATED)
        middle = rows_for(labels, model.theta[domain], torch.Generator().manual_seed(seed)).median(0).values
        counts = real.isfinite().sum(0)
        spread = (real - real.nanmean(0)).square().nanmean(0).sqrt().clamp_min(0.05)
        distances = (middle - real.nanmedian(0).values).abs() / spread
        outside = torch.maximum((real < middle).sum(0), (real > middle).sum(0)) / counts - 0.5
        clear = outside > _STANDARD_ERRORS * 0.5 * (1 / counts + 1 / _GENERATED).sqrt()
        wrong = is_number & (counts >= _FEWEST_ROWS) & (distances > _TOO_FAR) & clear
        found += [Misfit(domain, column, float(distances[column])) for column in wrong.nonzero()[:, 0].tolist()]
    return sorted(found, key=lambda misfit: -misfit.distance)
