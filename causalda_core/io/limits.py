"""The limits on the size of what is read. Each is checked before the memory is spent."""

import math

from causalda_core.errors import InputError

MOST_BYTES = 10**9
"""Of a file, and of what it unpacks to."""
MOST_ROWS = 5_000_000
MOST_COLUMNS = 100_000
MOST_CELLS = 10**8


def require_bytes(size: int, name: object, verb: str = "has") -> None:
    if size > MOST_BYTES:
        raise InputError(f"'{name}' {verb} more than the limit of {MOST_BYTES / 1e9:g} GB. Take a sample of its rows.")


def require_room(shape: tuple[int, ...], name: object) -> None:
    sizes = {"rows": (shape[0], MOST_ROWS), "columns": (shape[-1] if len(shape) > 1 else 1, MOST_COLUMNS)}
    for unit, (size, most) in (sizes | {"cells": (math.prod(shape), MOST_CELLS)}).items():
        if size > most:
            way_out = "Keep the columns that matter" if unit == "columns" else "Take a sample of its rows"
            raise InputError(f"'{name}' has about {size:,} {unit}, and the limit is {most:,}. {way_out}.")
