"""The subcommands that find and check graphs."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import causalda_core as cda
from causalda_core.cli.inputs import read_with_columns, reading_options
from causalda_core.cli.options import (
    Alpha,
    DomainColumn,
    DomainKind,
    Files,
    GraphFile,
    GroupColumn,
    Ignored,
    Label,
    Output,
    Read,
    Rule,
    Seed,
    Sheet,
    Targets,
    Task,
    Test,
    TimeColumn,
)
from causalda_core.cli.terminal import claim_output, print_notes, progress_bar
from causalda_core.settings import SEED, DiscoverySettings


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
    root: Annotated[Rule, typer.Option(help="A column that nothing causes, such as age. May be repeated.")] = None,
    label_has_causes: Annotated[
        bool | None,
        typer.Option(
            "--label-has-causes/--label-has-no-causes",
            help="Whether features cause the label. By default unknown.",
            show_default=False,
        ),
    ] = None,
    label_has_effects: Annotated[
        bool | None,
        typer.Option(
            "--label-has-effects/--label-has-no-effects",
            help="Whether the label causes features. By default unknown.",
            show_default=False,
        ),
    ] = None,
    time: TimeColumn = None,
    group: GroupColumn = None,
    local: Annotated[bool, typer.Option("--local", help="Find only the label's blanket.")] = False,
    bootstrap: Annotated[int, typer.Option(help="Resamples that show how often each edge comes back.")] = 0,
) -> None:
    """Find the causal graph: by CD-NOD if there are domains, and else by PC."""
    from causalda_core.graph.io import notation
    from causalda_core.graph.io.files import format_of

    format_of(output)
    claim_output(output, paths)
    knowledge = notation.read_knowledge(require or (), forbid or (), tier or ())
    knowledge = replace(
        knowledge, roots=tuple(root or ()), label_has_causes=label_has_causes, label_has_effects=label_has_effects
    )
    options = reading_options(sheet, read)
    data, aside = read_with_columns(
        paths, options, label, domain, target, ignore, task, domain_kind, time=time, group=group
    )
    with progress_bar() as progress:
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
            **aside,
        )
    graph.export(output)
    print_notes(graph.notes)
    for edges, sign in ((graph.directed_edges, "->"), (graph.undirected_edges, "--")):
        for a, b in edges:
            support = f"  # came back in {graph.support.as_drawn(a, b, sign == '->'):.0%}" if graph.support else ""
            print(f"{a} {sign} {b}{support}")
    print("Changing modules:", "unknown" if graph.changing is None else ", ".join(graph.changing) or "none")
    print(f"Wrote {output}")


def check(
    graph: GraphFile,
    paths: Files,
    label: Label = None,
    domain: DomainColumn = None,
    target: Targets = None,
    alpha: Alpha = DiscoverySettings.alpha,
    test: Test = DiscoverySettings.test,
    domain_kind: DomainKind = DiscoverySettings.domain_kind,
    time: TimeColumn = None,
    group: GroupColumn = None,
    task: Task = "auto",
    seed: Seed = SEED,
    sheet: Sheet = None,
    read: Read = None,
) -> None:
    """List the claims of a graph that the data reject, worst first, each with an edit that would mend it."""
    given = cda.CausalGraph.load(graph)
    print_notes(note for note in given.notes if given.evidence is None)  # on how the file was read
    options, label = reading_options(sheet, read), label or given.label
    data, aside = read_with_columns(
        paths, options, label, domain, target, None, task, domain_kind, time=time, group=group
    )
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
        **aside,
    )
    print("\n".join(map(str, findings)) or "The data reject nothing that the graph claims.")
