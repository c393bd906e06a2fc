"""The wiring of a generator: which column is made from which, and which coordinates of θ drive it.

    GDAN      X = g(Y, E, θ)                    one module with all the features
    C-GDAN    X_i = g_i(parents, E_i, θ_i)      one module for each node, or undirected group, of a causal graph

Y is the label and E is noise. A *changing* module has its own coordinates θ_i, and a *constant* one has none.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import networkx as nx
import numpy as np

from causalda_core.data.encoding import Encoder
from causalda_core.graph.base_graph import may_change
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.evidence import DATA

MOST_DEFAULT_COORDINATES = 3


@dataclass(frozen=True)
class Module:
    """Columns that are generated together from the same parents. Columns are given by their index."""

    columns: tuple[int, ...]
    parents: tuple[int, ...]
    theta_dim: int
    """0 for a constant module."""


@dataclass(frozen=True)
class Structure:
    """The columns' kinds, and the modules that generate them."""

    sizes: tuple[int, ...]
    """For each column, its number of categories, or 0 for a number. The label is the last."""
    modules: tuple[Module, ...]
    """Causes before effects. A label without parents is in none: it is drawn from its prior."""
    perceptron: tuple[int, int] | None = None
    """For the paper's networks: the hidden units of each module, and the dimensions of its noise."""
    confounded: tuple[tuple[int, int], ...] = field(default=(), repr=False)
    """The pairs of columns with a hidden common cause. Their noise is correlated. Training does not read them, so they
    are left out of the repr, by which a checkpoint knows its structure."""

    @property
    def noise_width(self) -> int:
        """The dimensions of a row's noise: one for each column, then those of each of the paper's modules."""
        return len(self.sizes) + len(self.modules) * (self.perceptron[1] if self.perceptron else 0)

    def as_in_the_paper(self, hidden: int, noise: int, theta_dim: int | None) -> "Structure":
        """The same wiring for the paper's networks, where a changing module has one coordinate by default."""
        modules = (replace(module, theta_dim=module.theta_dim and (theta_dim or 1)) for module in self.modules)
        return Structure(self.sizes, tuple(modules), (hidden, noise), self.confounded)

    def downstream(self, columns: Iterable[int]) -> set[int]:
        """These columns, and all that descend from them."""
        reached = set(columns)
        for module in self.modules:
            if reached.intersection(module.parents):
                reached.update(module.columns)
        return reached

    def children_of_label(self) -> set[int]:
        return {column for module in self.modules if self.label in module.parents for column in module.columns}

    def moved_by_theta(self) -> set[int]:
        """The columns of the changing modules, and all that descend from them."""
        return self.downstream(column for module in self.modules if module.theta_dim for column in module.columns)

    @property
    def label(self) -> int:
        """The label's column."""
        return len(self.sizes) - 1

    @property
    def label_is_root(self) -> bool:
        """Whether the label has no causes, and so is drawn from a prior."""
        return not any(self.label in module.columns for module in self.modules)

    @property
    def label_is_adrift(self) -> bool:
        """Whether the label has causes and effects, and its module and theirs may all change.

        Unlabelled rows then fit any distribution of the label, since its effects' modules can make up for it.
        """
        own = [module for module in self.modules if self.label in module.columns]
        effects = [module for module in self.modules if self.label in module.parents]
        return bool(own and effects) and all(module.theta_dim for module in (*own, *effects))

    def noise_groups(self) -> list[list[int]]:
        """The columns whose noise is drawn together: those of a module, or of modules that hidden causes join."""
        module_of = {column: index for index, module in enumerate(self.modules) for column in module.columns}
        joined = nx.empty_graph(len(self.modules))
        joined.add_edges_from((module_of[a], module_of[b]) for a, b in self.confounded)
        groups = (
            [c for index in sorted(part) for c in self.modules[index].columns]
            for part in nx.connected_components(joined)
        )
        return [group for group in groups if len(group) > 1]

    def may_correlate(self, columns: Sequence[int]) -> np.ndarray:
        """For each pair of these columns, whether they share a module or a hidden cause."""
        module_of = {column: index for index, module in enumerate(self.modules) for column in module.columns}
        modules = np.array([module_of[column] for column in columns])
        marks = modules[:, None] == modules
        for a, b in (map(columns.index, pair) for pair in self.confounded if pair[0] in columns):
            marks[a, b] = marks[b, a] = True
        return marks

    def coordinates(self) -> list[range]:
        """For each module, its coordinates within the whole θ."""
        ranges, start = [], 0
        for module in self.modules:
            ranges.append(range(start, start + module.theta_dim))
            start += module.theta_dim
        return ranges

    def depths(self) -> list[int]:
        """For each module, the length of the longest chain of modules that leads to it."""
        depth_of = {self.label: -1} if self.label_is_root else {}
        for module in self.modules:
            depth = 1 + max((depth_of[parent] for parent in module.parents), default=-1)
            depth_of |= dict.fromkeys(module.columns, depth)
        return [depth_of[module.columns[0]] for module in self.modules]

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Structure":
        modules = (Module(tuple(m["columns"]), tuple(m["parents"]), m["theta_dim"]) for m in stored["modules"])
        perceptron, confounded = stored["perceptron"], tuple((a, b) for a, b in stored["confounded"])
        return cls(tuple(stored["sizes"]), tuple(modules), perceptron and tuple(perceptron), confounded)


def single_module(encoder: Encoder, most: int, theta_dim: int | None) -> Structure:
    """GDAN: X = g(Y, E, θ), with all the features in one module."""
    label = len(encoder.columns) - 1
    module = Module(tuple(range(label)), (label,), _theta_dim(theta_dim, most, label))
    return Structure(_sizes(encoder), (module,))


def structure_from_graph(graph: CausalGraph, encoder: Encoder, most: int, theta_dim: int | None) -> Structure:
    """C-GDAN: X_i = g_i(parents, E_i, θ_i) for each module of the graph.

    A module changes if any of its nodes does, or if the graph does not know. A label that shares a module
    is made first, and the other nodes from it. A label with a hidden cause gets a module, and so noise of its own.
    """
    index = {name: position for position, name in enumerate(encoder.names)}
    label = encoder.names[-1]
    changing = may_change(graph) | ({label} if _label_may_change(graph) else set())

    def module(nodes: Sequence[str], parents: set[str]) -> Module:
        size = _theta_dim(theta_dim, most, len(nodes)) if changing.intersection(nodes) else 0
        return Module(tuple(index[node] for node in nodes), tuple(sorted(index[p] for p in parents)), size)

    modules = []
    for nodes in graph.modules():
        parents = {parent for node in nodes for parent in graph.parents(node)} - set(nodes)
        if label in nodes:
            if parents or any(label in pair for pair in graph.bidirected_edges):
                modules.append(module([label], parents))
            parents = parents | {label}
        if features := [node for node in nodes if node != label]:
            modules.append(module(features, parents))
    confounded = tuple((index[a], index[b]) for a, b in graph.bidirected_edges)
    return Structure(_sizes(encoder), tuple(modules), confounded=confounded)


def _label_may_change(graph: CausalGraph) -> bool:
    """Whether the label has effects and a cause that only discovery gave it, while nobody knows which modules change.

    That arrow may be wrong. Through a constant module, a change in the cause's instrument would then drag the label
    along, and every effect's θ would be fitted to the wrong labels.
    """
    if graph.label is None or graph.changing is not None or graph.evidence is None or not graph.children(graph.label):
        return False
    return any(graph.evidence.origins.get((cause, graph.label)) == DATA for cause in graph.parents(graph.label))


def _sizes(encoder: Encoder) -> tuple[int, ...]:
    return tuple(column.size for column in encoder.columns)


def most_coordinates(domains: int, targets: int) -> int:
    """As many as the labelled domains can identify (Theorem 1). Several targets need one each, so as not to share."""
    return max(domains - targets - 1, targets, 1)


def _theta_dim(asked: int | None, most: int, columns: int) -> int:
    return asked or min(most, columns, MOST_DEFAULT_COORDINATES)
