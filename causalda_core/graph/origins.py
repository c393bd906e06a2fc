"""Where each arrow of an edited graph comes from: the data, the user or an assumption."""

from causalda_core.graph.base_graph import BaseGraph
from causalda_core.graph.edges import Edge
from causalda_core.graph.evidence import ASSUMPTION, DATA, USER, Evidence
from causalda_core.graph.knowledge import Knowledge


def origins_of(graph: BaseGraph, knowledge: Knowledge, evidence: Evidence | None) -> dict[Edge, str]:
    """``evidence`` is that of the discovery that the graph was edited from. What follows from an edit is the user's."""
    found = evidence.origins if evidence else {}

    def origin(cause: str, effect: str) -> str:
        if found.get((cause, effect)) == DATA:
            return DATA
        if knowledge.forbids(effect, cause):
            return USER
        return found.get((cause, effect), USER) if knowledge.allows(effect, cause, graph.label) else ASSUMPTION

    return {arrow: origin(*arrow) for arrow in graph.directed_edges}
