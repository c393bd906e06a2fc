"""A comparison's table as CSV, Markdown or LaTeX. Users' names are escaped in each."""

import re
from pathlib import PurePath
from typing import TYPE_CHECKING

import pandas as pd

from causalda_core.errors import InputError
from causalda_core.io.writing import csv_bytes

if TYPE_CHECKING:
    from causalda_core.evaluation.comparison.results import Results

FORMATS = {".csv": "CSV", ".md": "Markdown", ".tex": "LaTeX"}
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$!]")
_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "→": r"$\to$",
    "λ": r"$\lambda$",
    "–": "--",
}


def format_of(name: str) -> str:
    """The suffix of a file name, which must be one of `FORMATS`."""
    if (suffix := PurePath(name).suffix.lower()) not in FORMATS:
        raise InputError(f"Cannot write a table as '{name}'. End the name in .csv, .md or .tex.")
    return suffix


def typeset(results: "Results", name: str) -> bytes:
    """The table in the format of a file name's suffix. CSV has plain numbers, and a row for each method and task."""
    table = results.table().reset_index()
    if (suffix := format_of(name)) == ".csv":
        long = pd.DataFrame({"mean": results.means.stack(), "spread": results.spreads.stack()}).round(6).reset_index()
        long.insert(1, "saw", [results.methods[title].sees for title in long["method"]])
        return csv_bytes(long.assign(metric=results.metric))
    rows = [[" ".join(str(cell).split()) for cell in row] for row in [table.columns, *table.to_numpy()]]
    caption, numbers = f"{results.metric}: mean and standard deviation over seeds", table.shape[1] - 2
    if suffix == ".md":
        head, *body = ("| " + " | ".join(_MARKDOWN.sub(r"\\\g<0>", cell) for cell in row) + " |" for row in rows)
        lines = [f"{caption}.", "", head, "|---|---|" + "--:|" * numbers, *body]
    else:
        head, *body = (" & ".join(cell.translate(str.maketrans(_LATEX)) for cell in row) + r" \\" for row in rows)
        start = [f"% {caption}.", r"\begin{tabular}{ll" + "r" * numbers + "}"]
        lines = [*start, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"]
    return "\n".join([*lines, ""]).encode()
