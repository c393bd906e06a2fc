"""A project's graph as the user edits it, with undo and redo, the rules that edits imply, and the nodes' places."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from causalda_core import files
from causalda_core.data.roles import Split
from causalda_core.errors import InputError
from causalda_core.graph.base_graph import BaseGraph, CycleError
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.drawing.layout import LAYOUTS, Position, default_layout, positions
from causalda_core.graph.knowledge import Knowledge
from causalda_core.graph.matching import matched
from causalda_core.workspace.store import old_formats
from causalda_core.workspace.store.project import Project

_MOST_UNDOS = 50
_MOST_BROWSERS = 20


@dataclass(frozen=True)
class Version:
    """The graph after one edit."""

    graph: CausalGraph
    fingerprint: str
    """The `Manifest.fingerprint` of the data that the graph was made for."""
    places: dict[str, Position]
    knowledge: Knowledge = field(default_factory=Knowledge)
    discovery: str | None = None
    """The id of the job that found the graph, and that keeps its evidence."""
    brought_in: bool = False
    """Whether it began as an imported or blank graph, so that all of it is the user's own."""


@dataclass(frozen=True)
class Refusal:
    """Why an edit was refused, with the nodes of the cycle that it would have closed, if any."""

    message: str
    cycle: tuple[str, ...] = ()


@dataclass
class Editor:
    """The versions of a graph, oldest first. ``cursor`` is the index of the present one."""

    versions: list[Version] = field(default_factory=list)
    cursor: int = -1
    applied: dict[str, int] = field(default_factory=dict)
    """For each browser tab, the number of its last applied edit. A tab resends an edit until it sees its number."""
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
        """Take a discovered graph. The user's rules are imposed on it, since some may be newer than its search."""
        graph = self.knowledge.imposed_on(replace(graph, evidence=None))
        self._push(Version(graph, fingerprint, self._places(graph), self.knowledge, discovery))

    def bring_in(self, graph: CausalGraph, fingerprint: str) -> None:
        """Take an imported or blank graph as it is. Drop the rules it breaks, and keep evidence on the same data."""
        graph = replace(graph, evidence=None)
        discovery = self.current.discovery if self.current and self.current.fingerprint == fingerprint else None
        knowledge = self.knowledge.agreeing_with(graph)
        self._push(Version(graph, fingerprint, self._places(graph), knowledge, discovery, brought_in=True))

    def change(self, graph: CausalGraph) -> None:
        """Take an edited graph. Each difference becomes a rule that later discoveries keep to."""
        version = self._version
        if graph != version.graph:
            places = version.places if graph.nodes == version.graph.nodes else self._places(graph)
            knowledge = version.knowledge.after_edit(version.graph, graph)
            self._push(replace(version, graph=graph, places=places, knowledge=knowledge))

    def rewrite(self, typed: BaseGraph, columns: Sequence[str]) -> None:
        """Take the edges and marks from a table or a text, which may name columns that are not nodes yet."""
        old = self.graph
        new = matched(typed, list(dict.fromkeys([*old.nodes, *columns])), str(old.label))
        nodes = [*old.nodes, *(node for node in new.nodes if node not in old.nodes)]
        self.change(replace(new, nodes=tuple(nodes), notes=old.notes))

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
        """Keep the graph for changed data: removed columns lose their edges, and new columns have none."""
        old, nodes = self._version, data.nodes
        kept = old.graph.subgraph(set(nodes) & set(old.graph.nodes))
        graph = CausalGraph(nodes, kept.directed_edges, kept.undirected_edges, kept.changing, nodes[-1])
        places = old.places if set(nodes) <= set(old.graph.nodes) else self._places(graph)
        self._push(Version(graph, fingerprint, places, old.knowledge))

    def receive(self, browser: str, edits: Sequence[Mapping[str, Any]]) -> Refusal | None:
        """Apply a tab's numbered edits, each once and in order. A refused one changes nothing."""
        refusal = None
        for edit in edits:
            if edit["number"] <= self.applied.get(browser, 0):
                continue
            self.applied.pop(browser, None)  # so that this tab moves to the end, where the latest are kept
            self.applied = dict([*self.applied.items(), (browser, edit["number"])][-_MOST_BROWSERS:])
            try:
                self.apply(edit)
            except InputError as error:
                refusal = Refusal(str(error), error.cycle if isinstance(error, CycleError) else ())
        return refusal

    def apply(self, edit: Mapping[str, Any]) -> None:
        """Apply one edit in the form that the canvas sends."""
        graph = self.graph
        match edit:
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
                self.cursor -= 1 if self.can_undo else 0
            case {"kind": "redo"}:
                self.cursor += 1 if self.can_redo else 0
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
        """Move nodes in every version that shares the present places, so that undo and redo do not move them back."""
        before = self._version.places
        self.versions = [replace(v, places={**before, **moved}) if v.places == before else v for v in self.versions]


def load_editor(project: Project) -> Editor:
    """Read ``editor.json``. A project without a graph gives an empty editor."""
    path = project.folder / "editor.json"
    if not path.exists():
        return Editor()
    with files.reading("editor", path):
        stored = old_formats.editor(files.read_document(path, "editor"))
        versions = [
            Version(
                CausalGraph.from_dict(version["graph"]),
                version["fingerprint"],
                _places_of(version["places"]),
                Knowledge(**version["knowledge"]),
                version["discovery"],
                version["brought_in"],
            )
            for version in stored["versions"]
        ]
        return Editor(versions, stored["cursor"], stored["applied"], stored["layout"], _places_of(stored["pinned"]))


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
