"""Stray cells: text in a column of numbers, and rare spellings of a common category."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from causalda_core.io.tables.number_text import OTHER_MARK, number_pattern, plain_digits
from causalda_core.io.tables.type_inference import is_gap
from causalda_core.names import folded

LIMIT = re.compile(r"^[<>≤≥]=?\s*|(?<=\d)\+$")
"""The sign by which a cell such as <100 or 90+ gives a limit in place of a measurement."""
_FEW_VALUES, _MOST_CATEGORIES = 10, 300
_ROMAN = re.compile(r"[ivx]+")


def as_numbers(cells: pd.Series, decimal: str) -> pd.Series:
    """Text as numbers. A limit such as <100 gives its number, and any other text a missing value."""
    codes, texts = pd.factorize(cells)
    bare = pd.Series([LIMIT.sub("", str(text).strip()) for text in texts], dtype="str")
    numbers = _parsed(bare, decimal).fillna(_parsed(bare, OTHER_MARK[decimal]))
    return pd.Series(np.append(numbers.to_numpy(float), np.nan)[codes], cells.index, name=cells.name)


def text_among_numbers(cells: pd.Series) -> tuple[pd.Series, str] | None:
    """How often each stray text occurs, and the decimal mark. None unless the column is numbers but for those."""
    counts = cells.dropna().astype("str").value_counts()
    texts = pd.Series(counts.index.str.strip(), dtype="str")
    fits = {mark: _parsed(texts, mark).notna().to_numpy() for mark in OTHER_MARK}
    decimal = max(fits, key=lambda mark: fits[mark].sum())
    numbers = counts[fits[decimal]]
    strays = counts[~fits[decimal] & ~np.array([is_gap(text) for text in texts], bool)]
    if any(re.fullmatch(r"0\d+|\d{16,}", str(text)) for text in strays.index):  # codes such as 007 are text
        return None
    many_numbers = len(numbers) > _FEW_VALUES and len(strays) < 0.2 * len(counts)
    rare_text = len(numbers) > 2 and strays.sum() <= max(1, 0.02 * numbers.sum()) and numbers.sum() > _FEW_VALUES
    return (strays, decimal) if many_numbers or rare_text else None


def _parsed(texts: pd.Series, decimal: str) -> pd.Series:
    """Each text as a number with this decimal mark, or NaN."""
    valid = texts[texts.str.fullmatch(number_pattern(decimal, strict=True))]
    return plain_digits(valid, decimal).astype(float).reindex(texts.index)


def stray_spellings(values: pd.Series) -> dict[str, str]:
    """Map each text that looks like a misspelling of a commoner one to that one."""
    counts = {text: count for text, count in values.value_counts().items() if isinstance(text, str) and count}
    slips: dict[str, str] = {}
    for text, count in counts.items() if len(counts) <= _MOST_CATEGORIES else ():
        usual = {other: times for other, times in counts.items() if times > count and other not in slips}
        # In a short code the case may carry the meaning, as in the genotypes AA, Aa and aa.
        alike = [
            other
            for other, times in usual.items()
            if _bare(other) == _bare(text) and (len(_bare(text)) > 2 or count <= 0.05 * times)
        ]
        mistyped = [other for other, times in usual.items() if count <= 0.1 * times and _is_typo(text, other)]
        if alike or len(mistyped) == 1:
            slips[text] = (alike or mistyped)[0]
    return slips


def respelled(values: pd.Series, spellings: Mapping[str, str]) -> pd.Series:
    """Replace each stray spelling by the usual one. A typing error is matched whatever its case and spaces."""
    loose = {folded(stray): usual for stray, usual in spellings.items() if folded(stray) != folded(usual)}
    texts = [text for text in values.dropna().unique() if isinstance(text, str)]
    replacements = {text: usual for text in texts if (usual := spellings.get(text, loose.get(folded(text))))}
    return values.mask(values.isin(replacements), values.map(replacements)) if replacements else values


def _bare(text: str) -> str:
    """The text without case, spaces, or punctuation that means nothing. The signs of A+, -1 and >50 stay."""
    return folded(re.sub(r"(?<=[^\W\d])[-_](?=[^\W\d])|^[\s'\"]+|[\s.,;:!'\"]+$", "", text)) or text


def _is_typo(text: str, usual: str) -> bool:
    """Whether one letter of one word is added, lost, changed or swapped. "Type A" and "stage II" are no typos."""
    words, usual_words = ([_bare(word) for word in phrase.split()] for phrase in (text, usual))
    if len(words) != len(usual_words):
        return False
    different = [pair for pair in zip(words, usual_words, strict=True) if pair[0] != pair[1]]
    if len(different) != 1:
        return False
    word, right = different[0]
    if len(right) < 3 or not (word + right).isalpha() or _ROMAN.fullmatch(right):
        return False
    at = next((at for at, pair in enumerate(zip(word, right, strict=False)) if pair[0] != pair[1]), None)
    if at is None:
        return abs(len(word) - len(right)) == 1
    word, right = word[at:], right[at:]
    return word[1:] in (right, right[1:]) or word == right[1:] or word == right[1::-1] + right[2:]
