"""Layouts for large graphs. Each node gets a cell of a staggered grid, so none overlap and all fit one screen."""

import math

import networkx as nx
import numpy as np
from scipy.optimize import linear_sum_assignment

_ROW = 62.0
_ASPECT = 1.5
_ROOM = 1.5
"""Cells for each linked node. The spare ones let edges through."""
_MOST_SPRUNG = 150


def on_grid(
    links: nx.Graph, arrows: nx.DiGraph, first: str | None, cell: float, layered: bool
) -> dict[str, tuple[float, float]]:
    """Nodes without edges stand in rows at the bottom. ``first`` leads the top row of a layered graph."""
    linked, alone = ([node for node in links if bool(links.degree[node]) == wanted] for wanted in (True, False))
    across = max(3, round(math.sqrt((_ROOM * len(linked) + len(alone)) * _ROW * _ASPECT / cell)))
    places: dict[str, tuple[float, float]] = {}
    if linked:
        ties = nx.to_numpy_array(links, linked)
        if layered:
            points = _in_layers(ties, _layers(arrows, linked, first, across), across, cell)
        else:
            points = _by_springs(ties, across, cell)
        places = {node: (round(x), round(y)) for node, (x, y) in zip(linked, points.tolist(), strict=True)}
    top = max((y for _, y in places.values()), default=-_ROW) + 1.2 * _ROW
    for number, node in enumerate(alone):
        places[node] = (round((number % across + 0.25) * cell), round(top + number // across * _ROW * 0.8))
    return places


def _cells(row: int, across: int, cell: float, height: float = _ROW) -> np.ndarray:
    return np.column_stack([(np.arange(across) + row % 2 / 2) * cell, np.full(across, row * height)])


def _layers(arrows: nx.DiGraph, nodes: list[str], first: str | None, across: int) -> list[list[int]]:
    """Causes above effects, with no more in a row than it has cells. The longest chains start first."""
    dag = arrows.subgraph(nodes)
    chain: dict[str, int] = {}
    row_of: dict[str, int] = {}
    order = list(nx.topological_sort(dag))
    for node in reversed(order):
        chain[node] = 1 + max((chain[child] for child in dag[node]), default=0)
    rows: list[list[str]] = []
    while waiting := [node for node in nodes if node not in row_of]:
        ready = [node for node in waiting if all(parent in row_of for parent in dag.predecessors(node))]
        rows.append(sorted(ready, key=lambda node: (node != first, -chain[node], -dag.in_degree[node]))[:across])
        row_of |= dict.fromkeys(rows[-1], len(rows) - 1)
    for node in reversed(order):  # a cause with few parents moves down to its effects
        if node != first and dag.out_degree[node] > dag.in_degree[node]:
            above = min(row_of[child] for child in dag[node])
            row = next((r for r in range(above - 1, row_of[node], -1) if len(rows[r]) < across), row_of[node])
            rows[row_of[node]].remove(node)
            rows[row].append(node)
            row_of[node] = row
    number = {node: index for index, node in enumerate(nodes)}
    return [[number[node] for node in row] for row in rows if row]


def _in_layers(ties: np.ndarray, layers: list[list[int]], across: int, cell: float) -> np.ndarray:
    """Row by row, down and up again, each node takes the cell nearest to the middle of its neighbours."""
    height = float(np.clip(across * cell / _ASPECT / (len(layers) + 1), _ROW, 2 * _ROW))
    points = np.full((len(ties), 2), (across - 1) * cell / 2)
    rows = list(enumerate(layers))
    for row, members in (rows + rows[::-1]) * 6:
        cells, degrees = _cells(row, across, cell, height), ties[members].sum(1)
        wanted = ties[members] @ points[:, 0] / degrees
        points[members] = cells[linear_sum_assignment(degrees[:, None] * np.square(wanted[:, None] - cells[:, 0]))[1]]
    return points


def _by_springs(ties: np.ndarray, across: int, cell: float) -> np.ndarray:
    """Springs place the nodes roughly. They then take the nearest cells, and swap while that shortens the edges."""
    count, links = len(ties), nx.from_numpy_array(ties)
    cells = np.vstack([_cells(row, across, cell) for row in range(math.ceil(_ROOM * count / across))])
    if count <= _MOST_SPRUNG:
        steps = nx.floyd_warshall_numpy(links)
        steps = np.minimum(steps, steps[np.isfinite(steps)].max() * 0.7 + 1)
        found = nx.kamada_kawai_layout(links, dist=dict(enumerate(dict(enumerate(row)) for row in steps)))
    else:
        found = nx.spring_layout(links, seed=0)
    rough = np.array([found[node] for node in range(count)])
    evenly = rough.argsort(0).argsort(0) / (count - 1)
    rough = (evenly + (rough - rough.min(0)) / (np.ptp(rough, axis=0) + 1e-9)) / 2 * cells.max(0)
    slot = linear_sum_assignment(np.square(rough[:, None] - cells).sum(2))[1]
    # A little length is good for an edge, so that its arrow shows.
    distance = np.linalg.norm(cells[:, None] - cells, axis=2)
    cost = np.abs(distance - 1.25 * cell) + 3 * cell * ((cells[:, None, 1] == cells[:, 1]) & (distance < 1.1 * cell))
    np.fill_diagonal(cost, 0)
    for node in [*range(count)] * 3 if count <= _MOST_SPRUNG else ():
        lengths = ties @ cost[slot]  # of each node's edges, were it in each cell
        gains = lengths[node, slot[node]] - lengths[node]
        gains[slot] += (
            lengths[np.arange(count), slot] - lengths[:, slot[node]] - 2 * ties[node] * cost[slot[node], slot]
        )
        if gains[best := gains.argmax()] > 1:
            slot[slot == best], slot[node] = slot[node], best
    return cells[slot]
