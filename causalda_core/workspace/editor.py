"""A project's graph as the user edits it: the present version, undo and redo, and the nodes' places."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from causalda_core import files
from causalda_core.data.roles import Split
from causalda_core.errors import InputError
from causalda_core.graph.causal_graph import CausalGraph, CycleError
from causalda_core.graph.layout import Position, positions
from causalda_core.workspace.project import Project

_MOST_UNDOS = 50
_MOST_BROWSERS = 20


@dataclass(frozen=True)
class Version:
    graph: CausalGraph
    fingerprint: str
    """Of the data that the graph was made for."""
    places: dict[str, Position]


@dataclass(frozen=True)
class Refusal:
    message: str
    cycle: tuple[str, ...] = ()


@dataclass
class Editor:
    versions: list[Version] = field(default_factory=list)
    cursor: int = -1
    applied: dict[str, int] = field(default_factory=dict)
    """For each browser tab, the number of its last operation. A tab resends until it sees this."""

    @property
    def current(self) -> Version | None:
        return self.versions[self.cursor] if self.versions else None

    @property
    def can_undo(self) -> bool:
        return self.cursor > 0

    @property
    def can_redo(self) -> bool:
        return self.cursor < len(self.versions) - 1

    def start(self, graph: CausalGraph, fingerprint: str) -> None:
        """Put a whole new graph on the canvas. Undo brings the old one back."""
        self._push(Version(graph, fingerprint, positions(graph)))

    def change(self, graph: CausalGraph) -> None:
        if graph != self._version.graph:
            self._push(replace(self._version, graph=graph))

    def mark_changing(self, nodes: Sequence[str]) -> CausalGraph:
        self.change(reduce(CausalGraph.mark_changing, nodes, self._version.graph))
        return self._version.graph

    def carry_over(self, data: Split, fingerprint: str) -> None:
        """Keep the graph for changed data: columns that went take their edges along, and new ones have none."""
        assert data.y is not None
        old, nodes = self._version.graph, [*data.X.columns, str(data.y.name)]
        arrows, links = (
            [e for e in edges if set(e) <= set(nodes)] for edges in (old.directed_edges, old.undirected_edges)
        )
        changing = None if old.changing is None else set(old.changing) & set(nodes)
        graph = CausalGraph(nodes, arrows, links, changing, nodes[-1])
        self._push(
            Version(graph, fingerprint, self._version.places if set(nodes) <= set(old.nodes) else positions(graph))
        )

    def receive(self, browser: str, operations: Sequence[Mapping[str, Any]]) -> Refusal | None:
        """Apply a tab's numbered operations, each once and in order. A refused one changes nothing."""
        refusal = None
        for operation in operations:
            if operation["number"] <= self.applied.get(browser, 0):
                continue
            self.applied.pop(browser, None)
            self.applied = dict([*self.applied.items(), (browser, operation["number"])][-_MOST_BROWSERS:])
            try:
                self.apply(operation)
            except InputError as error:
                refusal = Refusal(str(error), error.cycle if isinstance(error, CycleError) else ())
        return refusal

    def apply(self, operation: Mapping[str, Any]) -> None:
        graph = self._version.graph
        match operation:
            case {"kind": "add", "from": cause, "to": effect}:
                if (effect, cause) in graph.directed_edges:
                    raise CycleError([cause, effect, cause])
                self.change(graph.add_edge(cause, effect))
            case {"kind": "reverse", "from": cause, "to": effect}:
                undirected = (min(cause, effect), max(cause, effect)) in graph.undirected_edges
                self.change(graph.add_edge(effect, cause) if undirected else graph.reverse_edge(cause, effect))
            case {"kind": "delete", "from": a, "to": b}:
                self.change(graph.remove_edge(a, b))
            case {"kind": "mark", "node": node, "changing": changing}:
                self.change(graph.mark_changing(node, changing))
            case {"kind": "move", "places": moved}:
                self._move({node: (float(x), float(y)) for node, (x, y) in moved.items() if node in graph.nodes})
            case {"kind": "tidy"}:
                self._move(positions(graph))
            case {"kind": "undo"}:
                self.cursor -= self.can_undo
            case {"kind": "redo"}:
                self.cursor += self.can_redo
            case _:
                raise InputError("The editor sent an edit that this server does not know. Reload the page.")

    @property
    def _version(self) -> Version:
        if self.current is None:
            raise InputError("There is no graph yet. Discover one first.")
        return self.current

    def _push(self, version: Version) -> None:
        self.versions = [*self.versions[: self.cursor + 1], version][-_MOST_UNDOS - 1 :]
        self.cursor = len(self.versions) - 1

    def _move(self, moved: Mapping[str, Position]) -> None:
        """A move is no edit, so it holds through undo and redo in all versions that share these places."""
        before = self._version.places
        self.versions = [replace(v, places={**before, **moved}) if v.places == before else v for v in self.versions]


def load_editor(project: Project) -> Editor:
    path = project.folder / "editor.json"
    if not path.exists():
        return Editor()
    with files.reading("editor", path):
        stored = files.read_document(path, "editor")
        versions = [
            Version(
                CausalGraph.from_dict(v["graph"]), v["fingerprint"], {n: (x, y) for n, (x, y) in v["places"].items()}
            )
            for v in stored["versions"]
        ]
        return Editor(versions, stored["cursor"], stored["applied"])


@contextmanager
def editing(project: Project) -> Iterator[Editor]:
    """Load the editor, and store it again after the block."""
    with project.locked():
        editor = load_editor(project)
        yield editor
        versions = [vars(version) | {"graph": version.graph.to_dict()} for version in editor.versions]
        files.write_document(project.folder / "editor.json", "editor", vars(editor) | {"versions": versions})
