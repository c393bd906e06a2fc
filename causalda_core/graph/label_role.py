"""The one question on the label: does it cause the other columns, do they cause it, or some of each?"""

from dataclasses import replace

from causalda_core.graph.base_graph import BaseGraph
from causalda_core.graph.knowledge import Knowledge

UNKNOWN, CAUSE, EFFECT, BOTH = "unknown", "cause", "effect", "both"
_HAS_CAUSES_AND_EFFECTS = {UNKNOWN: (None, None), CAUSE: (False, True), EFFECT: (True, False), BOTH: (True, True)}


def with_role(knowledge: Knowledge, role: str) -> Knowledge:
    has_causes, has_effects = _HAS_CAUSES_AND_EFFECTS[role]
    return replace(knowledge, label_has_causes=has_causes, label_has_effects=has_effects)


def role_in(knowledge: Knowledge) -> str:
    if knowledge.label_has_causes is False:
        return CAUSE
    if knowledge.label_has_effects is False:
        return EFFECT
    return BOTH if knowledge.label_has_causes and knowledge.label_has_effects else UNKNOWN


def true_role(graph: BaseGraph) -> str:
    """The answer that a simulation's own graph gives."""
    label = str(graph.label)
    return CAUSE if not graph.parents(label) else BOTH if graph.children(label) else EFFECT
