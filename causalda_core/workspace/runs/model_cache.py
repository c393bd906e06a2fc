"""Answers kept by a model's content, so that a class with copies of one project waits for each of them once."""

import hashlib
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from causalda_core import files
from causalda_core.workspace.runs.run import Run
from causalda_core.workspace.store.caching import cached

T = TypeVar("T")


def once(run: Run, question: Hashable, work: Callable[[], T]) -> T:
    """``work`` may depend on nothing but the model and the ``question``. Whoever asks meanwhile waits for it."""
    lock, found = _place(_digest(run), question)
    with lock:
        if not found:
            found.append(work())
    answer: T = found[0]
    return answer


@cached(8)
def _digest(run: Run) -> bytes:
    return hashlib.sha256(files.read_bytes(run.model_file)).digest()


@cached(32)
def _place(digest: bytes, question: Hashable) -> tuple[threading.Lock, list[Any]]:
    return threading.Lock(), []
