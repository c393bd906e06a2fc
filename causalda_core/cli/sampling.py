"""The subcommand that generates rows or images."""

from pathlib import Path
from typing import Annotated, Any

import typer

import causalda_core as cda
from causalda_core import files
from causalda_core.cli.options import Ahead, ModelFile, Seed
from causalda_core.cli.terminal import claim_output, print_notes
from causalda_core.errors import InputError, counted
from causalda_core.models.protocols import ImageGenerator, TableGenerator
from causalda_core.settings import SEED


def sample(
    model: ModelFile,
    domain: Annotated[str | None, typer.Option(help="The domain to generate.")] = None,
    between: Annotated[tuple[str, str] | None, typer.Option(help="Two domains to generate between.")] = None,
    at: Annotated[float | None, typer.Option(help="With --between: 0 is the first, 1 the second; default 0.5.")] = None,
    ahead: Ahead = None,
    rows: Annotated[int, typer.Option("--rows", "-n", help="How many rows.")] = 1000,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="By default samples.csv, or for images samples.npz; a .png gives a sheet."),
    ] = None,
    seed: Seed = SEED,
) -> None:
    """Generate rows or images of a domain, or of an unseen one between or past two domains."""
    if sum(option is not None for option in (between, domain, ahead)) > 1 or (at is not None and not between):
        raise InputError("Give either --domain T, or --between A B with --at, or --ahead.")

    from causalda_core.inspection.interpolation import beyond_the_data, sample_arguments
    from causalda_core.io.writing import require_table_name, write_table
    from causalda_core.workflows.export import generated_images, generated_rows, generated_sheet

    def where() -> dict[str, Any]:
        place = sample_arguments(generator, *between, 0.5 if at is None else at) if between else {"domain": domain}
        if ahead is not None:
            place = sample_arguments(generator, generator.domains_[-1], generator.domains_[-1], 0) | {
                "theta": generator.forecast(ahead)
            }
        if "theta" in place and (beyond := beyond_the_data(generator, place["theta"])):
            print_notes([beyond])
        return {**place, "random_state": seed}

    generator = cda.load(model)
    if isinstance(generator, TableGenerator):
        output = output or Path("samples.csv")
        claim_output(output, [model])
        require_table_name(output)
        write_table(output, generated_rows(generator, rows, **where()))
        print(f"Wrote {counted(rows, 'row')} to {output}")
    elif isinstance(generator, ImageGenerator):
        output = output or Path("samples.npz")
        generate = {".npz": generated_images, ".png": generated_sheet}.get(output.suffix.lower())
        if generate is None:
            raise InputError(f"Name the output '{output.stem}.npz' for arrays, or '{output.stem}.png' for a sheet.")
        claim_output(output, [model])
        files.write_bytes(output, generate(generator, rows, **where()))
        print(f"Wrote {counted(rows, 'image')} to {output}")
    else:
        raise InputError(f"'{model}' is a CAE, which predicts but generates no domains. Fit gdan or cgdan for that.")
