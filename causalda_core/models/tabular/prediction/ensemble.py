"""The ensemble: a linear model, extra trees and kernel ridge regression, each of which builds on the one before.

1. The linear model follows a trend beyond the rows that it saw.
2. The trees also read its score, so that they can split along that trend.
3. The kernel stretches each column by its importance to the trees, and so ignores the useless ones.

Their votes are fixed, since validation within the sources cannot tell which of them a new domain will trip up. The
kernel uses random Fourier features, so that a model file holds none of the user's rows.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

from causalda_core.models.forests.forest import Forest
from causalda_core.models.tabular import design_matrix
from causalda_core.models.tabular.prediction.regression import applied, logistic, ridge
from causalda_core.stats.mmd import median_distance

_MOST_ROWS = 10_000
_FREQUENCIES = 192
_LINEAR_PART = 0.3
"""The weight of the columns themselves among the kernel's features."""
_SHARPNESSES = (2, 3, 4, 5, 6, 8, 11, 15, 20)
"""The factors that may turn the kernel's scores into logits."""
_TREES_VOTE = 0.4
"""The other two share the rest. They fail alike, by following a trend too far."""
_KERNEL_LEEWAY = 0.3
"""Far from its rows a kernel's number can be wild, so it stays within this many encoded units of the other two."""
_TREES = "trees."
_CHUNK = 4096


@dataclass(frozen=True)
class Ensemble:
    """Maps a design matrix, with NaN for missing values, to class probabilities or to one encoded number."""

    tensors: Mapping[str, Tensor]

    @classmethod
    def fit(
        cls,
        design: Tensor,
        labels: Tensor,
        classes: int,
        rng: torch.Generator,
        trees: int,
        most_leaves: int = 1000,
    ) -> Self:
        """Fit the members. ``classes`` is 0 for regression. Without ``trees`` it is a quick one, to compare choices."""
        return cls.with_left_out_answers(design, labels, classes, rng, trees, most_leaves)[0]

    @classmethod
    def with_left_out_answers(
        cls, design: Tensor, labels: Tensor, classes: int, rng: torch.Generator, trees: int, most_leaves: int = 1000
    ) -> tuple[Self, Tensor]:
        """`fit`, and the kernel's answer for each row when that row is left out. It is NaN outside the sample used."""
        count = len(design)
        rows = torch.randperm(count, generator=rng)[:_MOST_ROWS].sort().values
        design, labels = design[rows].double(), labels[rows].double()
        binary = ((design == 0) | (design == 1) | design.isnan()).all(0)
        spread = design_matrix.spread(design).masked_fill(binary, 1)
        tensors = {"centre": design.nanmean(0).nan_to_num(), "spread": spread.masked_fill(spread < 1e-6, torch.inf)}
        inputs, truth = _inputs(tensors, design), design_matrix.expand(labels[:, None], [classes])
        tensors["score"], scores = ridge(inputs, truth)
        tensors["linear"] = logistic(inputs, labels, classes) if classes else tensors["score"].clone()

        stretch, forest = torch.ones(inputs.shape[1]), {}
        if trees:
            both = torch.cat([inputs, scores], dim=1)
            root = math.sqrt(both.shape[1])
            tried = max(1, round(root if classes else min(both.shape[1] / 2, 2 * root)))
            shape = {"n_estimators": trees, "min_samples_leaf": 2, "max_features": tried, "most_leaves": most_leaves}
            forest = dict(Forest.fit(both, labels, classes, rng, **shape).tensors)
            stretch = (forest["importance"][: inputs.shape[1]].clamp_min(0) + 1e-9).sqrt()
            stretch = stretch / stretch.max()

        directions = torch.randn(inputs.shape[1], _FREQUENCIES if trees else _FREQUENCIES // 3, generator=rng)
        width = median_distance((inputs * stretch)[:: 1 + len(inputs) // 500])
        tensors |= {"low": inputs.amin(0), "high": inputs.amax(0)}
        tensors["frequencies"] = (stretch[:, None] * directions / width).double()
        tensors["kernel"], left_out = ridge(_kernel_features(tensors, inputs), truth)
        tensors["skill"] = 1 - (left_out - truth).square().mean() / truth.var(0, correction=0).mean().clamp_min(1e-9)
        if classes:
            sharpness = min(_SHARPNESSES, key=lambda by: float(functional.cross_entropy(by * left_out, labels.long())))
            tensors["kernel"], left_out = sharpness * tensors["kernel"], (sharpness * left_out).softmax(1)
        stored = {name: tensor.float() for name, tensor in tensors.items()}
        answers = left_out.new_full((count, left_out.shape[1]), torch.nan).index_copy(0, rows, left_out)
        return cls(stored | {_TREES + name: tensor for name, tensor in forest.items()}), answers

    @property
    def skill(self) -> float:
        """The share of the label's variance that it explains in rows that it has not seen."""
        return float(self.tensors["skill"])

    @property
    def importance(self) -> Tensor:
        """Each input's importance to the trees, with the design's columns first."""
        return self.tensors.get(f"{_TREES}importance", torch.ones_like(self.tensors["centre"])).double()

    def __call__(self, design: Tensor) -> Tensor:
        return torch.cat([self._answers(chunk) for chunk in design.double().split(_CHUNK)])

    def _answers(self, design: Tensor) -> Tensor:
        tensors = self._smooth_members
        inputs = _inputs(tensors, design)
        linear, kernel = (
            applied(tensors["linear"], inputs),
            applied(tensors["kernel"], _kernel_features(tensors, inputs)),
        )
        if has_classes := linear.shape[1] > 1:
            linear, kernel = linear.softmax(1), kernel.softmax(1)
        if self._forest is None:
            return (linear + kernel) / 2
        of_trees = self._forest(torch.cat([inputs, applied(tensors["score"], inputs)], dim=1))
        if not has_classes:
            kernel = kernel.clamp(linear.minimum(of_trees) - _KERNEL_LEEWAY, linear.maximum(of_trees) + _KERNEL_LEEWAY)
        return ((linear + kernel) / 2).lerp(of_trees, _TREES_VOTE)

    @cached_property
    def _smooth_members(self) -> dict[str, Tensor]:
        return design_matrix.in_double({name: t for name, t in self.tensors.items() if not name.startswith(_TREES)})

    @cached_property
    def _forest(self) -> Forest | None:
        found = {name.removeprefix(_TREES): t for name, t in self.tensors.items() if name.startswith(_TREES)}
        return Forest(found) if found else None


def _inputs(tensors: Mapping[str, Tensor], design: Tensor) -> Tensor:
    """The standardised design, with missing values at the mean, and a column of zeros so that it is never empty."""
    inputs = (design_matrix.filled(design, tensors["centre"]) - tensors["centre"]) / tensors["spread"]
    return functional.pad(inputs.clamp(-30, 30), (0, 1))


def _kernel_features(tensors: Mapping[str, Tensor], inputs: Tensor) -> Tensor:
    """Random features of an RBF kernel, and the inputs. The first are clipped to the range that they know."""
    angles = inputs.clamp(tensors["low"], tensors["high"]) @ tensors["frequencies"]
    waves = torch.cat([angles.cos(), angles.sin()], dim=1) / angles.shape[1] ** 0.5
    return torch.cat([waves, _LINEAR_PART * inputs], dim=1)
