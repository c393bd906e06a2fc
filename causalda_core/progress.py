"""How long calls report their progress, and how a caller stops them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Step:
    """One report. ``done`` and ``total`` span the whole call; ``figures`` are losses or counts."""

    stage: str
    done: int
    total: int
    figures: Mapping[str, float] = field(default_factory=dict)


Progress = Callable[[Step], object]
"""A callback that receives each step. It stops the call by returning ``False``."""


class Stopped(Exception):
    """The progress callback stopped a call that has no partial result to give."""


def goes_on(progress: Progress | None, step: Step) -> bool:
    """Report a step, and tell whether the caller wants more."""
    if progress is None:
        return True
    answer = progress(step)
    return answer is None or bool(answer)
