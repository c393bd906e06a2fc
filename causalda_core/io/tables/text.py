"""Decoding a table's text file to clean UTF-8, with a note that shows how its letters were read."""

import codecs
import re
from dataclasses import dataclass, field
from itertools import islice

from causalda_core.decoding import encoding_of
from causalda_core.errors import InputError, quoted

_NOT_A_TABLE = "'{}' is not a table that can be read. Save it as CSV, a workbook or Parquet."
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
    """Decode a file, and refuse one that is no table. ``stated`` is the encoding that the user named, if any."""
    encoding = stated or encoding_of(content)
    if encoding is None:
        raise InputError(_NOT_A_TABLE.format(name))
    try:
        utf8 = _as_utf8(content, encoding)
    except UnicodeError:
        if stated:
            raise InputError(f"'{name}' is not in the encoding {stated}. Choose another, or leave it open.") from None
        raise InputError(
            f"'{name}' starts as {encoding} text, but not all of it is. Save it again as UTF-8, or name its encoding."
        ) from None
    utf8 = utf8.rstrip(b"\x1a")  # the end mark of old DOS programs
    utf8 = re.sub(rb"\x1b\[[\d;]*m", b"", utf8) if b"\x1b" in utf8 else utf8  # a terminal's colours
    utf8 = utf8.replace(codecs.BOM_UTF8, b"") if codecs.BOM_UTF8[:1] in utf8 else utf8  # also of joined files
    _require_table_text(name, utf8[:100_000].decode(errors="ignore"))
    shown = encoding.upper().replace("_", "-").removesuffix("-SIG")
    words = _words_beyond_ascii(utf8)
    notes = [f"In {shown} the letters read as in {quoted(words)}. If that looks wrong, choose another encoding."]
    return Text(utf8, shown, notes if words else [])


def _as_utf8(content: bytes, encoding: str) -> bytes:
    """ASCII and UTF-8 are only checked, which saves copying a large file."""
    codec = codecs.lookup(encoding).name
    if codec == "ascii" and content.isascii():
        return content
    text = content.decode(codec)
    return content if codec == "utf-8" else text.encode()


def _require_table_text(name: str, start: str) -> None:
    controls = [match.start() for match in re.finditer(r"[\x00-\x08\x0e-\x1f]", start)]
    if len(controls) > len(start) / 50 or start.startswith(("%PDF", "<?xml", "<!DOC", "{", "[{")):
        raise InputError(_NOT_A_TABLE.format(name))
    if controls:
        line, code = 1 + start.count("\n", 0, controls[0]), ord(start[controls[0]])
        raise InputError(f"Line {line} of '{name}' has an invisible control character (code {code}). Remove it.")


def _words_beyond_ascii(utf8: bytes) -> list[str]:
    """The first few different words that another encoding would have read otherwise."""
    starts = range(0, len(utf8), _PIECE)
    pieces = (
        piece.decode(errors="ignore") for start in starts if not (piece := utf8[start : start + _PIECE]).isascii()
    )
    words = (word for piece in islice(pieces, _SHOWN_WORDS) for word in _WORD.findall(piece) if not word.isascii())
    return list(dict.fromkeys(words))[:_SHOWN_WORDS]
