"""The *design matrix*: encoded rows as vectors, for kernels and predictors.

A numeric column keeps its one column, and a categorical one gets a 0/1 column for each category. ``sizes`` lists each
encoded column's number of categories, or 0 for a number.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

_WILD = 15
"""In encoded units, the distance at which an outlier is clipped."""


def expand(values: Tensor, sizes: Sequence[int]) -> Tensor:
    """(rows, encoded columns) → (rows, design columns). A missing category is NaN in all of its columns."""
    widths = torch.tensor([size or 1 for size in sizes], dtype=torch.long)
    codes = torch.tensor([code if size else -1 for size in sizes for code in range(size or 1)], dtype=torch.long)
    repeated, codes = values[:, torch.arange(len(sizes)).repeat_interleave(widths)], codes.to(values.device)
    return torch.where((codes < 0) | repeated.isnan(), repeated, (repeated == codes).to(values.dtype))


def is_number(sizes: Sequence[int]) -> Tensor:
    """For each column of the design matrix, whether it holds a number."""
    return torch.tensor([size == 0 for size in sizes for _ in range(size or 1)], dtype=torch.bool)


def in_double(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The tensors in double precision, in which a row's answer does not depend on the other rows of its batch."""
    return {name: tensor.double() if tensor.is_floating_point() else tensor for name, tensor in tensors.items()}


def filled(design: Tensor, fill: Tensor) -> Tensor:
    """Replace each missing value by its column's entry in ``fill``."""
    return torch.where(design.isnan(), fill, design)


def spread(design: Tensor) -> Tensor:
    """Each column's standard deviation, without the missing values and with outliers clipped."""
    design = design.double().clamp(-_WILD, _WILD)
    return (design - design.nanmean(0)).square().nanmean(0).nan_to_num().sqrt().float()
