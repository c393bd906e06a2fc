"""Free layouts, and layered ones of large graphs.

Each node gets a cell of a staggered grid, so that none overlap and all fit one screen.
"""

import math

import networkx as nx
import numpy as np
from scipy.optimize import linear_sum_assignment

_ROW = 62.0
_ASPECT = 1.5
_SCREEN = 128
"""The cells that one screen shows readably."""
_LEAST_ROOM, _MOST_ROOM = 1.6, 3.6
"""Cells for each node of the main part. The spare ones let edges through."""
_MOST_IN_A_CHAIN = 4
_MOST_POLISHED = 100


def on_grid(
    links: nx.Graph, arrows: nx.DiGraph, first: str | None, cell: float, layered: bool
) -> dict[str, tuple[float, float]]:
    """Lone nodes and small parts stand in rows under the rest. ``first`` leads the top row of a layered graph."""
    parts = [links.subgraph(part) for part in sorted(nx.connected_components(links), key=len, reverse=True)]
    small = [
        list(nx.dfs_preorder_nodes(part, min(sorted(part), key=part.degree)))
        for part in parts
        if len(part) == 1 or (len(part) <= _MOST_IN_A_CHAIN and first not in part and nx.is_tree(part))
    ]
    aside = {node for part in small for node in part}
    main = [node for node in links if node not in aside]
    room = len(main) * float(np.clip((_SCREEN - len(aside)) / max(len(main), 1), _LEAST_ROOM, _MOST_ROOM))
    across = max(_MOST_IN_A_CHAIN, round(math.sqrt((room + len(aside)) * _ROW * _ASPECT / cell)))
    places: dict[str, tuple[float, float]] = {}
    if main:
        ties = nx.to_numpy_array(links, main)
        if layered:
            points = _in_layers(ties, _layers(arrows, main, first, across), across, cell, room / across * _ROW)
        else:
            points = _by_springs(ties, np.vstack([_cells(r, across, cell) for r in range(math.ceil(room / across))]))
        places = {node: (round(x), round(y)) for node, (x, y) in zip(main, points.tolist(), strict=True)}
    left, top = 0.0, max((y for _, y in places.values()), default=-_ROW) + 1.2 * _ROW
    for part in small:
        step = cell + 18 * (len(part) > 1)
        if left and left + (len(part) - 1) * step > (across - 0.5) * cell:
            left, top = 0.0, top + 0.8 * _ROW
        places |= {node: (round(left + number * step), round(top)) for number, node in enumerate(part)}
        left += (len(part) - 1) * step + cell - 12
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


def _in_layers(ties: np.ndarray, layers: list[list[int]], across: int, cell: float, height: float) -> np.ndarray:
    """Row by row, down and up again, each node takes the cell nearest to the middle of its neighbours."""
    height = float(np.clip(height / len(layers), _ROW, 2.5 * _ROW))
    points = np.full((len(ties), 2), (across - 1) * cell / 2)
    rows = list(enumerate(layers))
    for row, members in (rows + rows[::-1]) * 6:
        cells, degrees = _cells(row, across, cell, height), ties[members].sum(1)
        wanted = ties[members] @ points[:, 0] / degrees
        points[members] = cells[linear_sum_assignment(degrees[:, None] * np.square(wanted[:, None] - cells[:, 0]))[1]]
    return points


def _by_springs(ties: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Springs place the nodes roughly, and each then takes a cell nearby."""
    count, links = len(ties), nx.from_numpy_array(ties)
    if count <= _MOST_POLISHED:
        steps = nx.floyd_warshall_numpy(links)
        steps = np.minimum(steps, steps[np.isfinite(steps)].max() * 0.7 + 1)
        found = nx.kamada_kawai_layout(links, dist=dict(enumerate(dict(enumerate(row)) for row in steps)))
    else:
        found = nx.spring_layout(links, seed=0)
    rough = np.array([found[node] for node in range(count)])
    evenly = rough.argsort(0).argsort(0) / (count - 1)
    rough = (evenly + (rough - rough.min(0)) / (np.ptp(rough, axis=0) + 1e-9)) / 2 * cells.max(0)
    slot = linear_sum_assignment(np.square(rough[:, None] - cells).sum(2))[1]
    if count <= _MOST_POLISHED and links.number_of_edges() <= 2 * _MOST_POLISHED:
        _polish(np.array(links.edges), slot, cells)
    return cells[slot]


def _polish(edges: np.ndarray, slot: np.ndarray, cells: np.ndarray) -> None:
    """Move each node in turn to the free cell where its edges are clearest, until none gains by it."""
    x, y = (cells / [cells[1, 0] - cells[0, 0], _ROW]).T.astype(np.float32)  # in cells
    dx, dy = x - x[:, None], y - y[:, None]
    # For the edge from cell a to cell b, and a third cell c: on which side c lies, and whether it hides the edge.
    side = dx[:, :, None] * dy[:, None] - dy[:, :, None] * dx[:, None]
    between = dx[:, None] * dx[None] + dy[:, None] * dy[None] < 0
    hides = between & (np.abs(side) < (0.42 * np.abs(dy) + 0.36 * np.abs(dx))[:, :, None])
    length = np.hypot(dx, dy * 0.65)
    stretch = 0.45 * length + 2.0 * (length < 1.05)  # a short edge has no room for its arrow
    for _ in range(6):
        before = slot.copy()
        for node in range(len(slot)):
            own = (edges == node).any(1)
            ends, (a, b) = slot[edges[own].sum(1) - node], slot[edges[~own]].T
            others = np.delete(slot, node)
            hidden = hides[:, ends][:, :, others].sum((1, 2)) + hides[a, b].sum(0)
            own_sides, their_sides = side[:, ends], side[a, b].T
            crossed = (own_sides[:, :, a] * own_sides[:, :, b] < 0) & (their_sides[:, None] * their_sides[ends] < 0)
            cost = 4.0 * hidden + crossed.sum((1, 2)) + stretch[:, ends].sum(1)
            cost[others] = np.inf
            if cost.min() < cost[slot[node]] - 0.01:
                slot[node] = cost.argmin()
        if (slot == before).all():
            return
