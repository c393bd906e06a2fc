"""The label's Markov blanket: its parents, its children, and their other parents (its *spouses*).

Given these, no other node says anything about the label. In the DAGs here, the last node is the label and the others
are the codes.
"""

from dataclasses import replace

import networkx as nx
import numpy as np

from causalda_core.models.cae.dag import Dag

ENOUGH = 0.99
"""The blanket must explain this share of the label's variance that all codes together explain."""
_RIDGE = 1e-6


def blanket_of(edges: np.ndarray) -> np.ndarray:
    """For each code, whether it is a parent, child or spouse of the label."""
    return (edges[:, -1] | edges[-1] | edges[:, edges[-1]].any(axis=1))[:-1]


def completed(dag: Dag, covariance: np.ndarray) -> Dag:
    """Link further codes to the label, the most informative first, until the blanket explains `ENOUGH`.

    Where many codes carry the same information about the label, each of their arrows is weak, and the cut removes them
    all. A new arrow points in the direction that makes no cycle.
    """
    edges, count = dag.edges.copy(), len(dag.edges) - 1
    descendants = nx.descendants(nx.from_numpy_array(edges, create_using=nx.DiGraph), count)
    by_all_codes = _explained(covariance, count, np.full(count, True))
    while (
        not (in_blanket := blanket_of(edges)).all()
        and _explained(covariance, count, in_blanket) < ENOUGH * by_all_codes
    ):
        remaining = _conditional(covariance, in_blanket)
        gains = np.square(remaining[:count, count:]).sum(axis=1) / (remaining.diagonal()[:count] + _RIDGE)
        code = int(np.where(in_blanket, -1, gains).argmax())
        edges[(count, code) if code in descendants else (code, count)] = True
    return replace(dag, edges=edges)


def _conditional(covariance: np.ndarray, in_blanket: np.ndarray) -> np.ndarray:
    """The covariance of all columns given the codes in the blanket."""
    known = np.flatnonzero(in_blanket)
    of_known = covariance[np.ix_(known, known)] + _RIDGE * np.eye(len(known))
    return covariance - covariance[:, known] @ np.linalg.solve(of_known, covariance[known])


def _explained(covariance: np.ndarray, count: int, in_blanket: np.ndarray) -> float:
    """The variance of the label that these codes explain linearly. ``count`` is the number of all codes."""
    return float((covariance - _conditional(covariance, in_blanket)).diagonal()[count:].sum())
