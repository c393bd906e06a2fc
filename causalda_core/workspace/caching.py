"""How much a server keeps in memory of what it has read or worked out."""

from functools import lru_cache
from typing import TYPE_CHECKING, TypeVar

from causalda_core.workspace.quotas import is_shared

if TYPE_CHECKING:
    from collections.abc import Callable
    from functools import _lru_cache_wrapper

T = TypeVar("T")
_CLASS_FACTOR = 20


def cached(size: int) -> "Callable[[Callable[..., T]], _lru_cache_wrapper[T]]":
    """``size`` suits one user. A shared server keeps enough for a class, who would else push each other out."""
    return lru_cache(size * _CLASS_FACTOR if is_shared() else size)
