"""The subcommands that train, use and compare models."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import causalda_core as cda
from causalda_core import files
from causalda_core.cli.inputs import read_data, reading_options
from causalda_core.cli.options import (
    DomainColumn,
    Files,
    Ignored,
    Label,
    ModelFile,
    Output,
    Read,
    Seed,
    Sheet,
    Targets,
    Task,
)
from causalda_core.cli.terminal import print_notes, progress_bar
from causalda_core.errors import InputError, counted, quoted
from causalda_core.evaluation.comparison.catalogue import METHODS, STUDIES, USUAL
from causalda_core.settings import COMPARED_SEEDS, SEED, TrainingSettings


def fit(
    paths: Files,
    label: Annotated[str | None, typer.Option(help="The column to predict. Images need none.")] = None,
    domain: DomainColumn = None,
    target: Targets = None,
    ignore: Ignored = None,
    graph: Annotated[Path | None, typer.Option(help="A graph file for cgdan. By default one is discovered.")] = None,
    model: Annotated[
        str | None,
        typer.Option(help="cgdan, gdan, or cae, which needs no domains. By default cgdan, and gdan for images."),
    ] = None,
    preset: Annotated[str, typer.Option(help="default, or paper for the published recipe.")] = "default",
    output: Output = Path("model.cda"),
    theta_dim: Annotated[int | None, typer.Option(help="The coordinates of θ.")] = TrainingSettings.theta_dim,
    steps: Annotated[
        int | None, typer.Option(help="By default until the losses stop falling. For cae, those of each round.")
    ] = TrainingSettings.steps,
    task: Task = "auto",
    seed: Seed = SEED,
    sheet: Sheet = None,
    read: Read = None,
    device: Annotated[str, typer.Option(help="auto, cpu or cuda.")] = TrainingSettings.device,
    checkpoint: Annotated[Path | None, typer.Option(help="A file to keep training in, and to go on from.")] = None,
) -> None:
    """Train a model, say whether to trust it, and score it beside source-only baselines if a target has labels."""
    files.require_writable(output, [*paths, *filter(None, [graph])])
    data = read_data(paths, reading_options(sheet, read), label, domain, target, ignore, task)
    if data.y is None:
        raise InputError("Training needs a label. Name the column to predict with --label.")
    if data.domain is None and model != "cae":
        raise InputError(
            "Training needs domains. Name their column with --domain, give a file for each, or use --model cae."
        )
    if model == "cae" and (theta_dim or checkpoint or device not in ("auto", "cpu")):
        raise InputError("CAE has no θ or checkpoint, and trains on the CPU. Leave those options out.")
    given = None if graph is None else cda.CausalGraph.load(graph)

    from causalda_core.data.transforms.preparation import Preparation
    from causalda_core.evaluation.score_targets import evaluate
    from causalda_core.models.loading import new_model

    model = model or ("cgdan" if data.images is None else "gdan")
    settings, options = (
        ({}, {}) if model == "cae" else ({"theta_dim": theta_dim, "device": device}, {"checkpoint": checkpoint})
    )
    estimator = new_model(model, given, preset=preset, steps=steps, task=data.task, random_state=seed, **settings)
    with progress_bar() as progress, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "θ has")  # it is among the notes
        estimator.fit(data.inputs, data.y, data.domain, progress=progress, **options)
    estimator.with_preparation(Preparation(reading_options(sheet, read).gaps)).save(output)
    print_notes(estimator.notes_)
    if model == "cae":
        print(f"The label's blanket has {len(estimator.blanket_)} of {counted(len(estimator.codes_), 'code')}.")
    elif data.images is None and estimator.targets_:
        for name, trust in cda.check_trust(estimator, data.X, data.y, data.domain, seeds=0, leave_out=False).items():
            print(f"{name}: {trust}")
    for name, comparison in evaluate(estimator, data).items():
        print(f"{name}: {comparison.verdict()}")
        for method in comparison.scores:
            print(f"  {method:<14}{comparison.shown(method)}")
    print(f"Wrote {output}")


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

    files.require_writable(output, [model, *paths])
    require_table_name(output)
    new = NewRows.read(cda.load(model), paths, reading_options(sheet, read))
    print_notes(note for note in new.table.notes if new.table.images is not None or " gap" in note)
    predictions = new.predictions(domain or None, not source_only)
    if not (domain or source_only or new.model.kind == "cae") and new.named_domain is None:
        print_notes([f"The files name no domain, so the rows are taken to be from {quoted(new.model.targets_)}."])
    print_notes(predictions.remarks)
    write_table(output, predictions.table)
    print(f"Wrote {counted(predictions.table[predictions.added[0]].count(), 'prediction')} to {output}")


def sample(
    model: ModelFile,
    domain: Annotated[str | None, typer.Option(help="The domain to generate.")] = None,
    between: Annotated[tuple[str, str] | None, typer.Option(help="Two domains to generate between.")] = None,
    at: Annotated[float | None, typer.Option(help="With --between: 0 is the first, 1 the second; default 0.5.")] = None,
    rows: Annotated[int, typer.Option("--rows", "-n", help="How many rows.")] = 1000,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="By default samples.csv, or for images samples.npz; a .png gives a sheet."),
    ] = None,
    seed: Seed = SEED,
) -> None:
    """Generate rows or images of a domain, or of an unseen one between or past two domains."""
    if (between and domain) or (at is not None and not between):
        raise InputError("Give either --domain T, or --between A B with --at.")

    from causalda_core.inspection import interpolation
    from causalda_core.io.writing import require_table_name, write_table
    from causalda_core.workflows.export import generated_images, generated_rows, generated_sheet

    estimator = cda.load(model)
    if estimator.kind == "cae":
        raise InputError(f"'{model}' is a CAE, which predicts but generates no domains. Fit gdan or cgdan for that.")
    images = estimator.image_shape_ is not None
    output = output or Path("samples.npz" if images else "samples.csv")
    writers = {".npz": generated_images, ".png": generated_sheet}
    if images and output.suffix.lower() not in writers:
        raise InputError(f"Name the output '{output.stem}.npz' for arrays, or '{output.stem}.png' for a sheet.")
    files.require_writable(output, [model])
    if not images:
        require_table_name(output)
    place = (
        interpolation.sample_arguments(estimator, *between, 0.5 if at is None else at)
        if between
        else {"domain": domain}
    )
    where = {**place, "random_state": seed}
    if images:
        files.write_bytes(output, writers[output.suffix.lower()](estimator, rows, **where))
    else:
        write_table(output, generated_rows(estimator, rows, **where))
    print(f"Wrote {counted(rows, 'image' if images else 'row')} to {output}")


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
    seeds: Annotated[int, typer.Option(help="How often each run is repeated.")] = COMPARED_SEEDS,
    output: Annotated[
        list[Path] | None, typer.Option("--output", "-o", help="A table: .csv, .md or .tex. May be repeated.")
    ] = None,
    folder: Annotated[
        Path | None, typer.Option(help="Where finished runs are kept, to go on from. By default with the projects.")
    ] = None,
    jobs: Annotated[int, typer.Option(help="How many runs at once. -1 uses every core.")] = -1,
    scheduler: Annotated[str | None, typer.Option(help="The address of a Dask scheduler to run on.")] = None,
    task: Task = "auto",
    sheet: Sheet = None,
    read: Read = None,
) -> None:
    """Score several methods with each domain as the target in turn. A stopped sweep goes on where it was."""
    from causalda_core.evaluation.comparison.typesetting import format_of
    from causalda_core.workspace.store.folders import home

    for path in output or ():
        format_of(path.name)
        files.require_writable(path, paths)
    data = read_data(paths, reading_options(sheet, read), label, domain, None, ignore, task)
    if data.y is None or data.domain is None:
        raise InputError("A comparison needs --label, and either --domain or a file for each domain.")
    with progress_bar() as progress:
        results = cda.compare(
            data.inputs,
            data.all_labels,
            data.domain,
            methods=method or USUAL,
            tasks=tasks,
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
    print(
        f"{results.metric}, mean ± standard deviation", results.table().reset_index().to_string(index=False), sep="\n"
    )
    with suppress(InputError):
        ranks = results.ranks()
        print(ranks, "Mean ranks:", "; ".join(f"{name} {rank:.2f}" for name, rank in ranks.mean_ranks.items()))
    for path in output or ():
        results.export(path)
        print(f"Wrote {path}")
