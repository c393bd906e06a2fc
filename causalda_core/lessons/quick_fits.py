"""Fits that a page can wait for."""

import threading
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import ParamSpec, TypeVar

from causalda_core.models.tabular.reporter import PREDICTORS
from causalda_core.progress import Step

P = ParamSpec("P")
T = TypeVar("T")


def generator_only(step: Step) -> bool:
    """A progress callback that stops once the generator is trained. The predictors then skip their slow parts."""
    return step.stage != PREDICTORS


def computed_once(fit: Callable[P, T]) -> Callable[P, T]:
    """Cache a fit's results, and run one call at a time, so that students who ask at once share one fit."""
    kept, lock = lru_cache(32)(fit), threading.Lock()

    @wraps(fit)
    def waiting(*arguments: P.args, **keywords: P.kwargs) -> T:
        with lock:
            return kept(*arguments, **keywords)  # type: ignore[arg-type]

    return lru_cache(32)(waiting)  # type: ignore[return-value]  # a cached result does not wait for the lock
