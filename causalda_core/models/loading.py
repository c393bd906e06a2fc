"""The models by name, and `load`."""

from typing import Any

from causalda_core import files
from causalda_core.errors import InputError
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.models import storage
from causalda_core.models.cgdan import CGDAN
from causalda_core.models.estimator import DomainModel
from causalda_core.models.gdan import GDAN
from causalda_core.settings import require_choice

MODELS: dict[str, type[DomainModel]] = {model.kind: model for model in (CGDAN, GDAN)}


def new_model(kind: str, graph: CausalGraph | None, **settings: Any) -> DomainModel:
    """An unfitted model by its name in the app and the command."""
    require_choice("The model", kind, tuple(MODELS))
    if graph is not None and kind != CGDAN.kind:
        raise InputError("Only C-GDAN uses a graph. Leave the graph out, or choose cgdan.")
    return MODELS[kind](**settings) if graph is None else CGDAN(graph, **settings)


def load(path: files.PathLike) -> DomainModel:
    """Read a model that `save` wrote. Loading runs no code from the file."""
    kind, parameters, about, fitted = storage.read(path)
    with files.reading("model", path):
        model = MODELS[kind](**parameters)
        model._adopt(about, fitted)
    return model
