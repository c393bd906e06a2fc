"""Correcting each column's distribution: a rising map for a number, and a shift of the odds for a category.

A child of the label may have a correction of its own in each *stratum*, which is a class or a range of the label.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.special import chdtrc
from torch import Tensor

from causalda_core.models.tabular.generator.structure import Structure

_HEAP, _FEWEST_IN_A_HEAP = 0.05, 10
"""A value is a heap if this share of the rows has it, and several times as many as have a typical one."""
_FEWEST_ROWS = 20
_BEYOND_CHANCE = 2.49
"""The Anderson–Darling statistic that chance exceeds one time in twenty."""
_CATEGORY_LEVEL, _CATEGORY_ROUNDS = 0.05, 12
_LEAST_RISE, _APART = 1e-5, 1e4


@dataclass
class Margins:
    """The corrections in one domain, or at one θ. They are an `Adjustment` of the generator.

    Each table has the shape (columns, 1 + strata, …). Its first entry is for all labels together.

    Attributes:
        made, real: Some quantiles of what a mechanism makes, and those that they should be. A heap is a run of equal
            ``real`` quantiles.
        odds: What to add to the output of each category.
        cuts: The labels at which one stratum ends and the next begins.
    """

    made: Tensor
    real: Tensor
    odds: Tensor
    cuts: Tensor

    @classmethod
    def none(cls, sizes: Sequence[int], cuts: Tensor, quantiles: int) -> Self:
        same = torch.linspace(-2, 2, quantiles).repeat(len(sizes), len(cuts) + 2, 1)
        return cls(same, same.clone(), torch.zeros(*same.shape[:2], max(1, *sizes)), cuts)

    @property
    def tables(self) -> dict[str, Tensor]:
        return {"made": self.made, "real": self.real, "odds": self.odds}

    def entries(self, labels: Tensor) -> Tensor:
        """Each label's entry in the tables."""
        return 1 + torch.bucketize(labels.nan_to_num().contiguous(), self.cuts)

    def numbers(self, columns: Tensor, made: Tensor, labels: Tensor) -> Tensor:
        """Correct values of shape (columns, rows)."""
        return _mapped(made, self.made[columns], self.real[columns], self.entries(labels))

    def categories(self, columns: Tensor, outputs: Tensor, labels: Tensor) -> Tensor:
        return outputs + self.odds[columns, :, : outputs.shape[1]][:, self.entries(labels)].mT

    def undone(self, columns: Tensor, values: Tensor, labels: Tensor, within: Tensor) -> Tensor:
        """The inverse of `numbers`. Many values lead to a heap, and ``within``, from 0 to 1, chooses among them."""
        start, end, known, entries = self.real[columns], self.made[columns], values.nan_to_num(), self.entries(labels)
        first, last = (_places(known + side * _LEAST_RISE / 4, start, entries) for side in (-1, 1))
        place = (first + within.double() * (last - first - 1)).clamp(0, start[0].numel() - 1)
        below, flat = place.long().clamp_max(start[0].numel() - 2), end.flatten(1)
        in_heap = flat.gather(1, below).lerp(flat.gather(1, below + 1), (place - below).float())
        undone = torch.where(last - first > 1, in_heap, _mapped(known, start, end, entries))
        return undone.where(~values.isnan(), torch.nan)


@dataclass(frozen=True)
class MarginsBetween:
    """An `Adjustment` in which each cell has gone its own ``share`` of the way, of shape (columns, rows)."""

    start: Margins
    end: Margins
    share: Tensor

    def numbers(self, columns: Tensor, made: Tensor, labels: Tensor) -> Tensor:
        start, end = (margins.numbers(columns, made, labels) for margins in (self.start, self.end))
        return start.lerp(end, self.share[columns])

    def categories(self, columns: Tensor, outputs: Tensor, labels: Tensor) -> Tensor:
        start, end = (margins.categories(columns, outputs, labels) for margins in (self.start, self.end))
        return start.lerp(end, self.share[columns, None])


class MarginFitter:
    """An `Adjustment` that fits the corrections as the generator runs, so each column is fitted on corrected parents.

    Only the ``columns`` are fitted, and only where the ``real`` rows have a heap, or differ by more than chance. A
    correction that an earlier pass found needed is kept up.
    """

    def __init__(self, margins: Margins, real: Tensor, columns: Collection[int], structure: Structure) -> None:
        self.margins, self.rows, self.columns, self.sizes = margins, real, columns, structure.sizes
        self.by_label = structure.children_of_label() if len(margins.cuts) else set()
        self.real_entries = margins.entries(real[:, -1]).where(real[:, -1].isfinite(), 0)
        count = margins.made.shape[2]
        self.levels = (torch.arange(count) + 0.5) / count

    def numbers(self, columns: Tensor, made: Tensor, labels: Tensor) -> Tensor:
        ordered, order = made.sort(dim=1)
        for column, values, entries in zip(columns.tolist(), ordered, self.margins.entries(labels)[order], strict=True):
            if column in self.columns:
                self._fit_number(column, values, entries)
        return self.margins.numbers(columns, made, labels)

    def categories(self, columns: Tensor, outputs: Tensor, labels: Tensor) -> Tensor:
        entries = self.margins.entries(labels)
        for column, own in zip(columns.tolist(), outputs, strict=True):
            if column in self.columns:
                (codes, real_entries), size = self._real(column), self.sizes[column]
                odds, own = self.margins.odds[column, :, :size], own[:size]
                odds[:] = _odds(codes.long().bincount(minlength=size), own)
                for entry in self._strata(column, real_entries, entries):
                    counts = codes[real_entries == entry].long().bincount(minlength=size)
                    odds[entry] += _odds(counts, own[:, entries == entry] + odds[0, :, None])
        return self.margins.categories(columns, outputs, labels)

    def _fit_number(self, column: int, values: Tensor, entries: Tensor) -> None:
        """``values`` are sorted, and ``entries`` gives each one's stratum."""
        made, wanted, (real, real_entries) = self.margins.made[column], self.margins.real[column], self._real(column)
        had_own = (wanted != wanted[0]).any(1)
        needed = len(real) >= _FEWEST_ROWS and (
            not made[0].equal(wanted[0]) or _differs(real, values) or len(_heaps(real))
        )
        made[:] = _rising(_quantiles(values, self.levels))
        wanted[:] = self._real_quantiles(real) if needed else made[0].clone()
        if strata := self._strata(column, real_entries, entries):
            corrected = _mapped(values[None], made[None], wanted[None], 0 * entries)[0]
            for entry in strata:
                own, own_real = entries == entry, real[real_entries == entry]
                if had_own[entry] or _differs(own_real, corrected[own]):
                    made[entry], wanted[entry] = (
                        _rising(_quantiles(values[own], self.levels)),
                        self._real_quantiles(own_real),
                    )

    def _real(self, column: int) -> tuple[Tensor, Tensor]:
        """A column's real values, sorted, and each one's stratum, or 0 if it has no label."""
        present = ~self.rows[:, column].isnan()
        values, order = self.rows[present, column].sort()
        return values, self.real_entries[present][order]

    def _strata(self, column: int, real_entries: Tensor, entries: Tensor) -> list[int]:
        """Those with enough real and generated rows for a correction of their own."""
        counts = [part.bincount(minlength=self.margins.made.shape[1]) for part in (real_entries, entries)]
        return (torch.minimum(*counts) >= _FEWEST_ROWS).nonzero()[:, 0].tolist() if column in self.by_label else []

    def _real_quantiles(self, real: Tensor) -> Tensor:
        """Ties that are only rounding are smoothed away, so that the map can be undone."""
        heaps = _heaps(real)
        distinct, counts = real.unique_consecutive(return_counts=True)
        middles, half = counts.cumsum(0) - counts / 2, torch.where(torch.isin(distinct, heaps), counts / 2, 1e-3)
        places = torch.stack([middles - half, middles + half], dim=1).flatten() / len(real)
        quantiles = torch.from_numpy(np.interp(self.levels, places, distinct.repeat_interleave(2))).float()
        return torch.where(torch.isin(quantiles, heaps), quantiles, _rising(quantiles)).cummax(0).values


def _odds(counts: Tensor, outputs: Tensor) -> Tensor:
    """The shift of the outputs that gives these counts' shares, or zeros if they are right to within chance."""
    odds, made = torch.zeros(len(counts)), (2 * outputs).softmax(0).mean(1)
    if counts.sum() < _FEWEST_ROWS:
        return odds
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
    """Both are sorted. Ties count by their middle rank."""

    def ranks(among: Tensor) -> Tensor:
        return (torch.searchsorted(among, real) + torch.searchsorted(among, real, right=True)) / (2 * len(among))

    levels = ranks(real)
    squares = (ranks(made) - levels).square() / (levels * (1 - levels))
    return bool(squares.mean() / (1 / len(real) + 1 / len(made)) > _BEYOND_CHANCE)


def _quantiles(ordered: Tensor, levels: Tensor) -> Tensor:
    return ordered[(levels * len(ordered)).long()]


def _rising(quantiles: Tensor) -> Tensor:
    steps = _LEAST_RISE * torch.arange(len(quantiles))
    return (quantiles - steps).cummax(0).values + steps


def _places(values: Tensor, knots: Tensor, entries: Tensor) -> Tensor:
    """Where each value belongs among its entry's knots, as an index into the column's flattened table.

    Each entry is lifted above the one before, so that one search serves all.
    """
    lifted = knots.double().clamp(-_APART / 3, _APART / 3) + _APART * torch.arange(knots.shape[1])[:, None]
    sought = values.double().clamp(-_APART / 3, _APART / 3) + _APART * entries
    return torch.searchsorted(lifted.flatten(1), sought.contiguous())


def _mapped(values: Tensor, start: Tensor, end: Tensor, entries: Tensor) -> Tensor:
    """The piecewise linear map from ``start`` to ``end``. Past them its slope is 1, or 0 beyond a heap."""
    first, count = entries * start.shape[2], start.shape[2]
    above = _places(values, start, entries).clamp(first + 1, first + count - 1)
    (low, high), (to_low, to_high) = (
        [knots.flatten(1).gather(1, at) for at in (above - 1, above)] for knots in (start, end)
    )
    inside = values.clamp(low, high)
    return to_low.lerp(to_high, (inside - low) / (high - low).clamp_min(1e-9)) + (values - inside) * (to_low != to_high)
