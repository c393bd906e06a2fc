"""A project's graph as the user edits it, with undo and redo, the rules that edits imply, and the nodes' places."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from causalda_core import files
from causalda_core.data.roles import Split
from causalda_core.errors import InputError
from causalda_core.graph import label_role
from causalda_core.graph.base_graph import BaseGraph, CycleError, may_change
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.drawing.layout import LAYOUTS, Position, default_layout, positions
from causalda_core.graph.edges import Edge, notes_without, unordered
from causalda_core.graph.evidence import ASSUMPTION, Evidence
from causalda_core.graph.knowledge import Knowledge
from causalda_core.graph.matching import matched
from causalda_core.graph.origins import origins_of
from causalda_core.graph.questions import Chain, answered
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
    untested: tuple[str, ...] = ()
    """The nodes that the graph counts as changing only because neither a test nor the user has said otherwise."""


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
    label_roles: Mapping[str, str] = field(default_factory=dict)
    """The manifest's answers, for a label that has no graph yet."""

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

    @property
    def untested(self) -> set[str]:
        """The nodes of which nobody knows whether they change."""
        return may_change(self.graph) if self.graph.changing is None else set(self._version.untested)

    def knowledge_for(self, label: str | None) -> Knowledge:
        """The rules for a graph with this label. What was said of another label's role does not hold for it."""
        if self.current and self.graph.label == label:
            return self.knowledge
        return label_role.with_role(self.knowledge, self.label_roles.get(str(label), label_role.UNKNOWN))

    def start(
        self, graph: CausalGraph, fingerprint: str, discovery: str | None = None, columns: Sequence[str] = ()
    ) -> None:
        """Take a discovered graph. The user's rules are imposed on it, since some may be newer than its search.

        Of the ``columns`` that the search left out, those with an edge of the user's come back.
        """
        knowledge = self.knowledge_for(graph.label)
        drawn = knowledge.among([*graph.nodes, *columns])
        back = {node for edge in (*drawn.required, *drawn.undirected, *drawn.bidirected) for node in edge} - set(
            graph.nodes
        )
        compared = graph.changing is not None and (graph.evidence is None or graph.evidence.domain is not None)
        nodes = [node for node in columns if node in back or node in graph.nodes] if back else graph.nodes
        graph = knowledge.imposed_on(replace(graph, nodes=tuple(nodes), evidence=None))
        graph, untested = _with_untested(graph, knowledge, back if compared else set(nodes) - {graph.label})
        self._push(Version(graph, fingerprint, self._places(graph), knowledge, discovery, untested=untested))

    def bring_in(self, graph: CausalGraph, fingerprint: str) -> None:
        """Take an imported or blank graph as it is, and keep the evidence on the same data.

        The rules that it breaks are dropped. Its edges and changing modules become rules, as if they had been drawn.
        """
        graph, blank = replace(graph, evidence=None), CausalGraph(graph.nodes, changing=(), label=graph.label)
        discovery = self.current.discovery if self.current and self.current.fingerprint == fingerprint else None
        knowledge = self.knowledge_for(graph.label).agreeing_with(graph).after_edit(blank, graph)
        self._push(Version(graph, fingerprint, self._places(graph), knowledge, discovery, brought_in=True))

    def change(self, graph: CausalGraph, untested: Collection[str] | None = None) -> None:
        """Take an edited graph. Each difference becomes a rule that later discoveries keep to."""
        old, untested = self.graph, self.untested if untested is None else untested
        knowledge = self.knowledge.after_edit(old, graph)
        ruled = label_role.with_role(knowledge, label_role.UNKNOWN).imposed_on(graph)
        for a, b in set(graph.undirected_edges) - set(old.undirected_edges) - set(ruled.undirected_edges):
            raise InputError(
                f"Your rules let the edge {a} – {b} point only one way. Change them under Knowledge first."
            )
        self._push_edit(ruled, knowledge, untested)

    def rewrite(self, typed: BaseGraph, columns: Sequence[str]) -> None:
        """Take the edges and marks from a table or a text, which may name columns that are not nodes yet."""
        old = self.graph
        new = matched(typed, list(dict.fromkeys([*old.nodes, *columns])), old.label)
        nodes = [*old.nodes, *(node for node in new.nodes if node not in old.nodes)]
        self.change(replace(new, nodes=tuple(nodes), notes=old.notes), None if new.changing == old.changing else ())

    def add_nodes(self, columns: Sequence[str]) -> None:
        untested = self.untested | (set(columns) - set(self.graph.nodes))
        self.change(replace(self.graph, nodes=tuple(dict.fromkeys([*columns, *self.graph.nodes]))), untested)

    def know(self, knowledge: Knowledge, chains: Collection[Chain] = ()) -> None:
        """Replace the rules, and bring the graph into line with them and with what follows along the ``chains``."""
        self._impose(self.graph, knowledge, chains)

    def set_label_role(self, role: str, evidence: Evidence | None) -> None:
        """Say whether the label causes the other columns. Arrows that rested on the earlier answer are opened again."""
        graph = self.graph
        for arrow, origin in origins_of(graph, self.knowledge, evidence).items():
            if origin == ASSUMPTION and graph.label in arrow:
                graph = graph.add_edge(*arrow, directed=False)
        self._impose(graph, label_role.with_role(self.knowledge, role), evidence.chains if evidence else ())

    def answer(self, arrow: Edge, chains: Collection[Chain]) -> None:
        """Give an undirected edge its direction, and draw the arrows that follow. Only the answer becomes a rule."""
        knowledge = self.knowledge.after_edit(self.graph, self.graph.add_edge(*arrow))
        self._push_edit(answered(self.graph, [arrow], knowledge, chains), knowledge, self.untested)

    def mark(self, nodes: Collection[str], changing: bool = True) -> None:
        """Mark these modules, and say nothing of the others."""
        start = replace(self.graph, changing=tuple(may_change(self.graph)))
        graph = reduce(lambda marked, node: marked.mark_changing(node, changing), nodes, start)
        known = self.knowledge.after_edit(start, graph)
        if changing:
            known = replace(known, changing=(*known.changing, *nodes), constant=tuple(set(known.constant) - set(nodes)))
        self._push_edit(graph, known, self.untested)

    def carry_over(self, data: Split, fingerprint: str) -> None:
        """Keep the graph for changed data: removed columns lose their edges, and new columns have none."""
        old, nodes, knowledge = self._version, data.nodes, self.knowledge_for(data.label)
        kept = old.graph.subgraph(set(nodes) & set(old.graph.nodes))
        graph = replace(kept, nodes=tuple(nodes), label=data.label, notes=())
        graph, untested = _with_untested(graph, knowledge, self.untested | (set(data.X) - set(kept.nodes)))
        places = old.places if set(nodes) <= set(old.graph.nodes) else self._places(graph)
        self._push(Version(graph, fingerprint, places, knowledge, untested=untested))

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
                self.mark([node], changing)
            case {"kind": "confound", "from": a, "to": b, "hidden": hidden}:
                self.change(graph.mark_hidden_cause(a, b, hidden))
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

    def _impose(self, graph: CausalGraph, knowledge: Knowledge, chains: Collection[Chain]) -> None:
        ruled = knowledge.imposed_on(graph)
        new_arrows = sorted(set(ruled.directed_edges) - set(graph.directed_edges))
        self._push_edit(answered(ruled, new_arrows, knowledge, chains), knowledge, self.untested)

    def _push_edit(self, graph: CausalGraph, knowledge: Knowledge, untested: Collection[str]) -> None:
        """Add a version that follows from the present one. The notes on what it decides anew are dropped."""
        version, old = self._version, self.graph
        edges = [{*g.directed_edges, *((*edge, "--") for edge in g.undirected_edges)} for g in (old, graph)]
        pairs = {unordered(*edge[:2]) for edge in edges[0] ^ edges[1]} | _lifted(version.knowledge, knowledge)
        marks = (may_change(old) ^ may_change(graph)) | (_marked(version.knowledge) - _marked(knowledge))
        graph, untested = _with_untested(graph, knowledge, untested)
        graph = replace(graph, notes=notes_without(graph.notes, pairs, marks))
        places = version.places if graph.nodes == old.nodes else self._places(graph)
        new = replace(version, graph=graph, places=places, knowledge=knowledge, untested=untested)
        if new != version:
            self._push(new)

    def _places(self, graph: CausalGraph) -> dict[str, Position]:
        return positions(graph, self.layout, self.pinned)

    def _push(self, version: Version) -> None:
        self.versions = [*self.versions[: self.cursor + 1], version][-_MOST_UNDOS - 1 :]
        self.cursor = len(self.versions) - 1

    def _move(self, moved: Mapping[str, Position]) -> None:
        """Move nodes in every version that shares the present places, so that undo and redo do not move them back."""
        before = self._version.places
        self.versions = [replace(v, places={**before, **moved}) if v.places == before else v for v in self.versions]


def _marked(knowledge: Knowledge) -> set[str]:
    return {*knowledge.changing, *knowledge.constant}


def _lifted(old: Knowledge, new: Knowledge) -> set[Edge]:
    """The pairs that a rule required or forbade, and no longer does."""
    before, after = ({unordered(*e) for e in (*k.required, *k.undirected, *k.forbidden_links)} for k in (old, new))
    return before - after


def _with_untested(
    graph: CausalGraph, knowledge: Knowledge, untested: Collection[str]
) -> tuple[CausalGraph, tuple[str, ...]]:
    """The graph in which the nodes that are still untested may change, and those nodes."""
    if graph.changing is None:
        return graph, ()
    left = tuple(node for node in graph.nodes if node in untested and node not in _marked(knowledge))
    return replace(graph, changing=(*graph.changing, *left)), left


def load_editor(project: Project) -> Editor:
    """Read ``editor.json``. A project without a graph gives an empty editor."""
    path = project.folder / "editor.json"
    roles = project.manifest().label_roles
    if not path.exists():
        return Editor(label_roles=roles)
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
                tuple(version["untested"]),
            )
            for version in stored["versions"]
        ]
        return Editor(
            versions, stored["cursor"], stored["applied"], stored["layout"], _places_of(stored["pinned"]), roles
        )


def _places_of(stored: Mapping[str, Sequence[float]]) -> dict[str, Position]:
    return {node: (x, y) for node, (x, y) in stored.items()}


@contextmanager
def editing(project: Project) -> Iterator[Editor]:
    """Load the editor, and store it again after the block."""
    with project.locked():
        editor = load_editor(project)
        yield editor
        versions = [vars(v) | {"graph": v.graph.to_dict(), "knowledge": v.knowledge.to_dict()} for v in editor.versions]
        stored = {name: value for name, value in vars(editor).items() if name != "label_roles"}
        files.write_document(project.folder / "editor.json", "editor", stored | {"versions": versions})


def answer_on_label(project: Project, role: str, evidence: Evidence | None) -> None:
    """Store whether the label causes the other columns. ``evidence`` is that behind the present graph."""
    label = str(project.data().label)
    project.update(label_roles=project.manifest().label_roles | {label: role})
    with editing(project) as editor:
        if editor.current and editor.graph.label == label:
            editor.set_label_role(role, evidence)
