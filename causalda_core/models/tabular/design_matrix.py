"""Encoded values as vectors, for kernels and predictors."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

_WILD = 15


def expand(values: Tensor, sizes: Sequence[int]) -> Tensor:
    """(rows, columns) → (rows, slots). A category becomes one-hot, and a gap is NaN in all its slots."""
    widths = torch.tensor([size or 1 for size in sizes], dtype=torch.long)
    codes = torch.tensor([code if size else -1 for size in sizes for code in range(size or 1)], dtype=torch.long)
    repeated, codes = values[:, torch.arange(len(sizes)).repeat_interleave(widths)], codes.to(values.device)
    return torch.where((codes < 0) | repeated.isnan(), repeated, (repeated == codes).to(values.dtype))


def is_number(sizes: Sequence[int]) -> Tensor:
    """For each slot, whether it holds a number."""
    return torch.tensor([size == 0 for size in sizes for _ in range(size or 1)], dtype=torch.bool)


def in_double(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """In double precision, a row's answer does not depend on the rows that come with it."""
    return {name: tensor.double() if tensor.is_floating_point() else tensor for name, tensor in tensors.items()}


def filled(slots: Tensor, fill: Tensor) -> Tensor:
    return torch.where(slots.isnan(), fill, slots)


def spread(slots: Tensor) -> Tensor:
    """Each slot's standard deviation, passing over gaps, and with wild values pulled in."""
    slots = slots.double().clamp(-_WILD, _WILD)
    return (slots - slots.nanmean(0)).square().nanmean(0).nan_to_num().sqrt().float()
