"""A generator's training, stored part-way, so that it can go on to the very result that it would have had."""

import hashlib
import json
import time
from dataclasses import asdict
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from causalda_core import files
from causalda_core.errors import InputError
from causalda_core.models.optimisation import Descent
from causalda_core.models.persistence import tensor_files
from causalda_core.models.tabular.generator.schedule import Schedule

_EVERY_SECONDS = 5.0
_NUMBERS = ("taken", "setbacks", "pace", "limit")


class Checkpoint:
    """One file. ``rows`` and ``identity`` say which training it belongs to."""

    def __init__(self, path: files.PathLike, rows: list[Tensor], identity: object) -> None:
        self.path, self._written = Path(path), time.monotonic()
        files.require_writable(self.path, [])
        content = safetensors.torch.save({str(index): part.contiguous() for index, part in enumerate(rows)})
        self.key = hashlib.sha256(content + repr(identity).encode()).hexdigest()

    @staticmethod
    def seed_in(path: files.PathLike) -> int | None:
        """The seed of the training that this file holds, if there is such a file."""
        return tensor_files.read(path, "checkpoint")[0]["seed"] if Path(path).exists() else None

    @property
    def due(self) -> bool:
        return time.monotonic() - self._written > _EVERY_SECONDS

    def write(self, descent: Descent, schedule: Schedule, rng: torch.Generator) -> None:
        header = {"key": self.key, "seed": rng.initial_seed(), "schedule": asdict(schedule)}
        header["descent"] = json.dumps({name: getattr(descent, name) for name in _NUMBERS})
        tensors = {str(index): tensor for index, tensor in enumerate(descent.tensors())}
        tensor_files.write(self.path, "checkpoint", header, tensors | {"rng": rng.get_state()})
        self._written = time.monotonic()

    @torch.no_grad()
    def restore(self, descent: Descent, rng: torch.Generator) -> Schedule | None:
        """Put everything back as it was, and give the schedule; or None if there is no file yet."""
        if not self.path.exists():
            return None
        header, tensors = tensor_files.read(self.path, "checkpoint")
        with files.reading("checkpoint", self.path):
            if header["key"] != self.key:
                raise InputError(
                    f"The checkpoint '{self.path}' is from other data, another graph or other settings. "
                    "Use those again, or name another file to start afresh."
                )
            for index, tensor in enumerate(descent.tensors()):
                tensor.copy_(tensors[str(index)])
            for name, value in json.loads(header["descent"]).items():
                setattr(descent, name, value)
            rng.set_state(tensors["rng"])
            return Schedule(**header["schedule"])
