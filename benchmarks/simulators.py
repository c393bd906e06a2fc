"""Random causal models with a known truth, for the discovery benchmarks and tests."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd

from causalda_core import CausalGraph

CURVES: list[Callable[[np.ndarray], np.ndarray]] = [
    lambda x: np.tanh(1.5 * x),
    lambda x: np.sin(1.2 * x),
    lambda x: np.sqrt(1 + np.square(2 * x)),
    lambda x: np.logaddexp(0, 2 * x),
]
CHANGES = ("shift", "gain", "noise")
NULLS = ("linear", "nonlinear", "heteroscedastic", "mixed")


@dataclass(frozen=True)
class Simulated:
    X: pd.DataFrame
    domain: np.ndarray
    graph: CausalGraph


def random_dag(nodes: int, edges: int, rng: np.random.Generator) -> nx.DiGraph:
    """A random DAG whose node names do not give away the causal order."""
    names = [f"v{number}" for number in rng.permutation(nodes)]
    pairs = list(combinations(names, 2))
    dag = nx.DiGraph()
    dag.add_nodes_from(sorted(names))
    dag.add_edges_from(pairs[index] for index in rng.permutation(len(pairs))[:edges])
    return dag


def simulate(
    dag: nx.DiGraph,
    changing: Collection[str],
    domains: int,
    rows: int,
    rng: np.random.Generator,
    changes: Collection[str] = CHANGES,
    linear: bool = False,
) -> Simulated:
    """Each node is a sum of curves of its parents, plus noise. Each domain has ``rows`` rows.

    In each domain, a changing module draws its own shift, gain and size of noise, independently of the others.
    """
    domain = np.repeat(np.arange(domains), rows)
    columns: dict[str, np.ndarray] = {}
    for node in nx.lexicographical_topological_sort(dag):
        signal = np.zeros(len(domain))
        for parent in sorted(dag.predecessors(node)):
            part = columns[parent] if linear else CURVES[rng.integers(len(CURVES))](columns[parent])
            signal += rng.choice([-1, 1]) * rng.uniform(0.5, 1) * (part - part.mean()) / part.std()
        drawn = {"shift": rng.uniform(-1, 1, domains), "gain": rng.uniform(0.5, 1.5, domains)}
        drawn["noise"] = rng.uniform(0.5, 1.5, domains)
        shift, gain, noise = (
            drawn[change][domain] if node in changing and change in changes else float(change != "shift")
            for change in CHANGES
        )
        values = shift + gain * signal + 0.6 * noise * rng.normal(size=len(domain))
        columns[node] = (values - values.mean()) / values.std()
    frame = pd.DataFrame({node: columns[node] for node in dag})
    return Simulated(frame, domain, CausalGraph(dag, dag.edges, changing=changing, label=None))


def random_study(nodes: int, edges: int, changing: int, domains: int, rows: int, seed: int) -> Simulated:
    rng = np.random.default_rng(seed)
    dag = random_dag(nodes, edges, rng)
    return simulate(dag, rng.choice(list(dag), changing, replace=False).tolist(), domains, rows, rng)


def null(kind: str, rows: int, rng: np.random.Generator) -> tuple[np.ndarray, list[bool]]:
    """Draw x, y and one to three columns given which they are independent. Also returns which are categories."""
    Z = rng.normal(size=(rows, rng.integers(1, 4)))
    categorical = [False] * (2 + Z.shape[1])
    if kind == "mixed":
        categorical = (rng.random(len(categorical)) < 0.5).tolist()
        categorical[rng.integers(len(categorical))] = True
        Z = np.where(categorical[2:], np.digitize(Z, [-0.5, 0.5]) - 1, Z)

    def effect(is_category: bool) -> np.ndarray:
        parts = [z if kind == "linear" else CURVES[rng.integers(len(CURVES))](z) for z in Z.T]
        spread = np.exp(0.5 * Z[:, 0]) if kind == "heteroscedastic" else 1.0
        values = rng.uniform(0.5, 1, len(parts)) @ parts + 0.6 * spread * rng.normal(size=rows)
        return np.digitize(values, np.quantile(values, [0.3, 0.7])) if is_category else values

    return np.column_stack([effect(categorical[0]), effect(categorical[1]), Z]), categorical


def linear_dag(nodes: int, edges: int, rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Rows and the true arrows, as NOTEARS was tested: weights of ±0.5 to ±2, and noise of one size."""
    arrows = nx.to_numpy_array(random_dag(nodes, edges, rng)) > 0
    weights = arrows * rng.uniform(0.5, 2, arrows.shape) * rng.choice([-1, 1], arrows.shape)
    return rng.normal(size=(rows, nodes)) @ np.linalg.inv(np.eye(nodes) - weights), arrows


def spurious_study(links: dict[str, float], rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """Three columns depend on the label alike in all domains, and four are noise.

    The column "spurious" depends on it with the strength that ``links`` gives for each domain.
    """
    label = rng.integers(2, size=rows * len(links))
    strengths = np.c_[np.tile([0.6, 0.6, 0.6, 0, 0, 0, 0], (len(label), 1)), np.repeat(list(links.values()), rows)]
    values = strengths * (2 * label[:, None] - 1) + rng.normal(size=strengths.shape)
    names = [*(f"stable {number}" for number in (1, 2, 3)), *(f"noise {number}" for number in (1, 2, 3, 4)), "spurious"]
    return pd.DataFrame(values, columns=names).assign(label=label, domain=np.repeat(list(links), rows))
