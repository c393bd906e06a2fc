"""An adjacency matrix as CSV: 1 where the row causes the column, and both ways for an undirected edge.

The corner cell holds the label, the changing modules and the hidden causes, as JSON. Matrices of weights or of endpoint
marks are read too, and so is a list of edges.
"""

import csv
import io
import json
import re

import numpy as np

from causalda_core.errors import InputError, quoted
from causalda_core.graph.base_graph import BaseGraph
from causalda_core.graph.edges import as_edge, both_ways, loose
from causalda_core.graph.io.draft import Draft
from causalda_core.graph.io.libraries import MARKS, add_endpoints

_EDGE_LISTS = [["from", "to"], ["source", "target"], ["cause", "effect"], ["parent", "child"]]
_KINDS = {"undirected": "--", "--": "--", "---": "--", "bidirected": "<->"} | {s: s for s in ("<->", "o->", "o-o")}
_PCALG_MARKS = (0, 2, 1, -1)
"""causal-learn's mark for each of pcalg's."""
MATRIX_NOTE = "The matrix was read as"
_FORMULA = r"'*[=+\-@\t\r]"


def write(graph: BaseGraph) -> str:
    ones = {*graph.directed_edges, *both_ways(graph.undirected_edges)}
    hidden = {"bidirected": graph.bidirected_edges} if graph.bidirected_edges else {}
    corner = json.dumps({"label": graph.label, "changing": graph.changing, **hidden}, ensure_ascii=False)
    text = io.StringIO()
    table = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    table.writerow([corner, *map(_as_text, graph.nodes)])
    table.writerows([_as_text(a), *(int((a, b) in ones) for b in graph.nodes)] for a in graph.nodes)
    return text.getvalue()


def read(text: str, flip: bool = False) -> BaseGraph:
    """``flip`` swaps the rows and the columns of a matrix."""
    header, *rows = _table(text)
    if listed := _edge_list(header, rows):
        if flip:
            raise InputError("It lists edges, which can be read only one way. Read it without flipping.")
        return listed
    draft = Draft()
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
    how = _add_matrix(draft, names, matrix.T if flip else matrix, ("column", "row") if flip else ("row", "column"))
    if header[0].startswith('{"label"') and len(header) > len(rows):
        corner = json.loads(header[0])
        draft.label, draft.changing = corner["label"], corner["changing"]
        draft.bidirected.update(map(as_edge, corner.get("bidirected", ())))
    else:
        draft.notes.append(f"{MATRIX_NOTE} {how} If the arrows point the wrong way, flip it.")
    return draft.graph(both_ways_is_undirected=True)


def _add_matrix(draft: Draft, names: list[str], matrix: np.ndarray, sides: tuple[str, str]) -> str:
    """Add the matrix's edges, and say how it was read. Endpoint marks stand at both ends of every edge."""
    in_pairs = ((matrix != 0) == (matrix.T != 0)).all()
    if in_pairs and np.isin(matrix, MARKS).all() and (matrix == -1).any():
        add_endpoints(draft, names, matrix)
        return f"causal-learn's marks, at the {sides[0]}'s node: 1 is a head, -1 a tail, and 2 an open end."
    if in_pairs and np.isin(matrix, (0, 1, 2, 3)).all() and (matrix == 3).any():
        add_endpoints(draft, names, np.array(_PCALG_MARKS)[matrix.T.astype(int)])
        return f"pcalg's or Tetrad's marks, at the {sides[1]}'s node: 2 is a head, 3 a tail, and 1 an open end."
    if in_pairs and np.isin(matrix, (0, 1, 2)).all() and (matrix == 2).any():
        add_endpoints(draft, names, matrix)
        return (
            f"causal-learn's marks, at the {sides[0]}'s node: 1 is a head, and 2 an open end. Without a tail, pcalg's "
            "marks look alike. They give the same arrows, but with ↔ and undirected edges swapped."
        )
    draft.arrows.update((names[a], names[b]) for a, b in np.argwhere(matrix))
    return "saying that the {} causes the {}. In pcalg's and LiNGAM's matrices, the column causes the row.".format(
        *sides
    )


def _edge_list(header: list[str], rows: list[list[str]]) -> BaseGraph | None:
    """The graph of a table with a column of causes and one of effects, or None if it is no such table."""
    titles = [title.strip().lower() for title in header]
    ends = next(([titles.index(title) for title in pair] for pair in _EDGE_LISTS if set(pair) <= set(titles)), None)
    if ends is None or (rows and {row[0].strip().lower() for row in rows} == set(titles[1:])):
        return None
    draft = Draft()
    for number, row in enumerate(rows, start=2):
        cause, effect = (row[end].strip() for end in ends)
        if not (cause and effect):
            raise InputError(f"Row {number} needs a node at each end. Fill it in, or delete the row.")
        others = [cell.strip().lower() for place, cell in enumerate(row) if place not in ends]
        draft.add_edge(cause, next((_KINDS[cell] for cell in others if cell in _KINDS), "->"), effect)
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
