"""Finding the columns that would mislead the search: constants, copies, sums, and columns that the domain fixes."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular

from causalda_core.discovery.independence.protocol import FEWEST_ROWS
from causalda_core.discovery.table.columns import Columns
from causalda_core.errors import quoted

_ALIKE = 0.97
_EXACT, _NEARLY_EXACT = 2e-5, 5e-3
"""A column is a sum of others, or nearly one, if they leave less than this share of its variance unexplained."""


@dataclass
class Screening:
    """Which columns are searched, and which are set aside.

    Attributes:
        kept: The columns to search.
        constant: The columns that are constant or nearly empty.
        derived: For each copy or sum, the kept columns that it is made of.
        of_domain: The columns with one value in each domain.
        findings: A sentence for each column that is set aside, and for each kept one that is nearly a sum.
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
    result, order = Screening(), _screening_order(columns)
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
        if name != columns.label and _is_fixed_by_domain(column, columns):
            result.of_domain.append(name)
            result.findings[name] = (
                f"'{name}' has one value in each domain, so its effects cannot be told from the domain's. "
                "The search leaves it without edges, and marks it as changing."
            )
            continue
        signatures = list(_signatures(column, categories > 0))
        twin = next((seen[signature] for signature in signatures if signature in seen), None)
        seen.update(dict.fromkeys(signatures, twin or name))
        sources, unexplained = ([], 1.0) if twin is None else (result.derived.get(twin, [twin]), 0.0)
        if twin is None and categories <= 2:
            parts, unexplained = span.explain_or_add(index)
            sources = [columns.names[part] for part in parts]
        if unexplained < _EXACT:
            result.derived[name] = sources
            result.findings[name] = (
                f"'{name}' follows exactly from {quoted(sources)}, so the search leaves it out and draws it as an "
                "effect. Consider ignoring one of these columns."
            )
            continue
        result.kept.append(name)
        if unexplained < _NEARLY_EXACT:
            result.findings[name] = (
                f"'{name}' nearly follows from {quoted(sources)}, so these columns can hide each other's edges. "
                "Consider ignoring one of them."
            )
    return result


def twins(columns: Columns) -> set[frozenset[int]]:
    """The pairs of numbers that are so alike that one all but fixes the other."""
    numbers = [node for node in range(len(columns.nodes)) if not columns.categorical[node]]
    values = columns.values[:, numbers]
    centred = np.nan_to_num(values - np.nanmean(values, axis=0))
    units = centred / (np.linalg.norm(centred, axis=0) + 1e-12)
    return {frozenset((numbers[a], numbers[b])) for a, b in np.argwhere(np.triu(np.abs(units.T @ units), 1) > _ALIKE)}


def _screening_order(columns: Columns) -> list[int]:
    """The label first, so that it is kept. Then by rising spread, so that a sum comes after its parts."""
    encoded = columns.data.encoder.columns
    return sorted(
        range(len(encoded)), key=lambda i: (encoded[i].name != columns.label, encoded[i].scale, encoded[i].name)
    )


def _is_fixed_by_domain(column: np.ndarray, columns: Columns) -> bool:
    if columns.domain is None:
        return False
    if columns.index is not None:
        return bool(set(_signatures(column, False)) & set(_signatures(columns.values[:, -1], False)))
    groups = pd.Series(column).groupby(columns.values[:, -1])
    return bool(groups.count().max() > 1 and not (groups.max() > groups.min()).any())


def _signatures(column: np.ndarray, categorical: bool) -> Iterator[bytes]:
    """Keys that two columns share if one is the other in other units, on another scale or with renamed categories."""
    missing = np.isnan(column)
    levels, first, codes = np.unique(np.nan_to_num(column, nan=np.inf), return_index=True, return_inverse=True)
    if categorical or len(levels) <= len(column) / FEWEST_ROWS:
        yield b"same groups" + np.where(missing, -1, first[codes]).tobytes()
    if not categorical:
        for ranks in (codes, codes[~missing].max() - codes):
            yield b"same order" + np.where(missing, -1, ranks).tobytes()


class _Span:
    """The linear span of the numeric columns seen so far, with an orthonormal basis (Gram–Schmidt).

    It uses the complete rows. Columns with so many missing values that too few rows would be complete take no part.
    """

    def __init__(self, values: np.ndarray) -> None:
        missing = np.isnan(values)
        shares = missing.mean(axis=0)
        for most in np.unique([0, *shares])[::-1]:
            self.usable = shares <= most
            rows = ~missing[:, self.usable].any(axis=1)
            if rows.sum() >= min(len(values), max(len(values) / 3, 2 * self.usable.sum(), 5 * FEWEST_ROWS)):
                break
        self.values = values if rows.all() else values[rows]
        # With more columns than this, anything would soon be a sum of the others.
        most = min(values.shape[1], len(self.values) // 2)
        self.members: list[int] = []
        self.basis, self.triangle = np.empty((most, len(self.values))), np.zeros((most, most))

    def explain_or_add(self, index: int) -> tuple[list[int], float]:
        """Regress a column on the span, and add it to the span unless it is explained exactly.

        Returns the columns that explain it, if any nearly do, and the share of its variance that stays unexplained.
        """
        column, count = self.values[:, index], len(self.members)
        if not self.usable[index] or count == len(self.basis) or np.ptp(column) == 0:
            return [], 1.0
        unit = (column - column.mean()) / (column.std() * np.sqrt(len(column)))
        coordinates = self.basis[:count] @ unit
        residual = unit - coordinates @ self.basis[:count]
        unexplained, parts = float(residual @ residual), []
        if unexplained < _NEARLY_EXACT:
            weights = solve_triangular(self.triangle[:count, :count], coordinates)
            parts = [
                m for m, weight in zip(self.members, weights, strict=True) if abs(weight) > max(1e-4, unexplained**0.5)
            ]
        if unexplained >= _EXACT:
            self.members.append(index)
            self.basis[count] = residual / unexplained**0.5
            self.triangle[: count + 1, count] = [*coordinates, unexplained**0.5]
        return parts, unexplained
