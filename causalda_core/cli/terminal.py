"""What the subcommands show on the terminal: notes and progress, kept apart from data that go to a stream."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from causalda_core import files
from causalda_core.progress import Progress, Step

if TYPE_CHECKING:
    from causalda_core.models.targets.fork import Fork


def claim_output(path: Path, inputs: Iterable[Path]) -> None:
    """Check an output before the work that fills it. Each subcommand calls this before it prints anything.

    If the output is a stream, such as /dev/stdout, all later printing goes to standard error, so that it does not run
    into the data. `main` undoes that when the subcommand ends.
    """
    files.require_writable(path, inputs)
    if files.is_stream(path) and path != Path("/dev/stderr"):
        sys.stdout = sys.stderr


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print("Note:", note)


def fork_lines(fork: "Fork") -> list[str]:
    """A fork's sentences, indented to stand under its target's name."""
    settlement = fork.settlement and f"{fork.settlement} See --target-prior, and causalda suggest."
    return [f"  {sentence}" for sentence in (fork.readings, fork.choice, settlement) if sentence]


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
