"""The syntax that DOT and DAGitty share: statements about nodes and edges, in braces."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product

from causalda_core.errors import InputError

Attributes = dict[str, str]
_TOKEN = re.compile(
    r"""(?P<skip>\s+|//[^\n]*|\#[^\n]*|/\*.*?\*/)
      |(?P<name>"(?:\\.|[^"\\])*"|-?\.?\d[\w.]*|[^\W\d][\w.]*|<<.*?>>|<\w[^<>]*>)
      |(?P<sign><->|->|<-@?|--@?|@-[>@-])
      |(?P<mark>[{}\[\];,=:])""",
    re.VERBOSE | re.DOTALL,
)


@dataclass
class Document:
    kind: str = ""
    """The word before the first brace, such as "digraph" or "dag"."""
    nodes: dict[str, Attributes] = field(default_factory=dict)
    edges: list[tuple[str, str, str, Attributes]] = field(default_factory=list)


def quote(name: str) -> str:
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def attribute_list(attributes: Mapping[str, str]) -> str:
    """Write attributes as `` [key="value", flag]``. An empty value makes a bare flag."""
    parts = [f"{key}={quote(value)}" if value else key for key, value in attributes.items()]
    return f" [{', '.join(parts)}]" if parts else ""


def parse(text: str) -> Document:
    return _Parser(text).document


class _Parser:
    """A recursive-descent parser. ``tokens`` holds the unread tokens, with the next one last."""

    def __init__(self, text: str) -> None:
        self.text, self.document = text, Document()
        self.tokens: list[re.Match[str]] = []
        place = 0
        while place < len(text):
            token = _TOKEN.match(text, place)
            if token is None:
                raise self._error(place)
            if not token["skip"]:
                self.tokens.append(token)
            place = token.end()
        self.tokens.reverse()
        self._accept("strict")
        self.document.kind = self._name().lower()
        if self._next != "{":
            self._name()
        self._block({})
        if self.tokens:
            raise self._error()

    @property
    def _next(self) -> str:
        return self.tokens[-1][0].lower() if self.tokens else ""

    def _accept(self, word: str) -> bool:
        """Consume the next token if it is ``word``, and return whether it was."""
        return self._next == word and bool(self.tokens.pop())

    def _name(self) -> str:
        if not self.tokens or not self.tokens[-1]["name"]:
            raise self._error()
        name = self.tokens.pop()[0]
        return re.sub(r'\\(["\\])', r"\1", name[1:-1]) if name.startswith('"') else name

    def _block(self, edge_defaults: Attributes) -> list[str]:
        """Read the statements between two braces, and return the nodes that they name."""
        if not self._accept("{"):
            raise self._error()
        named: list[str] = []
        while not self._accept("}"):
            following = self.tokens[-2][0] if len(self.tokens) > 1 else ""
            if self._accept(";") or self._accept(","):
                continue
            if self._next in ("graph", "node", "edge") and following == "[":
                kind, attributes = self._name().lower(), self._attributes()
                if kind == "edge":
                    edge_defaults = edge_defaults | attributes
            elif following == "=":
                self._name(), self._accept("="), self._name()  # skip an attribute of the whole graph
            else:
                named += self._statement(edge_defaults)
        return named

    def _statement(self, edge_defaults: Attributes) -> list[str]:
        groups, signs = [self._group(edge_defaults)], []
        while self.tokens and self.tokens[-1]["sign"]:
            signs.append(self.tokens.pop()[0])
            groups.append(self._group(edge_defaults))
        attributes = self._attributes()
        for left, sign, right in zip(groups, signs, groups[1:], strict=False):
            self.document.edges += [(a, sign, b, edge_defaults | attributes) for a, b in product(left, right)]
        if not signs:
            for node in groups[0]:
                self.document.nodes[node] |= attributes
        return [node for group in groups for node in group]

    def _group(self, edge_defaults: Attributes) -> list[str]:
        if self._accept("subgraph") and self._next != "{":
            self._name()
        if self._next == "{":
            return self._block(edge_defaults)
        nodes = [self._node()]
        # In DOT, a comma joins nodes into a list. In DAGitty it ends the statement.
        while self.document.kind.endswith("graph") and self._accept(",") and self.tokens and self.tokens[-1]["name"]:
            nodes.append(self._node())
        return nodes

    def _node(self) -> str:
        node = self._name()
        while self._accept(":"):  # a port, which only says where an edge is drawn
            self._name()
        self.document.nodes.setdefault(node, {})
        return node

    def _attributes(self) -> Attributes:
        attributes = {}
        while self._accept("["):
            while not self._accept("]"):
                if not (self._accept(",") or self._accept(";")):
                    key = self._name()
                    attributes[key] = self._name() if self._accept("=") else ""
        return attributes

    def _error(self, place: int | None = None) -> InputError:
        if place is None and not self.tokens:
            return InputError("The text ends before its last brace is closed. Is it cut short?")
        place = self.tokens[-1].start() if place is None else place
        line, rest = self.text.count("\n", 0, place) + 1, self.text[place : place + 30].splitlines()[0]
        return InputError(f"Line {line} cannot be read from '{rest}'. Put names with signs or spaces in double quotes.")
