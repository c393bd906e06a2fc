"""The DAG step (equations 6, 7, 11 and 12 of the CAE paper): a linear DAG, fitted by an augmented Lagrangian.

Z holds the codes and the label, with n rows and d nodes, and A[i, j] is the weight of the arrow from i to j.

    min ½‖Z − ZA‖² / n     subject to     h(A) = tr[(I + A⊙A / d)^d] − d = 0

h is 0 exactly when A has no cycle. The solver minimises the loss + α h + ρ h² / 2, and raises the multiplier α and the
penalty ρ until h vanishes. It reads only Z's covariance, so its cost does not grow with the rows.

Several columns may form one node, as a one-hot label does. An arrow's *strength* is the norm of its block of A.
"""

from dataclasses import dataclass

import networkx as nx
import numpy as np
from scipy.optimize import minimize

CUT = 0.3
"""Arrows of less than this strength are removed (equation 7)."""
SPARSITY = 0.05
_ACYCLIC = 1e-6
_MOST_PENALTY, _MOST_UPDATES, _MOST_ITERATIONS = 1e12, 30, 30
_SMOOTHING = 1e-4
"""Rounds off the lasso penalty at 0, so that it has a gradient there."""


@dataclass(frozen=True)
class Dag:
    weights: np.ndarray
    """The paper's Â, with a row and a column for each column of Z."""
    edges: np.ndarray
    """Booleans with a row and a column for each node, from row to column, and with no cycle."""
    acyclicity: float
    """h(A) where the solver ended."""
    cycles_broken: int


def acyclicity(squares: np.ndarray) -> tuple[float, np.ndarray]:
    """h and its gradient, given A⊙A by node. h is 0 exactly when there is no cycle (the paper's Theorem 1)."""
    size = len(squares)
    base = np.eye(size) + squares / size
    gradient = np.linalg.matrix_power(base, size - 1).T
    return float(np.vdot(gradient, base) - size), gradient


def fit_dag(covariance: np.ndarray, node_of: np.ndarray | None = None, sparsity: float = SPARSITY) -> Dag:
    """Fit a DAG to the covariance of Z, and cut its weak arrows.

    Args:
        node_of: For each column, the index of its node. By default each column is a node.
        sparsity: The weight of a lasso penalty on the arrows' strengths. The paper has none.
    """
    node_of = np.arange(len(covariance)) if node_of is None else node_of
    members = np.eye(node_of.max() + 1)[node_of]
    weights, h = _Lagrangian(covariance, members, sparsity).solve()
    strengths = np.sqrt(members.T @ weights**2 @ members)
    edges, broken = without_cycles(np.where(strengths >= CUT, strengths, 0))
    return Dag(weights * edges[node_of][:, node_of], edges, h, broken)


def without_cycles(strengths: np.ndarray) -> tuple[np.ndarray, int]:
    """Remove the weakest arrow of each cycle. Returns the remaining edges, and how many were removed."""
    edges = strengths > 0
    graph, broken = nx.from_numpy_array(edges, create_using=nx.DiGraph), 0
    while not nx.is_directed_acyclic_graph(graph):
        weakest = min(nx.find_cycle(graph), key=strengths.__getitem__)
        graph.remove_edge(*weakest)
        edges[weakest], broken = False, broken + 1
    return edges, broken


class _Lagrangian:
    """The constrained problem. ``members`` has the shape (columns, nodes), with a 1 at each column's node."""

    def __init__(self, covariance: np.ndarray, members: np.ndarray, sparsity: float) -> None:
        self.covariance, self.members, self.sparsity = covariance, members, sparsity
        self.node_of = members.argmax(axis=1)
        self.allowed = members @ members.T == 0
        self.penalty, self.multiplier = 1.0, 0.0

    def solve(self) -> tuple[np.ndarray, float]:
        """Minimise and tighten in turns (equations 11 and 12). Returns A and h(A)."""
        weights, previous_h = np.zeros_like(self.covariance), np.inf
        for _ in range(_MOST_UPDATES):
            weights = self._descend(weights)
            h = max(acyclicity(self._squares(weights))[0], 0.0)
            if h < _ACYCLIC or self.penalty >= _MOST_PENALTY:
                break
            self.multiplier += self.penalty * h
            self.penalty *= 10 if h >= previous_h / 4 else 1
            previous_h = h
        return weights, h

    def _descend(self, weights: np.ndarray) -> np.ndarray:
        """Minimise by L-BFGS. Each weight is scaled by its curvature, or a large penalty would stall the search."""
        h, slope = acyclicity(self._squares(weights))
        curvature = 2 * (self.multiplier + self.penalty * h) * self._by_column(slope)
        units = self.allowed / np.sqrt(np.diag(self.covariance)[:, None] + curvature + 1e-9)

        def at(step: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = self._value(weights + units * step.reshape(units.shape))
            return value, (gradient * units).ravel()

        options = {"maxiter": _MOST_ITERATIONS, "maxcor": 5, "ftol": 1e-7}
        with np.errstate(over="ignore", invalid="ignore"):  # a trial step may overshoot, and is then refused
            step = minimize(at, np.zeros(units.size), jac=True, method="L-BFGS-B", options=options).x
        return weights + units * step.reshape(units.shape)

    def _value(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The augmented Lagrangian and its gradient in A."""
        residual_map, squares = np.eye(len(weights)) - weights, self._squares(weights)
        residual_covariance, sizes = self.covariance @ residual_map, np.sqrt(squares + _SMOOTHING)
        h, slope = acyclicity(squares)
        value = (
            np.vdot(residual_map, residual_covariance) / 2
            + self.sparsity * sizes.sum()
            + self.multiplier * h
            + self.penalty * h * h / 2
        )
        on_squares = 2 * (self.multiplier + self.penalty * h) * slope + self.sparsity / sizes
        return float(value), self._by_column(on_squares) * weights - residual_covariance

    def _squares(self, weights: np.ndarray) -> np.ndarray:
        """The squared strength of each arrow: (nodes, nodes)."""
        return self.members.T @ weights**2 @ self.members

    def _by_column(self, by_node: np.ndarray) -> np.ndarray:
        """Repeat a matrix of shape (nodes, nodes) to the shape (columns, columns)."""
        return by_node[self.node_of][:, self.node_of]
