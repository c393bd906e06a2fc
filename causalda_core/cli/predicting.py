"""The subcommand that predicts for new files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import causalda_core as cda
from causalda_core.cli.inputs import read_priors, reading_options
from causalda_core.cli.options import Files, ModelFile, Output, Read, Sheet, TargetPrior
from causalda_core.cli.terminal import claim_output, fork_lines, print_notes
from causalda_core.errors import InputError, counted, quoted
from causalda_core.models.protocols import DomainGenerator

if TYPE_CHECKING:
    from causalda_core.workflows.predict import NewRows
    from causalda_core.workflows.prediction_tables import Predictions


def predict(
    model: ModelFile,
    paths: Files,
    domain: Annotated[
        str | None, typer.Option(help="The rows' domain. By default their domain column, or the lone target.")
    ] = None,
    output: Output = Path("predictions.csv"),
    sheet: Sheet = None,
    read: Read = None,
    source_only: Annotated[
        bool, typer.Option("--source-only", help="Predict without adapting, to compare or for rows of no one domain.")
    ] = False,
    adapt: Annotated[
        bool, typer.Option("--adapt", help="The rows are from a new domain: adapt to them first. No label is read.")
    ] = False,
    target_prior: TargetPrior = None,
    coverage: Annotated[
        float | None,
        typer.Option(help="Add intervals, or sets of classes, that should hold this share of the labels, such as 0.9."),
    ] = None,
) -> None:
    """Write the files' rows with a prediction beside each."""
    if target_prior and not adapt:
        raise InputError("For a new domain, add --adapt. For a target that the model has, give --target-prior to fit.")
    if adapt and (source_only or domain):
        raise InputError("--adapt takes the rows as a new domain. Leave out --domain and --source-only.")
    if coverage is not None and source_only:
        raise InputError("Intervals and sets belong to a domain. Leave out --source-only or --coverage.")

    from causalda_core.io.writing import require_table_name, write_table
    from causalda_core.workflows.predict import NewRows

    claim_output(output, [model, *paths])
    require_table_name(output)
    fitted = cda.load(model)
    rows = NewRows.read(fitted, paths, reading_options(sheet, read))
    print_notes(note for note in rows.table.notes if rows.table.images is not None or " gap" in note)
    if adapt:
        predictions = _as_new(rows, target_prior or [], coverage)
    else:
        predictions = rows.predictions(domain or None, not source_only, coverage)
    if isinstance(fitted, DomainGenerator) and not (domain or source_only or adapt) and rows.named_domain is None:
        print_notes([f"The files name no domain, so the rows are taken to be from {quoted(fitted.targets_)}."])
    print_notes(predictions.remarks)
    write_table(output, predictions.table)
    print(f"Wrote {counted(predictions.table[predictions.added[0]].count(), 'prediction')} to {output}")


def _as_new(rows: "NewRows", target_prior: list[str], coverage: float | None) -> "Predictions":
    """Adapt to the rows and predict. Prints each fork whose readings disagree."""
    from causalda_core.workflows.target_prior import PriorQuestion

    if not isinstance(rows.model, DomainGenerator):
        raise InputError("CAE predicts for any domain as it is. Leave out --adapt.")
    if target_prior and rows.table.images is not None:
        raise InputError("A prior can be stated for tables only. Leave out --target-prior.")
    priors = read_priors(PriorQuestion.for_model(rows.model, rows.new_domains), target_prior) if target_prior else {}
    predictions = rows.predictions_as_new(priors, coverage)
    print(f"Adapted to {quoted(rows.new_domains)}.")
    for name, fork in predictions.forks.items():
        print(f"{name}: Two readings disagree.", *fork_lines(fork), sep="\n")
    return predictions
