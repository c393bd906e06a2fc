"""In-memory caches, which grow when the server has a class of visitors to serve."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar

T = TypeVar("T")
_CLASS_FACTOR = 20

_enlarged = False


def enlarge() -> None:
    """Make every cache big enough for a class, until the process ends."""
    global _enlarged
    _enlarged = True


def cached(size: int) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """Like `functools.lru_cache`, with a ``size`` that suits one user until `enlarge` is called."""

    def decorate(function: Callable[..., T]) -> Callable[..., T]:
        for_one, for_a_class = lru_cache(size)(function), lru_cache(size * _CLASS_FACTOR)(function)

        @wraps(function)
        def call(*arguments: Any, **named: Any) -> T:
            return (for_a_class if _enlarged else for_one)(*arguments, **named)

        return call

    return decorate
