"""The subcommand that compares methods."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import causalda_core as cda
from causalda_core.cli.inputs import read_data, reading_options
from causalda_core.cli.options import DomainColumn, Files, Ignored, Label, Ordered, Read, Sheet, Task
from causalda_core.cli.terminal import claim_output, print_notes, progress_bar
from causalda_core.errors import InputError
from causalda_core.evaluation.comparison.catalogue import METHODS, STUDIES, USUAL
from causalda_core.settings import COMPARED_SEEDS


def compare(
    paths: Files,
    label: Label = None,
    domain: DomainColumn = None,
    ignore: Ignored = None,
    method: Annotated[
        list[str] | None,
        typer.Option(
            help=f"May be repeated: {', '.join(METHODS)}; or the studies {' and '.join(STUDIES)}. Ours take settings, "
            f"as in cae:n_codes=10. By default {', '.join(USUAL)}."
        ),
    ] = None,
    tasks: Annotated[str, typer.Option(help="leave-one-out, or pairs for every pair of domains.")] = "leave-one-out",
    seeds: Annotated[int, typer.Option(help="How often each trial is repeated.")] = COMPARED_SEEDS,
    output: Annotated[
        list[Path] | None, typer.Option("--output", "-o", help="A table: .csv, .md or .tex. May be repeated.")
    ] = None,
    folder: Annotated[
        Path | None, typer.Option(help="Where finished trials are kept, to go on from. By default with the projects.")
    ] = None,
    jobs: Annotated[int, typer.Option(help="How many trials at once. -1 uses every core.")] = -1,
    scheduler: Annotated[str | None, typer.Option(help="The address of a Dask scheduler to run on.")] = None,
    ordered: Ordered = False,
    task: Task = "auto",
    sheet: Sheet = None,
    read: Read = None,
) -> None:
    """Score several methods with each domain as the target in turn. A stopped comparison goes on where it was."""
    from causalda_core.evaluation.comparison.typesetting import format_of
    from causalda_core.workspace.store.folders import home

    for path in output or ():
        format_of(path.name)
        claim_output(path, paths)
    data = read_data(paths, reading_options(sheet, read), label, domain, None, ignore, task, ordered)
    if data.y is None or data.domain is None:
        raise InputError("A comparison needs --label, and either --domain or a file for each domain.")
    with progress_bar() as progress:
        results = cda.compare(
            data.inputs,
            data.all_labels,
            data.domain,
            methods=method or USUAL,
            tasks=tasks,
            ordered=data.periods or False,
            seeds=seeds,
            task=data.task,
            folder=folder or home() / "trials",
            n_jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    print_notes([*results.failures, *results.notes])
    if results.runs["score"].isna().all():
        raise InputError("Every run failed. Mend the cause above, and run this again.")
    print(f"{results.metric}, mean ± standard deviation")
    print(results.table().reset_index().to_string(index=False))
    with suppress(InputError):  # there may be too few methods or tasks to rank
        ranks = results.ranks()
        print(ranks, "Mean ranks:", "; ".join(f"{name} {rank:.2f}" for name, rank in ranks.mean_ranks.items()))
    for path in output or ():
        results.export(path)
        print(f"Wrote {path}")
