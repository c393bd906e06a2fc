"""An adjacency matrix as CSV: 1 where the row causes the column, and both ways for an undirected edge.

The corner cell holds the label and the changing modules, as JSON. A list of edges in two columns is read too.
"""

import csv
import io
import json
import re

import numpy as np

from causalda_core.errors import InputError, quoted
from causalda_core.graph.base_graph import BaseGraph, both_ways, loose
from causalda_core.graph.io.draft import Draft
from causalda_core.graph.io.libraries import add_endpoints

_EDGE_LISTS = [["from", "to"], ["source", "target"], ["cause", "effect"], ["parent", "child"]]
_FORMULA = r"'*[=+\-@\t\r]"


def write(graph: BaseGraph) -> str:
    ones = {*graph.directed_edges, *both_ways(graph.undirected_edges)}
    corner = json.dumps({"label": graph.label, "changing": graph.changing}, ensure_ascii=False)
    text = io.StringIO()
    table = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    table.writerow([corner, *map(_as_text, graph.nodes)])
    table.writerows([_as_text(a), *(int((a, b) in ones) for b in graph.nodes)] for a in graph.nodes)
    return text.getvalue()


def read(text: str) -> BaseGraph:
    header, *rows = _table(text)
    draft = Draft()
    if [name.strip().lower() for name in header[-2:]] in _EDGE_LISTS and not all(_is_number(row[-1]) for row in rows):
        for row in rows:
            draft.add_edge(row[-2].strip(), "->", row[-1].strip())
        return draft.graph(both_ways_is_undirected=True)
    if not rows or len(rows[0]) - len(rows) not in (0, 1):
        raise InputError(
            "It is no graph in a known format. An adjacency matrix has a header of names, and a row for each name."
        )
    names = [_as_name(cell) for cell in header[-len(rows) :]]
    row_names = [_as_name(row[0]) for row in rows] if len(rows[0]) > len(rows) else names
    by_loose = {loose(name): name for name in names}
    row_names = [name if name in names else by_loose.get(loose(name), name) for name in row_names]
    if row_names in ([str(start + n) for n in range(len(rows))] for start in (0, 1)) and set(row_names) != set(names):
        row_names = names  # the rows are only numbered
    if not all(names):
        raise InputError("A column has no name. The first line must name the nodes, with no title above it.")
    if unmatched := sorted(set(names) ^ set(row_names)):
        raise InputError(f"{quoted(unmatched)} must name both a row and a column. Give the rows the columns' names.")
    BaseGraph(names)  # refuses a name that stands twice
    cells = [rows[row_names.index(name)][-len(rows) :] for name in names]
    draft.add_nodes(*names)
    matrix = np.array([[_number(cell) for cell in row] for row in cells])
    if (matrix == -1).any() and np.isin(matrix, (-1, 0, 1)).all() and ((matrix != 0) == (matrix.T != 0)).all():
        add_endpoints(draft, names, matrix)
    else:
        draft.arrows.update((names[a], names[b]) for a, b in np.argwhere(matrix))
    if header[0].startswith('{"label"') and len(header) > len(rows):
        corner = json.loads(header[0])
        draft.label, draft.changing = corner["label"], corner["changing"]
    return draft.graph(both_ways_is_undirected=True)


def _table(text: str) -> list[list[str]]:
    """Split the text into cells, and drop blank rows and columns. A header without a corner cell gets an empty one."""

    def split(delimiter: str) -> list[list[str]]:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        return [row for row in rows if "".join(row).strip()]

    text = re.sub(r"\Asep=.\s*\n", "", text)
    delimiters = "," if text.startswith('"{""label') else ",;\t"
    table = max(map(split, delimiters), key=lambda table: min(map(len, table), default=0)) or [[]]
    header, *rows = table
    if any(len(row) != len(rows[0]) for row in rows) or (rows and len(rows[0]) - len(header) not in (0, 1)):
        raise InputError("The rows differ in length. An adjacency matrix has a cell for every pair of nodes.")
    if rows and len(rows[0]) > len(header):
        table[0] = ["", *header]
    filled = [place for place, cells in enumerate(zip(*table, strict=True)) if any(cells)]
    return [[row[place] for place in filled] for row in table]


def _as_text(name: str) -> str:
    """Put an apostrophe before a name that a spreadsheet would run as a formula."""
    return f"'{name}" if re.match(_FORMULA, name) else name


def _as_name(cell: str) -> str:
    """Undo `_as_text`."""
    return cell[1:] if re.match(f"'{_FORMULA}", cell) else cell


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|true|false|", cell.strip().lower()))


def _number(cell: str) -> float:
    if not _is_number(cell):
        raise InputError(f"The cell '{cell}' is no number. Write 1 where the row causes the column, and else 0.")
    cell = cell.strip().lower()
    return float({"true": "1", "false": "0", "": "0"}.get(cell, cell.replace(",", ".")))
