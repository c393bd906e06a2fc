"""The *plan* of a fit on a table: GDAN's or C-GDAN's choice of what to generate and what to predict from."""

from dataclasses import dataclass

from causalda_core.data.dataset import Dataset
from causalda_core.errors import InputError
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.generator.structure import Structure, structure_from_graph

_PAPER_HIDDEN, _PAPER_NOISE = 64, 1


@dataclass(frozen=True)
class Plan:
    """What to fit.

    Attributes:
        data: The rows, with only the columns to generate.
        structure: The generator's wiring.
        inputs: The columns that the predictors may read.
        graph: The causal graph that the wiring follows, if any.
        notes: Sentences on that choice.
        joins_all_noise: Whether sampling may keep dependence that the graph lacks, as if it had hidden causes.
    """

    data: Dataset
    structure: Structure
    inputs: list[str]
    graph: CausalGraph | None = None
    notes: tuple[str, ...] = ()
    joins_all_noise: bool = False

    @property
    def is_marked_by_user(self) -> bool:
        """Whether some modules are marked as changing, though no discovery compared the domains."""
        graph = self.graph
        return graph is not None and bool(graph.changing) and (graph.evidence is None or graph.evidence.domain is None)


def wiring(graph: CausalGraph, data: Dataset, context: FitContext) -> Structure:
    """C-GDAN's structure for this graph."""
    theta_dim = context.settings.theta_dim
    if graph.bidirected_edges and context.recipe.perceptrons:
        raise InputError(
            "The paper's networks cannot have a hidden cause. Use the default preset, or delete the ↔ edges."
        )
    structure = structure_from_graph(graph, data.encoder, context.most_coordinates, theta_dim)
    return (
        structure.as_in_the_paper(_PAPER_HIDDEN, _PAPER_NOISE, theta_dim) if context.recipe.perceptrons else structure
    )
