"""A `TabularModel` in the model file. The keys here are part of the format, and keep the names that it first had."""

from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor

from causalda_core.models.recipe import Recipe
from causalda_core.models.schema import Schema
from causalda_core.models.tabular.generator.network import Generator
from causalda_core.models.tabular.generator.structure import Structure
from causalda_core.models.tabular.model import TabularModel
from causalda_core.models.tabular.prediction.domain_predictor import DomainPredictor
from causalda_core.models.tabular.prediction.ensemble import Ensemble
from causalda_core.models.tabular.prediction.synthetic_predictor import SyntheticPredictor
from causalda_core.models.tabular.rows import level_spacing
from causalda_core.models.tabular.shift.prior import LabelPrior


def pack(model: TabularModel) -> tuple[dict[str, Any], dict[str, Tensor]]:
    header = {
        "structure": asdict(model.generator.structure),
        "inputs": model.inputs,
        "rehearsed": model.adapting_log_odds,
        "weights": [(predictor.reliance, predictor.own_share) for predictor in model.predictors],
    }
    parts: dict[str, SyntheticPredictor | Ensemble | None] = {"source_only": model.source_only}
    for domain, predictor in enumerate(model.predictors):
        parts[f"predictor.{domain}"] = predictor.synthetic
        parts[f"carried.{domain}"] = predictor.counterfactual
        parts[f"own.{domain}"] = predictor.own
    tensors = {f"{key}.{name}": t for key, part in parts.items() if part for name, t in part.tensors.items()}
    return header, dict(model.state_dict()) | tensors


def unpack(schema: Schema, recipe: Recipe, header: dict[str, Any], tensors: dict[str, Tensor]) -> TabularModel:
    def under(prefix: str) -> dict[str, Tensor]:
        return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}

    def ensemble(prefix: str) -> Ensemble | None:
        return Ensemble(found) if (found := under(prefix)) else None

    structure = Structure.from_dict(header["structure"])
    generator = Generator(structure, len(schema.domains), torch.Generator(), recipe.uses_theta)
    model = TabularModel(generator, LabelPrior(**under("prior.")), header["inputs"], level_spacing(schema.encoder))
    model.noise.shapes = tensors.get("noise.shapes", model.noise.shapes)  # the size is known only to the file
    model.load_state_dict({name: tensors[name] for name in model.state_dict() if name != "noise.shapes"}, strict=False)
    model.source_only, model.adapting_log_odds = ensemble("source_only."), header["rehearsed"]
    model.predictors = tuple(
        DomainPredictor(
            SyntheticPredictor(under(f"predictor.{domain}.")),
            ensemble(f"carried.{domain}."),
            reliance,
            ensemble(f"own.{domain}."),
            own_share,
        )
        for domain, (reliance, own_share) in enumerate(header["weights"])
    )
    return model
