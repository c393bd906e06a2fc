"""The *label prior*: the label's distribution in each domain."""

import torch
from torch import Tensor, nn

_MOST_LEVELS = 1024
_STEEPEST = 5.0
_LEAST_OVERLAP = 0.1


class LabelPrior(nn.Module):
    """Each domain's shares of the label's *levels*, which are the classes, or values of a numeric label.

    Attributes:
        pooled: The shares among all labelled rows: (levels,).
        shares: The shares in each domain: (domains, levels).
        is_root: Whether the label has no causes. Otherwise it is generated, and the shares only describe it.
    """

    levels: Tensor
    pooled: Tensor
    shares: Tensor

    def __init__(self, levels: Tensor, pooled: Tensor, shares: Tensor) -> None:
        super().__init__()
        self.is_root = True
        self.register_buffer("levels", levels)
        self.register_buffer("pooled", pooled)
        self.register_buffer("shares", shares)

    @classmethod
    def of(cls, labels: Tensor, domain: Tensor) -> "LabelPrior":
        """Count each domain's labels. An unlabelled row counts as a draw from the pooled ones."""
        known = ~labels.isnan()
        levels = labels[known].unique()
        if len(levels) > _MOST_LEVELS:
            ordered = labels[known].sort().values
            levels = ordered[torch.linspace(0, len(ordered) - 1, _MOST_LEVELS).long()].unique()
        sizes = domain.bincount()[:, None]
        counts = torch.zeros(len(sizes), len(levels))
        counts.index_put_((domain[known], _nearest(levels, labels[known])), torch.ones(()), accumulate=True)
        pooled = counts.sum(0) / counts.sum()
        return cls(levels, pooled, (counts + (sizes - counts.sum(1, keepdim=True)) * pooled) / sizes)

    def add_domain(self) -> None:
        """Add a target, with the pooled shares."""
        self.shares = torch.cat([self.shares, self.pooled[None]])

    def assume(self, domain: int, shares: Tensor) -> None:
        """Give a target these shares instead of the pooled ones."""
        self.shares[domain] = (self.shares[domain] + (shares - self.pooled)).clamp_min(0)

    def level(self, shares: Tensor, classes: int) -> Tensor:
        """The *level* of labels with these shares: a share for each of the classes, or else their mean, as (1,)."""
        shares = shares.double() / shares.sum()
        if classes:
            return torch.zeros(classes).double().index_copy(0, self.levels.long(), shares)
        return (shares @ self.levels.double())[None]

    def with_mean(self, mean: float) -> Tensor:
        """The shares nearest to the pooled ones that give a numeric label this mean, or come as close as is safe.

        They are the pooled shares times exp(t · label). The tilt t stops where too few rows would keep any weight.
        """
        tilts = torch.linspace(-_STEEPEST, _STEEPEST, 2001).double()[:, None]
        shares = (self.pooled.double().log() + tilts * self.levels).softmax(1)
        safe = 1 / (shares.square() / self.pooled).sum(1) >= _LEAST_OVERLAP
        return shares[safe][(shares[safe] @ self.levels.double() - mean).abs().argmin()].float()

    def count(self, labels: Tensor) -> Tensor:
        """The share of each level among these labels."""
        return self.level_of(labels).bincount(minlength=len(self.levels)) / max(len(labels), 1)

    def evenly(self, shares: Tensor, rows: int) -> Tensor:
        """Sorted labels at evenly spaced quantiles of these shares. A small change in the shares changes few rows."""
        points = (torch.arange(rows) + 0.5) / rows
        return self.levels[torch.searchsorted(shares.cumsum(0).float(), points).clamp_max(len(shares) - 1)]

    def draw(self, rows: int, domain: int | None, rng: torch.Generator) -> Tensor:
        """Draw labels from a domain's prior, or for None from the pooled one."""
        return self.draw_from(self.pooled if domain is None else self.shares[domain], rows, rng)

    def draw_from(self, shares: Tensor, rows: int, rng: torch.Generator) -> Tensor:
        """Draw labels with these shares."""
        return self.levels[torch.multinomial(shares, rows, replacement=True, generator=rng)]

    def weights(self, labels: Tensor, domain: int, always: bool = False) -> Tensor:
        """The importance weights that make pooled ``labels`` follow a domain's prior. 1 if the label has causes."""
        ratios = self.shares[domain] / self.pooled if self.is_root or always else torch.ones_like(self.pooled)
        return ratios[self.level_of(labels)].double() + 1e-9

    def level_of(self, labels: Tensor) -> Tensor:
        """The index of each label's nearest level."""
        return _nearest(self.levels, labels.cpu())

    def resample(self, labels: Tensor, domain: int, rows: int, rng: torch.Generator, always: bool = False) -> Tensor:
        """Draw indices into pooled ``labels`` so that they follow a domain's prior, by systematic resampling.

        A label with causes follows those instead, unless ``always`` is set.
        """
        weights = self.weights(labels, domain, always)
        points = (torch.randperm(rows, generator=rng) + torch.rand((), generator=rng).double()) / rows
        return torch.searchsorted(weights.cumsum(0) / weights.sum(), points).clamp_max(len(labels) - 1)


def _nearest(levels: Tensor, labels: Tensor) -> Tensor:
    return torch.bucketize(labels.contiguous(), (levels[1:] + levels[:-1]) / 2)
