"""Telling a row of totals from a case whose id happens to be "Total" or "Mean"."""

import re
from collections.abc import Sequence
from decimal import Decimal

import pandas as pd

from causalda_core.io.tables.type_inference import is_gap, typed

_SUMS = {"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "totale", "somme", "итого", "合計"}
_MEANS = {"mean", "average", "mittelwert", "moyenne", "promedio"}
_NUMBER = re.compile(r"[-+]?[0-9]+\.?[0-9]*([eE][-+]?[0-9]{1,2})?")


def says_total(row: Sequence[str]) -> bool:
    """Whether a row's first words name a sum or a mean."""
    return _first_words(row) in _SUMS | _MEANS


def is_total(row: Sequence[str], above: pd.DataFrame, delimiter: str | None) -> bool:
    """Whether a row that `says_total` sums up the rows ``above``, whose columns are named by their places in it.

    It does if one of its numbers is a sum that no case could have, or if its numbers are their columns' sums or
    means to the digits shown. If it also leaves empty what every case fills, most of its numbers are enough, and
    so are numbers above all others, as in a total that was not brought up to date.
    """
    cells = [cell.strip() for cell in row]
    start = next(place for place, cell in enumerate(cells) if cell)
    cells += [""] * (max(above.columns, default=0) + 1 - len(cells))
    places = [place for place in above.columns if place > start and cells[place] != cells[start]]
    if all(is_gap(cells[place]) for place in places):
        return True
    columns, _ = typed(above[places].rename(columns=str).reset_index(drop=True), delimiter)
    agrees, exceeds, unlike_a_case = [], [], False
    for place, (_, column) in zip(places, columns.items(), strict=True):
        if is_gap(cells[place]):
            unlike_a_case |= bool(column.notna().all())
        elif column.dtype.kind in "if" and column.notna().any() and (readings := _readings(cells[place])):
            is_sum = [number for number, digit in readings if abs(number - column.sum()) <= digit]
            if any(not column.min() <= number <= column.max() for number in is_sum):
                return True
            # By chance, a case's 0 or 1 is often its column's rounded mean.
            rounded = _first_words(row) in _MEANS
            errors = [(abs(number - column.mean()), digit) for number, digit in readings]
            is_mean = any(error <= (digit if rounded or digit < 0.5 else 0) for error, digit in errors)
            agrees.append(bool(is_sum) or is_mean)
            exceeds.append(all(number > column.max() for number, _ in readings))
    if not agrees:
        return unlike_a_case
    return all(agrees) or (unlike_a_case and (2 * sum(agrees) >= len(agrees) or all(exceeds)))


def _first_words(row: Sequence[str]) -> str:
    return next((cell.strip() for cell in row if cell.strip()), "").lower().rstrip(": ")


def _readings(cell: str) -> list[tuple[float, float]]:
    """The number with a decimal point and with a decimal comma, each with how far rounding may have moved it."""
    bare = re.sub(r"[\s'’]", "", cell).replace("−", "-")
    spellings = [bare.replace(",", ""), bare.replace(".", "").replace(",", ".")]
    spellings = spellings if re.search(r"[.,]\d{3}(?!\d)", bare) else [bare.replace(",", ".")]
    numbers = [Decimal(text) for text in spellings if _NUMBER.fullmatch(text)]
    return [(float(n), max(10.0 ** int(n.as_tuple().exponent) / 2, 1e-9 * abs(float(n)))) for n in numbers]
