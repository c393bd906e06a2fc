"""The subcommand that predicts for new files."""

from pathlib import Path
from typing import Annotated

import typer

import causalda_core as cda
from causalda_core.cli.inputs import reading_options
from causalda_core.cli.options import Files, ModelFile, Output, Read, Sheet
from causalda_core.cli.terminal import claim_output, print_notes
from causalda_core.errors import counted, quoted
from causalda_core.models.protocols import DomainGenerator


def predict(
    model: ModelFile,
    paths: Files,
    domain: Annotated[
        str | None, typer.Option(help="The rows' domain. By default their domain column, or the lone target.")
    ] = None,
    output: Output = Path("predictions.csv"),
    sheet: Sheet = None,
    read: Read = None,
    source_only: Annotated[bool, typer.Option("--source-only", help="Predict without adapting.")] = False,
) -> None:
    """Write the files' rows with a prediction beside each."""
    from causalda_core.io.writing import require_table_name, write_table
    from causalda_core.workflows.predict import NewRows

    claim_output(output, [model, *paths])
    require_table_name(output)
    fitted = cda.load(model)
    rows = NewRows.read(fitted, paths, reading_options(sheet, read))
    print_notes(note for note in rows.table.notes if rows.table.images is not None or " gap" in note)
    predictions = rows.predictions(domain or None, not source_only)
    if isinstance(fitted, DomainGenerator) and not domain and not source_only and rows.named_domain is None:
        print_notes([f"The files name no domain, so the rows are taken to be from {quoted(fitted.targets_)}."])
    print_notes(predictions.remarks)
    write_table(output, predictions.table)
    print(f"Wrote {counted(predictions.table[predictions.added[0]].count(), 'prediction')} to {output}")
