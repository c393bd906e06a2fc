"""All that a model keeps of one target's labels, and its place in the model file. The keys are part of the format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from causalda_core.models.correcting.correction import Correction
from causalda_core.models.correcting.left_out import LeftOut
from causalda_core.models.correcting.space import Space
from causalda_core.models.forests.forest import Forest

_PREFIX = "learned."


@dataclass(frozen=True)
class Findings:
    """What the labels showed, as JSON can hold it.

    Attributes:
        labels: How many were learned.
        new_classes: Those that no source has. Their outputs follow the others'.
        passes_bounds: Whether a label lies beyond the sources' bounds, such as below 0, so that predictions may too.
        level: The target's mean answer.
        reliance: How far the answers lie along the way from the source-only ones to the aligned ones.
        expected_error: For a number, the mean absolute error that the correction's own posterior expects.
        notes: Sentences on labels that were odd, or were left out.
    """

    labels: int
    new_classes: list[Any]
    passes_bounds: bool
    level: list[float]
    reliance: float
    expected_error: float
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Learned:
    """The last two attributes are the back end's.

    Attributes:
        start: What it changed, such as θ, as it was before any labels. Each round starts from there.
        label_offset: The part of a numeric label's level that the generator cannot make, and `sample` adds.
    """

    correction: Correction
    left_out: LeftOut
    findings: Findings
    start: Mapping[str, Tensor] = field(default_factory=dict)
    label_offset: float = 0.0

    def _tensors(self) -> dict[str, Tensor]:
        correction = self.correction
        arrays = {name: getattr(correction, name) for name in ("frequencies", "mixing", "weights")}
        for prefix, part in {"space.": correction.space, "left_out.": self.left_out}.items():
            arrays |= {prefix + name: array for name, array in vars(part).items()}
        trees = {f"trees.{name}": t for name, t in correction.forest.tensors.items()} if correction.forest else {}
        start = {f"start.{name}": tensor for name, tensor in self.start.items()}
        return {name: torch.from_numpy(array) for name, array in arrays.items()} | trees | start

    @classmethod
    def _from(cls, stored: dict[str, Any], tensors: Mapping[str, Tensor]) -> Self:
        arrays, trees = {name: tensor.numpy() for name, tensor in tensors.items()}, _under("trees.", tensors)
        correction = Correction(
            Space(**_under("space.", arrays)),
            arrays["frequencies"],
            arrays["mixing"],
            arrays["weights"],
            forest=Forest(trees) if trees else None,
            forest_weight=stored["forest_weight"],
        )
        left_out, findings = LeftOut(**_under("left_out.", arrays)), Findings(**stored["findings"])
        return cls(correction, left_out, findings, _under("start.", tensors), stored["label_offset"])


def pack(learned: Mapping[int, Learned]) -> tuple[list[dict[str, Any]], dict[str, Tensor]]:
    """An entry of the header for each target that has labels, and the tensors of all."""
    entries, tensors = [], dict[str, Tensor]()
    for domain, own in sorted(learned.items()):
        numbers = {"forest_weight": own.correction.forest_weight, "label_offset": own.label_offset}
        entries.append({"domain": domain, "findings": vars(own.findings)} | numbers)
        tensors |= {f"{_PREFIX}{domain}.{name}": tensor for name, tensor in own._tensors().items()}
    return entries, tensors


def unpack(entries: list[dict[str, Any]], tensors: dict[str, Tensor]) -> tuple[dict[int, Learned], dict[str, Tensor]]:
    """What `pack` was given, and the file's other tensors."""
    learned = {own["domain"]: Learned._from(own, _under(f"{_PREFIX}{own['domain']}.", tensors)) for own in entries}
    return learned, {name: tensor for name, tensor in tensors.items() if not name.startswith(_PREFIX)}


def _under(prefix: str, named: Mapping[str, Tensor | np.ndarray]) -> dict[str, Any]:
    return {name.removeprefix(prefix): value for name, value in named.items() if name.startswith(prefix)}
