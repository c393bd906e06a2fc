"""Notes and progress on the terminal."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from causalda_core.progress import Progress, Step


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print("Note:", note)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A progress bar on a terminal, and nothing in a pipe or a log."""
    from rich import console, progress

    terminal = console.Console(stderr=True)
    columns: list[Any] = ["{task.description}", progress.BarColumn(), progress.TaskProgressColumn()]
    with progress.Progress(
        *columns, progress.TimeRemainingColumn(), console=terminal, transient=True, disable=not terminal.is_terminal
    ) as bar:
        task = bar.add_task("Getting ready", total=None)

        def report(step: Step) -> None:
            bar.update(task, description=step.stage, completed=step.done, total=step.total)

        yield report
