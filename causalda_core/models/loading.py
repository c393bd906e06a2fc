"""Making a model by its name, and reading one from a file."""

from typing import Any

from causalda_core import files
from causalda_core.data.transforms.preparation import Preparation
from causalda_core.errors import InputError
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.models.cae.estimator import CAE
from causalda_core.models.catalogue import model_kind
from causalda_core.models.cgdan import CGDAN
from causalda_core.models.gdan import GDAN
from causalda_core.models.persistence import json_values, migrations, tensor_files

_CLASSES: dict[str, Any] = {model.kind: model for model in (CGDAN, GDAN, CAE)}


def new_model(kind: str, graph: CausalGraph | None, **settings: Any) -> Any:
    """An unfitted model, by its name in the `catalogue`. ``settings`` go to its constructor."""
    if model_kind(kind).uses_graph:
        return _CLASSES[kind](graph, **settings)
    if graph is not None:
        raise InputError("Only C-GDAN uses a graph. Leave the graph out, or choose cgdan.")
    return _CLASSES[kind](**settings)


def load(path: files.PathLike) -> Any:
    """Read a model that `save` wrote, in this release or an earlier one. Loading runs no code from the file.

    Args:
        path: The model file, such as "model.cda".

    Returns:
        The fitted `GDAN`, `CGDAN` or `CAE`.

    Example:
        >>> import causalda_core as cda
        >>> X, y = [[0.1], [0.3], [0.2], [2.1], [1.8], [2.4]], ["low"] * 3 + ["high"] * 3
        >>> cda.CAE(random_state=0).fit(X, y).save("model.cda")
        >>> cda.load("model.cda").predict([[2.0]]).tolist()
        ['high']
    """
    return from_bytes(path, files.read_bytes(path))


def from_bytes(name: object, content: bytes) -> Any:
    """Read a model from a file's content. ``name`` is for messages."""
    header, tensors = tensor_files.parse(name, content, "model")
    with files.reading("model", name):
        header = migrations.up_to_date(header, tensors)
        model = _CLASSES[header["kind"]](**json_values.unpacked(header["parameters"]))
        return model.restore(header, tensors).with_preparation(Preparation.from_dict(header["preparation"]))
