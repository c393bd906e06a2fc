"""The joint distribution of a group's noise, as a mixture of Gaussians over its normal scores.

One Gaussian keeps only correlations. A mixture also keeps curved relations and clusters. Its *components* and their
weights are shared by all domains, and each large domain whose noise clearly differs has its own means and covariances
for them. So as θ moves, a row stays in its component and moves smoothly.
"""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.special import chdtrc
from scipy.stats.contingency import chi2_contingency, crosstab
from sklearn.mixture import GaussianMixture
from torch import Tensor

_ROWS_PER_COMPONENT, _MOST_COMPONENTS = 15, 96
_MOST_NUMBERS = 120_000
"""In all the covariances, which keeps a model file small."""
_FEWEST_OWN_ROWS = 100
_POOLED_ROWS = 2.0
"""A domain's estimate of a component starts from the shared one, which counts as this many rows."""
_LEAST_VARIANCE = 0.03
_ROUNDS, _DOMAIN_ROUNDS = 15, 3
_LEVEL = 0.05
"""A variant that a domain does not need would let its constant columns wobble as θ moves."""


@dataclass(frozen=True)
class Mixture:
    """K components over the C ``columns``, in V variants: that of all sources together, and one for some domains.

    Attributes:
        cuts: The labels at which one *stratum* ends and the next begins. Each has components of its own.
        ends: (K,). Each component's stratum, plus the cumulative weight within it.
        owners: (V − 1,), the domain of each further variant.
        means: (V, K, C).
        roots: (V, K, C, C), the Cholesky factors of the covariances.
    """

    columns: Tensor
    cuts: Tensor
    ends: Tensor
    owners: Tensor
    means: Tensor
    roots: Tensor

    @classmethod
    def fit(
        cls, columns: list[int], scores: Tensor, labels: Tensor, domain: Tensor, cuts: Tensor, seed: int
    ) -> Self | None:
        """Returns None if the rows are too few, or the columns too many, for more than one component."""
        owners = (domain.bincount() >= _FEWEST_OWN_ROWS).nonzero()[:, 0] if len(domain.unique()) > 1 else domain[:0]
        room = _MOST_NUMBERS // ((1 + len(owners)) * len(columns) ** 2)
        total = min(len(scores) // _ROWS_PER_COMPONENT, _MOST_COMPONENTS, room)
        if total < 2:
            return None
        strata = torch.bucketize(labels.contiguous(), cuts)
        if total <= len(cuts) or strata.bincount(minlength=len(cuts) + 1).min() < _ROWS_PER_COMPONENT:
            cuts, strata = cuts[:0], 0 * strata
        parts = [scores[strata == stratum].double() for stratum in range(len(cuts) + 1)]
        fits = [_fitted(part.numpy(), max(1, total * len(part) // len(scores)), seed) for part in parts]
        domains = [domain[strata == stratum] for stratum in range(len(parts))]
        members = [torch.from_numpy(fit.predict(part.numpy())) for fit, part in zip(fits, parts, strict=True)]
        owners = (
            owners[[_stands_out(members, [own == owner for own in domains]) for owner in owners]]
            if len(owners)
            else owners
        )
        ends, variants = [], []
        for stratum, (fit, part, own) in enumerate(zip(fits, parts, domains, strict=True)):
            weights, shared = torch.tensor(fit.weights_), (torch.tensor(fit.means_), torch.tensor(fit.covariances_))
            ends.append(stratum + weights.cumsum(0).index_fill(0, torch.tensor(len(weights) - 1), 1))
            variants.append([shared, *(_refitted(part[own == owner], weights, *shared) for owner in owners)])
        means, covariances = (
            torch.cat([torch.stack([variant[part] for variant in stratum]) for stratum in variants], dim=1)
            for part in (0, 1)
        )
        roots = torch.linalg.cholesky(covariances).float()
        return cls(torch.tensor(columns), cuts, torch.cat(ends).float(), owners, means.float(), roots)

    def scores(self, normal: Tensor, choice: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        """Turn independent ``normal`` draws (rows, C) into the mixture's.

        Args:
            choice: For each row, a uniform draw that chooses its component.
            weights: Each domain's weight in each column, as `column_weights` gives them.
        """
        own = weights[self.columns][:, self.owners].clamp(0, 1)
        own = own / own.sum(1, keepdim=True).clamp_min(1)
        shares = torch.cat([1 - own.sum(1, keepdim=True), own], dim=1)
        means, roots = torch.einsum("cv,vkc->kc", shares, self.means), torch.einsum("cv,vkcj->kcj", shares, self.roots)
        place = torch.bucketize(labels.contiguous(), self.cuts) + choice.clamp(1e-4, 1 - 1e-4)
        components, scores = torch.searchsorted(self.ends, place), torch.empty_like(normal)
        for component in components.unique().tolist():
            rows = components == component
            scores[rows] = means[component] + normal[rows] @ roots[component].T
        return scores


def _fitted(scores: np.ndarray, count: int, seed: int) -> GaussianMixture:
    mixture = GaussianMixture(count, reg_covar=_LEAST_VARIANCE, max_iter=_ROUNDS, random_state=seed % 2**32)
    with warnings.catch_warnings(action="ignore"):  # that it has not converged, which is meant
        return mixture.fit(scores)


def _stands_out(members: list[Tensor], is_own: list[Tensor]) -> bool:
    """Whether a domain's rows fall into other components than the rest do, by a chi-square test over the strata."""
    statistic, freedom = 0.0, 0
    for components, own in zip(members, is_own, strict=True):
        if own.any() and not own.all():
            test = chi2_contingency(crosstab(components.numpy(), own.numpy()).count, correction=False)
            statistic, freedom = statistic + test.statistic, freedom + test.dof
    return freedom > 0 and bool(chdtrc(freedom, statistic) < _LEVEL)


def _refitted(scores: Tensor, weights: Tensor, means: Tensor, covariances: Tensor) -> tuple[Tensor, Tensor]:
    """EM on one domain's rows. Its memberships are rescaled so that each component keeps its shared weight."""
    centres, spreads = means, covariances
    floor = _LEAST_VARIANCE * torch.eye(scores.shape[1])
    for _ in range(_DOMAIN_ROUNDS if len(scores) else 0):
        roots = torch.linalg.cholesky(spreads)
        distances = torch.linalg.solve_triangular(roots, (scores - centres[:, None]).mT, upper=False).square().sum(1)
        members = -distances / 2 - roots.diagonal(dim1=1, dim2=2).log().sum(1, keepdim=True)
        for _ in range(20):  # Sinkhorn's scaling
            members = (members.log_softmax(1) + weights.log()[:, None]).log_softmax(0)
        members = members.exp()
        mass = members.sum(1) + _POOLED_ROWS
        centres = (members @ scores + _POOLED_ROWS * means) / mass[:, None]
        offsets = scores - centres[:, None]
        scatter = (members[:, :, None] * offsets).mT @ offsets
        spreads = (scatter + _POOLED_ROWS * covariances) / mass[:, None, None] + floor / 2
    return centres, spreads
