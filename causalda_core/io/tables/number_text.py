"""Numbers as text files write them: with a decimal point or a decimal comma, and with marks between thousands."""

import re

import pandas as pd

OTHER_MARK = {".": ",", ",": "."}
"""For each decimal mark, the mark that then separates thousands."""
_SPACERS = " \u00a0\u202f'’"


def number_pattern(decimal: str, strict: bool = False) -> str:
    """A regular expression for a number with this decimal mark. Codes such as 007, or of over 15 digits, do not match.

    ``strict`` is for a column that also holds other text. It leaves out "inf", 01.5, and thousands that are
    separated by spaces or apostrophes.
    """
    point, separator = re.escape(decimal), f"[{OTHER_MARK[decimal]}{'' if strict else _SPACERS}]"
    whole = rf"(?:0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}(?:{separator}\d{{3}})+)"
    digits, exponent = rf"{whole}(?:{point}\d*)?|{point}\d+", r"(?:[eE][-+]?\d+)?"
    if strict:
        return rf"[-+]?(?:{digits}){exponent}"
    return rf"[-+]?(?:(?:{digits}|\d+{point}\d*){exponent}|[iI]nf(?:inity)?)"


def plain_digits(cells: pd.Series, decimal: str) -> pd.Series:
    """Respell cells that match `number_pattern` as Python reads them: with a point, and nothing between thousands."""
    return cells.str.replace(f"[{OTHER_MARK[decimal]}{_SPACERS}+]", "", regex=True).str.replace(decimal, ".")
