"""The text of a table's file, checked and cleaned, with a note that shows how its letters were read."""

import re
from dataclasses import dataclass, field
from itertools import islice

from causalda_core.decoding import encoding_of
from causalda_core.errors import InputError, quoted

_NOT_A_TABLE = "'{}' is not a table that can be read. Save it as CSV, a workbook, Parquet, ARFF, .mat or .npz."
_PIECE = 2**16
_WORD = re.compile(r"""[^\s,;|"']{1,24}""")
_SHOWN_WORDS = 3


@dataclass(frozen=True)
class Text:
    utf8: bytes
    encoding: str
    """The name of the file's own encoding."""
    notes: list[str] = field(default_factory=list)


def read_text(name: str, content: bytes, stated: str | None = None) -> Text:
    """``stated`` is the encoding that the user named, if any."""
    encoding = stated or encoding_of(content)
    if encoding is None:
        raise InputError(_NOT_A_TABLE.format(name))
    try:
        text = content.decode(encoding)
    except UnicodeError:
        if stated:
            raise InputError(f"'{name}' is not in the encoding {stated}. Choose another, or leave it open.") from None
        raise InputError(
            f"'{name}' starts as {encoding} text, but not all of it is. Save it again as UTF-8, or name its encoding."
        ) from None
    text = text.rstrip("\x1a")  # the end mark of old DOS programs
    text = re.sub(r"\x1b\[[\d;]*m", "", text) if "\x1b" in text else text  # a terminal's colours
    text = text.replace("\ufeff", "")
    _require_table_text(name, text[:100_000])
    shown = encoding.upper().replace("_", "-").removesuffix("-SIG")
    words = _words_beyond_ascii(text)
    notes = [f"In {shown} the letters read as in {quoted(words)}. If that looks wrong, choose another encoding."]
    unchanged = text.isascii() and len(text) == len(content)  # which saves a copy of a large file
    return Text(content if unchanged else text.encode(errors="replace"), shown, notes if words else [])


def _require_table_text(name: str, start: str) -> None:
    controls = [found.start() for found in re.finditer(r"[\x00-\x08\x0e-\x1f]", start)]
    if len(controls) > len(start) / 50 or start.startswith(("%PDF", "<?xml", "<!DOC", "{", "[{")):
        raise InputError(_NOT_A_TABLE.format(name))
    if controls:
        line, code = 1 + start.count("\n", 0, controls[0]), ord(start[controls[0]])
        raise InputError(f"Line {line} of '{name}' has an invisible control character (code {code}). Remove it.")


def _words_beyond_ascii(text: str) -> list[str]:
    """The first few different words that another encoding would have read otherwise."""
    starts = () if text.isascii() else range(0, len(text), _PIECE)
    pieces = (piece for start in starts if not (piece := text[start : start + _PIECE]).isascii())
    words = (word for piece in islice(pieces, _SHOWN_WORDS) for word in _WORD.findall(piece) if not word.isascii())
    return list(dict.fromkeys(words))[:_SHOWN_WORDS]
