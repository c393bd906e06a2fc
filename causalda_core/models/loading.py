"""The models by name, and `load`."""

from dataclasses import asdict
from typing import Any

from causalda_core import files
from causalda_core.data.transforms.preparation import Preparation
from causalda_core.errors import InputError
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.models import model_file, tensor_files
from causalda_core.models.cae.estimator import CAE
from causalda_core.models.cae.model import CAEModel
from causalda_core.models.cgdan import CGDAN
from causalda_core.models.domain_model import DomainModel
from causalda_core.models.gdan import GDAN
from causalda_core.settings import require_choice

Model = DomainModel | CAE
MODELS: dict[str, Any] = {CGDAN.kind: CGDAN, GDAN.kind: GDAN, CAE.kind: CAE}


def new_model(kind: str, graph: CausalGraph | None, **settings: Any) -> Any:
    """An unfitted model by its name in the app and the command."""
    require_choice("The model", kind, tuple(MODELS))
    if graph is not None and kind != CGDAN.kind:
        raise InputError("Only C-GDAN uses a graph. Leave the graph out, or choose cgdan.")
    return MODELS[kind](**settings) if graph is None else CGDAN(graph, **settings)


def load(path: files.PathLike) -> Any:
    """Read a GDAN, CGDAN or CAE that `save` wrote. Loading runs no code from the file."""
    return from_bytes(path, files.read_bytes(path))


def from_bytes(name: object, content: bytes) -> Any:
    """Read a model from a file's content. ``name`` is for messages."""
    header, tensors = tensor_files.parse(name, content, "model")
    with files.reading("model", name):
        if header["kind"] == CAE.kind:
            model = CAE(**header["parameters"])._adopt(CAEModel.unpack(header, tensors))
        else:
            parameters, schema, fitted = model_file.unpack(header, tensors)
            model = MODELS[header["kind"]](**parameters)
            model._adopt(schema, fitted)
        return model.with_preparation(Preparation.of(**header.get("preparation", {"gaps": (), "steps": ()})))


def with_preparation(path: files.PathLike, preparation: Preparation) -> bytes:
    """A saved model's file, which also tells how to prepare new rows."""
    header, tensors = tensor_files.read(path, "model")
    return tensor_files.to_bytes("model", header | {"preparation": asdict(preparation)}, tensors)
