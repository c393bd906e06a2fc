"""The queue that all projects share. It lets in as many workers as the cores can serve, oldest first."""

import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from causalda_core import files
from causalda_core.workspace.jobs.job import is_held
from causalda_core.workspace.store.folders import home


def capacity() -> int:
    """A job uses one core, and one core is left for the pages."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) - 1)


@contextmanager
def turn(waiting: Callable[[int], None]) -> Iterator[Callable[[], None]]:
    """Take a ticket, and enter the block when its turn comes. The block gets a function that gives the place up early.

    A ticket is a lock file named after its time. Until then, ``waiting`` is called with the place in the queue.
    """
    folder = home() / "queue"
    files.make_folder(folder)
    # Under this lock, nobody mistakes a new ticket for a dead worker's before it is held.
    counter = FileLock(folder / "counter.lock")
    with counter:
        ticket = folder / f"{time.time_ns():020d}-{secrets.token_hex(4)}.ticket"  # some clocks tick only every 16 ms
        held = FileLock(ticket, thread_local=False)
        held.acquire()
        ticket.touch()

    def leave() -> None:
        with counter:
            held.release()
            _count_living([ticket])

    try:
        while True:
            with counter:
                ahead = _count_living([other for other in folder.glob("*.ticket") if other < ticket])
            if ahead < capacity():
                break
            waiting(ahead - capacity() + 1)
            time.sleep(0.3)
        yield leave
    finally:
        leave()


def _count_living(tickets: list[Path]) -> int:
    """Count the tickets that a worker holds, and delete the others."""
    dead = [ticket for ticket in tickets if not is_held(ticket)]
    for ticket in dead:
        with suppress(OSError):  # the next count tries again
            ticket.unlink()
    return len(tickets) - len(dead)
