"""A project's graph as the user edits it: the present version, undo and redo, the rules that edits imply,
and the nodes' places."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from causalda_core import files
from causalda_core.data.roles import Split
from causalda_core.errors import InputError
from causalda_core.graph.causal_graph import CausalGraph, CycleError
from causalda_core.graph.drawing.layout import LAYOUTS, Position, default_layout, positions
from causalda_core.graph.io.matching import matched
from causalda_core.graph.knowledge import Knowledge
from causalda_core.workspace.store.project import Project

_MOST_UNDOS = 50
_MOST_BROWSERS = 20


@dataclass(frozen=True)
class Version:
    graph: CausalGraph
    fingerprint: str
    """Of the data that the graph was made for."""
    places: dict[str, Position]
    knowledge: Knowledge = field(default_factory=Knowledge)
    discovery: str | None = None
    """The id of the job that found the graph, and that keeps its evidence."""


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
    layout: str | None = None
    pinned: dict[str, Position] = field(default_factory=dict)
    """Where the user put nodes. They stay there through layouts and discoveries, until Tidy."""

    @property
    def current(self) -> Version | None:
        return self.versions[self.cursor] if self.versions else None

    @property
    def can_undo(self) -> bool:
        return self.cursor > 0

    @property
    def can_redo(self) -> bool:
        return self.cursor < len(self.versions) - 1

    @property
    def graph(self) -> CausalGraph:
        return self._version.graph

    @property
    def knowledge(self) -> Knowledge:
        return self.current.knowledge if self.current else Knowledge()

    @property
    def shown_layout(self) -> str:
        return self.layout or default_layout(self.graph)

    def start(self, graph: CausalGraph, fingerprint: str, discovery: str | None = None) -> None:
        """Put a whole new graph on the canvas, under the user's rules, since some may be younger than its search.

        Undo brings the old one back.
        """
        graph = self.knowledge.imposed_on(replace(graph, evidence=None))
        self._push(Version(graph, fingerprint, self._places(graph), self.knowledge, discovery))

    def bring_in(self, graph: CausalGraph, fingerprint: str) -> None:
        """Take an imported or a blank graph as it is. Rules that it breaks go, and evidence on the same data stays."""
        graph = replace(graph, evidence=None)
        discovery = self.current.discovery if self.current and self.current.fingerprint == fingerprint else None
        self._push(Version(graph, fingerprint, self._places(graph), self.knowledge.agreeing_with(graph), discovery))

    def change(self, graph: CausalGraph) -> None:
        """An edit. Whatever it changed is known from now on."""
        version = self._version
        if graph != version.graph:
            places = version.places if graph.nodes == version.graph.nodes else self._places(graph)
            knowledge = version.knowledge.after_edit(version.graph, graph)
            self._push(replace(version, graph=graph, places=places, knowledge=knowledge))

    def rewrite(self, typed: CausalGraph, columns: Sequence[str]) -> None:
        """Take the edges and marks from a table or a text, which may name columns that are no nodes yet."""
        old = self.graph
        typed = matched(typed, list(dict.fromkeys([*old.nodes, *columns])), str(old.label))
        nodes = [*old.nodes, *(node for node in typed.nodes if node not in old.nodes)]
        self.change(replace(typed, nodes=tuple(nodes), notes=old.notes))

    def add_nodes(self, columns: Sequence[str]) -> None:
        self.change(replace(self.graph, nodes=tuple(dict.fromkeys([*columns, *self.graph.nodes]))))

    def know(self, knowledge: Knowledge) -> None:
        """Replace the rules, and bring the graph into line with them."""
        if knowledge != self.knowledge:
            self._push(replace(self._version, graph=knowledge.imposed_on(self.graph), knowledge=knowledge))

    def mark_changing(self, nodes: Sequence[str]) -> CausalGraph:
        self.change(reduce(CausalGraph.mark_changing, nodes, self.graph))
        return self.graph

    def carry_over(self, data: Split, fingerprint: str) -> None:
        """Keep the graph for changed data: columns that went take their edges along, and new ones have none."""
        old, nodes = self._version, data.nodes
        kept = old.graph.subgraph(set(nodes) & set(old.graph.nodes))
        graph = CausalGraph(nodes, kept.directed_edges, kept.undirected_edges, kept.changing, nodes[-1])
        places = old.places if set(nodes) <= set(old.graph.nodes) else self._places(graph)
        self._push(Version(graph, fingerprint, places, old.knowledge))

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
        graph = self.graph
        match operation:
            case {"kind": "add", "from": cause, "to": effect}:
                if (effect, cause) in graph.directed_edges:
                    raise CycleError([cause, effect, cause])
                self.change(graph.add_edge(cause, effect))
            case {"kind": "reverse", "from": cause, "to": effect}:
                undirected = (min(cause, effect), max(cause, effect)) in graph.undirected_edges
                self.change(graph.add_edge(effect, cause) if undirected else graph.reverse_edge(cause, effect))
            case {"kind": "undirect", "from": a, "to": b}:
                self.change(graph.add_edge(a, b, directed=False))
            case {"kind": "delete", "from": a, "to": b}:
                self.change(graph.remove_edge(a, b))
            case {"kind": "mark", "node": node, "changing": changing}:
                self.change(graph.mark_changing(node, changing))
            case {"kind": "move", "places": moved}:
                places = {node: (float(x), float(y)) for node, (x, y) in moved.items() if node in graph.nodes}
                self.pinned |= places
                self._move(places)
            case {"kind": "layout", "layout": layout} if layout in LAYOUTS:
                self.layout = layout
                self._move(self._places(graph))
            case {"kind": "tidy"}:
                self.pinned = {}
                self._move(self._places(graph))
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

    def _places(self, graph: CausalGraph) -> dict[str, Position]:
        return positions(graph, self.layout, self.pinned)

    def _push(self, version: Version) -> None:
        self.versions = [*self.versions[: self.cursor + 1], version][-_MOST_UNDOS - 1 :]
        self.cursor = len(self.versions) - 1

    def _move(self, moved: Mapping[str, Position]) -> None:
        """A move is no edit, so it holds through undo and redo in all versions that share these places."""
        before = self._version.places
        self.versions = [replace(v, places={**before, **moved}) if v.places == before else v for v in self.versions]


def load_editor(project: Project) -> Editor:
    """Version 1 of the file lacks the knowledge, the discovery, the layout and the pins, whose defaults describe it."""
    path = project.folder / "editor.json"
    if not path.exists():
        return Editor()
    with files.reading("editor", path):
        stored = files.read_document(path, "editor")
        versions = [
            Version(
                CausalGraph.from_dict(version["graph"]),
                version["fingerprint"],
                _places_of(version["places"]),
                Knowledge(**version.get("knowledge", {})),
                version.get("discovery"),
            )
            for version in stored["versions"]
        ]
        pinned = _places_of(stored.get("pinned", {}))
        return Editor(versions, stored["cursor"], stored["applied"], stored.get("layout"), pinned)


def _places_of(stored: Mapping[str, Sequence[float]]) -> dict[str, Position]:
    return {node: (x, y) for node, (x, y) in stored.items()}


@contextmanager
def editing(project: Project) -> Iterator[Editor]:
    """Load the editor, and store it again after the block."""
    with project.locked():
        editor = load_editor(project)
        yield editor
        versions = [vars(v) | {"graph": v.graph.to_dict(), "knowledge": v.knowledge.to_dict()} for v in editor.versions]
        files.write_document(project.folder / "editor.json", "editor", vars(editor) | {"versions": versions})
