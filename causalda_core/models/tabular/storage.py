"""A `TabularModel` in the model file. The keys here are part of the format.

The predictors' parts stand in one list, each after those that it is built from, and name one another by position. So a
learner that several domains share is stored once.
"""

from dataclasses import asdict, fields
from typing import Any

import torch
from torch import Tensor

from causalda_core.models.forests.forest import Forest
from causalda_core.models.recipe import Recipe
from causalda_core.models.schema import Schema
from causalda_core.models.tabular.calibration.calibration import Calibration
from causalda_core.models.tabular.generator.network import Generator
from causalda_core.models.tabular.generator.structure import Structure
from causalda_core.models.tabular.model import TabularModel
from causalda_core.models.tabular.prediction.earlier_predictors import NetworkAndTrees, VotingEnsemble
from causalda_core.models.tabular.prediction.ensemble import Ensemble
from causalda_core.models.tabular.prediction.parts import InDomain, Levelled, Mixed, Moved
from causalda_core.models.tabular.rows import level_spacing
from causalda_core.models.tabular.shift.prior import LabelPrior

_LEARNERS = {"ensemble": Ensemble, "forest": Forest, "network and trees": NetworkAndTrees, "voting": VotingEnsemble}
"""Each is a mapping of tensors."""
_WRAPPERS = {"mixed": Mixed, "moved": Moved, "levelled": Levelled, "in domain": InDomain}
"""Each has fields that are parts, tensors or numbers."""
_KIND_OF = {part: kind for kind, part in (_LEARNERS | _WRAPPERS).items()}


def pack(model: TabularModel) -> tuple[dict[str, Any], dict[str, Tensor]]:
    parts: list[dict[str, Any]] = []
    tensors, positions = dict(model.state_dict()), dict[int, int]()

    def position(part: Any) -> int | None:
        if part is None or id(part) in positions:
            return positions.get(id(part))
        kind = _KIND_OF[type(part)]
        values = (
            part.tensors if kind in _LEARNERS else {field.name: getattr(part, field.name) for field in fields(part)}
        )
        inner = {name: position(value) for name, value in values.items() if type(value) in _KIND_OF}
        numbers = {name: value for name, value in values.items() if isinstance(value, float)}
        prefix = f"part.{len(parts)}."
        tensors.update({prefix + name: value for name, value in values.items() if isinstance(value, Tensor)})
        parts.append({"kind": kind, "parts": inner, "numbers": numbers, "tensors": prefix})
        return positions.setdefault(id(part), len(parts) - 1)

    if model.calibration:
        tensors |= {f"calibration.{name}": tensor for name, tensor in model.calibration.tensors().items()}
    header = {
        "structure": asdict(model.generator.structure),
        "inputs": model.inputs,
        "source_only": position(model.source_only),
        "in_line": position(model.in_line),
        "predictors": [position(predictor) for predictor in model.predictors],
        "aligned": [[domain, position(part)] for domain, part in model.aligned.items()],
        "parts": parts,
        "reliance": model.reliance,
        "aligning_log_odds": model.aligning_log_odds,
        "marked": model.marked,
    }
    return header, tensors


def unpack(schema: Schema, recipe: Recipe, header: dict[str, Any], tensors: dict[str, Tensor]) -> TabularModel:
    def under(prefix: str) -> dict[str, Tensor]:
        return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}

    structure = Structure.from_dict(header["structure"])
    generator = Generator(structure, len(schema.domains), torch.Generator(), recipe.uses_theta)
    model = TabularModel(generator, LabelPrior(**under("prior.")), header["inputs"], level_spacing(schema.encoder))
    model.noise.shapes = tensors.get("noise.shapes", model.noise.shapes)  # the size is known only to the file
    model.load_state_dict({name: tensors[name] for name in model.state_dict() if name != "noise.shapes"}, strict=False)

    if stored_calibration := under("calibration."):
        model.calibration = Calibration.from_tensors(stored_calibration, structure)

    parts: list[Any] = []
    for stored in header["parts"]:
        kind, own = stored["kind"], under(stored["tensors"])
        inner = {name: parts[position] for name, position in stored["parts"].items()}
        parts.append(
            _LEARNERS[kind](own) if kind in _LEARNERS else _WRAPPERS[kind](**inner, **own, **stored["numbers"])
        )
    model.source_only, model.in_line = (
        None if header[name] is None else parts[header[name]] for name in ("source_only", "in_line")
    )
    model.predictors = tuple(parts[position] for position in header["predictors"])
    model.aligned = {domain: parts[position] for domain, position in header["aligned"]}
    model.reliance, model.aligning_log_odds = tuple(header["reliance"]), header["aligning_log_odds"]
    model.marked = header["marked"]
    return model
