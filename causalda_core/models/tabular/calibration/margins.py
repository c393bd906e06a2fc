"""Correcting each column's distribution: a rising map for a number, and a shift of the odds for a category."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import torch
from scipy.special import chdtrc
from torch import Tensor

_HEAP, _FEWEST_IN_A_HEAP = 0.05, 10
"""A value is a heap if this share of the rows has it, and several times as many as have a typical one."""
_FEWEST_ROWS = 30
_BEYOND_CHANCE = 0.46
"""The Cramér–von Mises statistic that chance exceeds one time in twenty."""
_CATEGORY_LEVEL, _CATEGORY_ROUNDS = 0.05, 12
_LEAST_RISE = 1e-5


@dataclass
class Margins:
    """The corrections in one domain, or at one θ. They are an `Adjustment` of the generator.

    Attributes:
        made, real: For each column, some quantiles of what its mechanism makes, and those that they should be. A heap
            is a run of equal ``real`` quantiles.
        odds: For each column, what to add to the output of each category.
    """

    made: Tensor
    real: Tensor
    odds: Tensor

    @classmethod
    def none(cls, sizes: Sequence[int], quantiles: int) -> Self:
        same = torch.linspace(-2, 2, quantiles).repeat(len(sizes), 1)
        return cls(same, same.clone(), torch.zeros(len(sizes), max(1, *sizes)))

    def numbers(self, columns: Tensor, made: Tensor) -> Tensor:
        """Correct values of shape (columns, rows). Past the last quantile the correction stays as it was there."""
        start, end = self.made[columns], self.real[columns]
        corrected = _interpolated(made, start, end)
        low = torch.where(end[:, :1] == end[:, 1:2], end[:, :1], -torch.inf)  # nothing lies beyond a heap at an end
        high = torch.where(end[:, -1:] == end[:, -2:-1], end[:, -1:], torch.inf)
        return corrected.clamp(low, high)

    def categories(self, columns: Tensor, outputs: Tensor) -> Tensor:
        return outputs + self.odds[columns, : outputs.shape[1], None]

    def undone(self, columns: Tensor, values: Tensor, within: Tensor) -> Tensor:
        """The inverse of `numbers`. Many values lead to a heap, and ``within``, from 0 to 1, chooses among them."""
        start, end, known = self.real[columns], self.made[columns], values.nan_to_num().contiguous()
        first, last = (torch.searchsorted(start, known + side * _LEAST_RISE / 4) for side in (-1, 1))
        place = (first + within * (last - first - 1)).clamp(0, start.shape[1] - 1)
        below = place.long().clamp_max(start.shape[1] - 2)
        in_heap = end.gather(1, below).lerp(end.gather(1, below + 1), place - below)
        undone = torch.where(last - first > 1, in_heap, _interpolated(known, start, end))
        return undone.where(~values.isnan(), torch.nan)


class MarginFitter:
    """An `Adjustment` that fits the corrections as the generator runs, so each column is fitted on corrected parents.

    Only the ``columns`` are fitted, and only where the ``real`` rows have a heap, or differ by more than chance.
    """

    def __init__(self, margins: Margins, real: Tensor, columns: Collection[int], sizes: Sequence[int]) -> None:
        self.margins, self.rows, self.columns, self.sizes = margins, real, columns, sizes
        count = margins.made.shape[1]
        self.levels = (torch.arange(count) + 0.5) / count

    def numbers(self, columns: Tensor, made: Tensor) -> Tensor:
        margins = self.margins
        for column, ordered in zip(columns.tolist(), made.sort(dim=1).values, strict=True):
            if column in self.columns:
                real = self._present(column).sort().values
                was_corrected = not margins.made[column].equal(margins.real[column])
                margins.made[column] = _rising(_quantiles(ordered, self.levels))
                needed = len(real) >= _FEWEST_ROWS and (was_corrected or _differs(real, ordered) or len(_heaps(real)))
                margins.real[column] = self._real_quantiles(real) if needed else margins.made[column]
        return margins.numbers(columns, made)

    def categories(self, columns: Tensor, outputs: Tensor) -> Tensor:
        for column, own in zip(columns.tolist(), outputs, strict=True):
            if column in self.columns and len(codes := self._present(column).long()) >= _FEWEST_ROWS:
                size = self.sizes[column]
                counts = codes[codes < size].bincount(minlength=size)
                self.margins.odds[column, :size] = _odds(counts, own[:size])
        return self.margins.categories(columns, outputs)

    def _present(self, column: int) -> Tensor:
        values = self.rows[:, column]
        return values[~values.isnan()]

    def _real_quantiles(self, real: Tensor) -> Tensor:
        """Ties that are only rounding are smoothed away, so that the map can be undone."""
        heaps = _heaps(real)
        distinct, counts = real.unique_consecutive(return_counts=True)
        ends = counts.cumsum(0)
        half = torch.where(torch.isin(distinct, heaps), counts / 2, 1e-3)
        places = torch.stack([ends - counts / 2 - half, ends - counts / 2 + half], dim=1).flatten() / len(real)
        levels = self.levels.clamp(places[0], places[-1])
        quantiles = _interpolated(levels[None], places[None], distinct.repeat_interleave(2)[None])[0]
        return torch.where(torch.isin(quantiles, heaps), quantiles, _rising(quantiles)).cummax(0).values


def _odds(counts: Tensor, outputs: Tensor) -> Tensor:
    """The shift of the outputs that gives these counts' shares, or zeros if they are right to within chance."""
    odds, made = torch.zeros(len(counts)), (2 * outputs).softmax(0).mean(1)
    expected = counts.sum() * made
    if (
        chdtrc(max(len(counts) - 1, 1), float(((counts - expected).square() / (expected + 0.5)).sum()))
        > _CATEGORY_LEVEL
    ):
        return odds
    wanted = (counts + made) / (counts.sum() + 1)
    for _ in range(_CATEGORY_ROUNDS):
        odds += ((wanted + 1e-6) / ((2 * (outputs + odds[:, None])).softmax(0).mean(1) + 1e-6)).log() / 2
    return odds


def _heaps(ordered: Tensor) -> Tensor:
    distinct, counts = ordered.unique_consecutive(return_counts=True)
    typical = counts.median() if len(counts) > 2 else 0
    return distinct[counts >= max(_HEAP * len(ordered), _FEWEST_IN_A_HEAP, 5 * typical)]


def _differs(real: Tensor, made: Tensor) -> bool:
    """Both are sorted."""
    gaps = torch.searchsorted(made, real) / len(made) - (torch.arange(len(real)) + 0.5) / len(real)
    return bool(gaps.square().mean() / (1 / len(real) + 1 / len(made)) > _BEYOND_CHANCE)


def _quantiles(ordered: Tensor, levels: Tensor) -> Tensor:
    return ordered[(levels * len(ordered)).long()]


def _rising(quantiles: Tensor) -> Tensor:
    steps = _LEAST_RISE * torch.arange(len(quantiles))
    return (quantiles - steps).cummax(0).values + steps


def _interpolated(values: Tensor, start: Tensor, end: Tensor) -> Tensor:
    """For each row of the three, the piecewise linear map from ``start`` to ``end``, with a slope of 1 beyond them."""
    above = torch.searchsorted(start.contiguous(), values.contiguous()).clamp(1, start.shape[1] - 1)
    low, high = start.gather(1, above - 1), start.gather(1, above)
    inside = values.clamp(start[:, :1], start[:, -1:])
    share = ((inside - low) / (high - low).clamp_min(1e-9)).clamp(0, 1)
    return end.gather(1, above - 1).lerp(end.gather(1, above), share) + (values - inside)
