"""Columns that would silently add or remove edges, found before the search begins."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular

from causalda_core.discovery.columns import Columns
from causalda_core.discovery.independence.protocol import FEWEST_ROWS
from causalda_core.errors import quoted

_ALL_BUT_EXACT = 2e-5
"""The share of its variance that rounding may leave to a sum."""
_CLOSE = 5e-3


@dataclass
class Screening:
    """``derived`` gives each copy or sum the kept columns that it is made of.

    ``findings`` has a sentence for each column that is set aside, and for each kept one that nearly was.
    """

    kept: list[str] = field(default_factory=list)
    constant: list[str] = field(default_factory=list)
    derived: dict[str, list[str]] = field(default_factory=dict)
    of_domain: list[str] = field(default_factory=list)
    findings: dict[str, str] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        notes = [sentence for name, sentence in self.findings.items() if name not in self.constant]
        if self.constant:
            notes.append(f"Left without edges, being constant or nearly empty: {quoted(sorted(self.constant), 12)}.")
        return notes


def screen(columns: Columns) -> Screening:
    """Set aside the columns that are constant, or that follow from the domain or from other columns."""
    result, order = Screening(), _order(columns)
    span = _Span(columns.values)
    seen: dict[bytes, str] = {}
    for index in order:
        name, column = columns.names[index], columns.values[:, index]
        categories = columns.data.encoder.columns[index].size
        present = column[~np.isnan(column)]
        if len(present) < FEWEST_ROWS or np.ptp(present) == 0:
            result.constant.append(name)
            result.findings[name] = f"'{name}' is constant or nearly empty, so the search leaves it without edges."
            continue
        if name != columns.label and _is_of_domain(column, columns):
            result.of_domain.append(name)
            result.findings[name] = (
                f"'{name}' has one value in each domain, so its effects cannot be told from the domain's. "
                "The search leaves it without edges, and marks it as changing."
            )
            continue
        signatures = list(_signatures(column, categories > 0))
        twin = next((seen[signature] for signature in signatures if signature in seen), None)
        seen.update(dict.fromkeys(signatures, twin or name))
        sources, left = [] if twin is None else result.derived.get(twin, [twin]), float(twin is None)
        if twin is None and categories <= 2:
            parts, left = span.explain_or_add(index)
            sources = [columns.names[part] for part in parts]
        if left < _ALL_BUT_EXACT:
            result.derived[name] = sources
            result.findings[name] = (
                f"'{name}' follows exactly from {quoted(sources)}, so the search leaves it out and draws it as an "
                "effect. Consider ignoring one of these columns."
            )
            continue
        result.kept.append(name)
        if left < _CLOSE:
            result.findings[name] = (
                f"'{name}' nearly follows from {quoted(sources)}, so these columns can hide each other's edges. "
                "Consider ignoring one of them."
            )
    return result


def _order(columns: Columns) -> list[int]:
    """The label first, so that it is kept. Then narrow columns before wide, since a sum is wider than its parts."""
    encoded = columns.data.encoder.columns
    return sorted(
        range(len(encoded)), key=lambda i: (encoded[i].name != columns.label, encoded[i].scale, encoded[i].name)
    )


def _is_of_domain(column: np.ndarray, columns: Columns) -> bool:
    if columns.domain is None:
        return False
    if columns.index is not None:
        return bool(set(_signatures(column, False)) & set(_signatures(columns.values[:, -1], False)))
    groups = pd.Series(column).groupby(columns.values[:, -1])
    return bool(groups.count().max() > 1 and not (groups.max() > groups.min()).any())


def _signatures(column: np.ndarray, categorical: bool) -> Iterator[bytes]:
    """Two columns share one if either is the other in other units, on another scale or with other names."""
    gaps = np.isnan(column)
    levels, first, codes = np.unique(np.nan_to_num(column, nan=np.inf), return_index=True, return_inverse=True)
    if categorical or len(levels) <= len(column) / FEWEST_ROWS:
        yield b"same groups" + np.where(gaps, -1, first[codes]).tobytes()
    if not categorical:
        for ranks in (codes, codes[~gaps].max() - codes):
            yield b"same order" + np.where(gaps, -1, ranks).tobytes()


class _Span:
    """The linear span of the numeric columns so far, kept orthonormal (Gram–Schmidt).

    It is taken over the complete rows. Columns with so many gaps that too few would be left take no part.
    """

    def __init__(self, values: np.ndarray) -> None:
        gaps = np.isnan(values)
        shares = gaps.mean(axis=0)
        for most in np.unique([0, *shares])[::-1]:
            self.usable = shares <= most
            rows = ~gaps[:, self.usable].any(axis=1)
            if rows.sum() >= min(len(values), max(len(values) / 3, 2 * self.usable.sum(), 5 * FEWEST_ROWS)):
                break
        self.values = values if rows.all() else values[rows]
        # With more columns than this, anything would soon be a sum of the others.
        most = min(values.shape[1], len(self.values) // 2)
        self.members: list[int] = []
        self.basis, self.triangle = np.empty((most, len(self.values))), np.zeros((most, most))

    def explain_or_add(self, index: int) -> tuple[list[int], float]:
        """The members that explain a column, and the share of its variance that they leave. If any, it joins them."""
        column, count = self.values[:, index], len(self.members)
        if not self.usable[index] or count == len(self.basis) or np.ptp(column) == 0:
            return [], 1.0
        unit = (column - column.mean()) / (column.std() * np.sqrt(len(column)))
        shares = self.basis[:count] @ unit
        rest = unit - shares @ self.basis[:count]
        left, parts = float(rest @ rest), []
        if left < _CLOSE:
            weights = solve_triangular(self.triangle[:count, :count], shares)
            parts = [m for m, weight in zip(self.members, weights, strict=True) if abs(weight) > max(1e-4, left**0.5)]
        if left >= _ALL_BUT_EXACT:
            self.members.append(index)
            self.basis[count] = rest / left**0.5
            self.triangle[: count + 1, count] = [*shares, left**0.5]
        return parts, left
