"""The apostrophe that keeps a spreadsheet from running a text cell of a CSV file as a formula.

The writer puts this *guard* before such a cell, and the reader removes it. Text that already looks guarded gets
another, so that every cell reads back unchanged.
"""

import re

_NUMBER = r"(?:[\d.,]*(?:[eE][-+]?\d+)?|\d{1,3}(?:[ \u00a0\u202f'’]\d{3})+(?:[.,]\d*)?|[iI]nf)(?: ?%)?"
_FORMULA = re.compile(rf"[\s']*+(?:[=@]|[-+](?!{_NUMBER}\s*\Z))\s*\S")
_GUARD = re.compile(r"'[\s']*+[-+=@]")


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def may_have_guards(text: str) -> bool:
    """A quick test of a whole file. If it is false, no cell needs `unguarded`."""
    return bool(_GUARD.search(text))
