"""How long calls report their progress, and how a caller stops them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Step:
    """One report of progress. ``done`` and ``total`` span the whole call; ``figures`` are losses or counts."""

    stage: str
    done: int
    total: int
    figures: Mapping[str, float] = field(default_factory=dict)
    preview: Callable[[], Any] | None = field(default=None, compare=False, repr=False)
    """While training on images: call it for samples, of shape (domains, classes, styles, h, w, c)."""


Progress = Callable[[Step], object]
"""A callback that receives each step. It stops the call by returning ``False``."""


class Stopped(Exception):
    """The progress callback stopped a call that has no partial result to give, such as `discover`.

    Example:
        >>> import numpy as np, causalda_core as cda
        >>> X = np.random.default_rng(0).normal(size=(100, 3))
        >>> try:
        ...     cda.discover(X, progress=lambda step: False)
        ... except cda.Stopped:
        ...     print("stopped")
        stopped
    """


def goes_on(progress: Progress | None, step: Step) -> bool:
    """Report a step, and tell whether the caller wants more."""
    if progress is None:
        return True
    answer = progress(step)
    return answer is None or bool(answer)
