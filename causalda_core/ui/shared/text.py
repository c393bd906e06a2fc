"""Streamlit reads Markdown in labels and messages. Users' text goes through here, and stays as typed."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import streamlit as st

from causalda_core.errors import InputError

# Links, emoji codes and arrows are found after escapes are undone, so an invisible joiner breaks them up.
_STILL_SPECIAL = re.compile(r":(?=\S)|@|www(?=\.)|-(?=[->])|<(?=[-=])|[>~](?==)", re.IGNORECASE)
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def plain(text: object) -> str:
    """Escape a text so that Markdown shows it as it is, on one line."""
    joined = _STILL_SPECIAL.sub("\\g<0>\u2060", " ".join(str(text).split()))
    return _PUNCTUATION.sub(r"\\\g<0>", joined)


def bullets(sentences: Iterable[str]) -> None:
    st.markdown("\n".join(f"- {plain(sentence)}" for sentence in sentences))


@contextmanager
def messages() -> Iterator[None]:
    """Show an `InputError` as a message, and go on after the block."""
    try:
        yield
    except InputError as error:
        st.error(plain(error), icon=":material/error:")
