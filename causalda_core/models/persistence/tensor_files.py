"""Safetensors files with a JSON header and a checksum. Nothing in them runs, and they load on the CPU."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import safetensors.torch
from torch import Tensor

from causalda_core import files


def write(path: files.PathLike, kind: str, header: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> None:
    files.write_bytes(path, to_bytes(kind, header, tensors))


def to_bytes(kind: str, header: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> bytes:
    tensors = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    text = json.dumps(files.stamped(kind, header))
    return safetensors.torch.save(tensors, {"causalda": text, "sha256": _checksum(text, tensors)})


def read(path: files.PathLike, kind: str) -> tuple[dict[str, Any], dict[str, Tensor]]:
    return parse(path, files.read_bytes(path), kind)


def parse(name: object, content: bytes, kind: str) -> tuple[dict[str, Any], dict[str, Tensor]]:
    with files.reading(kind, name):
        metadata = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])["__metadata__"]
        header = files.checked(kind, json.loads(metadata["causalda"]), name)
        tensors = safetensors.torch.load(content)
        if _checksum(metadata["causalda"], tensors) != metadata["sha256"]:
            raise ValueError("the checksum differs")
        return header, tensors


def _checksum(header: str, tensors: Mapping[str, Tensor]) -> str:
    digest = hashlib.sha256(header.encode())
    for name in sorted(tensors):
        digest.update(f"{name}{tuple(tensors[name].shape)}{tensors[name].dtype}".encode())
        digest.update(tensors[name].numpy().tobytes())
    return digest.hexdigest()
