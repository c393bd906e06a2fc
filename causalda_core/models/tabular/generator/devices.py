"""Where a generator trains. Random numbers are always drawn on the CPU, and a fitted model lives there."""

import re

import torch

from causalda_core.errors import InputError


def device_for(name: object) -> torch.device:
    """The device for the estimator's ``device`` setting. "auto" takes a GPU if there is one."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", str(name)):
        raise InputError(f"device must be 'auto', 'cpu', 'cuda' or one such as 'cuda:1', but it is {name!r}.")
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(str(name))
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"torch finds no GPU '{name}' on this computer. Use device='auto' or 'cpu'.")
    return device
