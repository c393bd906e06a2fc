"""Detecting a text file's encoding with chardet. benchmarks/decoding.py compares the ways of calling it."""

import io
import re
from itertools import filterfalse, islice

import chardet

ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "euc_jp", "gb18030", "big5", "cp949", "koi8_r", "cp866", "mac_roman"),
)
"""The candidates. A rarer encoding would more often be chosen wrongly than rightly."""
_WESTERN_HINT = b"the name and the date of the first year de la que los"
"""Common Western words. chardet takes no language as a hint, and without one it reads a lone "España" as Polish."""
_WORD = re.compile(rb"[^\x00-\x2f:-?]+")
_MOST_LINES, _MOST_WORDS = 5000, 2000


def encoding_of(content: bytes) -> str | None:
    """The name of the likeliest encoding, or None if the bytes are no text."""
    return chardet.detect(_sample(content), include_encodings=ENCODINGS)["encoding"]


def _sample(content: bytes) -> bytes:
    """The bytes that chardet is shown: each word with a byte beyond ASCII, once, from anywhere in the file.

    chardet expects prose, and weighs only a file's start. In a table, digits and repeated cells would outweigh the few
    words that tell encodings apart. Text with zero bytes, such as UTF-16, cannot be cut into words.
    """
    if b"\0" in content[:4096]:
        return content
    lines = () if content.isascii() else islice(filterfalse(bytes.isascii, io.BytesIO(content)), _MOST_LINES)
    words = (word[0] for line in lines for word in _WORD.finditer(line) if not word[0].isascii())
    return b" ".join([_WESTERN_HINT, *dict.fromkeys(islice(words, _MOST_WORDS))])
