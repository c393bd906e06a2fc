"""The subcommands that ask for a few labels, and learn from them."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import causalda_core as cda
from causalda_core import files
from causalda_core.cli.inputs import reading_options
from causalda_core.cli.options import Files, ModelFile, Output, Read, Sheet
from causalda_core.cli.terminal import claim_output, print_notes
from causalda_core.errors import InputError, counted

if TYPE_CHECKING:
    from causalda_core.workflows.rows_to_label import RowsToLabel

Domain = Annotated[
    str | None,
    typer.Option(
        help="The target, or a name for a new domain. By default the one that the files name, or the lone one."
    ),
]
Sheets = Annotated[
    list[Path] | None,
    typer.Option(
        "--labels", help="A sheet from suggest, filled in. May be repeated. By default the files' own labels are read."
    ),
]


def suggest(
    model: ModelFile,
    paths: Files,
    rows: Annotated[int, typer.Option("--rows", "-n", min=1, help="How many rows to ask for.")] = 20,
    domain: Domain = None,
    labels: Sheets = None,
    output: Output = Path("to_label.csv"),
    sheet: Sheet = None,
    read: Read = None,
) -> None:
    """Write a sheet of the rows whose labels would tell the most. Labels known so far stay on it."""
    from causalda_core.io.writing import require_table_name, write_table

    if output.is_file() and not files.is_stream(output):  # someone's labels may be in it
        raise InputError(f"'{output}' exists already. Give it to --labels if it is filled in, and name a new -o.")
    claim_output(output, [model, *paths, *(labels or ())])
    require_table_name(output)
    target = _read(model, paths, domain, labels, sheet, read)
    table, count = target.sheet_with_more(rows)
    write_table(output, table)
    print(f"Wrote {counted(count, 'row')} of '{target.domain}' to label to {output}")
    print(f"Fill in '{target.model.label_}', and give the sheet to adapt with --labels.")


def adapt(
    model: ModelFile,
    paths: Files,
    labels: Sheets = None,
    domain: Domain = None,
    output: Output = Path("adapted.cda"),
    learn_odd: Annotated[
        bool, typer.Option("--learn-odd", help="Learn even the labels that look mistyped or in other units.")
    ] = False,
    sheet: Sheet = None,
    read: Read = None,
) -> None:
    """Learn a target's labels, or add a domain. Writes a new model, and estimates its score."""
    from causalda_core.workflows.label_rounds import Round

    claim_output(output, [model, *paths, *(labels or ())])
    target = _read(model, paths, domain, labels, sheet, read)
    if not target.labels and not target.is_new:
        raise InputError(
            f"There are no labels for '{target.domain}'. Get a sheet from suggest, and give it to --labels."
        )
    y = target.y(learn_odd, print_notes)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "In '.*': ")  # they were just printed, with the sheet's row numbers
        adapted = target.model.adapt(target.inputs, y, domain=target.domain, odd_labels="learn")
    adapted.save(output)
    done = Round.between(target.model, adapted, target.inputs, y, target.domain)
    print(f"Learned {counted(int(adapted.labels_learned_[target.domain]), 'label')} in '{target.domain}'.")
    print(*filter(None, [done.estimate, target.labels and done.change, done.advice, f"Wrote {output}"]), sep="\n")


def _read(
    model: Path,
    paths: list[Path],
    domain: str | None,
    labels: list[Path] | None,
    sheet: str | None,
    read: list[str] | None,
) -> "RowsToLabel":
    from causalda_core.workflows.predict import NewRows
    from causalda_core.workflows.rows_to_label import RowsToLabel

    target = RowsToLabel.of(NewRows.read(cda.load(model), paths, reading_options(sheet, read)), domain, labels or [])
    if target.is_new:
        print_notes([f"The model had not met '{target.domain}', so it was added as a new domain."])
    return target
