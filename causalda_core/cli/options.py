"""The arguments that several subcommands share."""

from pathlib import Path
from typing import Annotated

import typer

from causalda_core.settings import TESTS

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
TargetPrior = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[TARGET=]PRIOR",
        help="What you know of the label in a target, even roughly: west=same (as in the labelled data), a mean as in "
        "west=29.5, or shares as in west=ill:80% or west=ill:0.8,healthy:0.2. A lone target need not be named. "
        "May be repeated.",
    ),
]
Ignored = Annotated[list[str] | None, typer.Option(help="A column to leave out. May be repeated.")]
Task = Annotated[str, typer.Option(help="auto, classification or regression.")]
Seed = Annotated[int, typer.Option(help="The seed of all randomness.")]
Label = Annotated[str | None, typer.Option(help="The column to predict.")]
Alpha = Annotated[float, typer.Option(help="The level of the tests.")]
Test = Annotated[str, typer.Option(help=" ".join(f"{name}: {advice}" for name, advice in TESTS.items()))]
DomainKind = Annotated[str, typer.Option(help="categorical, or continuous to read the domain as numbers or dates.")]
GraphFile = Annotated[Path, typer.Argument(metavar="GRAPH", help="A graph in any format that export writes as text.")]
Rule = list[str] | None
TimeColumn = Annotated[str | None, typer.Option(help="The column with each row's time, if the rows form a series.")]
GroupColumn = Annotated[str | None, typer.Option(help="The column with each row's patient, animal or batch.")]
Ordered = Annotated[bool, typer.Option("--ordered", help="The domains are periods. No score then rests on the future.")]
Ahead = Annotated[int | None, typer.Option(help="For a model of periods: the forecast, this many after the last.")]
