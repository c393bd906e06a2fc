"""Checkpoints of a generator's training, from which it goes on to exactly the result of an unbroken one."""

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
_DESCENT_KEYS = {"taken": "taken", "setbacks": "breakdowns", "pace": "pace", "limit": "limit"}
"""The file's key for each attribute of a `Descent` that is a plain number."""


class Checkpoint:
    """A checkpoint file. A hash of ``rows`` and of ``identity``'s repr says which training it belongs to."""

    def __init__(self, path: files.PathLike, rows: list[Tensor], identity: object) -> None:
        self.path, self._written = Path(path), time.monotonic()
        files.require_writable(self.path, [])
        self._counts_all_domains = self.counts_all_domains(path)
        content = safetensors.torch.save({str(index): part.contiguous() for index, part in enumerate(rows)})
        self.key = hashlib.sha256(content + repr(identity).encode()).hexdigest()

    @staticmethod
    def seed_in(path: files.PathLike) -> int | None:
        """The seed of the training that this file holds, if there is such a file."""
        return tensor_files.read(path, "checkpoint")[0]["seed"] if Path(path).exists() else None

    @staticmethod
    def counts_all_domains(path: files.PathLike | None) -> bool:
        """Whether the training in this file gave θ a coordinate for each domain but one, as those of version 1 did."""
        exists = path is not None and Path(path).exists()
        return exists and tensor_files.read(str(path), "checkpoint")[0].get("counts_all_domains", True)

    @property
    def due(self) -> bool:
        """Whether it is time to write the file again."""
        return time.monotonic() - self._written > _EVERY_SECONDS

    def write(self, descent: Descent, schedule: Schedule, rng: torch.Generator) -> None:
        header = {"key": self.key, "seed": rng.initial_seed(), "schedule": asdict(schedule)}
        header["counts_all_domains"] = self._counts_all_domains
        header["descent"] = json.dumps({key: getattr(descent, name) for key, name in _DESCENT_KEYS.items()})
        tensors = {str(index): tensor for index, tensor in enumerate(descent.tensors())}
        tensor_files.write(self.path, "checkpoint", header, tensors | {"rng": rng.get_state()})
        self._written = time.monotonic()

    @torch.no_grad()
    def restore(self, descent: Descent, rng: torch.Generator) -> Schedule | None:
        """Set ``descent`` and ``rng`` to their stored state. Returns the schedule, or None if there is no file."""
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
            for key, value in json.loads(header["descent"]).items():
                setattr(descent, _DESCENT_KEYS[key], value)
            rng.set_state(tensors["rng"])
            return Schedule(**header["schedule"])
