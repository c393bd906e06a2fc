"""The model file: safetensors, with all that is not a tensor as JSON in its header. Nothing in it runs."""

import datetime
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from causalda_core import files
from causalda_core.data.encoding import Encoder
from causalda_core.data.seen_ranges import SeenRanges
from causalda_core.data.transforms.preparation import Preparation
from causalda_core.data.value_ranges import Range
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.models import tensor_files
from causalda_core.models.images.model import ImageModel
from causalda_core.models.schema import Schema
from causalda_core.models.tabular.fit import level_gaps
from causalda_core.models.tabular.generator.network import Generator
from causalda_core.models.tabular.generator.structure import Structure
from causalda_core.models.tabular.model import DomainPredictor, TabularModel
from causalda_core.models.tabular.prediction.ensemble import Ensemble
from causalda_core.models.tabular.prediction.synthetic_predictor import Predictor
from causalda_core.models.tabular.shift.prior import LabelPrior
from causalda_core.names import plain


def write(
    path: files.PathLike,
    kind: str,
    parameters: Mapping[str, Any],
    schema: Schema,
    fitted: TabularModel | ImageModel,
    preparation: Preparation,
) -> None:
    tensors = dict(fitted.state_dict())
    layout: dict[str, Any]
    if isinstance(fitted, ImageModel):
        layout = {"images": fitted.layout}
    else:
        layout = {"structure": asdict(fitted.generator.structure), "inputs": fitted.inputs}
        layout |= {
            "rehearsed": fitted.rehearsed,
            "weights": [(panel.reliance, panel.own_share) for panel in fitted.panels],
        }
        parts: dict[str, Predictor | Ensemble | None] = {"source_only": fitted.source_only}
        for domain, panel in enumerate(fitted.panels):
            parts |= {
                f"predictor.{domain}": panel.generated,
                f"carried.{domain}": panel.carried,
                f"own.{domain}": panel.own,
            }
        tensors |= {f"{key}.{name}": t for key, part in parts.items() if part for name, t in part.tensors.items()}
    header = {
        "kind": kind,
        "parameters": packed_parameters(parameters),
        "description": _packed({field.name: getattr(schema, field.name) for field in fields(schema)}),
        "preparation": asdict(preparation),
        **layout,
    }
    tensor_files.write(path, "model", header, tensors)


def unpack(
    header: Mapping[str, Any], tensors: Mapping[str, torch.Tensor]
) -> tuple[dict[str, Any], Schema, TabularModel | ImageModel]:
    """The constructor's arguments, and what the model learned.

    Earlier versions only lack parts, whose defaults describe them: version 1 the preset and the image shape, and
    version 2 the committees, the noise's shapes, the columns' ranges and the domains' sizes. Before version 5 the
    ranges that training saw are not recorded, and are guessed generously.
    """
    schema = Schema(**_unpacked(header["description"]))
    if "seen" not in header["description"]:
        numeric = [column for column in schema.encoder.columns[:-1] if not column.size]
        centre, scale = np.array([(column.centre, column.scale) for column in numeric]).reshape(-1, 2).T
        schema.seen = SeenRanges.around([column.name for column in numeric], centre, scale, len(schema.domains))
    fitted = _of_images(header, tensors) if "images" in header else _of_tables(header, tensors, schema)
    return _unpacked(header["parameters"]), schema, fitted


def packed_parameters(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """A generator object cannot be stored, and has no bearing on a fitted model."""
    seed = plain(parameters["random_state"])
    return _packed({**parameters, "random_state": seed if isinstance(seed, int) else None})


def _of_images(header: Mapping[str, Any], tensors: Mapping[str, torch.Tensor]) -> ImageModel:
    layout: dict[str, Any] = {**header["images"], "shape": tuple(header["images"]["shape"])}
    fitted = ImageModel(**layout, rng=torch.Generator())
    fitted.load_state_dict(tensors)
    return fitted


def _of_tables(header: Mapping[str, Any], tensors: Mapping[str, torch.Tensor], schema: Schema) -> TabularModel:
    def committee(prefix: str) -> Ensemble | None:
        return Ensemble(found) if (found := _under(prefix, tensors)) else None

    generator = Generator(Structure.from_dict(header["structure"]), len(schema.domains), torch.Generator())
    fitted = TabularModel(generator, LabelPrior(**_under("prior.", tensors)), header["inputs"])
    fitted.noise.shapes = tensors.get("noise.shapes", fitted.noise.shapes)
    fitted.load_state_dict(
        {name: tensors[name] for name in fitted.state_dict() if name != "noise.shapes"}, strict=False
    )
    fitted.level_gaps, fitted.source_only = level_gaps(schema.encoder), committee("source_only.")
    fitted.rehearsed = header.get("rehearsed", 0.0)
    fitted.panels = [
        DomainPredictor(
            Predictor(_under(f"predictor.{index}.", tensors)),
            committee(f"carried.{index}."),
            reliance,
            committee(f"own.{index}."),
            share,
        )
        for index, (reliance, share) in enumerate(header.get("weights", [(1.0, 0.0)] * len(schema.domains)))
    ]
    return fitted


def _under(prefix: str, tensors: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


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
        case Range():
            return {"range": _packed(asdict(value))}
        case SeenRanges():
            return {"seen": value.to_dict()}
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
        case {"range": parts}:
            return Range(**_unpacked(parts))
        case {"seen": parts}:
            return SeenRanges.from_dict(parts)
        case {"time": text}:
            return pd.Timestamp(text)
        case {"date": text}:
            return datetime.date.fromisoformat(text)
    return value
