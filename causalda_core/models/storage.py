"""The model file: safetensors, with all that is not a tensor as JSON in its header. Nothing in it runs."""

import datetime
import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from typing import Any

import pandas as pd
import safetensors.torch
import torch

from causalda_core import files
from causalda_core.data.encoding import Encoder, plain
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.models.description import Description
from causalda_core.models.fitted import Fitted
from causalda_core.models.generator import Generator
from causalda_core.models.images.fitted import FittedImages
from causalda_core.models.predictor import Predictor
from causalda_core.models.prior import LabelPrior
from causalda_core.models.structure import Structure


def write(
    path: files.PathLike, kind: str, parameters: Mapping[str, Any], about: Description, fitted: Fitted | FittedImages
) -> None:
    tensors = dict(fitted.state_dict())
    layout: dict[str, Any]
    if isinstance(fitted, FittedImages):
        layout = {"images": fitted.layout}
    else:
        layout = {"structure": asdict(fitted.generator.structure), "inputs": fitted.inputs}
        for domain, predictor in enumerate(fitted.predictors):
            tensors |= {f"predictor.{domain}.{name}": tensor for name, tensor in predictor.tensors.items()}
    tensors = {name: tensor.contiguous().clone() for name, tensor in tensors.items()}
    # A generator object cannot be stored, and has no bearing on a fitted model.
    seed = plain(parameters["random_state"])
    header = {
        "kind": kind,
        "parameters": _packed({**parameters, "random_state": seed if isinstance(seed, int) else None}),
        "description": _packed({field.name: getattr(about, field.name) for field in fields(about)}),
        **layout,
    }
    text = json.dumps(files.stamped("model", header))
    files.write_bytes(path, safetensors.torch.save(tensors, {"causalda": text, "sha256": _checksum(text, tensors)}))


def read(path: files.PathLike) -> tuple[str, dict[str, Any], Description, Fitted | FittedImages]:
    """The model's kind, its constructor's arguments, and what it learned.

    Version 1 lacks only the preset and the image shape, whose defaults describe it.
    """
    content = files.read_bytes(path)
    with files.reading("model", path):
        metadata = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])["__metadata__"]
        header = files.checked("model", json.loads(metadata["causalda"]), path)
        tensors = safetensors.torch.load(content)
        if _checksum(metadata["causalda"], tensors) != metadata["sha256"]:
            raise ValueError("the checksum differs")
        about = Description(**_unpacked(header["description"]))
        fitted = _of_images(header, tensors) if "images" in header else _of_tables(header, tensors, len(about.domains))
        return header["kind"], _unpacked(header["parameters"]), about, fitted


def _of_images(header: Mapping[str, Any], tensors: Mapping[str, torch.Tensor]) -> FittedImages:
    layout: dict[str, Any] = {**header["images"], "shape": tuple(header["images"]["shape"])}
    fitted = FittedImages(**layout, rng=torch.Generator())
    fitted.load_state_dict(tensors)
    return fitted


def _of_tables(header: Mapping[str, Any], tensors: Mapping[str, torch.Tensor], domains: int) -> Fitted:
    generator = Generator(Structure.from_dict(header["structure"]), domains, torch.Generator())
    fitted = Fitted(generator, LabelPrior(**_under("prior.", tensors)), header["inputs"])
    fitted.load_state_dict({name: tensors[name] for name in fitted.state_dict()})
    fitted.predictors = [Predictor(_under(f"predictor.{index}.", tensors)) for index in range(domains)]
    return fitted


def _under(prefix: str, tensors: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def _checksum(header: str, tensors: Mapping[str, torch.Tensor]) -> str:
    digest = hashlib.sha256(header.encode())
    for name in sorted(tensors):
        digest.update(f"{name}{tuple(tensors[name].shape)}{tensors[name].dtype}".encode())
        digest.update(tensors[name].numpy().tobytes())
    return digest.hexdigest()


def _packed(named: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _pack(value) for name, value in named.items()}


def _unpacked(named: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _unpack(value) for name, value in named.items()}


def _pack(value: Any) -> Any:
    """A value as JSON. What JSON lacks becomes ``{type: content}``, and any other object its text."""
    match value:
        case None:
            return None
        case list():
            return [_pack(item) for item in value]
        case tuple():
            return {"tuple": [_pack(item) for item in value]}
        case CausalGraph():
            return {"graph": replace(value, evidence=None).to_dict()}  # evidence grows with the square of the nodes
        case Encoder():
            return {"encoder": value.to_list()}
        case datetime.datetime():
            return {"time": value.isoformat()}
        case datetime.date():
            return {"date": value.isoformat()}
    return plain(value)


def _unpack(value: Any) -> Any:
    match value:
        case list():
            return [_unpack(item) for item in value]
        case {"tuple": items}:
            return tuple(_unpack(items))
        case {"graph": document}:
            return CausalGraph.from_dict(document)
        case {"encoder": columns}:
            return Encoder.from_list(columns)
        case {"time": text}:
            return pd.Timestamp(text)
        case {"date": text}:
            return datetime.date.fromisoformat(text)
    return value
