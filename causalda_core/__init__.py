"""Causal domain adaptation: find what changed between domains, and predict in a new one.

The names below are the whole public interface. Each loads on first use, so that importing the
package does not wait for torch or causal-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from causalda_core.discovery.graph_check import check_graph
    from causalda_core.discovery.module_changes import module_changes
    from causalda_core.discovery.search import discover
    from causalda_core.errors import InputError
    from causalda_core.evaluation.comparison.compare import compare
    from causalda_core.evaluation.score_estimate import estimate_score
    from causalda_core.evaluation.score_targets import score_targets
    from causalda_core.evaluation.trust.checks import check_trust
    from causalda_core.graph.causal_graph import CausalGraph
    from causalda_core.graph.knowledge import Knowledge
    from causalda_core.inspection.attribution import what_changed
    from causalda_core.inspection.domain_map import map_domains
    from causalda_core.inspection.stress_test import stress_test
    from causalda_core.io.images.reading import read_images
    from causalda_core.io.tables.reading import read_table
    from causalda_core.models.cae.estimator import CAE
    from causalda_core.models.cgdan import CGDAN
    from causalda_core.models.gdan import GDAN
    from causalda_core.models.loading import load
    from causalda_core.progress import Stopped
    from causalda_core.workflows.live.page import live_page

__all__ = [
    "CAE",
    "CGDAN",
    "GDAN",
    "CausalGraph",
    "InputError",
    "Knowledge",
    "Stopped",
    "check_graph",
    "check_trust",
    "compare",
    "discover",
    "estimate_score",
    "live_page",
    "load",
    "map_domains",
    "module_changes",
    "read_images",
    "read_table",
    "score_targets",
    "stress_test",
    "what_changed",
]

_HOMES = {
    "CAE": "models.cae.estimator",
    "CGDAN": "models.cgdan",
    "GDAN": "models.gdan",
    "CausalGraph": "graph.causal_graph",
    "InputError": "errors",
    "Knowledge": "graph.knowledge",
    "Stopped": "progress",
    "check_graph": "discovery.graph_check",
    "check_trust": "evaluation.trust.checks",
    "compare": "evaluation.comparison.compare",
    "discover": "discovery.search",
    "estimate_score": "evaluation.score_estimate",
    "live_page": "workflows.live.page",
    "load": "models.loading",
    "map_domains": "inspection.domain_map",
    "module_changes": "discovery.module_changes",
    "read_images": "io.images.reading",
    "read_table": "io.tables.reading",
    "score_targets": "evaluation.score_targets",
    "stress_test": "inspection.stress_test",
    "what_changed": "inspection.attribution",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
