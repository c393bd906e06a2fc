"""The layered and the free layout.

Both give each node a cell of a grid whose rows are staggered like bricks, so that no nodes overlap and all fit one
screen.
"""

import math

import networkx as nx
import numpy as np
from scipy.optimize import linear_sum_assignment

_ROW = 62.0
_ASPECT = 1.5
_SCREEN = 128
"""The number of cells that one screen shows readably."""
_LEAST_ROOM, _MOST_ROOM = 1.6, 3.6
"""The cells for each node of the main part. Spare cells let edges pass between the nodes."""
_MOST_IN_A_CHAIN = 4
_MOST_UNTANGLED = 100
"""Above this many nodes, the slower methods are skipped."""
_PASSES = 6
_ROOMY_ROW, _ROOMY_HEIGHT = 7, 110.0
"""In a small layered graph: the nodes that a layer may hold, and the distance between layers."""


def on_grid(
    links: nx.Graph, arrows: nx.DiGraph, label: str | None, cell: float, layered: bool, small: bool
) -> dict[str, tuple[float, float]]:
    """Lay out the main part of a graph on the grid, and put lone nodes and tiny trees in rows under it.

    Args:
        links: All edges, without their directions.
        arrows: The directed edges.
        label: The node that gets a place in the highest layer that it can have.
        cell: The width of a cell.
        layered: Whether causes stand above their effects.
        small: Whether there is room to spare. A layered layout then has wider rows, and includes the tiny trees.
    """
    roomy = layered and small
    chains = _side_chains(links, label, 1 if roomy else _MOST_IN_A_CHAIN)
    aside = {node for chain in chains for node in chain}
    main = [node for node in links if node not in aside]
    room = len(main) * float(np.clip((_SCREEN - len(aside)) / max(len(main), 1), _LEAST_ROOM, _MOST_ROOM))
    across = max(_MOST_IN_A_CHAIN, round(math.sqrt((room + len(aside)) * _ROW * _ASPECT / cell)))
    places: dict[str, tuple[float, float]] = {}
    if main:
        adjacency = nx.to_numpy_array(links, main)
        if layered:
            layers = _layers(arrows, main, label, max(across, _ROOMY_ROW) if roomy else across)
            row_height = float(np.clip(room / across * _ROW / len(layers), _ROW, 2.5 * _ROW))
            across = max(across, *map(len, layers))
            above = nx.to_numpy_array(arrows, main) > 0
            points = _in_layers(adjacency, above, layers, across, cell, _ROOMY_HEIGHT if roomy else row_height)
        else:
            rows = range(math.ceil(room / across))
            points = _by_springs(adjacency, np.vstack([_cells(row, across, cell) for row in rows]))
        places = {node: (round(x), round(y)) for node, (x, y) in zip(main, points.tolist(), strict=True)}
    top = max((y for _, y in places.values()), default=-_ROW) + 1.2 * _ROW
    return places | _in_rows(chains, top, across, cell)


def _side_chains(links: nx.Graph, label: str | None, most_nodes: int) -> list[list[str]]:
    """The lone nodes, and the trees of at most ``most_nodes`` nodes that lack the label, each listed from a leaf."""
    parts = [links.subgraph(part) for part in sorted(nx.connected_components(links), key=len, reverse=True)]
    return [
        list(nx.dfs_preorder_nodes(part, min(sorted(part), key=part.degree)))
        for part in parts
        if len(part) == 1 or (len(part) <= most_nodes and label not in part and nx.is_tree(part))
    ]


def _in_rows(chains: list[list[str]], top: float, across: int, cell: float) -> dict[str, tuple[float, float]]:
    """Place the chains from left to right, like words in a paragraph."""
    places: dict[str, tuple[float, float]] = {}
    left = 0.0
    for chain in chains:
        spacing = cell + 18  # with room for an arrow
        width = (len(chain) - 1) * spacing
        if left and left + width > (across - 0.5) * cell:
            left, top = 0.0, top + 0.8 * _ROW
        places |= {node: (round(left + number * spacing), round(top)) for number, node in enumerate(chain)}
        left += width + cell - 12
    return places


def _cells(row: int, across: int, cell: float, height: float = _ROW) -> np.ndarray:
    """The centres of the cells in one row of the grid."""
    return np.column_stack([(np.arange(across) + row % 2 / 2) * cell, np.full(across, row * height)])


def _layers(arrows: nx.DiGraph, nodes: list[str], label: str | None, across: int) -> list[list[int]]:
    """Sort the nodes into layers of at most ``across``, with causes above effects. The longest paths start first."""
    dag = arrows.subgraph(nodes)
    longest_path: dict[str, int] = {}
    row_of: dict[str, int] = {}
    order = list(nx.topological_sort(dag))
    for node in reversed(order):
        longest_path[node] = 1 + max((longest_path[child] for child in dag[node]), default=0)
    rows: list[list[str]] = []
    while waiting := [node for node in nodes if node not in row_of]:
        ready = [node for node in waiting if all(parent in row_of for parent in dag.predecessors(node))]
        rows.append(sorted(ready, key=lambda node: (node != label, -longest_path[node], -dag.in_degree[node]))[:across])
        row_of |= dict.fromkeys(rows[-1], len(rows) - 1)
    for node in reversed(order):  # a cause with few parents moves down to its effects
        if node != label and dag.out_degree[node] > dag.in_degree[node]:
            above = min(row_of[child] for child in dag[node])
            row = next((r for r in range(above - 1, row_of[node], -1) if len(rows[r]) < across), row_of[node])
            rows[row_of[node]].remove(node)
            rows[row].append(node)
            row_of[node] = row
    number = {node: index for index, node in enumerate(nodes)}
    return [[number[node] for node in row] for row in rows if row]


def _in_layers(
    adjacency: np.ndarray, above: np.ndarray, layers: list[list[int]], across: int, cell: float, height: float
) -> np.ndarray:
    """Give each node a cell in its layer's row, by the barycentre method, and then untangle the edges.

    The rows are visited down and up again, and each node takes the cell nearest to the mean of its neighbours.
    """
    # A graph without arrows has one layer, and needs a second row to keep its edges clear of the nodes.
    cells = np.vstack([_cells(row, across, cell, height) for row in range(max(len(layers), 2))])
    cell_of = np.full(len(adjacency), across // 2)
    rows = list(enumerate(layers))
    for row, members in (rows + rows[::-1]) * _PASSES:
        degrees = adjacency[members].sum(1)
        wanted = adjacency[members] @ cells[cell_of, 0] / degrees
        offered = cells[row * across : (row + 1) * across, 0]
        cost = degrees[:, None] * np.square(wanted[:, None] - offered)
        cell_of[members] = row * across + linear_sum_assignment(cost)[1]
    if len(cells) <= 1.5 * _SCREEN:  # the memory needed grows with the cube of the cells
        _untangle(nx.from_numpy_array(adjacency), cell_of, cells, above)
    return cells[cell_of]


def _by_springs(adjacency: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Place the nodes roughly with a force-directed layout, give each a cell nearby, and untangle the edges."""
    count, links = len(adjacency), nx.from_numpy_array(adjacency)
    if count <= _MOST_UNTANGLED:
        distances = nx.floyd_warshall_numpy(links)
        distances = np.minimum(distances, distances[np.isfinite(distances)].max() * 0.7 + 1)
        by_node = nx.kamada_kawai_layout(links, dist=dict(enumerate(dict(enumerate(row)) for row in distances)))
    else:
        by_node = nx.spring_layout(links, seed=0)
    rough = np.array([by_node[node] for node in range(count)])
    evenly = rough.argsort(0).argsort(0) / (count - 1)
    rough = (evenly + (rough - rough.min(0)) / (np.ptp(rough, axis=0) + 1e-9)) / 2 * cells.max(0)
    cell_of = linear_sum_assignment(np.square(rough[:, None] - cells).sum(2))[1]
    _untangle(links, cell_of, cells, above=np.zeros(adjacency.shape, bool))
    return cells[cell_of]


def _untangle(links: nx.Graph, cell_of: np.ndarray, cells: np.ndarray, above: np.ndarray) -> None:
    """Move each node in turn to the free cell where its edges are clearest, until none gains. Updates ``cell_of``.

    A cell's cost counts the edges that pass behind a node, the crossings, and the lengths of the node's edges.
    Node a stays higher than node b wherever ``above[a, b]`` is True.
    """
    edges = np.array(links.edges)
    if len(links) > _MOST_UNTANGLED or len(edges) > 2 * _MOST_UNTANGLED:
        return
    x, y = (cells / [cells[1, 0] - cells[0, 0], _ROW]).T.astype(np.float32)  # in cells
    dx, dy = x - x[:, None], y - y[:, None]
    # For the edge from cell a to cell b, and a third cell c: on which side c lies, and whether it hides the edge.
    side = dx[:, :, None] * dy[:, None] - dy[:, :, None] * dx[:, None]
    between = dx[:, None] * dx[None] + dy[:, None] * dy[None] < 0
    hides = between & (np.abs(side) < (0.42 * np.abs(dy) + 0.36 * np.abs(dx))[:, :, None])
    length = np.hypot(dx, dy * 0.65)
    stretch = 0.45 * length + 2.0 * (length < 1.05)  # a short edge has no room for its arrow
    for _ in range(_PASSES):
        before = cell_of.copy()
        for node in range(len(cell_of)):
            incident = (edges == node).any(1)
            ends, (a, b) = cell_of[edges[incident].sum(1) - node], cell_of[edges[~incident]].T
            others = np.delete(cell_of, node)
            hidden = hides[:, ends][:, :, others].sum((1, 2)) + hides[a, b].sum(0)
            new_sides, other_sides = side[:, ends], side[a, b].T
            crossed = (new_sides[:, :, a] * new_sides[:, :, b] < 0) & (other_sides[:, None] * other_sides[ends] < 0)
            cost = 4.0 * hidden + crossed.sum((1, 2)) + stretch[:, ends].sum(1)
            cost[others] = np.inf
            cost[y <= y[cell_of[above[:, node]]].max(initial=-np.inf)] = np.inf
            cost[y >= y[cell_of[above[node]]].min(initial=np.inf)] = np.inf
            if cost.min() < cost[cell_of[node]] - 0.01:
                cell_of[node] = cost.argmin()
        if (cell_of == before).all():
            return
