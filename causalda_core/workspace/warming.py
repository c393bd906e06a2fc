"""Loading the slow libraries while the first visitor reads the first page."""

import threading
from contextlib import suppress
from importlib import import_module

MODELS = "causalda_core.models.loading"
OPTIMISERS = "torch._dynamo"
"""torch's optimiser classes load this when the first is made, as in a CAE's fit."""
_LOCK = threading.Lock()
_started: dict[str, threading.Thread] = {}


def start(module: str) -> None:
    thread = threading.Thread(target=_load, args=[module], daemon=True)
    with _LOCK:
        if _started.setdefault(module, thread) is thread:
            thread.start()


def _load(module: str) -> None:
    # It fails when the server stops meanwhile. A true fault shows again on the page that needs the module.
    with suppress(Exception):
        import_module(module)


def wait_for(module: str) -> None:
    """Two threads that enter one package by different modules can each meet the other's half loaded."""
    with _LOCK:
        thread = _started.get(module)
    if thread:
        thread.join()
