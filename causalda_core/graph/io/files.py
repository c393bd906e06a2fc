"""The list of graph file formats: choosing one by a file's name or content, and calling its reader or writer."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from causalda_core import files
from causalda_core.decoding import encoding_of
from causalda_core.errors import InputError, quoted
from causalda_core.graph.base_graph import BaseGraph
from causalda_core.graph.drawing.layout import Position, positions
from causalda_core.graph.io import adjacency, bnlearn, dagitty, dot, markup, notation, tetrad
from causalda_core.settings import require_choice


@dataclass(frozen=True)
class Format:
    title: str
    suffixes: tuple[str, ...]
    write: Callable[[BaseGraph], str] | None = None
    read: Callable[[str], BaseGraph] | None = None
    """Both are None for the pictures and the page, which are only written, by `pictures`."""


FORMATS = {
    "json": Format("causalda's JSON", (".json",), BaseGraph.to_json, lambda t: BaseGraph.from_dict(json.loads(t))),
    "text": Format("Text, as a -> b", (".txt",), notation.write, notation.read),
    "dagitty": Format("DAGitty", (".dagitty", ".dag"), dagitty.write, dagitty.read),
    "dot": Format("DOT, for Graphviz", (".dot", ".gv"), dot.write, dot.read),
    "graphml": Format("GraphML", (".graphml",), markup.write_graphml, markup.read_graphml),
    "gml": Format("GML", (".gml",), markup.write_gml, markup.read_gml),
    "bnlearn": Format("bnlearn's string", (".bnlearn.txt", ".bnlearn"), bnlearn.write, bnlearn.read),
    "tetrad": Format("Tetrad's text", (".tetrad.txt", ".tetrad"), tetrad.write, tetrad.read),
    "csv": Format("Adjacency matrix, CSV", (".csv",), adjacency.write, adjacency.read),
    "png": Format("Picture, PNG", (".png",)),
    "svg": Format("Picture, SVG", (".svg",)),
    "html": Format("Interactive page, works offline", (".html",)),
}
_TEXT_FORMATS = tuple(name for name, spec in FORMATS.items() if spec.read)
_COMMENTS = r"(?:\s|//[^\n]*\n|#[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*+"
# How each format begins. The first pattern that matches decides.
_SIGNATURES = {
    "bnlearn": bnlearn.SIGNATURE,
    "json": r"\s*[{\[]",
    "graphml": r"\s*<",
    "tetrad": r"\s*Graph Nodes:",
    "gml": _COMMENTS + r"(?:(?:Creator|Version)\b[^\n]*\s+)*graph\s*\[",
    "dagitty": _COMMENTS + r"(?:dag|pdag|mag|pag)\b[^{\n]*\s*\{",
    "dot": _COMMENTS + r"(?i:(?:strict\s+)?(?:di)?graph)\b[^{\n]*\s*\{",
    "csv": r'"\{""label',
    "text": r"(?is)\s*nodes:|.*(?:->|<-|--|→|←|↔)",
}


def format_of(path: files.PathLike) -> str:
    """The format that a file's name stands for. A name without an ending, such as /dev/stdout, gets JSON."""
    if not Path(path).suffix:
        return "json"
    endings = {suffix: name for name, spec in FORMATS.items() for suffix in spec.suffixes}
    if matches := [suffix for suffix in endings if Path(path).name.lower().endswith(suffix)]:
        return endings[max(matches, key=len)]
    known = quoted((spec.suffixes[0] for spec in FORMATS.values()), 12)
    raise InputError(f"The name '{path}' does not tell a format. End it in one of {known}.")


def format_to_save(path: files.PathLike) -> str:
    """The format that a file's ending names. An unknown ending or ".txt" gets JSON, which keeps the whole graph."""
    try:
        return "json" if (format := format_of(path)) == "text" else format
    except InputError:
        return "json"


def to_text(graph: BaseGraph, format: str) -> str:
    require_choice("format", format, _TEXT_FORMATS)
    write = FORMATS[format].write
    assert write is not None
    return write(graph)


def to_bytes(graph: BaseGraph, format: str, places: Mapping[str, Position] | None = None) -> bytes:
    """The content of a graph's file. ``places`` are the nodes' positions in a picture, and default to a new layout."""
    require_choice("format", format, tuple(FORMATS))
    if format in _TEXT_FORMATS:
        return to_text(graph, format).encode("utf-8-sig" if format == "csv" else "utf-8")
    from causalda_core.graph.drawing import pictures  # matplotlib takes a moment to load

    places = places or positions(graph)
    return pictures.page(graph, places) if format == "html" else pictures.picture(graph, places, format)


def from_text(text: str, format: str | None = None, name: object = "the text", flip: bool = False) -> BaseGraph:
    """Read a graph, by default in the format that the text looks like. Error messages call the text ``name``."""
    text = text.removeprefix("\ufeff")
    if not text.strip():
        raise InputError(f"'{name}' is empty. Choose a file that holds a graph.")
    format = format or _detect_format(text, str(name))
    require_choice("format", format, _TEXT_FORMATS)
    if flip and format != "csv":
        raise InputError(f"'{name}' is no matrix, so its arrows can be read only one way. Read it without flipping.")
    read = partial(adjacency.read, flip=True) if flip else FORMATS[format].read
    assert read is not None
    with files.reading("graph", name):
        if format == "json":  # its messages name the file already
            files.checked("graph", json.loads(text), name)
        try:
            return read(text)
        except InputError as error:
            if type(error) is not InputError:
                raise
            raise InputError(f"'{name}' cannot be read as a graph. {error}") from None


def from_file(name: object, content: bytes, flip: bool = False) -> BaseGraph:
    """Read a graph from a file's bytes. The content decides the format, since the endings of graph files vary."""
    try:
        text = content.decode(encoding_of(content) or "undefined")
    except UnicodeError:
        raise InputError(f"'{name}' is no text, so it is not a causalda graph file. Choose a graph.") from None
    return from_text(text, name=name, flip=flip)


def _detect_format(text: str, name: str) -> str:
    signatures = {
        format: pattern
        for format, pattern in _SIGNATURES.items()
        if format != "text" or not name.lower().endswith(".csv")
    }
    return next((format for format, pattern in signatures.items() if re.match(pattern, text)), "csv")
