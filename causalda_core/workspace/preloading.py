"""Loading the slow libraries: quickly, and in the app while the first visitor reads the first page."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

MODELS = "causalda_core.models.loading"
OPTIMISERS = "torch._dynamo"
"""torch's optimiser classes load this when the first is made, as in a CAE's fit."""
_LOCK = threading.Lock()
_started: dict[str, threading.Thread] = {}


@contextmanager
def loading() -> Iterator[None]:
    """Pause garbage collection around slow imports. It would take a third of their time, and find next to nothing."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def start(module: str) -> None:
    """Import a module in the background, unless that has been started before."""
    thread = threading.Thread(target=_load, args=[module], daemon=True)
    with _LOCK:
        if _started.setdefault(module, thread) is thread:
            thread.start()


def _load(module: str) -> None:
    # It fails when the server stops meanwhile. A true fault shows again on the page that needs the module.
    with suppress(Exception), loading():
        import_module(module)


def wait_for(module: str) -> None:
    """Wait for a background import. If two threads import one package, each can find the other's part half loaded."""
    with _LOCK:
        thread = _started.get(module)
    if thread:
        thread.join()
