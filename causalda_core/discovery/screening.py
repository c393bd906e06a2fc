"""Columns that would silently add or remove edges, found before the search begins."""

from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import solve_triangular

from causalda_core.discovery.kernel_test import FEWEST_ROWS
from causalda_core.errors import quoted

_EXACT = 1e-9


@dataclass
class Screening:
    """Columns by index. ``derived`` gives each copy or sum the kept columns that it is made of."""

    kept: list[int] = field(default_factory=list)
    derived: dict[int, list[int]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def screen(values: np.ndarray, names: list[str], categorical: list[bool], order: list[int]) -> Screening:
    """Go through the columns in ``order``, and set aside those that are constant or repeat earlier ones."""
    result = Screening()
    span = _Span(len(values))
    seen: dict[bytes, int] = {}
    constant = []
    for index in order:
        column = values[:, index]
        present = column[~np.isnan(column)]
        if len(present) < FEWEST_ROWS or np.ptp(present) == 0:
            constant.append(names[index])
            continue
        twin = seen.setdefault(_signature(column, categorical[index]), index)
        sources = result.derived.get(twin, [twin]) if twin != index else None
        if sources is None and not categorical[index] and len(present) == len(column):
            sources = span.explain_or_add(index, column)
        if sources is None:
            result.kept.append(index)
            continue
        result.derived[index] = sources
        result.notes.append(
            f"'{names[index]}' follows exactly from {quoted(names[source] for source in sources)}, so the search "
            "left it out and drew it as an effect. Consider ignoring one of these columns."
        )
    if constant:
        result.notes.append(f"Left without edges, being constant or nearly empty: {quoted(sorted(constant), 12)}.")
    return result


def _signature(column: np.ndarray, categorical: bool) -> bytes:
    """The same for two columns that differ only in their units, or in the names of their categories."""
    gaps = np.isnan(column)
    if categorical:
        _, first, codes = np.unique(np.nan_to_num(column, nan=-1), return_index=True, return_inverse=True)
        return b"c" + np.where(gaps, -1, first[codes]).tobytes()
    return b"n" + (((column - np.nanmean(column)) / np.nanstd(column)).round(6) + 0.0).tobytes()


class _Span:
    """The linear span of the complete numeric columns so far, kept orthonormal (Gram–Schmidt)."""

    def __init__(self, rows: int) -> None:
        self.members: list[int] = []
        self.basis = np.empty((0, rows))
        self.triangle = np.empty((0, 0))

    def explain_or_add(self, index: int, column: np.ndarray) -> list[int] | None:
        """The members of which the column is a weighted sum. If it is none, it joins them."""
        if len(self.members) > len(column) / 2:
            return None  # with this few rows, anything would soon be a sum of the others
        unit = (column - column.mean()) / (column.std() * np.sqrt(len(column)))
        shares = self.basis @ unit
        rest = unit - shares @ self.basis
        if rest @ rest < _EXACT:
            weights = solve_triangular(self.triangle, shares)
            return [member for member, weight in zip(self.members, weights, strict=True) if abs(weight) > 1e-4]
        self.members.append(index)
        self.basis = np.vstack([self.basis, rest / np.linalg.norm(rest)])
        self.triangle = np.pad(self.triangle, (0, 1))
        self.triangle[:, -1] = [*shares, np.linalg.norm(rest)]
        return None
