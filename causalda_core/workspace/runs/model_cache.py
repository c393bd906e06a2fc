"""Results cached by the content of a model file, so that a class with copies of one project computes each once."""

import hashlib
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from causalda_core import files
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.store.caching import cached

T = TypeVar("T")


def once(run: Run, key: Hashable, work: Callable[[], T]) -> T:
    """The result of ``work``, which may depend only on the model and the ``key``. Callers meanwhile wait for it."""
    lock, results = _entry(_digest(run), key)
    with lock:
        if not results:
            results.append(work())
    result: T = results[0]
    return result


@cached(8)
def _digest(run: Run) -> bytes:
    return hashlib.sha256(files.read_bytes(run.model_file)).digest()


@cached(32)
def _entry(digest: bytes, key: Hashable) -> tuple[threading.Lock, list[Any]]:
    """A lock, and a list that will hold the one result."""
    return threading.Lock(), []
