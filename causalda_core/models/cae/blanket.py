"""The label's Markov blanket in a DAG whose last node is the label, and whose others are the codes."""

from dataclasses import replace

import networkx as nx
import numpy as np

from causalda_core.models.cae.dag import Dag

ENOUGH = 0.99
"""The share of all that the codes explain of the label which the blanket must explain by itself."""
_FAINT = 1e-6


def blanket_of(edges: np.ndarray) -> np.ndarray:
    """For each code, whether it is a parent, child or spouse of the label."""
    return (edges[:, -1] | edges[-1] | edges[:, edges[-1]].any(axis=1))[:-1]


def completed(dag: Dag, covariance: np.ndarray) -> Dag:
    """Link further codes to the label, most telling first, until the blanket screens it off from the rest.

    Where many codes share what they know of the label, each of their arrows is weak, and the cut takes them all.
    """
    edges, count = dag.edges.copy(), len(dag.edges) - 1
    effects = nx.descendants(nx.from_numpy_array(edges, create_using=nx.DiGraph), count)
    whole = _explained(covariance, count, np.full(count, True))
    while not (inside := blanket_of(edges)).all() and _explained(covariance, count, inside) < ENOUGH * whole:
        left = _given(covariance, inside)
        gains = np.square(left[:count, count:]).sum(axis=1) / (left.diagonal()[:count] + _FAINT)
        code = int(np.where(inside, -1, gains).argmax())
        edges[(count, code) if code in effects else (code, count)] = True
    return replace(dag, edges=edges)


def _given(covariance: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The covariance that is left once these codes are known."""
    known = np.flatnonzero(inside)
    own = covariance[np.ix_(known, known)] + _FAINT * np.eye(len(known))
    return covariance - covariance[:, known] @ np.linalg.solve(own, covariance[known])


def _explained(covariance: np.ndarray, count: int, inside: np.ndarray) -> float:
    return float((covariance - _given(covariance, inside)).diagonal()[count:].sum())
