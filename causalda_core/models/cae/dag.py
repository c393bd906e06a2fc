"""The DAG step (equations 6, 7, 11 and 12 of the CAE paper): a linear DAG by augmented Lagrangian.

    min ½‖Z − ZA‖² / n     subject to     h(A) = tr[(I + A⊙A / d)^d] − d = 0

It reads only Z's covariance, so its cost does not grow with the rows. Several columns may form one node, as
a one-hot label does. An edge's strength is then the norm of its block of A.
"""

from dataclasses import dataclass

import networkx as nx
import numpy as np
from scipy.optimize import minimize

CUT = 0.3
SPARSITY = 0.05
_ACYCLIC = 1e-6
_MOST_PENALTY, _MOST_UPDATES, _MOST_ITERATIONS = 1e12, 30, 30
_SMOOTHING = 1e-4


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
    """h, and its gradient in A⊙A. It is 0 exactly when there is no cycle (the paper's Theorem 1)."""
    size = len(squares)
    base = np.eye(size) + squares / size
    gradient = np.linalg.matrix_power(base, size - 1).T
    return float(np.vdot(gradient, base) - size), gradient


def fit_dag(covariance: np.ndarray, node_of: np.ndarray | None = None, sparsity: float = SPARSITY) -> Dag:
    """``node_of`` numbers each column's node. ``sparsity`` weighs the edges' strengths, and is 0 in the paper."""
    node_of = np.arange(len(covariance)) if node_of is None else node_of
    members = np.eye(node_of.max() + 1)[node_of]
    weights, h = _Lagrangian(covariance, members, sparsity).solve()
    strengths = np.sqrt(members.T @ weights**2 @ members)
    edges, broken = without_cycles(np.where(strengths >= CUT, strengths, 0))
    return Dag(weights * edges[node_of][:, node_of], edges, h, broken)


def without_cycles(strengths: np.ndarray) -> tuple[np.ndarray, int]:
    """The edges that stay once each cycle has lost its weakest, and how many went."""
    edges = strengths > 0
    graph, broken = nx.from_numpy_array(edges, create_using=nx.DiGraph), 0
    while not nx.is_directed_acyclic_graph(graph):
        weakest = min(nx.find_cycle(graph), key=strengths.__getitem__)
        graph.remove_edge(*weakest)
        edges[weakest], broken = False, broken + 1
    return edges, broken


class _Lagrangian:
    def __init__(self, covariance: np.ndarray, members: np.ndarray, sparsity: float) -> None:
        self.covariance, self.members, self.sparsity = covariance, members, sparsity
        self.node_of = members.argmax(axis=1)
        self.allowed = members @ members.T == 0
        self.penalty, self.multiplier = 1.0, 0.0

    def solve(self) -> tuple[np.ndarray, float]:
        weights, before = np.zeros_like(self.covariance), np.inf
        for _ in range(_MOST_UPDATES):
            weights = self._descend(weights)
            h = max(acyclicity(self._squares(weights))[0], 0.0)
            if h < _ACYCLIC or self.penalty >= _MOST_PENALTY:
                break
            self.multiplier += self.penalty * h
            self.penalty *= 10 if h >= before / 4 else 1
            before = h
        return weights, h

    def _descend(self, weights: np.ndarray) -> np.ndarray:
        """L-BFGS, with each weight in units of its own curvature. Without that, a large penalty stalls it."""
        h, slope = acyclicity(self._squares(weights))
        bend = 2 * (self.multiplier + self.penalty * h) * self._spread(slope)
        units = self.allowed / np.sqrt(np.diag(self.covariance)[:, None] + bend + 1e-9)

        def at(step: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = self._value(weights + units * step.reshape(units.shape))
            return value, (gradient * units).ravel()

        options = {"maxiter": _MOST_ITERATIONS, "maxcor": 5, "ftol": 1e-7}
        with np.errstate(over="ignore", invalid="ignore"):  # a trial step may overshoot, and is then refused
            step = minimize(at, np.zeros(units.size), jac=True, method="L-BFGS-B", options=options).x
        return weights + units * step.reshape(units.shape)

    def _value(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        rest, squares = np.eye(len(weights)) - weights, self._squares(weights)
        pull, sizes = self.covariance @ rest, np.sqrt(squares + _SMOOTHING)
        h, slope = acyclicity(squares)
        value = np.vdot(rest, pull) / 2 + self.sparsity * sizes.sum() + self.multiplier * h + self.penalty * h * h / 2
        on_squares = 2 * (self.multiplier + self.penalty * h) * slope + self.sparsity / sizes
        return float(value), self._spread(on_squares) * weights - pull

    def _squares(self, weights: np.ndarray) -> np.ndarray:
        return self.members.T @ weights**2 @ self.members

    def _spread(self, by_node: np.ndarray) -> np.ndarray:
        return by_node[self.node_of][:, self.node_of]
