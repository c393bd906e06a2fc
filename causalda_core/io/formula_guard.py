"""The apostrophe that keeps a spreadsheet from running a text cell of a CSV file as a formula.

The writer adds one and the reader removes one. Text that only looks guarded gets one too, so nothing is lost.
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
    """A quick look at a whole file, which saves looking at each of its cells."""
    return bool(_GUARD.search(text))
