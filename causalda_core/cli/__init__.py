"""The `causalda` command. Each subcommand imports the library when it runs, so that --help is quick."""

import io
import sys
import warnings
from contextlib import redirect_stdout
from typing import Annotated

import typer

from causalda_core.cli import (
    comparing,
    exporting,
    graphs,
    labelling,
    predicting,
    sampling,
    tables,
    training,
    translating,
)
from causalda_core.cli.terminal import print_notes
from causalda_core.errors import InputError

command = typer.Typer(
    help="Causal domain adaptation. Without a command, this starts the app.",
    add_completion=False,
    pretty_exceptions_enable=False,
)


@command.callback(invoke_without_command=True)
def _without_a_command(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        app()


@command.command()
def app(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default the first free one from 8501.")] = None,
    host: Annotated[
        str,
        typer.Option(
            help="The address to listen on. If others can reach it, each visitor sees only their own projects."
        ),
    ] = "localhost",
    shared: Annotated[
        bool, typer.Option("--shared", help="Keep visitors apart on localhost too, as behind a reverse proxy.")
    ] = False,
    open_to_all: Annotated[
        bool, typer.Option("--open-to-all", help="Let every visitor open, change and delete your projects.")
    ] = False,
) -> None:
    """Start the app."""
    from causalda_core.workspace.server.start import serve

    serve(host, port, shared, open_to_all)


command.command()(tables.inspect)
command.command()(graphs.discover)
command.command()(graphs.check)
command.command()(exporting.export)
command.command()(training.fit)
command.command()(labelling.suggest)
command.command()(labelling.adapt)
command.command()(predicting.predict)
command.command()(sampling.sample)
command.command()(translating.translate)
command.command()(comparing.compare)


def main() -> None:
    """Run the command. An error that the user can mend ends it with one line and status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name must not crash a terminal that lacks its letters
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.showwarning = lambda message, *_, **__: print_notes([str(message)])
    try:
        with redirect_stdout(sys.stdout):  # puts it back, since `claim_output` may replace it
            command()
    except InputError as error:
        print("Error:", *str(error).split(), file=sys.stderr)
        sys.exit(2)
