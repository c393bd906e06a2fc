"""Distances from a batch of generated rows, given as a design matrix, to one domain's real rows.

`mmd` compares whole rows. `by_column` and `by_moments` compare one column at a time, and add up the results.
"""

import torch
from torch import Tensor

from causalda_core.models.tabular import design_matrix
from causalda_core.stats.mmd import column_mmd, median_distance, mmd

_LABEL_WIDTH = 0.25
"""The width of the RBF kernel on a numeric label, in encoded units."""
_MOST_ROWS = 20_000
_QUANTILES = 256
_NO_SPREAD = 1e-3


class DomainDistances:
    """One domain's encoded rows, with the means, quantiles and kernel width that the distances need."""

    def __init__(self, values: Tensor, sizes: tuple[int, ...], rng: torch.Generator) -> None:
        self.values, self.sizes, self.rng = values[:: 1 + len(values) // _MOST_ROWS], sizes, rng
        design = design_matrix.expand(self.values[:, :-1], sizes[:-1])
        observed_share = (~design.isnan()).float().mean(0)
        self.means = design.nanmean(0).nan_to_num()
        is_number = design_matrix.is_number(sizes[:-1]).to(values.device)
        self.numbers, self.categories = (
            (kind & (observed_share > 0)).nonzero()[:, 0] for kind in (is_number, ~is_number)
        )
        self.number_weights, self.category_weights = observed_share[self.numbers], observed_share[self.categories]
        levels = (torch.arange(_QUANTILES, device=values.device) + 0.5) / _QUANTILES
        columns = design[:, self.numbers].T
        ranks = (levels * (~columns.isnan()).sum(1, keepdim=True)).long()
        self.quantiles = columns.sort(dim=1).values.gather(1, ranks)
        # A column that is far wider here than in the sources must not drown the others.
        self.spread = design_matrix.filled(design, self.means).std(0, correction=0).clamp_min(1)
        self.real = (design_matrix.filled(design, self.means) - self.means) / self.spread
        self.missing = design.isnan() if design.isnan().any() else None
        self.width = median_distance(self.real[:: 1 + len(design) // 500])

    def mmd(self, design: Tensor, labels: Tensor | None = None) -> Tensor:
        """The marginal MMD to a batch of real rows or, given the generated labels, the joint MMD."""
        batch = torch.randperm(len(self.values), generator=self.rng)[: len(design)]
        partners = batch[torch.randint(len(batch), (len(design),), generator=self.rng)]
        generated = (design - self.means) / self.spread
        if self.missing is not None:
            # Generated rows get the real rows' pattern of missing values, so that the pattern is no difference.
            generated = generated.masked_fill(self.missing[partners], 0)
        kernel = None if labels is None else self._label_kernel(self.values[batch, -1], labels)
        return mmd(self.real[batch], generated, self.width, kernel)

    def by_column(self, design: Tensor) -> Tensor:
        """The sum of each column's own MMD. Among many columns, it finds a change in one far sooner."""
        return self._over_columns(column_mmd(self.quantiles, self._numbers_of(design)), design)

    def by_moments(self, design: Tensor) -> Tensor:
        """The same sum, from each column's mean and spread alone."""
        real, generated = self.quantiles, self._numbers_of(design)
        if not len(real):
            return self._over_columns(design.new_zeros(0), design)
        means = generated.mean(1) - real.mean(1)
        spreads = ((generated.var(1) + _NO_SPREAD) / (real.var(1) + _NO_SPREAD)).log() / 2
        return self._over_columns(_pseudo_huber(means) + _pseudo_huber(spreads), design)

    def _over_columns(self, numbers: Tensor, design: Tensor) -> Tensor:
        """Add up the numeric columns' distances and the categories' own, each weighted by how often it is observed."""
        if not len(self.categories):
            return numbers @ self.number_weights
        categories = (design.mean(0) - self.means)[self.categories].square()
        return numbers @ self.number_weights + categories @ self.category_weights

    def _numbers_of(self, design: Tensor) -> Tensor:
        """The numeric columns that the real rows have: (columns, rows)."""
        return design.T if len(self.numbers) == design.shape[1] else design.T[self.numbers]

    def _label_kernel(self, real: Tensor, generated: Tensor) -> Tensor:
        """The kernel on all pairs of labels. ``generated`` holds values (rows,), or signals (rows, signals)."""
        labels = torch.cat([self._label_design(real), self._label_design(generated)])
        if self.sizes[-1]:
            return labels @ labels.T
        return (-0.5 * ((labels - labels.T) / _LABEL_WIDTH).square().clamp_max(40)).exp()

    def _label_design(self, labels: Tensor) -> Tensor:
        if labels.ndim == 2:
            return labels
        classes = self.sizes[-1]
        return (labels[:, None] == torch.arange(classes, device=labels.device)).float() if classes else labels[:, None]


def _pseudo_huber(differences: Tensor) -> Tensor:
    """Like a square near 0, and like an absolute value far from it."""
    return (differences.square() + 0.25).sqrt() - 0.5
