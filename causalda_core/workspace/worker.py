"""The worker process: ``python -m causalda_core.workspace.worker JOB_FOLDER [--for-a-visitor]``."""

import math
import os
import sys
import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from causalda_core.errors import InputError
from causalda_core.progress import Step, Stopped
from causalda_core.workflows import CHECKING_TRUST
from causalda_core.workspace import preloading
from causalda_core.workspace.jobs import previews, queue
from causalda_core.workspace.jobs.job import FOR_A_VISITOR, Job, Status
from causalda_core.workspace.store import quotas

_BEAT_SECONDS = 0.4
_FAIR_SHARE, _BEHIND_THE_PAGES = 0, 10
"""Values of niceness: the usual one, and one that gives way to the server."""
_GRACE_SECONDS = 0.7
"""How long a stopped job has to end by itself, before its process is ended."""
_PREVIEW_SECONDS = 1.5
_STEPS_PER_POINT = 12


class Monitor:
    """The progress callback of a job. It keeps the job's status, which a thread writes out at every heartbeat."""

    def __init__(self, job: Job, own_process: bool = False) -> None:
        self._own_process, self._deadline = own_process, math.inf
        self._leave_queue: Callable[[], None] | None = None
        self._stopped_at: float | None = None
        self.job, self.status = job, Status("running", "Getting ready", history=job.status().history)
        self._lock = threading.Lock()
        self._first_step: tuple[float, float] | None = None  # its time, and the fraction done by then
        self._recent: defaultdict[str, list[float]] = defaultdict(list)
        self._previewed, self._checkpointed = -math.inf, 0

    def __call__(self, step: Step) -> bool:
        now, fraction = time.monotonic(), step.done / step.total
        is_first = self._first_step is None
        self._first_step = self._first_step or (now, fraction)
        elapsed, gained = now - self._first_step[0], fraction - self._first_step[1]
        with self._lock:
            status = self.status
            if is_first:
                self._forget_repeated_steps(step)
            status.stage, status.fraction, status.figures = step.stage, fraction, dict(step.figures)
            if elapsed > 1 and gained > 0:
                status.seconds_left = elapsed * (1 - fraction) / gained
            if self.job.request.kind == "train":
                self._chart(step)
                self._keep_up_with_checkpoint()
        if step.preview and (now - self._previewed > _PREVIEW_SECONDS or step.done == step.total):
            previews.write(self.job, step.preview())
            self._previewed = time.monotonic()
        return not self.job.stop_asked

    def announce(self, state: str, stage: str) -> None:
        with self._lock:
            self.status.state, self.status.stage, self.status.seconds_left = state, stage, None

    def waiting(self, place: int) -> None:
        self.announce("queued", f"Waiting for a free core: number {place} in the queue")
        if self.job.stop_asked:
            raise Stopped

    def admitted(self, leave_queue: Callable[[], None], limited: bool) -> None:
        """Note that the job's turn has come. A ``limited`` job, a visitor's, gets a deadline and a low priority."""
        self._leave_queue = leave_queue
        if limited:
            self._deadline = time.monotonic() + quotas.job_seconds()
            self._set_priority(_BEHIND_THE_PAGES)
        self.announce("running", "Getting ready")

    def _set_priority(self, niceness: int) -> None:
        """Set the niceness of the worker's session, on Linux. Unlike a process's own, it can be lowered again."""
        if self._own_process:
            with suppress(OSError):
                Path("/proc/self/autogroup").write_text(str(niceness))

    def _heed_stop(self) -> None:
        """Enforce the time limit, and act on a request to stop.

        A stopped job gives up its place in the queue at once. If training has begun, it goes on until its model is
        stored and scored, at the usual priority since somebody is waiting. Any other work ends with the process.
        """
        if (now := time.monotonic()) > self._deadline and not self.job.stop_asked:
            self.status.error = f"Stopped after {quotas.job_seconds() // 60} minutes, this server's limit for a job."
            self.job.stop()
        if self._leave_queue is None or not self.job.stop_asked:
            return
        if self._stopped_at is None:
            self._stopped_at = now
            self._leave_queue()
            self._set_priority(_FAIR_SHARE)
        has_trained = self.job.request.kind == "train" and self._first_step is not None
        must_finish = has_trained and self.status.stage != CHECKING_TRUST
        if self._own_process and not must_finish and now - self._stopped_at > _GRACE_SECONDS:
            self.job.report(replace(self.status, state="stopped"))
            os._exit(0)  # every write is atomic, so nothing is left half done

    @contextmanager
    def beating(self) -> Iterator[None]:
        """While the block runs, write the status out and look for a request to stop, a few times a second."""
        finished = threading.Event()

        def beat() -> None:
            while not finished.is_set():
                with self._lock, suppress(InputError):  # a missed beat harms nothing
                    self.job.report(self.status)
                    self._heed_stop()
                finished.wait(_BEAT_SECONDS)

        thread = threading.Thread(target=beat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            finished.set()
            thread.join()

    def _forget_repeated_steps(self, first: Step) -> None:
        """An interrupted run's losses can reach past its last checkpoint, and those steps are now taken again."""
        last = first.done - 1 if first.figures else first.done
        kept = {name: [point for point in points if point[0] <= last] for name, points in self.status.history.items()}
        self.status.history = {name: points for name, points in kept.items() if points}

    def _keep_up_with_checkpoint(self) -> None:
        """Write the losses after each new checkpoint, so that a run resumed after a crash has all of its chart."""
        with suppress(OSError, InputError):  # there may be none
            if (written := self.job.checkpoint_file.stat().st_mtime_ns) != self._checkpointed:
                self._checkpointed = written
                self.job.report(self.status)

    def _chart(self, step: Step) -> None:
        """Add to the history of losses: the mean of a few steps, as one batch's is noisy, or for CAE each round's."""
        if "round" in step.figures:
            for name, value in step.figures.items():
                self.status.history.setdefault(name, []).append([step.figures["round"], value])
            return
        for name, value in step.figures.items():
            self._recent[name].append(value)
        if step.done % _STEPS_PER_POINT == 0:
            for name, values in self._recent.items():
                self.status.history.setdefault(name, []).append([step.done, sum(values) / len(values)])
            self._recent.clear()


def work(job: Job, own_process: bool = False, for_a_visitor: bool = True) -> None:
    """Do a job, and report how it ends. Without ``for_a_visitor``, it has no time limit even in a visitor's project."""
    monitor = Monitor(job, own_process)
    status = monitor.status
    with FileLock(job.folder / "worker.lock"):
        try:
            with monitor.beating(), queue.turn(monitor.waiting) as leave_queue:
                monitor.admitted(leave_queue, for_a_visitor and quotas.apply_to(job.project.manifest().owner))
                with preloading.loading():  # only now, so that a waiting worker does not hold torch in memory
                    from causalda_core.workspace.tasks import TASKS

                TASKS[job.request.kind](job, monitor, lambda stage: monitor.announce("running", stage))
            status.state, status.fraction = "done", 1.0
        except Stopped:
            status.state = "stopped"
        except InputError as error:
            status.state, status.error = "failed", str(error)
        except MemoryError:
            status.state, status.error = ("failed", "The computer ran out of memory. Try fewer rows or columns.")
        except Exception as error:
            traceback.print_exc()
            status.state = "failed"
            status.error = (
                f"A fault in causalda ended this job ({type(error).__name__}). Your project is unharmed. "
                f"Please report it, with the file '{job.folder / 'worker.log'}'."
            )
        with suppress(InputError):  # on a full disk, the job then shows as interrupted
            job.report(status)


if __name__ == "__main__":
    work(Job(Path(sys.argv[1])), own_process=True, for_a_visitor=FOR_A_VISITOR in sys.argv)
    os._exit(0)  # all is stored, and unloading torch would take a second
