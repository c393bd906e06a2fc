"""C-GDAN, the causal generative domain adaptation network (Gong, Zhang et al., 2018, section 5)."""

from dataclasses import replace
from typing import Any, Self

from causalda_core.data.dataset import Dataset
from causalda_core.discovery.for_training import graph_for_training
from causalda_core.discovery.table.columns import Columns
from causalda_core.errors import InputError, quoted
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.graph.edges import both_ways
from causalda_core.graph.knowledge import Knowledge
from causalda_core.models.domain_model import DomainModel
from causalda_core.models.recipe import Recipe
from causalda_core.models.schema import Schema
from causalda_core.models.tabular.backend import TabularBackend
from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.plan import Plan, wiring
from causalda_core.progress import Progress
from causalda_core.settings import TrainingSettings


class CGDAN(DomainModel):
    """One small generator X_i = g_i(parents, E_i, θ_i) for each module of a causal graph.

    Only changing modules have a θ_i, so less must be learned about a target. The predictor reads the
    label's Markov blanket, while `sample` generates every node.

    A graph from `discover` is revised: a module that changes only in a target gets a θ too, and a doubtful blanket
    gives way to all columns. Marks that you set, and a graph that you drew, are kept as they are.

    Args:
        graph: The causal graph. If None, `discover` finds one. Columns that it lacks are left out.
        theta_dim: The coordinates of each changing module's θ. By default 1, or up to 3 for a group of nodes.
        preset, task, steps, batch_size, learning_rate, target_weight, device, random_state: As in `GDAN`.

    Attributes:
        graph_: The graph that was trained.
        unmarked_changes_: The nodes that you marked as constant, but that differ in a target.

    Example:
        >>> import numpy as np, pandas as pd, causalda_core as cda
        >>> rng, site = np.random.default_rng(0), np.repeat(["old", "new"], 150)
        >>> ill = pd.Series(rng.choice(["no", "yes"], 300), name="ill")
        >>> X = pd.DataFrame({"fever": rng.normal(37 + 2 * (ill == "yes") + 2 * (site == "new"), 0.3)})
        >>> graph = cda.CausalGraph.from_text("ill -> fever")
        >>> model = cda.CGDAN(graph, steps=200, preset="quick", random_state=0)
        >>> model = model.fit(X, ill.mask(site == "new"), domain=site)  # the new site has no labels
        >>> model.predict(pd.DataFrame({"fever": [39.0, 39.0]}), domain=["old", "new"]).tolist()
        ['yes', 'no']
    """

    kind = "cgdan"
    graph_: CausalGraph
    unmarked_changes_: tuple[str, ...]

    def __init__(
        self,
        graph: CausalGraph | None = None,
        theta_dim: int | None = TrainingSettings.theta_dim,
        *,
        preset: str | Recipe = "default",
        task: str = "auto",
        steps: int | None = TrainingSettings.steps,
        batch_size: int = TrainingSettings.batch_size,
        learning_rate: float = TrainingSettings.learning_rate,
        target_weight: float = TrainingSettings.target_weight,
        device: str = TrainingSettings.device,
        random_state: Any = None,
    ) -> None:
        self.graph = graph
        self.theta_dim = theta_dim
        self.preset = preset
        self.task = task
        self.steps = steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.target_weight = target_weight
        self.device = device
        self.random_state = random_state

    def update(
        self, graph: CausalGraph, X: Any, y: Any, domain: Any = None, *, progress: Progress | None = None
    ) -> Self:
        """Follow an edited graph, and train again only the modules that the edit touches.

        Those are the modules with other nodes, other parents or another mark. The rest keep their weights and their θ.

        Args:
            graph: The edited graph.
            X, y, domain: The rows that the model was fitted on. With other rows, every module is trained again.
            progress: As for `fit`.

        Returns:
            A new model, whose first note says which modules were trained. This one is left unchanged.
        """
        self.require_fitted()
        assert isinstance(self._backend, TabularBackend)
        new = type(self)(**self.get_params(deep=False) | {"graph": graph})
        new._fit(
            X, y, domain, self.domains_ if self.ordered_ else False, self.target_prior_, progress, earlier=self._backend
        )
        return new.with_preparation(self.preparation_)

    def _plan(self, data: Dataset, schema: Schema, context: FitContext) -> Plan:
        if self.graph is None:
            columns, seed = (
                Columns.of(data if data.has_label else data.without_label(), schema.domain_column),
                context.rng.initial_seed(),
            )
            known = Knowledge(label_has_causes=False if context.recipe.perceptrons else None)  # as the paper assumes
            graph = graph_for_training(columns, seed, context.reporter.discovery(), known)
            notes = list(graph.notes)
        else:
            graph, notes = _matched(self.graph, data), []
        if graph.nodes == (graph.label,):  # as after a local search that found nothing
            graph = replace(graph, nodes=(*data.features, *graph.nodes))
            notes.append("The graph has only the label, so each feature is generated on its own.")
        notes += _oddities(graph, data)
        data = data.select([name for name in data.features if name in graph.nodes])
        blanket = list(graph.markov_blanket()) if data.has_label else []
        return Plan(data, wiring(graph, data, context), blanket, graph, tuple(notes), self.graph is None)


def _matched(graph: CausalGraph, data: Dataset) -> CausalGraph:
    """The graph, checked against the data, with its label named as the data's is."""
    if not isinstance(graph, CausalGraph):
        raise InputError("graph must be a CausalGraph or None. Read a graph file with CausalGraph.load.")
    label = str(data.label)
    if not data.has_label:  # the graph's label is then one more column
        graph = replace(graph, label=None)
    elif graph.label is None and label in graph.nodes:
        graph = replace(graph, label=label)
    if data.has_label and (graph.label is None or graph.label in data.features):
        raise InputError(
            f"The graph was made for {'no label' if graph.label is None else 'the label ' + quoted([graph.label])}, "
            f"but the label here is '{label}'. Discover the graph again with this label."
        )
    if unknown := [node for node in graph.nodes if node != graph.label and node not in data.features]:
        raise InputError(
            f"The graph has the node {quoted(unknown)}, but the features are {quoted(data.features)}. "
            "Add the missing columns, or discover the graph again."
        )
    if graph.label is None:
        return graph
    renamed = graph.rename_node(graph.label, label)
    return replace(renamed, evidence=graph.evidence and graph.evidence.with_node_renamed(graph.label, label))


def _oddities(graph: CausalGraph, data: Dataset) -> list[str]:
    notes = []
    if absent := [name for name in data.features if name not in graph.nodes]:
        notes.append(f"Left out, not being in the graph: {quoted(absent)}.")
    if graph.changing is None:
        notes.append("The graph does not know which modules change, so each has its own θ.")
    elif not set(graph.changing) - {graph.label}:
        notes.append("No feature's module is marked as changing, so every domain is generated alike.")
    blanket = graph.markov_blanket() if graph.label else ()
    if graph.label and not blanket:
        notes.append("The label has no edges, so every row gets the same prediction. Link it to a column.")
    label = str(graph.label)
    if parents := graph.parents(label) if graph.label else ():
        notes.append(f"The label has causes, {quoted(parents)}, so it is generated from them like any other node.")
    near = {
        *parents,
        *(node for edge in graph.bidirected_edges if label in edge for node in edge),
        *(effect for cause, effect in graph.directed_edges if cause == label),
        *(node for edge in graph.undirected_edges if label in edge for node in edge),
    }
    if spouses := [node for node in blanket if node not in near]:
        notes.append(f"Predictions also read {quoted(spouses)}, which share an effect with the label.")
    for a, b in both_ways(graph.bidirected_edges):
        if b in graph.descendants(a):
            notes.append(
                f"'{a}' causes '{b}' and shares a hidden cause with it. The rows cannot tell the two apart, so holding "
                f"'{a}' shows their joint effect."
            )
    for module in (module for module in graph.modules() if len(module) > 1):
        others = [node for node in module if node != label]
        if label in module:
            notes.append(
                f"The label shares a module with {quoted(others)}. It is generated first, as if it were their cause."
            )
        if len(others) > 1:
            linked = {node for edge in graph.undirected_edges for node in edge}
            caught = [node for node in others if node not in linked]
            notes.append(
                f"Generated as one module, because of undirected edges: {quoted([' + '.join(others)])}."
                + (f" Arrows lead out of it and back in through {quoted(caught)}." if caught else "")
            )
    return notes
