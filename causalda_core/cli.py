"""The `causalda` command. Each subcommand imports the library when it runs, so that --help is quick."""

import io
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import causalda_core as cda
from causalda_core import files
from causalda_core.analysis.comparison.catalogue import METHODS, STUDIES, USUAL
from causalda_core.errors import InputError, counted, quoted
from causalda_core.progress import Progress, Step
from causalda_core.settings import COMPARED_SEEDS, SEED, TESTS, DiscoverySettings, Reading, TrainingSettings

if TYPE_CHECKING:
    from causalda_core.data.roles import Split

command = typer.Typer(
    help="Causal domain adaptation. Without a command, this starts the app.",
    add_completion=False,
    pretty_exceptions_enable=False,
)

Files = Annotated[
    list[Path],
    typer.Argument(metavar="FILE...", help="One table, or a file for each domain. Images: a zip, folder or .npz."),
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file that fit wrote.")]
Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
Sheet = Annotated[str | None, typer.Option(help="A workbook's sheet. By default the largest; * makes each a domain.")]
Read = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=VALUE",
        help="Overrule how files are read: delimiter=; decimal=, encoding=latin-1 header=3 (0 for none) or gaps=-999. "
        "May be repeated.",
    ),
]
DomainColumn = Annotated[str | None, typer.Option(help="The domain column. With several files, each is a domain.")]
Targets = Annotated[list[str] | None, typer.Option(help="A domain whose labels are held out. May be repeated.")]
Ignored = Annotated[list[str] | None, typer.Option(help="A column to leave out. May be repeated.")]
Task = Annotated[str, typer.Option(help="auto, classification or regression.")]
Seed = Annotated[int, typer.Option(help="The seed of all randomness.")]
Label = Annotated[str | None, typer.Option(help="The column to predict.")]
Alpha = Annotated[float, typer.Option(help="The level of the tests.")]
Test = Annotated[str, typer.Option(help=" ".join(f"{name}: {advice}" for name, advice in TESTS.items()))]
DomainKind = Annotated[str, typer.Option(help="categorical, or continuous to read the domain as numbers or dates.")]
GraphFile = Annotated[Path, typer.Argument(metavar="GRAPH", help="A graph in any format that export writes as text.")]
Rule = list[str] | None


@command.callback(invoke_without_command=True)
def _without_a_command(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        app()


@command.command()
def app(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default the first free one from 8501.")] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "localhost",
    shared: Annotated[
        bool, typer.Option("--shared", help="For a class: visitors see only their own projects.")
    ] = False,
) -> None:
    """Start the app."""
    from causalda_core.workspace.server import serve

    serve(host, port, shared)


@command.command()
def inspect(
    paths: Files, label: Label = None, domain: DomainColumn = None, sheet: Sheet = None, read: Read = None
) -> None:
    """Show how files are read, a guess at the columns' roles, and an audit under those."""
    from causalda_core.analysis.audit import audit, gaps_by_domain
    from causalda_core.data.image_reading import read_any
    from causalda_core.data.roles import guess_roles, merging_notes, split, with_choice
    from causalda_core.data.summary import describe_columns, describe_folders

    table = read_any(paths, _options(sheet, read))
    if table.images is not None:
        print(*table.notes, "", describe_folders(table.frame).to_string(index=False), sep="\n")
        return
    print(f"{counted(len(table.frame), 'row')}, {counted(table.frame.shape[1], 'column')}", *table.notes, sep="\n")
    print(f"\n{describe_columns(table.frame).to_string(index=False)}\n")
    roles = guess_roles(table)
    for role, name in (("label", label), ("domain", domain)):
        if name is not None and name not in table.frame:
            raise InputError(f"There is no column '{name}'. The columns are {quoted(table.frame.columns, 12)}.")
        roles = with_choice(table, roles, role, name) if name else roles
    guesses = {"label": [roles.label], "domain": [roles.domain], "target": roles.targets}
    print("A guess:", "; ".join(f"{role} {quoted(filter(None, names))}" for role, names in guesses.items()))
    _notes(merging_notes(table.frame, roles))
    try:
        data = split(table, roles)
    except InputError as error:
        print("No audit:", error)
        return
    for finding in audit(data):
        print("Audit:", finding.text, *(f"--ignore '{name}'" for name in finding.ignore))
    if not (gaps := gaps_by_domain(data)).empty:
        print(f"\nGaps by domain, in percent\n{(100 * gaps).round(1).to_string()}")


@command.command()
def discover(
    paths: Files,
    label: Label = None,
    domain: DomainColumn = None,
    target: Targets = None,
    ignore: Ignored = None,
    output: Output = Path("graph.json"),
    alpha: Alpha = DiscoverySettings.alpha,
    max_depth: Annotated[int | None, typer.Option(help="The most columns held fixed.")] = DiscoverySettings.max_depth,
    task: Task = "auto",
    seed: Seed = SEED,
    sheet: Sheet = None,
    read: Read = None,
    test: Test = DiscoverySettings.test,
    domain_kind: DomainKind = DiscoverySettings.domain_kind,
    require: Annotated[Rule, typer.Option(help="An edge to keep, as 'a -> b'. May be repeated.")] = None,
    forbid: Annotated[Rule, typer.Option(help="'a -> b' bans that direction, and 'a -- b' any edge.")] = None,
    tier: Annotated[Rule, typer.Option(help="Columns as 'a, b'. Repeat it, earliest first.")] = None,
    label_has_causes: Annotated[bool, typer.Option("--label-has-causes", help="Let features cause the label.")] = False,
    local: Annotated[bool, typer.Option("--local", help="Find only the label's blanket.")] = False,
    bootstrap: Annotated[int, typer.Option(help="Resamples that show how often each edge comes back.")] = 0,
) -> None:
    """Find the causal graph: by CD-NOD if there are domains, and else by PC."""
    from causalda_core.graph.formats import notation

    files.require_writable(output, paths)
    knowledge = notation.read_knowledge(require or (), forbid or (), tier or (), label_has_causes)
    data = _read(paths, _options(sheet, read), label, domain, target, ignore, task, domain_kind)
    with _bar() as progress:
        graph = cda.discover(
            data.inputs,
            data.y,
            data.domain,
            alpha=alpha,
            max_depth=max_depth,
            test=test,
            domain_kind=domain_kind,
            knowledge=knowledge,
            local=local,
            bootstrap=bootstrap,
            task=task,
            random_state=seed,
            progress=progress,
        )
    graph.save(output)
    _notes(graph.notes)
    for edges, sign in ((graph.directed_edges, "->"), (graph.undirected_edges, "--")):
        for a, b in edges:
            print(a, sign, b, *([f" # came back in {graph.support.of_edge(a, b):.0%}"] if graph.support else []))
    print("Changing modules:", "unknown" if graph.changing is None else ", ".join(graph.changing) or "none")
    print(f"Wrote {output}")


@command.command()
def check(
    graph: GraphFile,
    paths: Files,
    label: Label = None,
    domain: DomainColumn = None,
    target: Targets = None,
    alpha: Alpha = DiscoverySettings.alpha,
    test: Test = DiscoverySettings.test,
    domain_kind: DomainKind = DiscoverySettings.domain_kind,
    task: Task = "auto",
    seed: Seed = SEED,
    sheet: Sheet = None,
    read: Read = None,
) -> None:
    """List the claims of a graph that the data reject, worst first, each with an edit that would mend it."""
    given = cda.CausalGraph.load(graph)
    data = _read(paths, _options(sheet, read), label or given.label, domain, target, None, task, domain_kind)
    findings = cda.check_graph(
        given,
        data.inputs,
        data.y,
        data.domain,
        alpha=alpha,
        test=test,
        domain_kind=domain_kind,
        task=task,
        random_state=seed,
    )
    print(*list(map(str, findings)) or ["The data reject nothing that the graph claims."], sep="\n")


@command.command()
def export(
    graph: GraphFile,
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", help="Ends in .json .txt .dagitty .dot .graphml .tetrad .csv .png .svg or .html"
        ),
    ],
) -> None:
    """Write a graph in another format, or as a picture."""
    files.require_writable(output, [graph])
    cda.CausalGraph.load(graph).export(output)
    print(f"Wrote {output}")


@command.command()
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
    data = _read(paths, _options(sheet, read), label, domain, target, ignore, task)
    if data.y is None:
        raise InputError("Training needs a label. Name the column to predict with --label.")
    if data.domain is None and model != "cae":
        raise InputError(
            "Training needs domains. Name their column with --domain, give a file for each, or use --model cae."
        )
    if model == "cae" and (theta_dim or checkpoint or device not in ("auto", "cpu")):
        raise InputError("CAE has no θ or checkpoint, and trains on the CPU. Leave those options out.")
    given = None if graph is None else cda.CausalGraph.load(graph)

    from causalda_core.analysis.evaluation import evaluate
    from causalda_core.models.loading import new_model

    model = model or ("cgdan" if data.images is None else "gdan")
    settings, options = (
        ({}, {}) if model == "cae" else ({"theta_dim": theta_dim, "device": device}, {"checkpoint": checkpoint})
    )
    estimator = new_model(model, given, preset=preset, steps=steps, task=data.task, random_state=seed, **settings)
    with _bar() as progress, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "θ has")  # it is among the notes
        estimator.fit(data.inputs, data.y, data.domain, progress=progress, **options)
    estimator.save(output)
    _notes(estimator.notes_)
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


@command.command()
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
    from causalda_core.data.image_reading import read_any
    from causalda_core.data.writing import csv_bytes
    from causalda_core.workspace.exports import domain_of_rows, with_predictions

    files.require_writable(output, [model, *paths])
    estimator = cda.load(model)
    table = read_any(paths, _options(sheet, read), estimator.image_shape_)
    if (table.images is None) != (estimator.image_shape_ is None):
        wanted = "a table" if estimator.image_shape_ is None else "images, in a zip, a folder or an .npz"
        raise InputError(f"'{model}' reads {wanted}. Give that in place of '{paths[0]}'.")
    table = table.with_columns(getattr(estimator, "feature_names_in_", ()))
    if table.images is not None:
        _notes(table.notes)
    where = None if estimator.kind == "cae" else domain or domain_of_rows(estimator, table, paths[0].stem)
    rows = with_predictions(estimator, table.frame, where, table.images, not source_only)
    files.write_bytes(output, csv_bytes(rows))
    print(f"Wrote {counted(len(rows), 'prediction')} to {output}")


@command.command()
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

    from causalda_core.analysis import interpolation
    from causalda_core.data.writing import csv_bytes
    from causalda_core.workspace.exports import generated_images, generated_rows, generated_sheet

    estimator = cda.load(model)
    if estimator.kind == "cae":
        raise InputError(f"'{model}' is a CAE, which predicts but generates no domains. Fit gdan or cgdan for that.")
    images = estimator.image_shape_ is not None
    output = output or Path("samples.npz" if images else "samples.csv")
    writers = {".npz": generated_images, ".png": generated_sheet}
    if images and output.suffix.lower() not in writers:
        raise InputError(f"Name the output '{output.stem}.npz' for arrays, or '{output.stem}.png' for a sheet.")
    files.require_writable(output, [model])
    theta = interpolation.between(estimator, *between, 0.5 if at is None else at) if between else None
    where = {"domain": domain, "theta": theta, "random_state": seed}
    if images:
        files.write_bytes(output, writers[output.suffix.lower()](estimator, rows, **where))
    else:
        files.write_bytes(output, csv_bytes(generated_rows(estimator, rows, **where)))
    print(f"Wrote {counted(rows, 'image' if images else 'row')} to {output}")


@command.command()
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
    from causalda_core.analysis.comparison.typesetting import format_of
    from causalda_core.workspace.folders import home

    for path in output or ():
        format_of(path.name)
        files.require_writable(path, paths)
    data = _read(paths, _options(sheet, read), label, domain, None, ignore, task)
    if data.y is None or data.domain is None:
        raise InputError("A comparison needs --label, and either --domain or a file for each domain.")
    with _bar() as progress:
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
    _notes(results.failures)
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


def main() -> None:
    """What the user can mend ends in one line and status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name must not crash a terminal that lacks its letters
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.showwarning = lambda message, *_, **__: _notes([str(message)])
    try:
        command()
    except InputError as error:
        print("Error:", *str(error).split(), file=sys.stderr)
        sys.exit(2)


def _options(sheet: str | None, given: list[str] | None) -> Reading:
    pairs = [item.partition("=")[::2] for item in given or ()]
    named = {"sheet": sheet} | {name: value for name, value in pairs if name != "gaps"}
    return Reading.of([value for name, value in pairs if name == "gaps"], **named)


def _read(
    paths: list[Path],
    options: Reading,
    label: str | None,
    domain: str | None,
    targets: list[str] | None,
    ignored: list[str] | None,
    task: str,
    domain_kind: str = DiscoverySettings.domain_kind,
) -> "Split":
    from causalda_core.data.image_reading import read_any
    from causalda_core.data.roles import Roles, image_roles, merging_notes, split, unusable_columns

    table = read_any(paths, options)
    if table.images is not None:
        _notes(table.notes)
        return split(table, image_roles(tuple(targets or ())))
    domain, ignored = domain or table.file_column, ignored or []
    unusable = {
        name: reason for name, reason in unusable_columns(table.frame).items() if name not in (label, domain, *ignored)
    }
    spare = [table.file_column] if table.file_column not in (None, label, domain) else []
    roles = Roles(label, domain, tuple(targets or ()), (*ignored, *unusable, *filter(None, spare)), task)
    if domain_kind == "continuous" and domain in table.frame and not targets:  # it may have any number of values
        data = split(table, replace(roles, domain=None, ignored=(*roles.ignored, str(domain))))
        data = replace(data, domain=table.frame[domain])
    else:
        data = split(table, roles)
    _notes(f"Left out the column '{name}', which {reason}." for name, reason in unusable.items())
    _notes(merging_notes(table.frame, roles))
    return data


def _notes(notes: Iterable[str]) -> None:
    for note in notes:
        print("Note:", note)


@contextmanager
def _bar() -> Iterator[Progress]:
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


if __name__ == "__main__":
    main()
