"""How much a server keeps in memory of what it has read or worked out."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar

from causalda_core.workspace.server.sharing import is_reachable

T = TypeVar("T")
_CLASS_FACTOR = 20


def cached(size: int) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """``size`` suits one user. A server that others can reach keeps enough for a class.

    Which of the two it is may be known only after the imports, so each call chooses.
    """

    def decorate(function: Callable[..., T]) -> Callable[..., T]:
        for_one, for_a_class = lru_cache(size)(function), lru_cache(size * _CLASS_FACTOR)(function)

        @wraps(function)
        def call(*arguments: Any, **named: Any) -> T:
            return (for_a_class if is_reachable() else for_one)(*arguments, **named)

        return call

    return decorate
