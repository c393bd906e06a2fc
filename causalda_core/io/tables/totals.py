"""Telling a row of totals from a case whose id happens to be "Total" or "Mean"."""

import re
from collections.abc import Sequence
from decimal import Decimal

import pandas as pd

from causalda_core.io.tables.type_inference import infer_types, is_gap

_SUMS = {"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "totale", "somme", "итого", "合計"}
_MEANS = {"mean", "average", "mittelwert", "moyenne", "promedio"}
_NUMBER = re.compile(r"[-+]?[0-9]+\.?[0-9]*([eE][-+]?[0-9]{1,2})?")


def says_total(row: Sequence[str]) -> bool:
    """Whether a row's first words name a sum or a mean."""
    return _first_words(row) in _SUMS | _MEANS


def is_total(row: Sequence[str], above: pd.DataFrame, delimiter: str | None) -> bool:
    """Whether a row that `says_total` really sums up the rows ``above``, whose columns are named by their indices.

    It does in any of these cases:

    1. It has no values.
    2. One of its numbers is its column's sum, and lies outside the column's range.
    3. All its numbers are their columns' sums or means, to the digits shown.
    4. It leaves a cell empty that every other row fills, and either half of its numbers agree, or all exceed their
       columns' values, as in a total that is out of date.
    """
    cells = [cell.strip() for cell in row]
    start = next(place for place, cell in enumerate(cells) if cell)
    cells += [""] * (max(above.columns, default=0) + 1 - len(cells))
    places = [place for place in above.columns if place > start and cells[place] != cells[start]]
    if all(is_gap(cells[place]) for place in places):
        return True
    columns, _ = infer_types(above[places].rename(columns=str).reset_index(drop=True), delimiter)
    agrees, exceeds, unlike_a_case = [], [], False
    for place, (_, column) in zip(places, columns.items(), strict=True):
        if is_gap(cells[place]):
            unlike_a_case |= bool(column.notna().all())
        elif column.dtype.kind in "if" and column.notna().any() and (readings := _readings(cells[place])):
            is_sum = [number for number, slack in readings if abs(number - column.sum()) <= slack]
            if any(not column.min() <= number <= column.max() for number in is_sum):
                return True
            # By chance, a case's 0 or 1 is often its column's rounded mean.
            rounded = _first_words(row) in _MEANS
            errors = [(abs(number - column.mean()), slack) for number, slack in readings]
            is_mean = any(error <= (slack if rounded or slack < 0.5 else 0) for error, slack in errors)
            agrees.append(bool(is_sum) or is_mean)
            exceeds.append(all(number > column.max() for number, _ in readings))
    if not agrees:
        return unlike_a_case
    return all(agrees) or (unlike_a_case and (2 * sum(agrees) >= len(agrees) or all(exceeds)))


def _first_words(row: Sequence[str]) -> str:
    return next((cell.strip() for cell in row if cell.strip()), "").lower().rstrip(": ")


def _readings(cell: str) -> list[tuple[float, float]]:
    """A cell's possible values, with a decimal point or a decimal comma, each with its greatest rounding error."""
    bare = re.sub(r"[\s'’]", "", cell).replace("−", "-")
    spellings = [bare.replace(",", ""), bare.replace(".", "").replace(",", ".")]
    spellings = spellings if re.search(r"[.,]\d{3}(?!\d)", bare) else [bare.replace(",", ".")]
    numbers = [Decimal(text) for text in spellings if _NUMBER.fullmatch(text)]
    return [(float(n), max(10.0 ** int(n.as_tuple().exponent) / 2, 1e-9 * abs(float(n)))) for n in numbers]
