"""Names of nodes and pairs of them, as users give them and as a graph keeps them."""

import re
import unicodedata
from collections.abc import Iterable

from causalda_core.errors import InputError

Edge = tuple[str, str]


def as_names(names: Iterable[str]) -> tuple[str, ...]:
    """The names as strings. A single name counts as a list of one."""
    return (str(names),) if isinstance(names, str) or not isinstance(names, Iterable) else tuple(map(str, names))


def as_edge(pair: Iterable[str]) -> Edge:
    """A user's pair as an edge, after checking that it names two different nodes."""
    ends = as_names(pair)
    if len(ends) != 2:
        raise InputError(f"An edge is a pair of node names, such as ('a', 'b'), but one is {pair!r}.")
    if ends[0] == ends[1]:
        raise InputError(f"An edge cannot join '{ends[0]}' to itself. Choose two different nodes.")
    return ends[0], ends[1]


def as_pairs(pairs: Iterable[Iterable[str]]) -> tuple[Edge, ...]:
    """A user's pairs as edges without a direction, each once and in order."""
    return tuple(sorted({unordered(*as_edge(pair)) for pair in pairs}))


def unordered(a: str, b: str) -> Edge:
    """The pair in sorted order, which is the key of an edge whatever its direction."""
    return min(a, b), max(a, b)


def both_ways(pairs: Iterable[Edge]) -> list[Edge]:
    """Each pair as two opposite arrows."""
    return [arrow for a, b in pairs for arrow in ((a, b), (b, a))]


def loose(name: str) -> str:
    """A key that is equal for names that differ only in case, spaces, separators or how an accent is encoded."""
    return re.sub(r"[\s._-]", "", unicodedata.normalize("NFKC", name).casefold())


def note_on(subject: Iterable[str], sentence: str) -> str:
    """A graph's note on one edge, or on one node's mark. An edit of that drops the note."""
    return f"'{' – '.join(sorted(subject))}': {sentence}"


def notes_without(notes: Iterable[str], pairs: Iterable[Edge] = (), nodes: Iterable[str] = ()) -> tuple[str, ...]:
    """The notes, without those on these edges and on these nodes' marks."""
    beginnings = tuple(note_on(subject, "") for subject in (*pairs, *([node] for node in nodes)))
    return tuple(note for note in notes if not note.startswith(beginnings))
