"""The distances from generated rows to one domain's real rows."""

import torch
from torch import Tensor

from causalda_core.models.tabular import design_matrix
from causalda_core.stats.mmd import column_mmd, median_distance, mmd

_LABEL_WIDTH = 0.25
_QUANTILES = 256
_NO_SPREAD = 1e-3


class RealRows:
    """One domain's real rows, ready to be compared with generated ones."""

    def __init__(self, values: Tensor, sizes: tuple[int, ...], rng: torch.Generator) -> None:
        self.values, self.sizes, self.rng = values, sizes, rng
        slots = design_matrix.expand(values[:: 1 + len(values) // 20_000, :-1], sizes[:-1])
        seen = (~slots.isnan()).float().mean(0)
        self.means = slots.nanmean(0).nan_to_num()
        is_number = design_matrix.is_number(sizes[:-1]).to(values.device)
        self.numbers, self.categories = is_number & (seen > 0), ~is_number & (seen > 0)
        self.seen = seen
        levels = (torch.arange(_QUANTILES, device=values.device) + 0.5) / _QUANTILES
        columns = slots[:, self.numbers].T
        ranks = (levels * (~columns.isnan()).sum(1, keepdim=True)).long()
        self.quantiles = columns.sort(dim=1).values.gather(1, ranks)
        # A column that is far wider here than in the sources must not drown the others.
        self.spread = design_matrix.filled(slots, self.means).std(0, correction=0).clamp_min(1)
        self.width = median_distance(self._vectors(slots[:: 1 + len(slots) // 500]))

    def mmd(self, slots: Tensor, labels: Tensor | None = None) -> Tensor:
        """The marginal MMD to a batch of real rows or, given the generated labels, the joint MMD."""
        batch = self.values[torch.randperm(len(self.values), generator=self.rng)[: len(slots)]]
        real = design_matrix.expand(batch[:, :-1], self.sizes[:-1])
        # Generated rows get the real rows' gaps, so that the gaps themselves are no difference.
        gaps = real.isnan()[torch.randint(len(real), (len(slots),), generator=self.rng)]
        generated = self._vectors(slots.masked_fill(gaps, torch.nan))
        kernel = None if labels is None else self._label_kernel(batch[:, -1], labels)
        return mmd(self._vectors(real), generated, self.width, kernel)

    def by_column(self, slots: Tensor) -> Tensor:
        """The sum of each column's own MMD. Among many columns, it finds a change in one far sooner."""
        return self._over_columns(column_mmd(self.quantiles, slots[:, self.numbers].T), slots)

    def by_moments(self, slots: Tensor) -> Tensor:
        """The same sum, from each column's mean and spread alone."""
        real, generated = self.quantiles, slots[:, self.numbers].T
        if not len(real):
            return self._over_columns(slots.new_zeros(0), slots)
        means = generated.mean(1) - real.mean(1)
        spreads = ((generated.var(1) + _NO_SPREAD) / (real.var(1) + _NO_SPREAD)).log() / 2
        return self._over_columns(_soft_size(means) + _soft_size(spreads), slots)

    def _over_columns(self, numbers: Tensor, slots: Tensor) -> Tensor:
        categories = (slots[:, self.categories].mean(0) - self.means[self.categories]).square()
        return numbers @ self.seen[self.numbers] + categories @ self.seen[self.categories]

    def _vectors(self, slots: Tensor) -> Tensor:
        return (design_matrix.filled(slots, self.means) - self.means) / self.spread

    def _label_kernel(self, real: Tensor, generated: Tensor) -> Tensor:
        """``generated`` holds values (rows,), or slots (rows, slots)."""
        labels = torch.cat([self._label_slots(real), self._label_slots(generated)])
        if self.sizes[-1]:
            return labels @ labels.T
        return (-0.5 * ((labels - labels.T) / _LABEL_WIDTH).square().clamp_max(40)).exp()

    def _label_slots(self, labels: Tensor) -> Tensor:
        return labels if labels.ndim == 2 else design_matrix.expand(labels[:, None], self.sizes[-1:])


def _soft_size(differences: Tensor) -> Tensor:
    """Like a square near 0, and like an absolute value far from it."""
    return (differences.square() + 0.25).sqrt() - 0.5
