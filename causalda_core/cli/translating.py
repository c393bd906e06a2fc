"""The subcommand that moves a file's rows or images to another domain."""

from pathlib import Path
from typing import Annotated

import typer

import causalda_core as cda
from causalda_core import files
from causalda_core.cli.inputs import reading_options
from causalda_core.cli.options import Ahead, Files, ModelFile, Read, Sheet
from causalda_core.cli.terminal import claim_output, print_notes
from causalda_core.errors import InputError, counted
from causalda_core.models.protocols import DomainGenerator, TableGenerator


def translate(
    model: ModelFile,
    paths: Files,
    to: Annotated[str | None, typer.Option(help="The domain to move every row to.")] = None,
    ahead: Ahead = None,
    domain: Annotated[
        str | None, typer.Option(help="The rows' domain. By default their domain column, or their files' names.")
    ] = None,
    labels: Annotated[
        bool, typer.Option("--labels/--no-labels", help="Whether to read the label's column, if the files have it.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="By default translated.csv, or for images translated.npz.")
    ] = None,
    sheet: Sheet = None,
    read: Read = None,
) -> None:
    """Write the files' rows as they would be in another domain. Other columns, such as ids, come along untouched."""
    if (to is None) == (ahead is None):
        raise InputError("Give either --to with a domain's name, or --ahead with a number of periods.")

    from causalda_core.io.images.npz import npz_bytes
    from causalda_core.io.writing import require_table_name, write_table
    from causalda_core.names import positions_in
    from causalda_core.workflows.predict import NewRows
    from causalda_core.workflows.translate import harmonised

    fitted = cda.load(model)
    if not isinstance(fitted, DomainGenerator):
        raise InputError(f"'{model}' is a CAE, which knows no domains. Fit gdan or cgdan to translate.")
    output = output or Path("translated.csv" if isinstance(fitted, TableGenerator) else "translated.npz")
    claim_output(output, [model, *paths])
    rows, place = NewRows.read(fitted, paths, reading_options(sheet, read)), to or fitted.forecast(ahead or 1)
    origin, frame = domain or rows.named_domain, rows.table.frame
    if origin is None:
        raise InputError("The files do not say which domain they are from. Name it with --domain.")
    column = positions_in(list(frame), [fitted.label_])[0] if fitted.has_label_ else -1
    if labels and column < 0:
        raise InputError("The files have no column for the model's label. Leave out --labels.")
    y = frame.iloc[:, column] if labels else None
    if column >= 0 and not labels:
        print_notes(["The labels were not read. With --labels, rows that have one are moved more exactly."])
    if isinstance(fitted, TableGenerator):
        assert rows.table.given is not None
        require_table_name(output)
        write_table(output, harmonised(fitted, rows.table.given, rows.inputs, y, origin, place))
    elif output.suffix.lower() == ".npz":
        files.write_bytes(output, npz_bytes(X=fitted.translate(rows.inputs, y, domain=origin, to=place)))
    else:
        raise InputError(f"Name the output '{output.stem}.npz'.")
    print(f"Wrote {counted(len(frame), 'row' if rows.table.images is None else 'image')} to {output}")
