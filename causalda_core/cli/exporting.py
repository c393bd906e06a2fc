"""The subcommand that converts a graph, or makes a web page of a model."""

from pathlib import Path
from typing import Annotated, Any

import typer

import causalda_core as cda
from causalda_core import files
from causalda_core.cli.options import Read, Sheet
from causalda_core.cli.terminal import claim_output, print_notes
from causalda_core.errors import InputError


def export(
    source: Annotated[
        Path, typer.Argument(metavar="MODEL|GRAPH", help="A model, or a graph in any format that is written as text.")
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            help="For a model, .html. For a graph, .json .txt .dagitty .dot .graphml .gml .bnlearn .tetrad .csv .png "
            ".svg or .html",
        ),
    ],
    title: Annotated[str, typer.Option(help="The title of a model's page.")] = "",
    caption: Annotated[str, typer.Option(help="A paragraph under the title.")] = "",
    between: Annotated[tuple[str, str] | None, typer.Option(help="The two domains between which θ slides.")] = None,
    real: Annotated[
        list[Path] | None,
        typer.Option(help="A file of real data to show too. Anyone with the page can see them. May be repeated."),
    ] = None,
    sheet: Sheet = None,
    read: Read = None,
    flip: Annotated[
        bool, typer.Option("--flip", help="In a graph's matrix, the column causes the row, as in pcalg's.")
    ] = False,
) -> None:
    """Write a model as a web page on which θ slides, or a graph in another format."""
    from causalda_core.io.containers import is_model

    claim_output(output, [source, *(real or [])])
    if is_model(files.read_bytes(source)) or source.suffix == ".cda":
        if output.suffix.lower() not in (".html", ".htm") and not files.is_stream(output):
            raise InputError(f"A model is exported as a web page. Name the output '{output.stem}.html'.")
        model = cda.load(source)
        data = _real_data(model, real, sheet, read) if real else None
        cda.live_page(model, title=title, caption=caption, between=between, real=data).save(output)
    elif title or caption or between or real:
        raise InputError(f"--title, --caption, --between and --real are for a model, and '{source}' is none.")
    else:
        graph = cda.CausalGraph.load(source, flip=flip)
        graph.export(output)
        print_notes(graph.notes)
    print(f"Wrote {output}")


def _real_data(model: Any, paths: list[Path], sheet: str | None, read: list[str] | None) -> tuple[Any, Any, Any]:
    from causalda_core.cli.inputs import reading_options
    from causalda_core.io.images.reading import read_any

    table = read_any(paths, reading_options(sheet, read), model.image_shape_)
    if (table.images is None) != (model.image_shape_ is None):
        raise InputError(f"This model reads {'images' if model.image_shape_ else 'a table'}, so --real must give that.")
    if table.images is not None:
        return table.images, table.frame["label"], table.frame["domain"]
    frame = model.row_reader().prepared(table.frame)
    if (column := next((name for name in (model.domain_column_, table.file_column) if name in frame), None)) is None:
        raise InputError(
            f"The real rows need the column '{model.domain_column_ or 'domain'}', or a file for each domain."
        )
    return table.frame, frame.get(model.label_), frame[column]
