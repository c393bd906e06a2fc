"""The graph as people type it, one statement a line.

    disease -> fever -> heart rate
    age -- blood pressure          # the direction is unknown
    smoker <-> oxygen              # a hidden cause of both
    changing: fever, "a name, with a comma"

``a -> b, c`` is two arrows. ``nodes:`` and ``label:`` lines may name the nodes and the label.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import product

from causalda_core.errors import InputError
from causalda_core.graph.base_graph import BaseGraph
from causalda_core.graph.io.draft import Draft
from causalda_core.graph.knowledge import Knowledge

_SIGNS = {"→": "->", "-->": "->", "←": "<-", "<--": "<-", "–": "--", "---": "--", "↔": "<->"}
_SIGN = r"<-+>|--?>|<--?|---?|[→←↔]|(?<=\s)–(?=\s)"
_TOKEN = re.compile(
    rf'\s*(?:(?P<quoted>"(?:\\.|[^"\\])*")|(?P<sign>{_SIGN})|(?P<mark>[,;#])|(?P<bare>(?:(?!{_SIGN})[^,;#"])+))'
)
_HEADING = re.compile(r"\s*(nodes|label|changing)\s*:", re.IGNORECASE)
_PLAIN = re.compile(r"\w(?:[\w.()/%]|[ -](?=\w))*")


def write(graph: BaseGraph) -> str:
    label = [] if graph.label is None else [f"label: {_name_text(graph.label)}"]
    return "\n".join([f"nodes: {_names_text(graph.nodes)}", *label, write_edges(graph)])


def write_edges(graph: BaseGraph) -> str:
    """Write the edges, and the changing modules if they are known. This is the text that the editor offers."""
    lines = [f"{_name_text(a)} -> {_name_text(b)}" for a, b in graph.directed_edges]
    lines += [f"{_name_text(a)} -- {_name_text(b)}" for a, b in graph.undirected_edges]
    lines += [f"{_name_text(a)} <-> {_name_text(b)}" for a, b in graph.bidirected_edges]
    lines += [] if graph.changing is None else [f"changing: {_names_text(graph.changing)}"]
    return "".join(f"{line}\n" for line in lines)


def read(text: str) -> BaseGraph:
    draft = Draft()
    for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1):
        try:
            _read_line(line, draft)
        except InputError as error:
            raise InputError(f"Line {number}: {error}") from None
    return draft.graph()


def read_knowledge(required: Iterable[str], forbidden: Iterable[str], tiers: Iterable[str]) -> Knowledge:
    """Parse the command's --require, --forbid and --tier options. A forbidden ``a -- b`` bans any edge."""
    wanted, banned, groups = Draft(), Draft(), []
    for draft, lines in ((wanted, required), (banned, forbidden)):
        for line in lines:
            _read_line(line, draft)
    for tier in tiers:
        groups.append(Draft())
        _read_line(f"nodes: {tier}", groups[-1])
    if banned.bidirected:
        raise InputError("Discovery draws no hidden cause by itself, so 'a <-> b' needs no ban. Remove it.")
    return Knowledge(
        wanted.arrows,
        banned.arrows,
        banned.undirected,
        [group.nodes for group in groups],
        undirected=wanted.undirected,
        bidirected=wanted.bidirected,
    )


def _name_text(name: str) -> str:
    return name if _PLAIN.fullmatch(name) else json.dumps(name, ensure_ascii=False)


def _names_text(names: Iterable[str]) -> str:
    return ", ".join(map(_name_text, names))


def _read_line(line: str, draft: Draft) -> None:
    heading = _HEADING.match(line)
    for groups, signs in _statements(line[heading.end() :] if heading else line):
        if heading is None and not signs and groups[0]:
            raise InputError(f"'{line.strip()}' is no edge. Write one as a -> b, or as a -- b without a direction.")
        if signs and (heading or not all(groups)):
            raise InputError(f"'{line.strip()}' needs a name at each end of an edge, as in a -> b.")
        draft.add_nodes(*(name for group in groups for name in group))
        for left, sign, right in zip(groups, signs, groups[1:], strict=False):
            for a, b in product(left, right):
                draft.add_edge(a, sign, b)
        kind = heading[1].lower() if heading else None
        if kind == "changing":
            draft.changing = [*(draft.changing or ()), *groups[0]]
        elif kind == "label" and groups[0]:
            draft.label = groups[0][0]


def _statements(line: str) -> Iterator[tuple[list[list[str]], list[str]]]:
    """Split a line into statements. ``a, b -> c`` gives the groups [[a, b], [c]] and the signs ["->"]."""
    groups: list[list[str]] = [[]]
    signs: list[str] = []
    line, place, after_name = line.rstrip(), 0, False
    while place < len(line):
        token = _TOKEN.match(line, place)
        is_name = token is not None and token.lastgroup in ("quoted", "bare")
        if token is None or (is_name and after_name):
            raise InputError(f"'{line.strip()}' has a stray quote. Put double quotes round the whole of such a name.")
        place, after_name = token.end(), is_name
        if token["mark"] == "#":
            break
        if token["mark"] == ";":
            yield groups, signs
            groups, signs = [[]], []
        elif token["sign"]:
            signs.append(_SIGNS.get(token["sign"], token["sign"]))
            groups.append([])
        elif is_name:
            groups[-1].append(token["bare"].strip() if token["bare"] else _unquoted(token["quoted"]))
    yield groups, signs


def _unquoted(text: str) -> str:
    try:
        return str(json.loads(text, strict=False))
    except ValueError:
        return text[1:-1]
